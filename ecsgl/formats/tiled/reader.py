"""A map's file, read into records."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, reading
from ecsgl.formats.tiled.cells import MAX_CELLS, map_area, read_cells, side
from ecsgl.formats.tiled.records import TiledGrid, TiledLayer, TiledMap, TiledObject, TiledTile
from ecsgl.formats.tiled.tilesets import Tileset, read_rgba
from ecsgl.imaging.colors import WHITE, Color

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NUMBER = 0x0FFFFFFF  # The bits of a cell below its flags.
_FLIPS = np.array([0, 4, 2, 6, 1, 5, 3, 7], np.uint8)  # By a cell's top three bits.
_LAYERS = ("layer", "objectgroup", "imagelayer", "group")
_ZERO_IF_ABSENT = {
    "image": ("width", "height"),
    "object": ("id", "x", "y", "width", "height"),
    "tileset": ("tilecount", "columns"),
}


def read_tiled(path: PathLike) -> TiledMap:
    """Read a .tmx file, and the tilesets and images that it uses."""
    with reading(path, "a Tiled map") as file:
        require("pytiled_parser", "tiled")  # Here, so that the error names the library itself.
        return _Reader(_read_xml(file, "map"), file.absolute().parent).read()


class _Reader:
    """Hands pytiled-parser a map piece by piece: whole, it demands attributes that are optional."""

    def __init__(self, root: Element, folder: Path) -> None:
        self._root, self._folder = root, folder
        if (orientation := root.get("orientation", "orthogonal")) != "orthogonal":
            raise BadValueError(f"It is {orientation}, and only orthogonal maps are supported.")
        self._area = map_area(root)
        self._cell = side(root, "tilewidth"), side(root, "tileheight")
        self._tilesets = {
            int(element.attrib["firstgid"]): self._tileset(element)
            for element in root.findall("tileset")
        }
        self._firsts = sorted(self._tilesets)
        self._of_templates: dict[tuple[Path, str], Tileset] = {}
        self._repeats = 0  # Of the images of image layers.

    def read(self) -> TiledMap:
        root, area, layers, objects = self._root, self._area, [], []
        # An infinite map's top left corner need not be where its places count from.
        corner = area.column * self._cell[0], area.row * self._cell[1]
        whole = TiledLayer("", True, 1, WHITE, (-corner[0], -corner[1]), {}, ())
        for element, layer in _flatten(root, whole):
            if element.tag == "objectgroup":
                objects += [self._object(item, layer) for item in element.findall("object")]
            elif element.tag == "imagelayer":
                layers.append(self._with_image(element, layer))
            else:
                grids = tuple(self._grids(element))
                layers.append(replace(layer, offset=_moved(corner, layer), grids=grids))
        return TiledMap(
            (area.columns, area.rows),
            self._cell,
            _color_of(root, "backgroundcolor"),
            _properties_of(root),
            tuple(layers),
            tuple(objects),
        )

    def _tileset(self, element: Element) -> Tileset:
        if "source" not in element.attrib:
            return self._parse_tileset(element, self._folder)
        with reading(self._folder / element.attrib["source"], "a Tiled tileset") as file:
            is_json = file.suffix.lower() in (".tsj", ".json")
            source = json.loads(file.read_bytes()) if is_json else _read_xml(file, "tileset")
            return self._parse_tileset(source, file.parent)

    def _parse_tileset(self, source: Any, folder: Path) -> Tileset:
        parser = _library(f"parsers.{'json' if isinstance(source, dict) else 'tmx'}.tileset")
        return Tileset(parser.parse(source, 1, "utf-8-sig", folder), folder, self._cell)

    def _with_image(self, element: Element, layer: TiledLayer) -> TiledLayer:
        image = element.find("image")
        if image is None or not image.get("source"):
            return layer
        path = self._folder / image.attrib["source"]
        if not (layer.visible or path.exists()):
            return layer  # Such as a sketch that the artist traced, and kept.
        key = image.get("trans")
        pixels = read_rgba(path, key and _library("util").parse_color(key))
        (height, width), area = pixels.shape[:2], self._area
        (x, y), rows, columns = layer.offset, 1, 1
        if element.get("repeatx") == "1":
            x, columns = _covering(area.columns * self._cell[0], x, width)
        if element.get("repeaty") == "1":
            y, rows = _covering(area.rows * self._cell[1], y, height)
        self._repeats += rows * columns
        if self._repeats > MAX_CELLS:
            raise BadValueError(f"Its images are repeated more than {MAX_CELLS:,} times.")
        indices, flips = np.zeros((rows, columns), np.int32), np.zeros((rows, columns), np.uint8)
        grid = TiledGrid(pixels, (width, height), indices, flips)
        return replace(layer, offset=(x, y), grids=(grid,))

    def _grids(self, layer: Element) -> Iterator[TiledGrid]:
        cells = read_cells(layer, self._area)
        numbers = cells & _NUMBER
        owners = np.searchsorted(self._firsts, numbers, "right")
        for owner in np.unique(owners[numbers > 0]):
            used = owners == owner
            first = self._first_of(int(numbers[used][0]))
            tileset, indices = self._tilesets[first], np.full(cells.shape, -1, np.int32)
            indices[used] = tileset.places(numbers[used] - first)
            yield TiledGrid(tileset.sheet, self._cell, indices, _FLIPS[cells >> 29] * used)

    def _first_of(self, number: int) -> int:
        """The number at which this tile's tileset starts."""
        if not (firsts := [first for first in self._firsts if first <= number]):
            raise BadValueError(f"It uses tile {number}, which is in none of its tilesets.")
        return firsts[-1]

    def _object(self, element: Element, layer: TiledLayer) -> TiledObject:
        item = _library("parsers.tmx.tiled_object").parse(element, "utf-8-sig", self._folder)
        shape = type(item).__name__.lower()
        return TiledObject(
            item.name,
            item.class_,
            layer.name,
            item.id,
            shape,
            _moved(item.coordinates, layer),
            (item.size.width, item.size.height),
            item.rotation,
            tuple((x, y) for x, y in getattr(item, "points", ())),
            self._tile(item) if shape == "tile" else None,
            _properties(item.properties),
            layer.visible and item.visible,
        )

    def _tile(self, item: Any) -> TiledTile:
        number = item.gid & _NUMBER
        if item.new_tileset is None:
            first = self._first_of(number)
            tileset = self._tilesets[first]
        else:  # A template brings its own tileset.
            first, tileset = 1, self._parse_tileset(item.new_tileset, item.new_tileset_path)
            tileset = self._of_templates.setdefault((item.new_tileset_path, tileset.name), tileset)
        return TiledTile(tileset.tile(number - first), int(_FLIPS[item.gid >> 29]), tileset.anchor)


