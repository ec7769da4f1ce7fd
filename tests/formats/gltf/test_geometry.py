"""Containers, accessors, primitives and nodes."""

import codecs
import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.writer import SQUARE, UNLIT, data_uri
from tests.refusal import refused
from tests.support import assert_near, face_on

SIX = [(x, y, 0) for x in range(3) for y in (1, 0)]


def test_embedded_external_and_binary_data_read_alike(file):
    file.show(file.square(), name="Würfel")
    (file.folder / "Sub").mkdir()
    for name in ("Sub/My Data.bin", "50%25.bin"):
        (file.folder / name).write_bytes(file.data)
    uris = ["Sub/My%20Data.bin", "sub\\my data.BIN", "C:\\art\\Sub\\My Data.bin", "50%25.bin"]
    texts = [file.text(uri=uri) for uri in [*uris, data_uri(file.data).rstrip("=")]]
    texts += [
        codecs.BOM_UTF8 + texts[0].replace(b", ", b",\r\n\t"),
        texts[0].decode().encode("latin-1"),
    ]
    for model in [file.load(), *(file.load(text, "MODEL.GLTF") for text in texts)]:
        assert model.meshes[0].positions.tolist() == list(map(list, SQUARE))
        assert model.triangles == 2


@pytest.mark.parametrize(
    ("mode", "faces"),
    [
        (0, None),
        (1, [[0, 1], [2, 3], [4, 5]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0]]),
        (3, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]]),
        (4, [[0, 1, 2], [3, 4, 5]]),
        (5, [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]),
        (6, [[1, 2, 0], [2, 3, 0], [3, 4, 0], [4, 5, 0]]),
    ],
)
@pytest.mark.parametrize("indices", [None, "u1", "u2", "u4"])
def test_every_mode_joins_vertices_as_specified(file, mode, faces, indices):
    primitive = {"attributes": {"POSITION": file.accessor(SIX)}, "mode": mode}
    file.show(primitive | ({"indices": file.accessor(range(6), indices)} if indices else {}))
    (mesh,) = (model := file.load()).meshes
    assert (None if mesh.faces is None else mesh.faces.tolist()) == faces
    assert (model.points, model.triangles) == (6 * (mode == 0), len(faces) if mode > 3 else 0)


@pytest.mark.parametrize(
    ("dtype", "stored", "normalized", "expected"),
    [
        ("i1", (-128, 127, 0), True, (-1, 1, 0)),
        ("u1", (255, 51, 0), True, (1, 0.2, 0)),
        ("i2", (-32767, 32767, 0), True, (-1, 1, 0)),
        ("u2", (65535, 13107, 0), True, (1, 0.2, 0)),
        ("i2", (-300, 7, 0), False, (-300, 7, 0)),
    ],
)
def test_quantised_and_padded_rows_are_decoded(file, dtype, stored, normalized, expected):
    file.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    size = np.dtype(dtype).itemsize
    number = file.accessor(
        [(9, *stored)] * 2, dtype, type="VEC3", byteOffset=size, normalized=normalized
    )
    file.json["bufferViews"][0]["byteStride"] = 4 * size
    file.show({"attributes": {"POSITION": number}, "mode": 0})
    assert_near(file.load().meshes[0].positions, [expected] * 2, 1e-7)


@pytest.mark.parametrize("over_zeros", [False, True])
def test_a_sparse_accessor_replaces_rows(file, over_zeros):
    indices = {"bufferView": file.view(bytes([1, 4])), "componentType": 5121}
    values = {"bufferView": file.view(np.full((2, 3), 7, "f4").tobytes())}
    number = file.accessor(SIX, sparse={"count": 2, "indices": indices, "values": values})
    if over_zeros:
        del file.json["accessors"][number]["bufferView"]
    file.show({"attributes": {"POSITION": number}})
    expected = np.array(SIX) * (not over_zeros)
    expected[[1, 4]] = 7
    assert_near(file.load().meshes[0].positions, expected, 0)


