import base64
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import ecsgl as eg
from tests.pictures import LIME, built, rgb, shown
from tests.planar import enlarged, noise, over, pasted, solid, tiled
from tests.refusal import refused
from tests.support import ASSETS, assert_near

SHEET = noise(12, 8)  # Six tiles of 4x4.
INDICES = np.random.default_rng(0).integers(-1, 6, (16, 16))


def spawn(app, indices=INDICES, size=4, **options):
    tiles = eg.TileMap(indices, eg.Texture(SHEET, filter="nearest"), size, **options)
    app.world.spawn(tiles)
    return tiles


@pytest.mark.parametrize(("samples", "ratio"), [(1, 1), (4, 2)])
def test_tiles_read_back_exactly_with_all_eight_flips(make_app, samples, ratio):
    app, flips = make_app(samples=samples, pixel_ratio=ratio), np.arange(256).reshape(16, 16) % 8
    spawn(app, flips=flips)
    assert_array_equal(rgb(app.window), enlarged(tiled(INDICES, SHEET, (4, 4), flips), ratio))
    assert_array_equal(app.window.read("entity") > 0, enlarged(INDICES >= 0, 4 * ratio))


def test_a_map_of_odd_sides_is_exact_and_ends_at_its_edge(app):
    app.world.spawn(eg.TileMap(indices := INDICES[:3, :5] + 1, eg.Texture(SHEET), (3, 3)))
    assert_array_equal(rgb(app.window), pasted((tiled(indices, SHEET, (3, 3)), 24, 28)))


def test_editing_a_tile_uploads_a_tile(app):
    tiles, indices = spawn(app), INDICES.copy()
    app.step()
    tiles[3, 5] = indices[3, 5] = (indices[3, 5] + 1) % 6
    assert built(app) == {"image": 1}
    assert app.stats.uploaded_bytes == 4
    tiles[3, 5] = indices[3, 5]
    app.step()
    assert app.stats.uploaded_bytes == app.stats.draw_calls == 0
    tiles[-1, 2:5] = indices[-1, 2:5] = [1, -1, 2]
    tiles[4:7, 9] = indices[4:7, 9] = [3, 4, 5]
    with tiles.edit(np.s_[:2, :3]) as cells:
        cells[...] = indices[:2, :3] = 4
    assert_array_equal(rgb(app.window), tiled(indices, SHEET, (4, 4)))
    assert_array_equal(tiles.indices, indices)
    tiles.sheet.pixels = sheet = noise(12, 8, 1)
    assert_array_equal(rgb(app.window), tiled(indices, sheet, (4, 4)))
    tiles.indices = [[1, 2]]
    assert_array_equal(rgb(app.window), pasted((sheet[:4, 4:], 28, 30)))


def test_green_tiles_beside_magenta_show_no_magenta_and_no_gaps(make_app):
    app, sheet = make_app(background="magenta"), solid((255, 0, 255), 48, 48)
    sheet[16:32, 16:32] = LIME
    app.world.spawn(eg.TileMap(np.full((40, 40), 4), texture := eg.Texture(sheet), 16))
    for texture.filter in ["linear", "nearest"]:
        for zoom, turn in [(0.37, 0), (1.37, 0), (0.37, 30)]:
            app.view.camera2d = eg.Camera2D((0.3 / zoom, 0.3 / zoom), zoom, turn)
            assert shown(app.window, LIME).all()


def test_the_far_corner_of_a_4096_square_map_is_exact_and_one_draw(app):
    indices, sheet = np.zeros((4096, 4096), np.int8), noise(64, 32)
    indices[-2:, -2:] = [[1, 0], [-1, 1]]
    app.world.spawn(tiles := eg.TileMap(indices, eg.Texture(sheet), 32))
    app.step()
    app.view.camera2d.position = corner = (2047 * 32, -2047 * 32)
    app.step()
    assert app.stats.draw_calls == 1
    assert app.stats.uploaded_bytes < 1000
    assert_array_equal(rgb(app.window), tiled(indices[-2:, -2:], sheet, (32, 32)))
    assert tiles.cell_at(np.add(corner, (1, -1))) == (4095, 4095)
    assert tiles.cell_at(np.add(corner, 33)) is None
    assert tiles.center_of(4094, 4095) == (corner[0] + 16, corner[1] + 16)


def test_bad_tiles_are_refused_and_change_nothing(app):
    tiles = spawn(app)
    for match, make in [
        ("holds 6 tiles", lambda: tiles.__setitem__((0, 0), 6)),
        ("holds 6 tiles", lambda: setattr(tiles, "indices", [[0.5]])),
        ("holds 0 tiles", lambda: eg.TileMap([[0]], tiles.sheet, 16)),
        (r"\(16, 16\) cells", lambda: tiles.__setitem__((16, 0), 1)),
        ("do not fill", lambda: tiles.__setitem__(np.s_[:2, :2], [1, 2, 3])),
        ("do not fill", lambda: tiles.__setitem__(np.s_[:2, :3], [[1, 2]] * 3)),
        (r"\(rows, columns\)", lambda: setattr(tiles, "indices", [1, 2])),
        ("sum of 1, 2 and 4", lambda: setattr(tiles, "flips", 8)),
        ("tile_size", lambda: setattr(tiles, "tile_size", 0)),
    ]:
        with refused(ValueError, match):
            make()
    assert_array_equal(rgb(app.window), tiled(INDICES, SHEET, (4, 4)))


@pytest.mark.assets
def test_a_tiled_map_is_its_layers_composed_in_numpy(make_app):
    file = ASSETS / "tiled" / "outside" / "orthogonal-outside.tmx"
    with Image.open(file.with_name("buch-outdoor.png")) as image:
        sheet = np.array(image.convert("RGBA"))
    expected, any_flips = np.zeros((496, 720, 3)), False
    for data in ElementTree.parse(file).findall("layer/data"):
        cells = np.frombuffer(zlib.decompress(base64.b64decode(data.text)), "<u4").reshape(31, 45)
        flips = (cells >> 31) + 2 * (cells >> 30 & 1) + 4 * (cells >> 29 & 1)
        indices = (cells & 0xFFFFFFF).astype(int) - 1
        expected = over(tiled(indices, sheet, (16, 16), flips), expected)
        any_flips |= flips.any()
    assert any_flips
    app, level = make_app(size=(720, 496)), eg.load_map(file, draw_objects=False)
    level.spawn(app.world)
    assert_near(rgb(app.window), expected)
    assert (level.size, list(level.layers)) == ((720, 496), ["Ground", "Fringe"])
    assert level.objects[0].name == "maggots"
    assert_near(app.view.to_screen(level.objects[0].position), (435, 74), 1e-6)


@pytest.mark.parametrize("key", [(2, 0), (0, -4), (0.5, 0), (0, 0, 0), "a"])
def test_reading_a_cell_off_the_map_is_refused(key):
    tiles = eg.TileMap(np.zeros((2, 3)), eg.Texture(noise(4, 4)), 4)
    with refused(IndexError, "2 rows and 3 columns> has no cell"):
        tiles[key]


def test_the_cell_off_a_map_is_not_every_cell():
    tiles = eg.TileMap(np.zeros((3, 3), int), eg.Texture(np.ones((16, 32, 4))), 16)
    with pytest.raises(IndexError, match="off the map"):
        tiles[tiles.cell_at((999, 0))] = 1
    with pytest.raises(IndexError, match="off the map"):
        tiles[None]
    assert not tiles.indices.any()
