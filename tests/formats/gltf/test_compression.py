"""Draco, meshopt, WebP and KTX2."""

import io

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.formats.gltf.writer import SQUARE, UNLIT, UVS
from tests.refusal import refused
from tests.support import ASSETS, assert_near, levels

FACES = np.array([(0, 1, 2), (0, 2, 3)], np.uint32)


def draco_square(file, cut=None):
    colors = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)], np.uint8)
    data = DracoPy.encode(np.array(SQUARE, float), FACES, colors=colors)
    ids = {one["attribute_type"]: one["unique_id"] for one in DracoPy.decode(data).attributes}
    packed = {
        "bufferView": file.view(data[:cut]),
        "attributes": {"POSITION": ids[0], "COLOR_0": ids[2]},
    }
    three = {"count": 4, "type": "VEC3"}
    attributes = {
        "POSITION": file.add("accessors", componentType=5126, **three),
        "COLOR_0": file.add("accessors", componentType=5121, normalized=True, **three),
    }
    indices = file.add("accessors", componentType=5123, count=6, type="SCALAR")
    extensions = {"KHR_draco_mesh_compression": packed}
    file.show({"attributes": attributes, "indices": indices, "extensions": extensions})
    return colors


def meshopt_square(file, cut=None):
    file.show(file.square({"NORMAL": None}))
    file.json["buffers"] = [{}, {"byteLength": 999}]
    for number, rows, mode, stride in (
        (0, np.float32(SQUARE) * 3, "ATTRIBUTES", 12),
        (2, np.float32(UVS) / 2, "ATTRIBUTES", 8),
        (3, FACES.ravel(), "TRIANGLES", 2),
    ):
        packed = file.json["bufferViews"][file.view(meshopt.encode_gltf_buffer(rows, mode)[:cut])]
        packed = packed | {"count": len(rows), "byteStride": stride, "mode": mode}
        file.json["bufferViews"][number] |= {
            "buffer": 1,
            "extensions": {"EXT_meshopt_compression": packed},
        }
    file.json["buffers"][0]["byteLength"] = len(file.data)


def test_draco_gives_each_vertex_its_attributes(file):
    colors = draco_square(file)
    (mesh,) = file.load().meshes
    corners = np.linalg.norm(mesh.positions[:, None] - SQUARE, axis=2).argmin(axis=1)
    assert_near(mesh.positions, np.array(SQUARE)[corners], 1e-3)
    assert_near(mesh.colors[:, :3], colors[corners] / 255, 1e-6)
    assert sorted(map(sorted, corners[mesh.faces].tolist())) == FACES.tolist()


@pytest.mark.parametrize("plain_positions", [False, True])
def test_a_draco_strip_with_16_bit_colours(file, plain_positions):
    colors = np.full((4, 3), (65535, 0, 13107), np.uint16)
    data = DracoPy.encode(
        np.array(SQUARE, float), FACES, preserve_order=True, generic_attributes={7: colors}
    )
    ids = {one["attribute_type"]: one["unique_id"] for one in DracoPy.decode(data).attributes}
    three = {"count": 4, "type": "VEC3"}
    own = {"COLOR_0": file.add("accessors", componentType=5123, normalized=True, **three)}
    packed = {"bufferView": file.view(data), "attributes": {"COLOR_0": 7}}
    if plain_positions:
        own["POSITION"] = file.accessor(SQUARE)
    else:
        own["POSITION"] = file.add("accessors", componentType=5126, **three)
        packed["attributes"]["POSITION"] = ids[0]
    indices = file.add("accessors", componentType=5123, count=4, type="SCALAR")
    extensions = {"KHR_draco_mesh_compression": packed}
    file.show({"attributes": own, "indices": indices, "mode": 5, "extensions": extensions})
    (mesh,) = file.load().meshes
    assert_near(255 * mesh.colors[:, :3], [levels((1, 0, 0.2))] * 4, 0.6)
    assert mesh.faces.tolist() == FACES.tolist()


def test_meshopt_gives_the_plain_arrays(file):
    meshopt_square(file)
    (mesh,) = file.load().meshes
    assert_near(mesh.positions, np.multiply(SQUARE, 3), 0)
    assert_near(mesh.uvs, np.divide(UVS, 2), 0)
    assert sorted(map(sorted, mesh.faces.tolist())) == FACES.tolist()


@pytest.mark.parametrize("square", [draco_square, meshopt_square])
def test_compressed_data_that_is_cut_short_is_refused(file, square):
    square(file, cut=14)
    with refused(ValueError, "cut short or damaged"):
        file.load()


def test_a_webp_texture_needs_no_plain_copy(file, draw):
    Image.new("RGB", (4, 4), (200, 30, 90)).save(webp := io.BytesIO(), "webp", lossless=True)
    image = file.add("images", bufferView=file.view(webp.getvalue()))
    use = {"index": file.add("textures", extensions={"EXT_texture_webp": {"source": image}})}
    material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": use}, **UNLIT)
    file.show(file.square(material=material))
    file.json["extensionsRequired"] = ["EXT_texture_webp"]
    assert_near(draw(file.load()), (200, 30, 90))


@pytest.mark.assets
def test_every_sample_of_an_extension_opens_whole():
    models = {path.name: eg.load(path) for path in (ASSETS / "extensions").rglob("*.gl*")}
    plain, packed = models["RobotExpressive.glb"], models["RobotExpressive.meshopt.glb"]
    assert_near(packed.bounds, plain.bounds, 0.01)
    assert sorted(packed.animations) == sorted(plain.animations)
    assert_near(models["Box.gltf"].bounds, [(-0.5,) * 3, (0.5,) * 3], 1e-3)
    maps = [one.textures.get("color") for one in models["CesiumBalloonKTX2.glb"].materials]
    assert max(one.pixels.std() for one in maps if one) > 30