@pytest.mark.parametrize("unused", [1, 100])
def test_vertices_that_no_face_uses_are_left_out(file, unused):
    positions = file.accessor([(50, 50, 50)] * unused + SIX[:3])
    file.show(
        {
            "attributes": {"POSITION": positions},
            "indices": file.accessor(unused + np.array([2, 0, 1]), "u2"),
        }
    )
    (mesh,) = (model := file.load()).meshes
    assert model.bounds.tolist() == [[0, 0, 0], [1, 1, 0]]
    assert_near(mesh.positions[mesh.faces[0]], [SIX[2], SIX[0], SIX[1]], 0)


def test_any_matrix_places_a_mesh_exactly(file, app):
    file.show(file.square(material=file.add("materials", doubleSided=True)))
    rng = np.random.default_rng(0)
    turns = [np.linalg.qr(rng.normal(size=(3, 3)))[0] for _ in range(6)]
    halves = [np.diag(signs) for signs in ((-1, -1, 1), (-1, 1, -1), (1, -1, -1), (1, 1, 0))]
    mirrored = [turn * (1, -2, 3) for turn in turns]
    for basis in [*turns, *halves, *mirrored, *rng.normal(size=(4, 3, 3))]:
        matrix = np.block([[basis, np.c_[[1, 2, 3]]], [0, 0, 0, 1]])
        file.json["nodes"][0]["matrix"] = matrix.T.ravel().tolist()
        corners = SQUARE @ basis.T + (1, 2, 3)
        assert_near(file.load().points_drawn(8)[::2], corners, 1e-6)
        assert_near(file.load().bounds, [corners.min(axis=0), corners.max(axis=0)], 1e-6)


def test_a_mirrored_node_still_shows_its_front(file, draw):
    matrix = np.diag([-1, 1, 1, 1]).ravel().tolist()
    file.show(file.square(material=file.add("materials", **UNLIT)), matrix=matrix)
    assert draw(file.load()).min() == 255
    assert draw(file.load(), eg.Transform(rotation=(0, 180, 0))).max() == 0


def test_only_the_default_scene_is_read(file):
    nodes = [file.show(file.square(), translation=(0, 0, z)) for z in (1, 2)]
    assert file.load().triangles == 4
    file.json["scenes"] = [{"nodes": [node]} for node in nodes]
    with pytest.warns(UserWarning, match=r"default scene .* nodes\[1\]"):
        assert file.load().bounds[:, 2].tolist() == [1, 1]
    file.json["scene"] = 1
    with pytest.warns(UserWarning, match=r"default scene .* nodes\[0\]"):
        assert file.load().bounds[:, 2].tolist() == [2, 2]


