import pytest

import ecsgl as eg
from tests.formats.files import SQUARE, binary_stl, polygons
from tests.support import assert_near, centre

FILES = {"Tile.v2.PLY": polygons(SQUARE, [(0, 1, 2)]), "Tile.v2.Stl": binary_stl([SQUARE[:3]])}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("side", [1, -1])
def test_a_file_without_colours_is_pale_clay_from_both_sides(load, app, name, side):
    model = load(FILES[name], name)
    model.spawn(app.world)
    app.world.spawn(eg.DirectionalLight((0, 0, -side)))
    app.view.look_at((0.7, 0.3, side), (0.7, 0.3, 0))
    assert model.name == "Tile.v2"
    assert_near(centre(app.window), (219, 212, 199))


def test_copies_share_their_mesh_and_one_draw_call(load, app):
    model = load(binary_stl(), "a.stl")
    first, second = (model.spawn(app.world, eg.Transform((x, 0, 0))) for x in (0, 2))
    app.step()
    assert app.world.get(first, eg.Mesh) is app.world.get(second, eg.Mesh)
    assert (app.stats.drawn, app.stats.draw_calls) == (2, 1)


@pytest.mark.parametrize("name", ["a.ply", "a.stl"])
@pytest.mark.parametrize("data", [b"", b"\r\n"])
def test_an_empty_file_is_called_empty(load, name, data):
    with pytest.raises(eg.EcsglError, match=f"{name}.*is empty"):
        load(data, name)


def test_a_path_that_is_no_model_is_named(load, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.ply"):
        eg.load(tmp_path / "gone.ply")
    with pytest.raises(eg.EcsglError, match="not a regular file"):
        eg.load(tmp_path)
    with pytest.raises(eg.EcsglError, match=r"a\.txt.*\.ply, \.stl"):
        load(binary_stl(), "a.txt")
