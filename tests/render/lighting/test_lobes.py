"""Specular, anisotropy, iridescence, sheen and clear coat, against their extensions' formulas."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.components.material.channels import CHANNELS
from ecsgl.core.errors import GraphicsError, ShaderError
from ecsgl.shaders import source
from tests.lobes import shade
from tests.refusal import refused
from tests.shading import flat, quad_with, sheet, unit, work
from tests.support import assert_near, centre, decode, face_on, levels, unchecked

BASE = np.array((0.5, 0.3, 0.1))
# To the eye, and to the light.
ANGLES = [((0, 0.1, 1), (0.4, 0.2, 1)), ((1, 0.3, 0.8), (-1, 0, 1)), ((1, 1, 0.5), (1, -0.2, 0.7))]
LOBES = {
    "specular": {"specular": 0.6, "specular_color": (1, 0.2, 0.5), "ior": 3},
    "anisotropy": {"anisotropy": 0.8, "anisotropy_rotation": 30, "metallic": 0.8},
    "iridescence": {"iridescence": 0.9, "iridescence_ior": 1.8, "iridescence_thickness": 300},
    "sheen": {"sheen": (0.2, 0.9, 0.6), "sheen_roughness": 0.6},
    "clearcoat": {"clearcoat": 0.9, "clearcoat_roughness": 0.3},
    "transmission": {"transmission": 0.4},
}
ALL = {name: value for lobe in LOBES.values() for name, value in lobe.items()} | {"metallic": 0.3}


def material(color=BASE, **linear):
    given = {k: levels(v) / 255 if type(v) is tuple else v for k, v in linear.items()}
    return eg.Material(levels(color) / 255, **given)


def assert_follows(app, own, mesh=None, **expected):
    app.world.despawn(list(app.world))
    sheet(app, own, sun := eg.DirectionalLight(intensity=0.6), mesh=mesh)
    for view, light in map(unit, ANGLES):
        app.view.look_at(5 * view, (0, 0, 0))
        sun.direction = -light
        assert_near(centre(app.window), levels(0.6 * shade(view, light, BASE, **expected)), 1.2)


@pytest.mark.parametrize("lobe", LOBES.values(), ids=LOBES)
def test_a_lobe_follows_its_formula(app, lobe):
    lobe = {"roughness": 0.4, "metallic": 0.3} | lobe
    assert_follows(app, material(**lobe), **lobe)


def test_anisotropy_follows_given_tangents(app):
    mesh = quad_with(tangents=np.tile((0, 1, 0, 1), (4, 1)))
    lobe = {"roughness": 0.4, "metallic": 1, "anisotropy": 0.7}
    assert_follows(app, material(**lobe), mesh, anisotropy_rotation=90, **lobe)


def test_anisotropy_follows_the_tangents_that_a_normal_map_defines(app):
    lobe = {"roughness": 0.4, "metallic": 1, "anisotropy": 0.7}
    own = material(**lobe, textures={"normal": flat(0.5, 0.5, 1)}, normal_scale=0)
    own.mappings["normal"] = eg.UVMapping(rotation=90)
    assert_follows(app, own, anisotropy_rotation=90, **lobe)


def test_all_maps_at_once_scale_their_factors_within_sixteen_units(app):
    r, g, b, a = 0.8, 0.6, 0.4, 0.2
    textures = {name: flat(r, g, b, a) for name in CHANNELS}
    textures |= dict.fromkeys(("normal", "clearcoat_normal"), flat(0.5, 0.5, 1))
    textures |= {"color": flat(1), "clearcoat": eg.Texture(np.full((8, 4, 4), (r, g, b, a)))}
    given = ALL | {"roughness": 0.7, "specular": 1, "clearcoat_roughness": 0.6}
    own = material(**given, textures=textures, emissive="black")
    own.normal_scale = own.clearcoat_normal_scale = own.thickness = 0
    tint = decode((r, g, b))
    scales = {"roughness": g, "metallic": b, "specular": a, "specular_color": tint, "sheen": tint}
    scales |= {"anisotropy": b, "iridescence": r, "transmission": r, "clearcoat": r}
    scales |= {"sheen_roughness": a, "clearcoat_roughness": g}
    expected = given | {name: np.multiply(given[name], by) for name, by in scales.items()}
    expected["iridescence_thickness"] = 100 + g * 200
    expected["anisotropy_rotation"] += np.degrees(np.arctan2(2 * g - 1, 2 * r - 1))
    assert_follows(app, own, **expected)

    with own.textures["transmission"].edit() as pixels:  # It is a layer of an array.
        pixels[..., 0] = 0
    view, light = unit(ANGLES[-1])
    clouded = shade(view, light, BASE, **expected | {"transmission": 0})
    assert_near(centre(app.window), levels(0.6 * clouded), 1.2)

    cache = app._display.frame.resources.cache
    programs = [entry.value for entry in cache if entry.key.part == "program"]
    assert max(len(program.units.keys() & program.members) for program in programs) <= 16


def test_the_clear_coat_has_its_own_normal(app):
    own = eg.Material("black", specular=0, clearcoat=1, clearcoat_roughness=0.2)
    sheet(app, own, eg.DirectionalLight((-0.96, 0, -0.28), intensity=0.1))
    own.textures["normal"] = tilt = flat(0.8, 0.5, 0.9)  # Half way to the light.
    assert max(centre(app.window)) < 3
    own.textures = {"clearcoat_normal": tilt}
    lobe = 0.8 / 0.2**4 / (4 * 0.8 * 0.8)
    assert_near(centre(app.window), levels(0.1 * (0.04 + 0.96 * 0.2**5) * lobe), 6)


def test_in_a_white_furnace_no_lobe_makes_light_and_a_smooth_one_loses_little(app):
    face_on(unchecked(app).view, 1.1)
    app.world.spawn(eg.Environment(np.full((4, 8, 3), 0.5, np.float32)))
    ball = app.world.spawn(eg.Mesh.sphere())
    idle = dict.fromkeys(LOBES, 0) | {"specular": 1, "thickness": 1}  # So all share a program.
    for name, lobe in (LOBES | {"all": ALL}).items():
        white = {key: (1, 1, 1) for key in ("sheen", "specular_color") if key in lobe}
        app.world.add(ball, own := material((1, 1, 1), **idle | lobe | white))
        # A film keeps from the base what its brightest colour reflects, as the extension says.
        least = 0.8 if "iridescence" in lobe else 0.95
        for own.metallic, own.roughness in ((0, 0.1), (1, 0.1), (0, 0.5), (0, 1), (1, 1)):
            picture = decode(app.window.read()[..., :3] / 255) / 0.5
            assert picture.max() < 1.015, name
            assert picture[16:48, 16:48].mean() > least or own.roughness > 0.5, name


def test_a_clear_coat_mirrors_the_sky_sharply_over_a_rough_base_and_dims_its_glow(app):
    sky = np.zeros((32, 64, 3), np.float32)
    sky[:16] = 10
    own = eg.Material("black", roughness=1, specular=0, clearcoat=1, emissive=(0, 0, 0.5))
    face_on(app.view, 1.1)
    app.world.spawn(eg.Mesh.sphere(), own, eg.Environment(sky))
    above, below = app.window.read()[(28, 35), 32, :3]
    glow = np.array((0, 0, 0.96 * decode(0.5)))
    assert_near([above, below], levels([0.4 + glow, glow]), 1.5)


def test_lobes_that_differ_in_numbers_are_one_draw_and_an_edit_is_an_upload(app):
    face_on(app.view, 8)
    ball, materials = eg.Mesh.sphere(), [material(**ALL | {"transmission": None}) for _ in range(3)]
    for x, own in enumerate(materials):
        own.sheen_roughness = 0.2 + x / 4
        app.world.spawn(eg.Transform((x, 0, 0)), ball, own)
    app.step()
    for own in materials:
        own.sheen, own.ior, own.anisotropy_rotation, own.clearcoat = 0.5, 1.2, 80, 0.1
    assert work(app) == (1, {"material": 3})
    assert_near(decode(materials[0].sheen[:3]), 0.5, 1e-6)
    with refused(ValueError, "Material.sheen"):
        materials[0].sheen = 2


def test_a_shaders_sampler_may_have_a_channels_name(app):
    shader = eg.Shader(samplers=["specular"], surface="color = texture(specular, uv);")
    own = eg.Material(shader=shader, textures={"specular": flat(0.5, 0.25, 0, 1)})
    sheet(app, own, eg.DirectionalLight((0, 0, -1)))
    assert not own.batch_key.physical
    assert centre(app.window)[2] == 0


def test_an_error_in_a_channels_file_is_reported_there(app, monkeypatch):
    template, line = source.template, "    coat_roughness = v.clearcoat_roughness_factors;"
    number = template(source.__file__, "channels/clearcoat").split("\n").index(line) + 1
    monkeypatch.setattr(source, "template", lambda *at: template(*at).replace(line, "oops = 1;"))
    sheet(app, eg.Material(clearcoat=1, shader=eg.Shader(surface="color.r = 0.123;")))
    with pytest.raises(GraphicsError, match=f"clearcoat.glsl, line {number}: .*oops") as caught:
        app.step()
    assert not isinstance(caught.value, ShaderError)
