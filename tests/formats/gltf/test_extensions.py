"""Whatever would show is read rightly, or is named in the file's one warning."""

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.writer import SQUARE, UNLIT, UVS
from tests.support import assert_near, levels

HIDDEN = {"extensions": {"KHR_node_visibility": {"visible": False}}}


def show(file, attributes=None, **material):
    return file.show(file.square(attributes, material=file.add("materials", **material)))


def said(file):
    with pytest.warns(UserWarning, match="model.glb") as caught:
        file.load()
    (warning,) = caught
    assert warning.filename.endswith("writer.py")  # Where eg.load is called.
    return str(warning.message)


def test_one_warning_lists_all_that_is_left_out(file):
    show(file, extensions={"KHR_materials_dispersion": {"dispersion": 1}})
    show(file, extensions={"KHR_materials_dispersion": {"dispersion": 0}})
    show(file, name="sign", emissiveFactor=(1, 0, 0), **UNLIT)
    avif = file.add("textures", extensions={"EXT_texture_avif": {"source": 0}})
    show(file, normalTexture={"index": avif, "extensions": {"ACME_swirl": {}}})
    file.show(file.square({"POSITION": None}), file.square())
    file.show(file.square(), name="attic")
    aim = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/cameras/0"}}}
    file.add("animations", channels=[{"sampler": 0, "target": aim}], samplers=[])
    file.json |= {"scenes": [{"nodes": [0, 1, 2, 3, 4]}, {"nodes": [5]}]}
    file.json |= {"extensionsUsed": ["KHR_materials_subsurface"]}
    message = said(file)
    for words in [
        "ACME_swirl, KHR_materials_dispersion, KHR_materials_subsurface",
        "('sign') is unlit",
        "only EXT_texture_avif",
        "meshes[4].primitives[0] has too few positions",
        "nodes[5] ('attic')",
        "/cameras/0",
    ]:
        assert words in message


def test_what_changes_nothing_is_not_mentioned(file):
    idle = {"KHR_materials_clearcoat": {"clearcoatFactor": 0}, "KHR_materials_ior": {"ior": 1.5}}
    use = {"index": file.texture([[(9, 9, 9)]])}
    file.json["textures"][0]["extensions"] = {"KHR_texture_basisu": {"source": 0}}
    show(file, extensions=idle, extras={"extensions": {"mine": {}}})
    glow = {"emissiveFactor": (1, 1, 1), "emissiveTexture": use}
    show(file, pbrMetallicRoughness={"baseColorTexture": use}, **glow, **UNLIT)
    file.json["extensionsUsed"] = [*idle, "KHR_texture_basisu", "KHR_xmp_json_ld"]
    assert file.load().triangles == 4


def test_a_hidden_node_hides_its_descendants_and_counts_for_nothing(file, draw, app):
    show(file, pbrMetallicRoughness={"baseColorFactor": (1, 0, 0, 1)}, **UNLIT)
    cover = show(file, **UNLIT)
    file.add("nodes", name="cover", children=[cover], translation=(0, 0, 1), **HIDDEN)
    model = file.load()
    assert_near(draw(model), (255, 0, 0), 0)
    assert (model.triangles, model.bounds[1, 2]) == (2, 0)
    app.world.remove(app.world.find("cover"), eg.Hidden)
    assert app.window.read().min() == 255


def test_instances_have_their_colours(file, draw):
    own = {"TRANSLATION": [(-1, 0, 0), (1, 0, 0)], "_COLOR_0": [(0.2, 0, 0), (0, 0, 1)]}
    attributes = {name: file.accessor(values) for name, values in own.items()}
    show(file, **UNLIT)
    file.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    assert_near(draw(file.load())[32, [16, 48]], levels([(0.2, 0, 0), (0, 0, 1)]))


def test_a_pointer_moves_a_node(file, world):
    file.show(file.square(), name="moved")
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/0/translation"}}
    keys = {"input": file.accessor([0, 2]), "output": file.accessor([(0, 0, 0), (8, 0, 0)])}
    channel = {"sampler": 0, "target": {"path": "pointer", "extensions": pointer}}
    file.add("animations", channels=[channel], samplers=[keys])
    animator = world.get(file.load().spawn(world), eg.Animator)
    animator.play(0)
    animator.seek(0.5)
    world.sync()
    assert world.get(world.find("moved"), eg.Transform).x == 2


def test_lines_without_normals_show_colour_plus_emission(file, draw):
    pbr = {"baseColorFactor": (0.1, 0, 0.2, 1)}
    number = file.add("materials", pbrMetallicRoughness=pbr, emissiveFactor=(0.4, 0.3, 0))
    ends = file.accessor(np.multiply(SQUARE, 0.5))
    file.show(file.square({"NORMAL": None, "POSITION": ends}, material=number, mode=2))
    assert_near(draw(file.load()).max(axis=(0, 1)), levels([0.5, 0.3, 0.2]))
    pbr["baseColorTexture"] = {"index": file.texture([[(9, 9, 9)]])}
    assert "loses its emission" in said(file)


def test_an_emissive_map_that_is_left_out_lights_nothing(file):
    uses = [{"index": file.texture([[(9, 9, 9)]]), "texCoord": number} for number in range(3)]
    sets = {f"TEXCOORD_{number}": file.accessor(UVS) for number in (1, 2)}
    maps = {"normalTexture": uses[1], "emissiveTexture": uses[2], "emissiveFactor": (1, 1, 1)}
    show(file, sets, pbrMetallicRoughness={"baseColorTexture": uses[0]}, **maps)
    with pytest.warns(UserWarning, match="left out: emissive"):
        assert file.load().materials[0].emissive is None


@pytest.mark.parametrize("key", ["translation", "matrix"])
def test_a_node_keeps_its_map_coordinates(file, key):
    place = [317_785.231, 5_049_158.312, 40.003]
    given = place if key == "translation" else [*np.eye(4)[:3].ravel(), *place, 1]
    file.show(file.square(), **{key: given})
    model = file.load()
    assert list(model.root.children[0].get(eg.Transform).position) == place
    assert_near(model.bounds.mean(axis=0), place, 1e-8)
