"""A map's layers, as the nodes that draw them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.spatial.hierarchy import Hidden, Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.two_d.spaces import ORIGIN, Parallax, YSort
from ecsgl.components.two_d.sprite import Sprite
from ecsgl.components.two_d.tile_grid import Lattice, TileGrid
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.companions import warn
from ecsgl.formats.model import Node
from ecsgl.formats.tiled.cells import MAX_CELLS, map_area, read_cells, side
from ecsgl.formats.tiled.documents import number, pair
from ecsgl.formats.tiled.library import Library
from ecsgl.formats.tiled.objects import Item, ObjectReader
from ecsgl.formats.tiled.properties import parse_color
from ecsgl.formats.tiled.records import TiledLayer
from ecsgl.formats.tiled.sheets import Sheets
from ecsgl.formats.tiled.tilesets import read_rgba
from ecsgl.imaging.colors import WHITE
from ecsgl.maths.vectors import Vec2

_KINDS = {"layer": "tiles", "imagelayer": "image", "objectgroup": "objects", "group": "group"}
_NOT_LAYERS = ("properties", "tileset", "editorsettings")
_ONE = Vec2(1, 1)


class LayerStyle(NamedTuple):
    """What a layer has from the groups around it, and adds to."""

    visible: bool = True
    tint: tuple[float, ...] = WHITE  # With its opacity.
    offset: Vec2 = ORIGIN  # With +Y up.
    parallax: Vec2 = _ONE


class Layer(NamedTuple):
    data: TiledLayer
    style: LayerStyle
    maps: tuple[TileMap, ...] = ()
    items: tuple[Item, ...] = ()
    order: tuple[int, ...] = ()  # Of drawing its items.


class LayerReader:
    def __init__(self, file: Path, root: Element, library: Library, filter: str) -> None:
        self._file, self._classes, self._filter = file, library.classes, filter
        self._area = area = map_area(root)
        self.grid = grid = _grid(root, area.column, area.row)
        lattice, (width, height) = Lattice(grid, (area.rows, area.columns)), grid.size
        self.size, self._foot = Vec2(*lattice.extent.tolist()), lattice.foot
        # An infinite map's top left corner need not be where its places count from.
        zero = lattice.corners(-area.row, -area.column) - self.size / 2
        axes, objects = np.diag([1.0, -1.0]), zero
        if grid.kind == "isometric":
            axes = np.array([(width / height, -1), (-width / height, -1)]) / 2
            objects = zero + lattice.size * (0.5, 0)
            zero = zero - lattice.size * ((int(root.attrib["height"]) - 1) / 2, 0)
        else:
            objects = zero = zero - Lattice(_grid(root, 0, 0), (1, 1)).corners(0, 0)
        self._zero, self._objects_zero = (Vec2(*at.tolist()) * (1, -1) for at in (zero, objects))
        self._still = self._zero + Vec2(*pair(root, "parallaxoriginx", "parallaxoriginy")) * (1, -1)
        self.numbering = library.numbering(root, file.parent)
        self._sheets = Sheets(grid, self.numbering.source_of, filter)
        self._objects = ObjectReader(file, library, self.numbering, axes, filter)
        self._repeats = 0  # Of the images of image layers.

    def read(self, parent: Element, around: LayerStyle, group: str = "") -> Iterator[Layer]:
        """From the bottom up. A group comes before what is in it."""
        for element in parent:
            if element.tag not in _KINDS:
                if element.tag not in _NOT_LAYERS:
                    warn(self._file, f"its <{element.tag}> is of an unknown kind, and is left out.")
                continue
            name, kind = element.get("name", ""), _KINDS[element.tag]
            data = TiledLayer(
                name, kind, element.get("class", ""), group, self._classes.all(element)
            )
            if (mode := element.get("mode", "normal")) != "normal":
                warn(self._file, f"its layer {name!r} is blended normally, and not by {mode!r}.")
            layer = Layer(data, _style(element, around))
            if kind == "tiles":
                maps = self._sheets.tile_maps(read_cells(element, self._area))
                yield layer._replace(maps=tuple(maps))
            elif kind == "image":
                yield self._with_image(element, layer)
            elif kind == "objects":
                yield self._with_objects(element, layer)
            else:
                yield layer
                yield from self.read(element, layer.style, name)

    def nodes(self, layer: Layer, z: float, *, by_y: bool) -> list[Node]:
        style, sort = layer.style, (YSort(),) * by_y
        shared: tuple[Any, ...] = (layer.data, Tint(style.tint), *(Hidden(),) * (not style.visible))
        place = self._still * (style.parallax - _ONE)  # So that it is in place from there.
        if style.parallax != _ONE:
            shared += (Parallax(style.parallax),)
        if drawn := [own for at in layer.order if (own := layer.items[at].components)]:
            children = tuple(Node((*own, self._y_sort(own)) if by_y else own) for own in drawn)
            return [Node((Transform((*place, z)), *shared), children)]
        transform = Transform((*place + style.offset, z))
        return [Node((tiles, transform, *shared, *sort)) for tiles in layer.maps]

    def _y_sort(self, components: tuple[Any, ...]) -> YSort:
        """A tile object is sorted as a cell with its picture would be, whatever its alignment."""
        sprite = next((one for one in components if isinstance(one, Sprite)), None)
        return YSort(self._foot - sprite.anchor.y * sprite.size.y) if sprite else YSort()

    def _with_objects(self, element: Element, layer: Layer) -> Layer:
        origin, found = self._objects_zero + layer.style.offset, element.findall("object")
        items = tuple(
            self._objects.read(one, layer.data.name, origin, visible=layer.style.visible)
            for one in found
        )
        order = list(range(len(items)))
        if element.get("draworder") != "index":
            order.sort(key=lambda at: number(found[at], "y"))
        return layer._replace(items=items, order=tuple(order))

    def _with_image(self, element: Element, layer: Layer) -> Layer:
        """It is a tile map of one large tile."""
        image, style = element.find("image"), layer.style
        if image is None or not ((source := image.get("source", "")) or len(image)):
            return layer
        if not (style.visible or (self._file.parent / source).exists()):
            return layer  # Such as a sketch that the artist traced, and kept.
        texture = Texture(read_rgba(image, self._file.parent), filter=self._filter)
        size, counts = np.array(texture.size), np.ones(2)
        low = np.array(self._zero + style.offset) - size * (0, 1)
        for axis in (axis for axis in (0, 1) if element.get(f"repeat{'xy'[axis]}") == "1"):
            # Copies cover the map, wherever on it the camera is.
            ends = np.array([-0.5, 0.5]) * self.size[axis]
            drifts = (1 - style.parallax[axis]) * (ends - self._still[axis])
            low[axis] -= np.ceil((low[axis] - ends[0] + drifts.max()) / size[axis]) * size[axis]
            counts[axis] = np.ceil((ends[1] - drifts.min() - low[axis]) / size[axis])
        self._repeats += counts.prod()
        if not self._repeats <= MAX_CELLS:
            raise BadValueError(f"Its images are repeated more than {MAX_CELLS:,} times.")
        tiles = TileMap(np.zeros(counts[::-1].astype(int), np.int32), texture, size)
        centre = Vec2(*(low + counts * size / 2).tolist())
        return layer._replace(maps=(tiles,), style=style._replace(offset=centre))


def _grid(root: Element, column: int, row: int) -> TileGrid:
    """That of the map's cells from a column and a row on."""
    kind, lines = root.get("orientation", "orthogonal"), root.get("staggeraxis", "y")
    if kind not in ("orthogonal", "isometric", "staggered", "hexagonal"):
        raise BadValueError(f"It is {kind}, and maps of that kind are not supported.")
    odd = (root.get("staggerindex", "odd") == "odd") != (column if lines == "x" else row) % 2
    return TileGrid(
        (side(root, "tilewidth"), side(root, "tileheight")),
        kind,
        stagger=f"{'odd' if odd else 'even'}_{'columns' if lines == 'x' else 'rows'}",
        side=int(number(root, "hexsidelength")),
        order=root.get("renderorder", "right-down") if kind == "orthogonal" else "right-down",
    )


def _style(element: Element, around: LayerStyle) -> LayerStyle:
    label, tint = (
        f"The opacity of {element.get('name', '')!r}",
        parse_color(element.get("tintcolor")),
    )
    opacity = 1, 1, 1, checks.fraction(label, number(element, "opacity", 1))
    return LayerStyle(
        around.visible and element.get("visible") != "0",
        tuple(np.prod([around.tint, tint or WHITE, opacity], axis=0).tolist()),
        around.offset + Vec2(*pair(element, "offsetx", "offsety")) * (1, -1),
        around.parallax * pair(element, "parallaxx", "parallaxy", 1),
    )
