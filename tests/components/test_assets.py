"""Meshes, textures, and the settings of the other assets."""

import copy
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ecsgl as eg
from tests.refusal import refused


class Listener:
    """Counts the changes that an asset reports."""

    def __init__(self, asset):
        self.changes, self.limits = 0, []
        asset.watch(self)

    def notice(self, *_):
        self.changes += 1


POINTS, FACES = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]), [(0, 1, 2), (2, 1, 3)]
LAYOUTS = [
    np.ndarray.tolist,
    np.asfortranarray,
    lambda a: a.astype(">f8"),
    lambda a: a.astype(np.float32),
    lambda a: a.repeat(2, axis=0)[::2],
]
CLONES = [copy.copy, copy.deepcopy, lambda asset: pickle.loads(pickle.dumps(asset, 5))]


@pytest.fixture(params=["positions", "pixels"])
def kind(request):
    """An array's name, a maker of its asset, and an opener of a block that edits it."""
    if request.param == "pixels":
        return "pixels", eg.Texture, eg.Texture.edit
    return "positions", eg.Mesh, lambda mesh, rows=None: mesh.edit("positions", rows)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_are_taken_in_any_layout(layout):
    given = {"positions": POINTS, "faces": np.array(FACES), "normals": POINTS, "uvs": POINTS[:, :2]}
    made, assigned = eg.Mesh(**{k: layout(a) for k, a in given.items()}), eg.Mesh(POINTS * 2)
    for name, array in given.items():
        setattr(assigned, name, layout(array))
        for mesh in (made, assigned):
            assert_array_equal(getattr(mesh, name), array)
            assert getattr(mesh, name).flags.c_contiguous
    pixels = eg.Texture(layout(POINTS)).pixels
    assert (pixels.tolist(), pixels.flags.c_contiguous) == (POINTS.tolist(), True)


@pytest.mark.parametrize("rows", [4, 30_000])
def test_arrays_are_copied_in_and_handed_out_read_only(kind, rows):
    name, make, edit = kind
    asset = make(source := np.zeros((rows, 3), np.float32))
    source += 1
    heard = Listener(asset)
    for step in range(3):
        before = getattr(asset, name)
        with edit(asset, np.s_[1:3]) as block:
            block += 1
        assert before[:4, 0].tolist() == [0, step, step, 0]
    for array in (before, block, getattr(asset, name)):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 5
    assert (getattr(asset, name).sum(), heard.changes) == (18, 3)


@pytest.mark.parametrize("rows", [4, 30_000])
@pytest.mark.parametrize("clone", CLONES)
def test_twins_and_clones_part_ways_when_edited(kind, rows, clone):
    name, make, edit = kind
    first, twin = (make(np.zeros((rows, 3), np.float32)) for _ in range(2))
    assert (first.batch_key == twin.batch_key) == (rows == 4)
    for _ in range(2):
        other = clone(first)
        for asset, by in ((first, 1), (other, 10)):
            with edit(asset, np.s_[:1]) as block:
                block += by
    assert [getattr(asset, name)[0, 0] for asset in (first, other, twin)] == [2, 11, 0]


def test_an_edit_that_fails_or_changes_nothing_leaves_no_trace(kind):
    name, make, edit = kind
    heard = Listener(asset := make(POINTS * 1.0))
    with refused(ValueError, "finite"), edit(asset) as block:
        block[:] = np.nan
    with pytest.raises(ZeroDivisionError), edit(asset) as block:  # noqa: PT012
        block += 1
        block[0] = 1 / 0
    with refused(ValueError, "step"):
        edit(asset, np.s_[::2])
    with edit(asset) as block:
        block *= 1
    setattr(asset, name, POINTS * 1.0)
    assert (getattr(asset, name).tolist(), heard.changes) == (POINTS.tolist(), 0)