def _flatten(parent: Element, group: TiledLayer) -> Iterator[tuple[Element, TiledLayer]]:
    for element in (child for child in parent if child.tag in _LAYERS):
        name, tint = element.get("name", ""), _color_of(element, "tintcolor") or WHITE
        opacity = checks.fraction(f"The opacity of {name!r}", float(element.get("opacity", 1)))
        layer = TiledLayer(
            name,
            group.visible and element.get("visible") != "0",
            group.opacity * opacity,
            Color.of([a * b for a, b in zip(group.tint, tint, strict=True)]),
            _moved((float(element.get("offsetx", 0)), float(element.get("offsety", 0))), group),
            _properties_of(element),
            (),
        )
        if element.tag == "group":
            yield from _flatten(element, layer)
        else:
            yield element, layer


def _covering(length: int, offset: float, period: int) -> tuple[float, int]:
    """Where copies of an image start, and how many cover 0 to `length` if one is at `offset`."""
    start = -(-offset % period)
    return start, math.ceil((length - start) / period)


def _properties_of(element: Element) -> dict[str, Any]:
    own = element.find("properties")
    return {} if own is None else _properties(_library("parsers.tmx.properties").parse(own))


def _properties(parsed: dict[str, Any] | None) -> dict[str, Any]:
    """Colours become `Color`s; files are paths as the map has them."""
    return {k: _color(v) if isinstance(v, tuple) else v for k, v in (parsed or {}).items()}


def _library(module: str) -> Any:
    return require(f"pytiled_parser.{module}", "tiled")


def _read_xml(file: Path, kind: str) -> Element:
    """The file's root, with what Tiled leaves implicit spelled out for pytiled-parser."""
    from xml.etree import ElementTree

    root = ElementTree.parse(file).getroot()
    if root.tag != kind:
        raise BadValueError(f"It holds a <{root.tag}>, not a <{kind}>.")
    for element in root.iter():
        defaults = _ZERO_IF_ABSENT.get(element.tag, ())
        if "template" not in element.attrib:
            element.attrib = dict.fromkeys(defaults, "0") | element.attrib
        if element.get("type") == "color" and element.get("value") == "":
            del element.attrib["value"]  # An unset colour is left out.
    return root


def _color_of(element: Element, key: str) -> Color | None:
    return _color(_library("util").parse_color(text)) if (text := element.get(key)) else None


def _color(levels: tuple[int, ...]) -> Color:
    return Color.of([level / 255 for level in levels])


def _moved(point: tuple[float, float], layer: TiledLayer) -> tuple[float, float]:
    return point[0] + layer.offset[0], point[1] + layer.offset[1]