def test_instances_are_placed_within_their_node_and_drawn_together(file, draw, app):
    attributes = {
        "TRANSLATION": file.accessor([(-1, 1, 0), (1, -1, 0)]),
        "ROTATION": file.accessor([(0, 0, 127, 127)] * 2, "i1", normalized=True),
        "SCALE": file.accessor([(1, 0.5, 1)] * 2),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.show(
        file.square(material=file.add("materials", **UNLIT)), scale=[0.5] * 3, extensions=extensions
    )
    model, expected = file.load(), np.zeros((64, 64), bool)
    expected[:32, 8:24] = expected[32:, 40:56] = True
    assert (draw(model).any(axis=2) == expected).all()
    assert (model.triangles, app.stats.draw_calls) == (4, 1)
    assert_near(model.bounds, [(-0.75, -1, 0), (0.75, 1, 0)], 1e-6)


def test_cameras_are_components_of_named_entities(file, world):
    lens = {"yfov": np.pi / 3, "znear": 0.1, "aspectRatio": 2}
    file.add("nodes", name="near", camera=file.add("cameras", type="perspective", perspective=lens))
    lens = {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 9}
    file.add(
        "nodes", name="plan", camera=file.add("cameras", type="orthographic", orthographic=lens)
    )
    file.load().spawn(world)
    near, plan = (world.get(world.find(name), eg.Camera) for name in ("near", "plan"))
    assert (near.fov, near.near, near.far) == (pytest.approx(60), 0.1, None)
    assert (plan.perspective, plan.height, plan.near, plan.far) == (False, 4, None, 9)


def test_copies_share_everything_and_are_found_under_their_roots(file, app):
    use = {"baseColorTexture": {"index": file.texture([[(255, 0, 0)]])}}
    painted = file.square(material=file.add("materials", pbrMetallicRoughness=use))
    file.add("nodes", name="arm", children=[file.show(painted, file.square(), name="hand")])
    model, world = pickle.loads(pickle.dumps(file.load())), app.world
    face_on(app.view)
    first = model.spawn(world)
    app.step()
    second = model.spawn(world, eg.Transform((0.5, 0, 1)))
    app.step()
    assert (set(+app.stats.builds), app.stats.draw_calls) == ({"drawlist"}, 2)
    assert app.window.pick(4, 32).entity == world.find("hand", first) == world.find("hand")
    assert app.window.pick(40, 32).entity == world.find("hand", under=second)
    assert world.get(world.find("hand"), eg.Parent).entity == world.find("arm")
    with refused(KeyError, "named 'hnd'.*'hand'"):
        world.find("hnd")
    with refused(KeyError, "under entity"):
        world.find("arm", under=world.find("hand"))


def test_a_spawn_that_fails_leaves_nothing(file, world, monkeypatch):
    file.add("nodes", children=[file.show(file.square(targets=[{"POSITION": 0}]))])
    model = file.load()
    with refused(TypeError):
        model.spawn(world, eg.Hidden)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(eg.Morph, "renumbered", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.spawn(world)
    assert list(world) == []


@pytest.mark.parametrize(("own", "above"), [(2, 1), (0, 1), (1, 0)])
def test_a_skin_ignores_its_own_node_and_may_use_eight_joints_outside_the_scene(
    file, draw, own, above
):
    joints = [file.add("nodes", translation=(x, 0, 0)) for x in (2, -1)]
    attributes = {
        **{f"JOINTS_{i}": file.accessor([(i, 9, 9, 9)] * 4, "u1") for i in (0, 1)},
        **{
            f"WEIGHTS_{i}": file.accessor([(w, 0, 0, 0)] * 4, "u1") for i, w in enumerate((170, 85))
        },
    }
    primitive = file.square(attributes, material=file.add("materials", **UNLIT))
    skin = file.add("skins", joints=joints)
    node = file.show(primitive, skin=skin, translation=(0, 50, 0), scale=[own] * 3)
    file.add("scenes", nodes=[file.add("nodes", children=[node], scale=(1, above, 1))])
    model = file.load()
    assert_near(model.bounds, [(0, -1, 0), (2, 1, 0)], 1e-6)
    assert (draw(model).any(axis=2) == (np.arange(64) >= 32)).all()


def test_morph_weights_come_from_the_node_then_the_mesh_and_have_names(file, world):
    targets = [{"POSITION": file.accessor([shift] * 4)} for shift in ((1, 0, 0), (0, 0, 1))]
    file.show(file.square(targets=targets))
    file.json["meshes"][0] |= {"weights": [0.5, 0], "extras": {"targetNames": ["right", "near"]}}
    assert file.load().bounds[1].tolist() == [1.5, 1, 0]
    file.json["nodes"][0]["weights"] = [0, 2]
    assert file.load().bounds[1].tolist() == [1, 1, 2]
    file.load().spawn(world)
    assert world.get(world.find("near"), eg.MorphWeight).value == 2


def test_cubic_weights_keep_their_slopes_apart(file, world):
    node = file.show(file.square(targets=[{"POSITION": 0}] * 2))
    keys = [9, 9, 0, 1, 2, 0, 0, 4, 1, 1, 9, 9]  # For each time: slopes in, values, slopes out.
    sampler = {
        "input": file.accessor([0, 2]),
        "output": file.accessor(keys),
        "interpolation": "CUBICSPLINE",
    }
    channels = [
        {"sampler": 0, "target": {"node": node, "path": "weights"}},
        {"sampler": 0, "target": {"path": "pointer"}},
    ]
    file.add("animations", samplers=[sampler], channels=channels)
    model = file.load()
    world.get(model.spawn(world), eg.Animator).play("clip 0")
    world.animate(1)
    assert [weight.value for _, (weight,) in world.query(eg.MorphWeight)] == [1, 0]
