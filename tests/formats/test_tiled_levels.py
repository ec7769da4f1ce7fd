"""Tiled's maps as they are drawn, against pictures that are painted here tile by tile."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import ecsgl as eg
from ecsgl.formats.companions import ModelWarning
from tests.pictures import rgb
from tests.planar import enlarged, flipped, noise
from tests.support import ASSETS, assert_near

# Four tiles, 8 wide and 12 high, with holes.
TILES = np.dstack([noise(32, 12), 255 * (noise(32, 12, 1)[..., 0] > 80)]).astype(np.uint8)
CELLS = np.array([[1, 2, 0, 3], [4, 0x80000001, 0x40000002, 3], [0, 2, 0xC0000004, 1]])
SHAPE = '<objectgroup><object x="0" y="8" width="2" height="4" name="foot"/></objectgroup>'


def art(number):
    return TILES[:, 8 * number :][:, :8]


def props(**values):
    rows = (f'<property name="{k}" type="int" value="{v}"/>' for k, v in values.items())
    return f"<properties>{''.join(rows)}</properties>"


def layer(cells=CELLS, more="", name="a"):
    text = ",".join(map(str, np.ravel(cells)))
    data = f'<data encoding="csv">{text}</data>'
    return f'<layer name="{name}" width="4" height="3" {more}>{data}</layer>'


@pytest.fixture
def write(tmp_path):
    Image.fromarray(TILES).save(tmp_path / "t.png")

    def write(body, inside="", **head):
        (tmp_path / "t.tsx").write_text(
            '<tileset name="t" tilewidth="8" tileheight="12" tilecount="4" columns="4">'
            f'<image source="t.png" width="32" height="12"/>{inside}</tileset>'
        )
        head = {"orientation": "orthogonal", "tilewidth": 8, "tileheight": 4} | head
        text = " ".join(f'{key}="{value}"' for key, value in head.items())
        (path := tmp_path / "a.tmx").write_text(
            f'<map width="4" height="3" {text}><tileset firstgid="1" source="t.tsx"/>{body}</map>'
        )
        return path

    return write


def show(app, path, **options):
    """With the map's top left corner at pixel (16, 16)."""
    level = eg.load_map(path, **options)
    level.spawn(app.world, eg.Transform((level.size[0] / 2 - 16, 16 - level.size[1] / 2)))
    return level


def painted(*placed):
    """Each image with the left and the bottom of its place in the map."""
    picture = np.zeros((64, 64, 3), int)
    for image, left, bottom in placed:
        part = picture[16 + bottom - len(image) : 16 + bottom, 16 + left :][:, : image.shape[1]]
        np.copyto(part, image[..., :3], where=image[..., 3:] > 0)
    return picture


def flips_of(cell):
    return (cell >> 31) + 2 * (cell >> 30 & 1) + 4 * (cell >> 29 & 1)