def test_the_regions_logged_are_those_that_differ():
    texture = eg.Texture(np.zeros((600, 600), np.uint8))
    with texture.edit(np.s_[100:200, -50:]) as block:
        block[5:7, 10:13] = 9
    with texture.edit() as block:
        block[400, 1] = 9
    image, late = texture.batch_key.image, np.s_[400:401, 1:2]
    assert image.changes_since(0) == {"pixels": [np.s_[105:107, 560:563], late]}
    assert (image.changes_since(1), image.changes_since(2)) == ({"pixels": [late]}, {})


def test_normals_and_bounds_follow_the_shape_unless_normals_were_given():
    worked_out, given = eg.Mesh(POINTS, FACES), eg.Mesh(POINTS, FACES, normals=[(1, 0, 0)] * 4)
    assert_allclose(worked_out.normals, [(0, 0, 1)] * 4)
    for mesh, normal in ((worked_out, (0, -1, 0)), (given, (1, 0, 0))):
        mesh.positions = POINTS[:, (0, 2, 1)]
        assert_allclose(mesh.normals, [normal] * 4)
        assert mesh.bounds.tolist() == [[0, 0, 0], [1, 0, 1]]
    worked_out.update(positions=POINTS[:3], faces=[(0, 2, 1)])
    assert_allclose(worked_out.normals, [(0, 0, -1)] * 3)
    assert (eg.Mesh(POINTS).normals, eg.Mesh([]).bounds) == (None, None)


@pytest.mark.parametrize(
    ("name", "value", "builtin", "words"),
    [
        ("faces", [(1, 2, 4)], ValueError, "faces - 1"),
        ("faces", [(0, 1, -1)], ValueError, "vertex -1"),
        ("faces", [(0, 1, 1.5)], TypeError, "vertex numbers"),
        ("faces", [0, 1, 2], ValueError, "shape"),
        ("faces", [(0, 1, 2), (0, 1, 2, 3)], ValueError, "one length"),
        ("positions", POINTS[:3], ValueError, "only 3 vertices"),
        ("positions", POINTS.T, ValueError, "transpose"),
        ("positions", POINTS * np.nan, ValueError, "row 0"),
        ("positions", POINTS * 1e60, ValueError, "finite"),
        ("positions", None, TypeError, "None"),
        ("uvs", [(0, 0)], ValueError, "1 rows"),
        ("colors", POINTS * 255, ValueError, "uint8"),
        ("attributes", {"heat": [1, 2]}, ValueError, "2 rows"),
        ("attributes", {"label": [0, 1, 2, 2**40]}, ValueError, "32 bits"),
        ("attributes", np.zeros(4), TypeError, "map names"),
    ],
)
def test_a_bad_mesh_array_is_refused_and_loses_nothing(name, value, builtin, words):
    mesh = eg.Mesh(POINTS, FACES)
    with refused(builtin, words):
        eg.Mesh(**{"positions": POINTS, "faces": FACES, name: value})
    with refused(builtin, words):
        setattr(mesh, name, value)
    assert mesh.batch_key is eg.Mesh(POINTS, FACES).batch_key


def test_faces_and_attributes_are_edited_and_checked():
    mesh = eg.Mesh(POINTS, FACES, attributes={"heat": np.zeros(4)})
    with refused(ValueError, "only 4"), mesh.edit("faces", range(1, 2)) as faces:
        faces += 1
    mesh.attributes["label"] = [1, 2, 3, 4]
    with mesh.edit("label") as labels:
        labels *= 2
    del mesh.attributes["heat"]
    assert {k: a.tolist() for k, a in mesh.attributes.items()} == {"label": [2, 4, 6, 8]}
    assert_array_equal(mesh.faces, FACES)


