"""The material extensions, variants, and specular-glossiness."""

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.test_extensions import show
from tests.formats.gltf.writer import UNLIT
from tests.refusal import refused
from tests.shading import unit
from tests.support import ASSETS, assert_near, decode, face_on, levels

GLOSSY, VARIANTS = "KHR_materials_pbrSpecularGlossiness", "KHR_materials_variants"
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def extensions(**bodies):
    return {f"KHR_materials_{name}": body for name, body in bodies.items()}


def test_every_factor_and_map_of_the_lobes_is_read(file):
    keys = """specular specularColor anisotropy iridescence iridescenceThickness transmission
        thickness sheenColor sheenRoughness clearcoat clearcoatRoughness clearcoatNormal""".split()  # noqa: SIM905
    names = """specular specular_color anisotropy iridescence iridescence_thickness transmission
        thickness sheen sheen_roughness clearcoat clearcoat_roughness clearcoat_normal""".split()  # noqa: SIM905
    uses = {key: {"index": file.texture([[(n, 0, 0)]])} for n, key in enumerate(keys)}
    uses["clearcoatNormal"]["scale"] = 3
    bodies = {
        "ior": {"ior": 1.33},
        "specular": {"specularFactor": 0.1, "specularColorFactor": (4, 2, 0)},
        "anisotropy": {"anisotropyStrength": 0.2, "anisotropyRotation": np.pi / 2},
        "iridescence": {"iridescenceFactor": 0.3, "iridescenceIor": 1.8},
        "transmission": {"transmissionFactor": 0.4},
        "volume": {"thicknessFactor": 5, "attenuationColor": (1, 0.2, 0), "attenuationDistance": 7},
        "sheen": {"sheenColorFactor": (0.5, 0, 1), "sheenRoughnessFactor": 0.6},
        "clearcoat": {"clearcoatFactor": 0.7, "clearcoatRoughnessFactor": 0.8},
    }
    bodies["iridescence"] |= {"iridescenceThicknessMinimum": 20, "iridescenceThicknessMaximum": 900}
    for key, use in uses.items():
        home = next((name for name in bodies if key.startswith(name)), "volume")
        bodies[home][f"{key}Texture"] = use
    show(file, extensions=extensions(**bodies))
    file.json["extensionsRequired"] = list(extensions(**bodies))
    (own,) = file.load().materials
    assert [own.textures[name].pixels[0, 0, 0] for name in names] == list(range(12))
    expected = {"ior": 1.33, "specular": 0.1, "anisotropy": 0.2, "anisotropy_rotation": 90}
    expected |= {"iridescence": 0.3, "iridescence_ior": 1.8, "iridescence_thickness": 900}
    expected |= {"iridescence_thickness_min": 20, "transmission": 0.4, "thickness": 5}
    expected |= {"attenuation_distance": 7, "sheen_roughness": 0.6, "clearcoat": 0.7}
    expected |= {"clearcoat_roughness": 0.8, "clearcoat_normal_scale": 3}
    assert {name: getattr(own, name) for name in expected} == pytest.approx(expected)
    colors = decode([own.specular_color, own.attenuation_color, own.sheen])[:, :3]
    colors[0] *= own.specular_color_strength
    assert_near(colors, [(4, 2, 0), (1, 0.2, 0), (0.5, 0, 1)], 1e-5)


def test_lobes_that_do_nothing_cost_nothing(file):
    use = {"index": file.texture([[(255, 255, 255)]])}
    idle = {"ior": {"ior": 1.5}, "specular": {}, "sheen": {"sheenColorFactor": [0, 0, 0]}}
    idle |= {"clearcoat": {"clearcoatTexture": use}, "volume": {"thicknessTexture": use}}
    show(file, extensions=extensions(**idle))
    show(file)
    first, second = file.load().materials
    assert first.batch_key == second.batch_key
    assert first.attenuation_distance is None


@pytest.mark.parametrize("mapped", [False, True])
def test_specular_and_glossiness_keep_colours_that_no_metal_has(file, draw, mapped):
    diffuse, specular, roughness = np.array((0.1, 0.6, 0.1)), decode(np.array((0.8, 0.2, 0.6))), 0.6
    own = {"diffuseFactor": [*diffuse, 1], "specularFactor": [*specular], "glossinessFactor": 0.4}
    if mapped:
        own |= {"specularFactor": (1, 1, 1), "glossinessFactor": 0.5}
        own["specularGlossinessTexture"] = {"index": file.texture([[(204, 51, 153, 204)]])}
    show(file, extensions={GLOSSY: own})
    light, a2 = unit((-0.3, 0, 1)), roughness**4
    nl, nh = light[2], np.sqrt((1 + light[2]) / 2)
    lobe = a2 / (nh**2 * (a2 - 1) + 1) ** 2 / (2 * (nl + np.sqrt(a2 + (1 - a2) * nl**2)))
    expected = 0.5 * nl * (diffuse * (1 - specular.max()) + specular * lobe)
    sun = eg.DirectionalLight(-light, intensity=0.5)
    assert_near(draw(file.load(), sun), levels(expected), 1.5)


@pytest.mark.parametrize("primitives", [1, 2])
def test_variants_are_chosen_at_spawn_or_later_for_each_copy(file, app, primitives):
    red, green, blue = (
        file.add("materials", pbrMetallicRoughness={"baseColorFactor": (*rgb, 1)}, **UNLIT)
        for rgb in np.eye(3).tolist()
    )
    mappings = [{"material": green, "variants": [0]}, {"material": blue, "variants": [1, 3]}]
    square = file.square(material=red, extensions={VARIANTS: {"mappings": mappings}})
    file.show(*[square] * primitives)
    names = ("lime", "navy", "plain", "sea")
    file.json["extensions"] = {VARIANTS: {"variants": [{"name": name} for name in names]}}
    model, world = file.load(), app.world
    assert model.variants == names
    face_on(app.view, 4)
    left = model.spawn(world, eg.Transform((-1, 0, 0)), variant="lime")
    model.spawn(world, eg.Transform((1, 0, 0)))
    assert_near(app.window.read()[32, 16, :3], GREEN, 0)
    for name, color in (("navy", BLUE), ("plain", RED), ("sea", BLUE), (None, RED)):
        model.set_variant(world, left, name)
        assert_near(app.window.read()[32, (16, 48), :3], (color, RED), 0)
    with refused(ValueError, "'nevy'.*navy"):
        model.spawn(world, variant="nevy")
    with refused(ValueError, "no mesh of"):
        model.set_variant(world, world.spawn(eg.Transform(), eg.Mesh.cube()), "navy")


@pytest.mark.assets
def test_the_sofa_has_its_five_velvets_and_no_warning():
    model = eg.load(ASSETS / "extensions" / "GlamVelvetSofa" / "GlamVelvetSofa.glb")
    assert model.variants == ("Champagne", "Navy", "Gray", "Black", "Pale Pink")
    assert sum(material.sheen is not None for material in model.materials) == 1
