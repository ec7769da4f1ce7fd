import base64
import gzip
import sys
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
import zstandard
from PIL import Image

import ecsgl as eg
from ecsgl.core.errors import EcsglError, MissingExtraError
from tests.formats.files import peak_memory
from tests.support import ASSETS

# Four tiles, 3 wide and 2 high, in which no two pixels are alike.
SHEET = np.dstack([np.arange(72).reshape(4, 6, 3), np.full((4, 6), 255)]).astype(np.uint8)
TILESET = """<tileset firstgid="1" name="ground" tilewidth="3" tileheight="2">
<image source="sheet.png"/></tileset>"""
CELLS = np.array([1, 0, 0x80000002, 0x40000003, 0x20000004, 0xE0000001], "<u4")


def layer(cells="1,0,0,0,0,0", more="", data='encoding="csv"'):
    return f'<layer name="floor" width="3" height="2" {more}><data {data}>{cells}</data></layer>'


def chunk(x, y, cells):
    return f'<chunk x="{x}" y="{y}" width="{cells.count(",") + 1}" height="1">{cells}</chunk>'


def image(more=""):
    return f'<imagelayer name="sky" {more}><image source="sheet.png"/></imagelayer>'


@pytest.fixture
def read(tmp_path):
    Image.fromarray(SHEET).save(tmp_path / "sheet.png")

    def read(body, tilesets=TILESET, options=(), **attributes):
        attributes = {"width": 3, "height": 2, "tilewidth": 3, "tileheight": 2} | attributes
        head = " ".join(f'{key}="{value}"' for key, value in attributes.items())
        (tmp_path / "a.tmx").write_text(f"<map {head}>{tilesets}{body}</map>", "utf-8-sig")
        return eg.load_map(tmp_path / "a.tmx", **dict(options))

    return read


def packed(compression, compress):
    text = base64.b64encode(compress(CELLS.tobytes())).decode()
    return layer(text, data=f'encoding="base64" compression="{compression}"')


ENCODED = {
    "csv": layer(",\n".join(map(str, CELLS))),
    "xml": layer("".join(f'<tile gid="{c}"/>' if c else "<tile/>" for c in CELLS), data=""),
    "base64": packed("", bytes),
    "zlib": packed("zlib", zlib.compress),
    "gzip": packed("gzip", gzip.compress),
    "zstd": packed("zstd", zstandard.compress),
}


@pytest.mark.parametrize("encoding", ENCODED)
def test_every_encoding_gives_the_same_tiles_and_flips(read, encoding):
    (grid,) = read(ENCODED[encoding]).layers["floor"]
    assert grid.indices.tolist() == [[0, -1, 1], [2, 3, 0]]
    assert grid.flips.tolist() == [[0, 0, 1], [2, 4, 7]]
    assert grid.tile_size == (3, 2)
    np.testing.assert_array_equal(grid.sheet.pixels, SHEET)


@pytest.mark.parametrize("compression", ["zlib", "gzip", "zstd"])
def test_no_more_is_unpacked_than_a_layer_holds(read, compression):
    compress = {"zlib": zlib, "gzip": gzip, "zstd": zstandard}[compression].compress
    body = packed(compression, lambda _: compress(bytes(2**24)))
    read(ENCODED[compression])  # Imports take memory too.
    with peak_memory() as peak, pytest.raises(EcsglError, match="does not hold 3 by 2"):
        read(body)
    assert peak() < 2**21


def test_an_infinite_map_ends_with_its_chunks_and_keeps_its_objects_in_place(read):
    things = '<objectgroup><object x="3" y="0"/></objectgroup>'
    body = layer(chunk(-2, -1, "1,2")) + layer(chunk(1, 0, "4")) + layer("") + things
    level = read(body, infinite=1)
    assert (level.size, level.objects[0].position) == ((12, 4), (3, 0))  # Where the 4 begins.
    assert [grid.indices.tolist() for grid in level.layers["floor"]] == [
        [[0, 1, -1, -1], [-1, -1, -1, -1]],
        [[-1, -1, -1, -1], [-1, -1, -1, 3]],
    ]


