"""Orthogonal maps of the Tiled editor, as plain data. Places are in pixels, with +Y down."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.core.colors import WHITE, Color
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, reading
from ecsgl.formats.tiled_tiles import Pixels, Tileset

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_CELLS = 4096 * 4096
_NUMBER = 0x0FFFFFFF  # The bits of a cell below its flags.
_FLIPS = np.array([0, 4, 2, 6, 1, 5, 3, 7], np.uint8)  # By a cell's top three bits.
_LAYERS = ("layer", "objectgroup", "imagelayer", "group")
_ZERO_IF_ABSENT = {
    **dict.fromkeys(_LAYERS, ("offsetx", "offsety")),
    "image": ("width", "height"),
    "object": ("id", "x", "y", "width", "height"),
    "tileset": ("tilecount", "columns"),
}


@dataclass(frozen=True, eq=False)
class TiledGrid:
    """A layer's cells that use one tileset, top row first.

    `indices` count along the rows of `sheet`, and are -1 where a cell is empty. In `flips`, 4 swaps
    a tile's x and y, and after that 1 mirrors it left to right and 2 top to bottom.
    """

    sheet: Pixels
    tile_size: tuple[int, int]
    indices: NDArray[np.int32]
    flips: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TiledLayer:
    """A layer of tiles, with what it inherits from the groups around it."""

    name: str
    visible: bool
    opacity: float
    tint: Color
    offset: tuple[float, float]
    properties: dict[str, Any]
    grids: tuple[TiledGrid, ...]


@dataclass(frozen=True, eq=False)
class TiledTile:
    """What a tile object shows: RGBA, not yet flipped. `anchor` is its point at the position."""

    pixels: Pixels
    flips: int
    anchor: str


@dataclass(frozen=True, eq=False)
class TiledObject:
    """`position` includes its layer's offset. `points` and the clockwise degrees start from it."""

    name: str
    type: str
    layer: str
    id: int
    shape: str
    position: tuple[float, float]
    size: tuple[float, float]
    rotation: float
    points: tuple[tuple[float, float], ...]
    tile: TiledTile | None
    properties: dict[str, Any]
    visible: bool = True


@dataclass(frozen=True, eq=False)
class TiledMap:
    """`size` is in columns and rows, and the bottom layer comes first."""

    size: tuple[int, int]
    tile_size: tuple[int, int]
    background: Color | None
    properties: dict[str, Any]
    layers: tuple[TiledLayer, ...]
    objects: tuple[TiledObject, ...]


def read_tiled(path: PathLike) -> TiledMap:
    """Read a .tmx file of up to `MAX_CELLS` cells, and the tilesets and images that it uses."""
    with reading(path, "a Tiled map") as file:
        return _Reader(_read_xml(file, "map"), file.absolute().parent).read()


