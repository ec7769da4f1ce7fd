"""Materials, textures and lights, by the pixels that they give."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.writer import UNLIT, UVS, data_uri, png
from tests.support import assert_near, centre, face_on, levels

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = [[RED, GREEN], [BLUE, WHITE]]
NEAREST, LINEAR, NEAREST_MIPMAP_NEAREST = 9728, 9729, 9984


def show_unlit(file, attributes=None, material=None, **pbr):
    number = file.add("materials", pbrMetallicRoughness=pbr, **UNLIT | (material or {}))
    return file.show(file.square(attributes, material=number))


def test_factors_and_vertex_colours_are_linear(file, draw):
    colors = file.accessor([(65535, 13107, 32768)] * 4, "u2", normalized=True)
    show_unlit(file, {"COLOR_0": colors}, baseColorFactor=(0.25, 1, 0.5, 1))
    assert_near(draw(file.load()), levels([0.25, 0.2, 0.25]))


@pytest.mark.parametrize(
    ("material", "linear"),
    [
        ({}, 1),
        ({"alphaMode": "BLEND"}, 0.4),
        ({"alphaMode": "MASK"}, 0),
        ({"alphaMode": "MASK", "alphaCutoff": 0.3}, 1),
    ],
)
def test_alpha_modes(file, draw, material, linear):
    show_unlit(file, material=material, baseColorFactor=(1, 1, 1, 0.4))
    assert_near(draw(file.load()), levels(linear))


def test_u_and_v_wrap_apart(file, draw):
    use = {"index": file.texture(QUARTERS, magFilter=NEAREST, wrapS=33648, wrapT=33071)}
    show_unlit(file, {"TEXCOORD_0": file.accessor(np.multiply(UVS, 2))}, baseColorTexture=use)
    expected = [[RED, GREEN, GREEN, RED]] + [[BLUE, WHITE, WHITE, BLUE]] * 3
    assert_near(draw(file.load())[8::16, 8::16], expected, 0)


@pytest.mark.parametrize("enlarged", [NEAREST, LINEAR])
@pytest.mark.parametrize("shrunk", [NEAREST, NEAREST_MIPMAP_NEAREST])
@pytest.mark.parametrize("repeats", [1, 333])
def test_a_texture_has_one_filter_near_and_another_far(file, draw, enlarged, shrunk, repeats):
    use = {"index": file.texture([[(0, 0, 0), WHITE]] * 2, magFilter=enlarged, minFilter=shrunk)}
    show_unlit(file, {"TEXCOORD_0": file.accessor(np.multiply(UVS, repeats))}, baseColorTexture=use)
    unmixed = set(draw(file.load()).ravel().tolist()) == {0, 255}
    assert unmixed == ((enlarged if repeats == 1 else shrunk) == NEAREST)


@pytest.mark.parametrize("number", [1, 3])
def test_a_texture_transform_turns_and_picks_its_set(file, draw, number):
    """A quarter turn anticlockwise takes (u, v) to (v, -u)."""
    transform = {"rotation": np.pi / 2, "offset": (0, 1), "texCoord": number}
    use = {
        "index": file.texture(QUARTERS, magFilter=NEAREST),
        "extensions": {"KHR_texture_transform": transform},
    }
    sets = {"TEXCOORD_0": file.accessor([(0, 0)] * 4), f"TEXCOORD_{number}": file.accessor(UVS)}
    show_unlit(file, sets, baseColorTexture=use)
    assert_near(draw(file.load())[16::32, 16::32], [[BLUE, RED], [WHITE, GREEN]], 0)


def test_every_channel_and_factor_arrives(file):
    uses = [{"index": file.texture([[(value, 0, 0)]])} for value in range(5)]
    number = file.add(
        "materials",
        name="all",
        doubleSided=True,
        pbrMetallicRoughness={
            "baseColorTexture": uses[0],
            "metallicRoughnessTexture": uses[1],
            "metallicFactor": 0.3,
        },
        normalTexture=uses[2] | {"scale": 2},
        occlusionTexture=uses[3] | {"strength": 0.5, "texCoord": 1},
        emissiveTexture=uses[4],
    )
    file.show(file.square(material=number))
    with pytest.warns(UserWarning, match="(?s)emissiveFactor.*TEXCOORD_1"):
        (one,) = file.load().materials
    channels = ("color", "metallic_roughness", "normal", "occlusion", "emissive")
    assert [one.textures[name].pixels[0, 0, 0] for name in channels] == list(range(5))
    assert (one.metallic, one.roughness, one.normal_scale, one.occlusion_strength) == (
        0.3,
        1,
        2,
        0.5,
    )
    assert (one.name, one.double_sided, one.emissive[:3]) == ("all", True, (0, 0, 0))
    assert dict(one.mappings) == {"occlusion": eg.UVMapping(second=True)}


@pytest.mark.parametrize("tangent", [(1, 0, 0, 1), (0, 0, 0, 1), (np.nan,) * 4, None])
def test_a_normal_map_tilts_alike_with_good_bad_or_no_tangents(file, draw, tangent):
    use, matt = {"index": file.texture([[(128, 218, 218)]])}, {"metallicFactor": 0}
    number = file.add("materials", normalTexture=use, pbrMetallicRoughness=matt)
    file.show(file.square({"TANGENT": tangent and file.accessor([tangent] * 4)}, material=number))
    assert draw(file.load(), eg.DirectionalLight((0, -1, -1))).min() > 240
    assert draw(file.load(), eg.DirectionalLight((0, 1, -1))).max() < 30


def test_emissive_strength_multiplies_the_factor(file, draw):
    strength = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    file.show(
        file.square(
            material=file.add("materials", emissiveFactor=(0.2, 0.05, 0), extensions=strength)
        )
    )
    assert_near(draw(file.load(), eg.AmbientLight(intensity=0)), levels([0.8, 0.2, 0]))


def test_without_normals_faces_are_flat(file, draw):
    folded = file.accessor([(-1, -1, 0), (1, -1, -1), (1, 1, 0), (-1, 1, -1)])
    matt = file.add("materials", pbrMetallicRoughness={"metallicFactor": 0})
    file.show(file.square({"POSITION": folded, "NORMAL": None}, material=matt))
    picture = draw(file.load(), eg.DirectionalLight((-1, 0, -1)))
    assert_near(picture[30, 34], picture[30:, 61], 2)
    assert picture[30, 34, 0] > picture[28, 30, 0] + 50


def test_an_image_is_uploaded_once_for_all_its_textures_and_edited_apart(file, app):
    file.texture(np.full((400, 400, 3), RED))
    file.add("textures", source=0, sampler=file.add("samplers", magFilter=NEAREST))
    for number in (0, 1):
        show_unlit(file, baseColorTexture={"index": number})
    file.json["nodes"][1]["translation"] = (0, 0, 1)
    model = pickle.loads(pickle.dumps(file.load()))
    model.spawn(app.world)
    face_on(app.view)
    app.step()
    assert (app.stats.builds["image"], app.stats.builds["sampler"]) == (1, 2)
    behind, front = (material.textures["color"] for material in model.materials)
    with behind.edit() as pixels:
        pixels[:] = BLUE
    assert centre(app.window) == tuple(front.pixels[0, 0]) == RED


def test_images_come_from_files_and_uris(file, draw):
    (file.folder / "A b.PNG").write_bytes(png([[GREEN]]))
    show_unlit(file, baseColorTexture={"index": file.texture([[RED]])})
    for uri, color in (("a%20b.png", GREEN), (data_uri(png([[BLUE]])), BLUE)):
        file.json["images"] = [{"uri": uri}]
        assert_near(draw(file.load()), color, 0)


@pytest.mark.parametrize(
    ("image", "named"),
    [
        ({"uri": "gone.png"}, "gone.png"),
        ({"uri": "model.glb"}, "model.glb cannot be read as an image"),
        ({"uri": data_uri(png([[RED]])[:45]), "name": "torn"}, "torn"),
    ],
)
def test_a_missing_or_damaged_image_gives_the_model_and_one_warning(file, draw, image, named):
    file.add("images", **image)
    for _ in range(2):
        show_unlit(file, baseColorTexture={"index": file.add("textures", source=0)})
    with pytest.warns(UserWarning, match=named) as caught:
        model = file.load()
    assert len(caught) == 1
    assert draw(model).min() == 255


def light_a_square(file, light, **node):
    file.show(
        file.square(material=file.add("materials", pbrMetallicRoughness={"metallicFactor": 0}))
    )
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    file.add("nodes", name="lamp", extensions={"KHR_lights_punctual": {"light": 0}}, **node)
    return file.load()


def test_a_light_in_range_keeps_its_units_and_cone(file, world):
    spot = {"innerConeAngle": np.pi / 6, "outerConeAngle": np.pi / 3}
    light = {
        "type": "spot",
        "intensity": 6 * np.pi,
        "range": 50,
        "color": (1, 0.2, 1),
        "spot": spot,
    }
    model = light_a_square(file, light, translation=(0, 0, 2))
    model.spawn(world, lights=False)
    assert not len(world.query(eg.SpotLight)) + len(world.query(eg.HemisphereLight))
    lamp = world.get(world.find("lamp", model.spawn(world)), eg.SpotLight)
    assert_near([lamp.intensity, lamp.range, lamp.inner_angle, lamp.angle], [6, 50, 30, 60], 1e-9)
    assert_near(255 * lamp.color[1], levels(0.2), 1e-6)


@pytest.mark.parametrize(
    ("light", "z"),
    [
        ({"type": "directional", "intensity": 100_000}, 0),
        ({"type": "directional", "intensity": 0.01}, 0),
        ({"type": "point", "intensity": 54351}, 8),
        ({"type": "spot"}, 30),
        ({"type": "spot"}, -3),
        ({"type": "point", "range": 1}, 8),
        ({"type": "point", "intensity": 0}, 8),
    ],
)
def test_any_lights_give_a_well_exposed_picture(file, draw, light, z):
    file.add(
        "materials", pbrMetallicRoughness={"metallicFactor": 0, "baseColorFactor": [0.4] * 3 + [1]}
    )
    light_a_square(file, light, translation=(0, 0, z))
    file.json["meshes"][0]["primitives"][0]["material"] = 0
    assert levels(0.2) < draw(file.load())[32, 32, 0] < levels(0.6)