@pytest.mark.parametrize("repeat", [0, 1])
def test_an_image_layer_is_drawn_at_its_offset_and_in_its_turn(read, tmp_path, make_app, repeat):
    hidden = image('visible="0"').replace("sheet", "gone")
    sky = image(f'offsetx="2" offsety="1" repeatx="{repeat}"')
    tiles = layer("4" + ",0" * 15)
    read(f"{sky}{tiles}{hidden}<imagelayer/>", width=4, height=4)
    app = make_app(size=(12, 8))
    eg.load_map(tmp_path / "a.tmx").spawn(app.world)
    expected = np.zeros((8, 12, 3))
    for x in range(12) if repeat else range(2, 8):
        expected[1:5, x] = SHEET[:, (x - 2) % 6, :3]
    expected[:2, :3] = SHEET[2:, 3:, :3]
    np.testing.assert_array_equal(app.window.read()[..., :3], expected)


def test_an_external_tileset_loses_its_margin_spacing_and_key_colour(read, tmp_path):
    (tmp_path / "art").mkdir()
    spaced = np.insert(np.insert(SHEET, [0, 2, 2], 99, axis=0), [0, 3, 3], 99, axis=1)
    Image.fromarray(spaced[..., :3]).save(tmp_path / "art/b.png")
    (tmp_path / "art/b.tsx").write_text(
        '<tileset name="b" tilewidth="3" tileheight="2" margin="1" spacing="2">'
        '<image source="b.png" trans="030405"/></tileset>'
    )
    tilesets = TILESET + '<tileset firstgid="5" source="art/b.tsx"/>'
    *below, above = read(layer("4,5,0,0,0,8") + layer("6,0,0,0,0,0"), tilesets).layers["floor"]
    assert [grid.indices.ravel().tolist() for grid in below] == [
        [3, -1, -1, -1, -1, -1],
        [-1, 0, -1, -1, -1, 3],
    ]
    expected = SHEET.copy()
    expected[0, 1] = 0
    np.testing.assert_array_equal(above.sheet.pixels, expected)
    assert above.sheet is below[1].sheet


def test_a_collection_is_packed_and_its_large_tiles_serve_objects(read, tmp_path):
    Image.fromarray(SHEET[2:, 3:]).save(tmp_path / "one.png")
    tileset = """<tileset firstgid="1" name="c" tilewidth="6" tileheight="4">
    <tile id="2"><image source="sheet.png"/></tile><tile id="9"><image source="one.png"/></tile>
    <tile id="7" x="3" y="0" width="3" height="2"><image source="sheet.png"/></tile></tileset>"""
    objects = f'<objectgroup><object id="1" gid="{0x80000003}" x="1" y="2"/></objectgroup>'
    level = read(layer("10,8,0,0,0,0") + objects, tileset)
    (grid,), tile = level.layers["floor"], level.objects[0].tile
    assert grid.indices[0].tolist() == [1, 0, -1]
    np.testing.assert_array_equal(grid.sheet.pixels, np.hstack([SHEET[:2, 3:], SHEET[2:, 3:]]))
    np.testing.assert_array_equal(tile.pixels, SHEET)
    assert (tile.flips, tile.anchor) == (1, "bottomleft")


def test_a_template_gives_an_object_its_tile_and_size(read, tmp_path):
    sizes = 'width="6" height="4"'
    (tmp_path / "t.tsx").write_text(
        f'<tileset name="t" tilewidth="3" tileheight="2" tilecount="4" columns="2">'
        f'<image source="sheet.png" {sizes}/></tileset>'
    )
    (tmp_path / "t.tx").write_text(
        f'<template><tileset firstgid="1" source="t.tsx"/><object gid="2" {sizes}/></template>'
    )
    (item,) = read(
        '<objectgroup><object id="1" template="t.tx" x="1" y="2"/></objectgroup>', ""
    ).objects
    assert item.size == (6, 4)
    np.testing.assert_array_equal(item.tile.pixels, SHEET[:2, 3:])