STAGGERED, HEX = {"orientation": "staggered"}, {"orientation": "hexagonal", "tileheight": 8}
# For each kind of map: its size, and the left and the bottom of the box of a column and a row.
GRIDS = {
    "orthogonal": ({}, (32, 12), lambda c, r: (8 * c, 4 * r + 4)),
    "isometric": (
        {"orientation": "isometric"},
        (28, 14),
        lambda c, r: (4 * (c - r) + 8, 2 * (c + r) + 4),
    ),
    "odd rows": (
        STAGGERED | {"staggeraxis": "y", "staggerindex": "odd"},
        (36, 8),
        lambda c, r: (8 * c + 4 * (r % 2), 2 * r + 4),
    ),
    "even columns": (
        STAGGERED | {"staggeraxis": "x", "staggerindex": "even"},
        (20, 14),
        lambda c, r: (4 * c, 4 * r + 6 - 2 * (c % 2)),
    ),
    "pointed hexagons": (
        HEX | {"staggeraxis": "y", "staggerindex": "even", "hexsidelength": 4},
        (36, 20),
        lambda c, r: (8 * c + 4 - 4 * (r % 2), 6 * r + 8),
    ),
    "flat hexagons": (
        HEX | {"staggeraxis": "x", "staggerindex": "odd", "hexsidelength": 4},
        (26, 28),
        lambda c, r: (6 * c, 8 * r + 8 + 4 * (c % 2)),
    ),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_tall_tiles_with_an_offset_overlap_in_order_on_every_grid(app, write, kind):
    head, size, place = GRIDS[kind]
    level = show(app, write(layer(), '<tileoffset x="-1" y="2"/>', **head))
    order = sorted(np.ndindex(3, 4), key=lambda at: place(*at[::-1])[::-1])
    expected = [
        (flipped(art((cell & 7) - 1), flips_of(cell)), *np.add(place(c, r), (-1, 2)))
        for r, c in order
        if (cell := CELLS[r, c])
    ]
    assert level.size == size
    assert_array_equal(rgb(app.window), painted(*expected))
    (tiles,) = level.layers["a"]
    for r, c in order:
        x, y = np.subtract(place(c, r), np.divide(size, 2)) + np.multiply(
            tiles.grid.size, (0.5, -0.5)
        )
        assert tiles.center_of(r, c) == (x, -y)
        assert {tiles.cell_at((x + dx, dy - y)) for dx, dy in [(3.5, 0), (0, 1.9)]} == {(r, c)}
    assert kind == "orthogonal" or tiles.cell_at(np.multiply(size, (0.49, 0.49))) is None


def test_two_tilesets_overlap_in_the_maps_order_and_a_transposed_tile_keeps_its_corner(app, write):
    whole = '<tileset firstgid="5" name="c"><tile id="3"><image source="t.png"/></tile></tileset>'
    cells = [0x20000001, 0, 0, 0, 8, 2, 0, 0, 0, 0xA0000003, 0, 0]
    show(app, write(whole + layer(cells), renderorder="left-up"))
    turned = flipped(art(2), 5), 8, 12
    expected = painted(turned, (art(1), 8, 8), (TILES, 0, 8), (flipped(art(0), 4), 0, 4))
    assert_array_equal(rgb(app.window), expected)


def test_a_hexagon_is_turned_by_its_flags(app, write):
    head = GRIDS["flat hexagons"][0]
    level = show(app, write(layer([0x30000001, 0x20000001] + [0] * 10), **head))
    assert_array_equal(rgb(app.window)[:, :19], painted((flipped(art(0), 3), 0, 8))[:, :19])
    assert level.layers["a"][0].tile_at(0, 1).rotation == -60


def test_tile_objects_are_scaled_flipped_turned_and_sorted(app, write):
    things = f"""<objectgroup offsetx="1">
        <object id="1" gid="{0x80000002}" x="2" y="20" width="16" height="24"/>
        <object id="2" gid="1" x="0" y="10" width="8" height="12"/>
        <object id="3" gid="3" x="24" y="0" width="8" height="12" rotation="90"/>
        <object id="4" gid="3" x="0" y="40" visible="0"/></objectgroup>"""
    show(app, path := write(things))
    large = enlarged(flipped(art(1), 1), 2), 3, 20
    expected = painted((np.rot90(art(2), -1), 25, 8), (art(0), 1, 10), large)
    assert_array_equal(rgb(app.window), expected)
    assert (
        app.world.get(app.window.pick(*np.argwhere(expected.any(2).T)[0]).entity, eg.TiledObject).id
        == 2
    )
    assert not eg.load_map(path, draw_objects=False).model.root.children
    assert_near(eg.load(path).bounds[:, :2], [(-15, -14), (21, 10)], 1e-9)


def test_objects_on_an_isometric_map_are_projected(app, write):
    things = """<objectgroup><object id="1" gid="1" x="8" y="4" width="8" height="12"/>
        <object id="2" x="0" y="0" width="4" height="4"/></objectgroup>"""
    level = show(app, write(things, orientation="isometric"))
    assert_array_equal(rgb(app.window), painted((art(0), 12, 6)))
    assert level.objects[1].position == (-2, 7)
    assert level.objects[1].shapes[0].points == ((0, 0), (4, -2), (0, -4), (-4, -2))


def test_tiles_and_tile_objects_play_their_frames(app, write):
    frames = '<frame tileid="1" duration="100"/><frame tileid="2" duration="300"/>'
    body = layer([1] + [0] * 11) + '<objectgroup><object gid="1" x="20" y="20"/></objectgroup>'
    show(app, write(body, f'<tile id="0"><animation>{frames}</animation></tile>', tileheight=12))
    for seconds, number in [(0.05, 1), (0.1, 2), (0.2, 2), (0.1, 1)]:
        app.step(seconds)
        assert_array_equal(rgb(app.window), painted((art(number), 0, 12), (art(number), 20, 20)))


def test_parallax_counts_from_the_maps_own_origin_and_repeats_cover_the_view(app, write):
    sky = '<imagelayer repeatx="1" offsety="30" parallaxx="0"><image source="t.png"/></imagelayer>'
    far = layer([1] + [0] * 11, 'parallaxx="0.5" parallaxy="0.5"')
    path = write(f'<group parallaxy="2">{far}</group>{sky}', parallaxoriginx=6, tilewidth=40)
    show(app, path)
    app.view.camera2d.position = 20, 0  # At x = 36 in the map, so the tile moves by 15.
    expected = painted((art(0), 15 - 20, 4))
    expected[46:58] = np.roll(np.tile(TILES[..., :3] * (TILES[..., 3:] > 0), (1, 2, 1)), 26, 1)
    assert_array_equal(rgb(app.window), expected)


def test_layers_that_are_sorted_by_y_lie_at_zero_between_the_others(write):
    things = '<objectgroup name="c"><object gid="1"/></objectgroup>'
    body = layer() + f'<group name="g">{layer(name="b")}{things}</group>' + layer(name="d")
    nodes = eg.load_map(write(body), y_sort="g").model.root.children
    assert [node.get(eg.Transform).z for node in nodes] == [-1, 0, 0, 1]
    sorts = [bool((node.children or [node])[0].get(eg.YSort)) for node in nodes]
    assert sorts == [False, True, True, False]


def test_a_cell_has_its_tiles_properties_and_shapes(write):
    path = write(layer(), f'<tile id="0" type="wall">{props(hp=3)}{SHAPE}</tile>', tileheight=12)
    (tiles,) = eg.load_map(path).layers["a"]
    assert (tiles.tile_at(1, 1).type, tiles.tile_at(1, 1).properties) == ("wall", {"hp": 3})
    assert (tiles.tile_at(0, 2), tiles.tile_at(0, 1), tiles.shapes_at(0, 1)) == (
        None,
        eg.Tile(),
        (),
    )
    (upright,), (mirrored,) = tiles.shapes_at(0, 0), tiles.shapes_at(1, 1)
    assert (upright.name, upright.kind) == ("foot", "rectangle")
    assert upright.points == ((-16, 10), (-14, 10), (-14, 6), (-16, 6))
    assert mirrored.points == ((0, -2), (-2, -2), (-2, -6), (0, -6))


def test_an_object_inherits_from_its_template_its_tile_and_its_class(write, tmp_path):
    members = [{"name": name, "type": "int", "value": 0} for name in "abcde"]
    stats = [
        {"name": "hp", "type": "int", "value": 1},
        {"name": "tone", "type": "color", "value": "#ff0000"},
    ]
    types = [{"name": "foe", "members": members}, {"name": "Stats", "members": stats}]
    (project := tmp_path / "p.tiled-project").write_text(json.dumps({"propertyTypes": types}))
    (tmp_path / "o.tx").write_text(
        '<template><tileset firstgid="7" source="t.tsx"/>'
        f'<object name="n" gid="7" width="16" height="24">{props(c=2, d=2)}</object></template>'
    )
    own = props(d=3).replace(
        "</", f'<property name="s" type="class" propertytype="Stats">{props(hp=9)}</property></'
    )
    body = f'<objectgroup><object template="o.tx" name="m" x="1">{own}</object></objectgroup>'
    path = write(body, f'<tile id="0" class="foe">{props(b=1, c=1)}{SHAPE}</tile>')
    (item,) = eg.load_map(path).objects
    assert (item.name, item.type, item.size) == ("m", "foe", (16, 24))
    assert item.properties == {"b": 1, "c": 2, "d": 3, "s": {"hp": 9}}
    assert item.shapes[0].points == ((0, 8), (4, 8), (4, 0), (0, 0))
    (item,) = eg.load_map(path, project=project).objects
    inner = {"hp": 9, "tone": (1, 0, 0, 1)}
    assert item.properties == {"a": 0, "b": 1, "c": 2, "d": 3, "e": 0, "s": inner}


def test_json_maps_tilesets_and_templates_are_read_as_xml_ones_are(app, write, tmp_path):
    foot = {"x": 0, "y": 0, "polygon": [{"x": 0, "y": 0}, {"x": 8, "y": 0}, {"x": 4, "y": 6}]}
    stats = {"name": "s", "type": "class", "value": {"hp": 2}}
    tile = {"id": 0, "type": "wall", "properties": [stats], "objectgroup": {"objects": [foot]}}
    tile["animation"] = [{"tileid": 3, "duration": 5}]
    uses = {"firstgid": 1, "source": "t.tsj"}
    chunk = {"x": -2, "y": 0, "width": 2, "height": 1, "data": [1, 0x80000002]}
    things = [{"id": 5, "template": "o.tj", "x": 0, "y": 30, "visible": True}]
    layers = [{"type": "tilelayer", "name": "a", "chunks": [chunk]}]
    layers += [{"type": "group", "layers": [{"type": "objectgroup", "objects": things}]}]
    size = {"tilewidth": 8, "tileheight": 12}
    for name, content in {
        "t.tsj": {"type": "tileset", "image": "t.png", "tiles": [tile], **size},
        "o.tj": {"type": "template", "tileset": uses, "object": {"gid": 3}},
        "a.tmj": {"type": "map", "infinite": True, "tilesets": [uses], "layers": layers, **size},
    }.items():
        (tmp_path / name).write_text(json.dumps(content))
    found = show(app, tmp_path / "a.tmj").layers["a"][0].tile_at(0, 0)
    expected = painted((art(3), 0, 12), (flipped(art(1), 1), 8, 12), (art(2), 16, 30))
    assert_array_equal(rgb(app.window), expected)
    assert (found.type, found.properties) == ("wall", {"s": {"hp": 2}})
    assert found.shapes[0].points == ((-4, 6), (4, 6), (0, 0))


def test_a_text_is_drawn_in_its_box_and_all_that_is_lost_is_said(app, write):
    text = '<text bold="1" color="#ff0000" pixelsize="12" halign="right">ll</text>'
    body = f'<objectgroup><object id="7" width="32" height="16">{text}</object></objectgroup>'
    with pytest.warns(ModelWarning, match="(?s)text 7.*bold.*'multiply'.*<novel>") as said:
        show(app, write(body + layer([0] * 12, 'mode="multiply"') + "<novel/>"))
    rows, columns = rgb(app.window)[..., 0].nonzero()
    assert (len(said), said[0].filename) == (1, __file__)
    assert 16 <= rows.min() < rows.max() < 32
    assert 38 <= columns.min() < columns.max() < 48


@pytest.mark.assets
def test_a_level_of_tile_objects_and_templates_is_one_draw_for_each_parallax(make_app):
    app = make_app(size=(158, 90))
    level = eg.load_map(ASSETS / "extensions/sticker-knight/sandbox.tmx")
    level.spawn(app.world)
    app.view.camera2d.zoom = 1 / 16
    app.step()
    (hero,) = (one for one in level.objects if one.type == "hero")
    assert app.stats.draw_calls == 2
    hit = app.window.pick(*app.view.to_screen(np.add(hero.position, np.divide(hero.size, 2))))
    assert app.world.get(hit.entity, eg.TiledObject) is hero


def test_a_spawned_level_goes_through_a_saved_world(app, write, tmp_path):
    sound = '<properties><property name="s" type="file" value="a.ogg"/></properties>'
    things = '<objectgroup parallaxx="2"><object gid="1" x="20" y="20"/></objectgroup>'
    show(app, write(layer() + things, f'<tile id="0">{sound}{SHAPE}</tile>'), y_sort="a")
    before = rgb(app.window)
    app.world.save(tmp_path / "game.ecsgl")
    app.world.despawn(list(app.world))
    app.world.restore(tmp_path / "game.ecsgl")
    assert_array_equal(rgb(app.window), before)
    ((_, (item,)),) = app.world.query(eg.TiledObject)
    assert (item.properties, item.shapes[0].name) == ({"s": Path("a.ogg")}, "foot")


@pytest.mark.parametrize(("y", "hidden"), [(-2, False), (2, True)])
def test_an_isometric_cell_is_sorted_by_its_middle(app, y, hidden):
    grid, red = eg.TileGrid((32, 16), "isometric"), eg.Texture(np.full((32, 32, 3), (1.0, 0, 0)))
    app.world.spawn(eg.TileMap([[0]], red, 32, grid=grid), eg.YSort())
    hero = app.world.spawn(eg.Transform((10, y)), eg.Rectangle((4, 4)), eg.YSort())
    assert (hero not in app.window.read("entity")) == hidden


def test_the_offset_of_a_y_sort_is_scaled_with_its_entity(app):
    root = app.world.spawn(eg.Transform(scale=3))
    hero = app.world.spawn(eg.Parent(root), eg.Rectangle((4, 16)), eg.YSort(-8))
    app.world.spawn(eg.Parent(root), eg.Transform((0, -5)), eg.Rectangle((4, 16)), eg.YSort())
    assert app.window.read("entity")[32, 32] == hero


@pytest.mark.parametrize(("alignment", "offset"), [("bottomleft", 0), ("center", -6), ("top", -12)])
def test_a_tile_object_is_sorted_by_its_foot(write, alignment, offset):
    path = write('<objectgroup name="g"><object gid="1" x="8" y="8"/></objectgroup>')
    tileset = path.with_name("t.tsx")
    tileset.write_text(tileset.read_text().replace("name=", f'objectalignment="{alignment}" name='))
    (node,) = eg.load_map(path, y_sort="g").model.root.children[0].children
    assert node.get(eg.YSort).offset == offset


def test_a_file_that_a_template_names_is_found_from_the_map(write, tmp_path):
    (tmp_path / "templates").mkdir()
    leads = '<properties><property name="to" type="file" value="../house.tmx"/></properties>'
    (tmp_path / "templates" / "door.tx").write_text(
        f"<template><object>{leads}</object></template>"
    )
    level = eg.load_map(write('<objectgroup><object template="templates/door.tx"/></objectgroup>'))
    assert level.objects[0].properties["to"] == Path("house.tmx")