class _Reader:
    """Hands pytiled-parser a map piece by piece: whole, it demands attributes that are optional."""

    def __init__(self, root: "Element", folder: Path) -> None:
        self._root, self._folder = root, folder
        if (orientation := root.get("orientation", "orthogonal")) != "orthogonal":
            raise BadValueError(f"It is {orientation}, and only orthogonal maps are supported.")
        if root.get("infinite") == "1":
            raise BadValueError('It is infinite. In Tiled, untick "Infinite" in Map Properties.')
        columns, rows, width, height = (
            checks.whole(1)(f"Its {name}", int(root.get(name, 0)))
            for name in ("width", "height", "tilewidth", "tileheight")
        )
        if columns * rows > MAX_CELLS:
            raise BadValueError(f"It has {columns * rows:,} cells; the limit is {MAX_CELLS:,}.")
        self._size, self._cell = (columns, rows), (width, height)
        self._tilesets = {
            int(element.attrib["firstgid"]): self._tileset(element)
            for element in root.findall("tileset")
        }
        self._firsts = sorted(self._tilesets)
        self._of_templates: dict[tuple[Path, str], Tileset] = {}

    def read(self) -> TiledMap:
        root, layers, objects = self._root, [], []
        parse = _library("parsers.tmx.layer").parse
        parsed = [parse(child, "utf-8-sig", self._folder) for child in root if child.tag in _LAYERS]
        for source, layer in self._flatten(parsed, TiledLayer("", True, 1, WHITE, (0, 0), {}, ())):
            if hasattr(source, "tiled_objects"):
                objects += [self._object(item, layer) for item in source.tiled_objects]
            elif hasattr(source, "data"):
                layers.append(replace(layer, grids=tuple(self._grids(source))))
            elif layer.visible:
                raise BadValueError(
                    f"Image layers, such as {layer.name!r}, are not supported. Hide it in Tiled."
                )
        background = root.get("backgroundcolor")
        own = root.find("properties")
        properties = None if own is None else _library("parsers.tmx.properties").parse(own)
        return TiledMap(
            self._size,
            self._cell,
            _color(_library("util").parse_color(background)) if background else None,
            _properties(properties),
            tuple(layers),
            tuple(objects),
        )

    def _tileset(self, element: "Element") -> Tileset:
        if "source" not in element.attrib:
            return self._parse_tileset(element, self._folder)
        with reading(self._folder / element.attrib["source"], "a Tiled tileset") as file:
            is_json = file.suffix.lower() in (".tsj", ".json")
            source = json.loads(file.read_bytes()) if is_json else _read_xml(file, "tileset")
            return self._parse_tileset(source, file.parent)

    def _parse_tileset(self, source: Any, folder: Path) -> Tileset:
        parser = _library(f"parsers.{'json' if isinstance(source, dict) else 'tmx'}.tileset")
        return Tileset(parser.parse(source, 1, "utf-8-sig", folder), folder, self._cell)

    def _flatten(self, sources: list[Any], group: TiledLayer) -> Iterator[tuple[Any, TiledLayer]]:
        for source in sources:
            tint = _color(source.tint_color) if source.tint_color else WHITE
            layer = TiledLayer(
                source.name,
                group.visible and source.visible,
                group.opacity * checks.fraction(f"The opacity of {source.name!r}", source.opacity),
                Color.of([a * b for a, b in zip(group.tint, tint, strict=True)]),
                _moved(source.offset, group),
                _properties(source.properties),
                (),
            )
            if hasattr(source, "layers"):
                yield from self._flatten(source.layers, layer)
            else:
                yield source, layer

    def _grids(self, source: Any) -> Iterator[TiledGrid]:
        columns, rows = self._size
        if [len(row) for row in source.data or ()] != [columns] * rows:
            raise BadValueError(f"Layer {source.name!r} does not hold {columns} by {rows} cells.")
        cells = np.array(source.data, np.uint32)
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

    def _object(self, item: Any, layer: TiledLayer) -> TiledObject:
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


def _properties(parsed: dict[str, Any] | None) -> dict[str, Any]:
    """Colours become `Color`s; files are paths as the map has them."""
    return {k: _color(v) if isinstance(v, tuple) else v for k, v in (parsed or {}).items()}


def _library(module: str) -> Any:
    require("pytiled_parser", "tiled")
    return require(f"pytiled_parser.{module}", "tiled")


def _read_xml(file: Path, kind: str) -> "Element":
    """The file's root, with what Tiled leaves implicit spelled out for pytiled-parser."""
    from xml.etree import ElementTree

    root = ElementTree.parse(file).getroot()
    if root.tag != kind:
        raise BadValueError(f"It holds a <{root.tag}>, not a <{kind}>.")
    for element in root.iter():
        defaults = _ZERO_IF_ABSENT.get(element.tag, ())
        if "template" not in element.attrib:
            element.attrib = dict.fromkeys(defaults, "0") | element.attrib
        if element.tag == "data" and len(element) and "encoding" not in element.attrib:
            element.text = ",".join(tile.get("gid", "0") for tile in element)
        elif element.get("type") == "color" and element.get("value") == "":
            del element.attrib["value"]  # An unset colour is left out.
    return root


def _color(levels: tuple[int, ...]) -> Color:
    return Color.of([level / 255 for level in levels])


def _moved(point: tuple[float, float], layer: TiledLayer) -> tuple[float, float]:
    return point[0] + layer.offset[0], point[1] + layer.offset[1]