def test_groups_pass_their_settings_down(read):
    level = read(
        '<properties><property name="unset" type="color" value=""/></properties>'
        '<group offsetx="10" opacity="0.5" visible="0" tintcolor="#ff00ff"><group offsety="3">'
        + layer(more='offsetx="1" offsety="1" opacity="0.5" tintcolor="#ffff00"')
        + '<objectgroup><object id="4" x="1" y="2" width="5"><text>é</text></object></objectgroup>'
        + f"</group></group>{layer()}",
        backgroundcolor="#330000ff",
    )
    inner, _, outer = level.model.root.children
    assert [
        (node.get(eg.Transform).position, node.get(eg.Tint).color, bool(node.get(eg.Hidden)))
        for node in (inner, outer)
    ] == [((11, -4, -3), (1, 0, 0, 0.25), True), ((0, 0, -1), (1, 1, 1, 1), False)]
    (item,) = level.objects
    assert (item.text, item.position, item.size, item.visible) == ("é", (6.5, -3), (5, 0), False)
    assert (tuple(level.background), level.properties) == ((0, 0, 1, 0.2), {})


@pytest.mark.parametrize(
    ("body", "options", "cause"),
    [
        ("", {"orientation": "oblique"}, r"a\.tmx.*oblique"),
        ('<objectgroup><object template="no.tx"/></objectgroup>', {}, r"no\.tx.*no such"),
        (layer(), {"options": {"y_sort": "flor"}}, "Did you mean 'floor'"),
        ("<layer/>" * 17, {"width": 4096, "height": 4096}, "285,212,672 cells in all"),
        (layer(chunk(0, 0, "1") + chunk(5000, 5000, "1")), {"infinite": 1}, "the limit"),
        (image('repeatx="1"'), {"tilewidth": 10**8}, "repeated more than"),
        ("", {"width": 10**8}, "the limit"),
        ("", {"tilewidth": 0}, "tilewidth"),
        ("<layer", {}, r"a\.tmx.*line 2"),
        (layer("1,x"), {}, "layer 'floor' are damaged"),
        (layer("1,2"), {}, "'floor' does not hold 3 by 2"),
        (layer("9,0,0,0,0,0"), {}, "tile 8 of tileset 'ground'"),
        (layer(), {"tilesets": ""}, "none of its tilesets"),
        (layer(), {"tilesets": TILESET.replace("sheet", "gone")}, r"gone\.png.*no such file"),
        (layer(), {"tilesets": '<tileset firstgid="1" source="no.tsx"/>'}, r"no\.tsx.*no such"),
        (image().replace("sheet", "gone"), {}, r"gone\.png.*no such file"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(read, body, options, cause):
    with pytest.raises(EcsglError, match=cause):
        read(body, **options)


def test_a_missing_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(MissingExtraError, match=r"\[tiled\]"):
        read(ENCODED["zstd"])


@pytest.mark.assets
def test_a_map_saved_by_tiled_is_read_whole():
    path = ASSETS / "tiled/outside/orthogonal-outside.tmx"
    level = eg.load_map(path)
    assert [x.name for x in level.all_layers] == ["Ground", "Fringe", "Objects"]
    for (found,), data in zip(
        level.layers.values(), ElementTree.parse(path).iter("data"), strict=True
    ):
        cells = np.frombuffer(zlib.decompress(base64.b64decode(data.text)), "<i4")
        np.testing.assert_array_equal(found.indices.ravel(), (cells & 0xFFFF) - 1)
    with Image.open(path.with_name("buch-outdoor.png")) as image:
        np.testing.assert_array_equal(level.layers["Ground"][0].sheet.pixels, image.convert("RGBA"))
    by_id = {item.id: item for item in level.objects}
    shapes = ["rectangle", "ellipse", "polygon", "polyline", "tile", "point"]
    assert [by_id[i].shape for i in (1, 2, 3, 5, 12, 37)] == shapes
    assert (by_id[1].type, by_id[1].layer) == ("Location", "Objects")
    assert by_id[1].properties == {"spawncount": 5, "spawntype": "maggot"}
    assert by_id[5].points[:2] == ((-3, -120), (87, -91))
    assert level.properties["enemyTint"].r == 0xA3 / 255
