"""A damaged file is refused by its name, with the cause."""

import os

import pytest

from tests.formats.gltf.writer import SQUARE
from tests.refusal import refused


@pytest.fixture
def whole(file):
    """Accessors 0 and 1 are the joints and their weights; 2, the positions."""
    rigging = {
        "JOINTS_0": file.accessor([(0, 1, 0, 0)] * 4, "u1"),
        "WEIGHTS_0": file.accessor([(0.5, 0.5, 0, 0)] * 4),
    }
    primitive = file.square(rigging, material=0, targets=[{"POSITION": 2}])
    file.add("materials", normalTexture={"index": file.texture([[(128, 128, 255)]])})
    file.show(primitive, skin=file.add("skins", joints=[1, 2]), children=[1])
    file.add("nodes", children=[2], rotation=[0, 0, 0, 1])
    file.add("nodes")
    sampler = {"input": file.accessor(range(4)), "output": file.accessor(SQUARE)}
    channel = {"sampler": 0, "target": {"node": 2, "path": "translation"}}
    file.add("animations", samplers=[sampler], channels=[channel])
    file.json["meshes"][0]["primitives"] = [primitive]
    assert file.load().triangles == 2
    return file


def assign(tree, path, value):
    for key in path[:-1]:
        tree = tree[key]
    tree[path[-1]] = value


PRIMITIVE = ("meshes", 0, "primitives", 0)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("asset", "version"), "1.0", "glTF 1.0"),
        (
            ("extensionsRequired",),
            ["ACME_compression"],
            "requires ACME_compression",
        ),
        (("accessors", 2, "count"), 10**12, r"rows of accessors\[2\] end at byte"),
        (
            ("accessors", 2),
            {"count": 10**9, "type": "VEC3", "componentType": 5126},
            "limit of 512 MB",
        ),
        (("accessors", 2, "type"), "VEC2", "POSITION must be VEC3"),
        (("accessors", 2, "componentType"), 5124, "componentType is 5124"),
        (("accessors", 2, "count"), 3, "uses vertex 3, but has only 3"),
        (("accessors", 3, "count"), 3, "NORMAL has 3 rows, for 4 vertices"),
        (("accessors", 7, "count"), 3, "3 values, and its 4 times need 4"),
        (("bufferViews", 2, "byteLength"), 10**12, r"bufferViews\[2\] ends at byte"),
        (("bufferViews", 2, "byteStride"), 4, "byteStride is less than a row"),
        (("buffers",), [{"byteLength": 10**12}], "cut short.*the binary chunk has"),
        (("buffers",), [{"byteLength": 9, "uri": "gone.bin"}], "'gone.bin' is missing"),
        ((*PRIMITIVE, "material"), 5, r"primitives\[0\].material is 5, but there are only 1"),
        ((*PRIMITIVE, "material"), -1, "material must be at least 0"),
        ((*PRIMITIVE, "mode"), 7, "mode is 7"),
        (("nodes", 2, "children"), [0], "its own ancestor"),
        (("nodes", 0, "children"), [1, 2], "two parents"),
        (("nodes", 1, "rotation"), [0, 0, 0, 0], r"nodes\[1\].*rotation"),
        (("nodes", 1, "scale"), [1, float("nan"), 1], r"nodes\[1\].scale\[1\] must be a finite"),
        (("skins", 0, "joints"), [1], "uses joint 1, but skins.0. has only 1"),
    ],
)
def test_an_inconsistent_file_is_refused(whole, path, value, cause):
    assign(whole.json, path, value)
    with refused(ValueError, f"model.glb.*{cause}"):
        whole.load()


def test_a_file_cut_anywhere_is_refused(whole):
    for data in (whole.glb(), whole.text()):
        for size in range(1, len(data), 37):
            with refused(ValueError, "model.glb.*cut short"):
                whole.load(data[:size])


def test_nesting_has_a_limit(file, world):
    file.json["nodes"] = [{"children": [i + 1]} for i in range(1023)] + [{}]
    file.load().spawn(world)
    assert len(list(world)) == 1025
    file.json["nodes"][-1:] = [{"children": [1024]}, {}]
    with refused(ValueError, "1,024 nodes deep"):
        file.load()
    with refused(ValueError, "nested too deeply"):
        file.load(b"[" * 100_000)


def test_instances_have_a_limit(file):
    many = file.add("accessors", count=2_000_000, type="VEC3", componentType=5126)
    file.show(
        file.square(), extensions={"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": many}}}
    )
    with refused(ValueError, "limit of 1,000,000"):
        file.load()


def test_only_regular_buffer_files_are_read(file, tmp_path):
    file.show(file.square())
    (inner := tmp_path / "inner").mkdir()
    for name in ("notes.txt", "data.bin"):
        (tmp_path / name).write_bytes(file.data)
    os.mkfifo(inner / "pipe.bin")
    file.folder = inner
    assert file.load(file.text(uri="../data.bin")).triangles == 2
    with refused(ValueError, "outside its folder"):
        file.load(file.text(uri="../notes.txt"))
    for uri in ("pipe.bin", str(tmp_path / "data.bin"), (tmp_path / "data.bin").as_uri(), "."):
        with refused(ValueError, "is missing"):
            file.load(file.text(uri=uri))