def test_a_texture_loads_top_row_first_and_names_a_bad_file(tmp_path):
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    Image.fromarray(pixels).save(path := tmp_path / "a.png")
    texture = eg.Texture.load(path)
    assert (texture.size, texture.pixels.tolist()) == ((3, 2), pixels.tolist())
    path.write_text("no image")
    with refused(ValueError, r"a\.png"):
        eg.Texture.load(path)
    with refused(FileNotFoundError, r"b\.png"):
        eg.Texture.load(tmp_path / "b.png")


@pytest.mark.parametrize(
    ("asset", "name", "good", "bad", "builtin"),
    [
        (eg.Material(), "lit", np.False_, "no", TypeError),
        (eg.Material(), "alpha_mode", "blend", "blended", ValueError),
        (
            eg.Material(),
            "textures",
            {"color": eg.Texture([[1]])},
            {"colour": eg.Texture([[1]])},
            ValueError,
        ),
        (eg.Material(), "textures", {"color": eg.Texture([[1]])}, np.ones((2, 2)), TypeError),
        (eg.Texture([[1]]), "filter", "nearest", "cubic", ValueError),
        (eg.Texture([[1]]), "pixels", [[2]], np.ones((3, 8, 8)), ValueError),
        (eg.Camera(), "fov", np.float32(60), 180, ValueError),
        (eg.Camera.orthographic(2, far=10), "near", np.int64(1), 10, ValueError),
        (eg.ViewState(), "time", np.uint8(3), -1, ValueError),
        (eg.ViewState(), "plane", ((0, 0, 0), (0, 0, 1)), np.zeros((2, 3)), ValueError),
        (eg.DirectionalLight(), "direction", (0, -1, 0), (0, 0, 0), ValueError),
        (eg.AmbientLight(), "intensity", 2, np.nan, ValueError),
    ],
)
def test_a_setting_is_checked_counts_only_real_changes_and_is_cloned(
    asset, name, good, bad, builtin
):
    heard = Listener(asset)
    for _ in range(2):
        setattr(asset, name, good)
    with refused(builtin, name):
        setattr(asset, name, bad)
    with refused(AttributeError, f"mean '{name}'"):
        setattr(asset, name + "e", good)
    assert heard.changes == 1
    assert getattr(asset, name) == good
    assert {repr(getattr(clone(asset), name)) for clone in CLONES} == {repr(getattr(asset, name))}


@pytest.mark.parametrize("cls", [eg.Transform, eg.Tint, eg.Hidden, eg.Material, eg.Camera])
def test_a_misspelt_keyword_or_attribute_raises(cls):
    with pytest.raises(TypeError, match="colour"):
        cls(colour="red")
    with pytest.raises(AttributeError):
        cls().colour = "red"


def test_a_material_hears_of_a_texture_only_while_it_holds_it():
    material, texture = eg.Material(), eg.Texture([[1]])
    heard = Listener(material)
    material.textures["color"] = texture
    texture.pixels = [[2]]
    del material.textures["color"]
    texture.pixels = [[3]]
    assert heard.changes == 3


def test_a_copy_keeps_every_field_and_is_edited_on_its_own():
    sheet = eg.Texture(np.zeros((2, 2)))
    tiles, mesh = eg.TileMap([[0, 1]], sheet, 1), eg.Mesh.cube()
    for original in (tiles, mesh, eg.Mesh.series([mesh]), eg.Volume(np.ones((1, 1, 1)))):
        original.state_memory = 3
        assert copy.copy(original).state_memory == 3
    tiles[0, 0] = 2
    other = copy.copy(tiles)
    other[0, 0], tiles[0, 1] = 3, 0
    assert (tiles.indices.tolist(), other.indices.tolist()) == ([[2, 0]], [[3, 1]])
    sheet.pixels = np.zeros((1, 1))  # Fewer tiles than the map uses.
    assert copy.copy(tiles).indices.tolist() == [[2, 0]]


def test_a_large_primitive_is_not_kept_once_its_mesh_has_gone():
    positions = weakref.ref(eg.Mesh.plane(segments=300).positions.base)
    assert positions() is None
