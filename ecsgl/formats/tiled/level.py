"""A Tiled map as entities, with its objects as data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import Parent
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.two_d.spaces import Parallax
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, suggest
from ecsgl.core.files import PathLike, as_path, reading
from ecsgl.formats.companions import one_warning
from ecsgl.formats.model import Model, Node
from ecsgl.formats.tiled.documents import read_document
from ecsgl.formats.tiled.layers import Layer, LayerReader, LayerStyle
from ecsgl.formats.tiled.library import Library
from ecsgl.formats.tiled.properties import CustomClasses, parse_color
from ecsgl.formats.tiled.records import TiledLayer, TiledObject
from ecsgl.imaging.colors import Color
from ecsgl.maths.vectors import Vec2


@dataclass(frozen=True)
class Level:
    """A map, centred on its root with +Y up. Its layers lie at z = -1 and below, the last on top.

    `objects` are in that same space, with their rotations anticlockwise.

    `model` draws it, `size` is in pixels, and `layers` has by name the `TileMap`s of each tile or
    image layer. `all_layers` has the data of every layer and group, and `tilesets` by name each
    tileset's properties. `properties`, `background` and the class `type` are the map's own.
    """

    _instead_of_spawning = "Call level.spawn(world)."
    model: Model
    size: tuple[int, int]
    layers: dict[str, tuple[TileMap, ...]]
    objects: tuple[TiledObject, ...]
    properties: dict[str, Any]
    background: Color | None
    type: str = ""
    all_layers: tuple[TiledLayer, ...] = ()
    tilesets: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def bounds(self) -> tuple[Vec2, Vec2]:
        """((left, bottom), (right, top)) about its root, as a `Camera2D` takes them."""
        return Vec2(*self.size) / -2, Vec2(*self.size) / 2

    def spawn(self, world: Any, *components: Any) -> int:
        """Make entities for its layers and objects. Returns their root, which gets `components`."""
        root = self.model.spawn(world, *components)
        basis, origin = np.hsplit(world.matrix(root)[:2, [0, 1, 3]], [2])
        # Parallax counts from a point of the map, wherever that is put.
        for _, (parent, parallax, place) in list(world.query(Parent, Parallax, Transform)):
            if parent.entity == root and origin.any():
                place.position -= (*np.linalg.pinv(basis) @ (origin[:, 0] * parallax.offset), 0)
        return root


def load_map(
    path: PathLike,
    *,
    filter: str = "nearest",
    y_sort: str | Iterable[str] = (),
    draw_objects: bool = True,
    project: PathLike | None = None,
) -> Level:
    """A Tiled map (.tmx or .tmj), with the tilesets, templates and images that it uses.

    The layers or groups named in `y_sort` lie at z = 0 with a `YSort`, and later ones above that.
    Without `draw_objects`, tile and text objects are only data. `project` is a .tiled-project
    file, whose classes give properties their defaults.
    """
    names = checks.several(checks.text)("y_sort", [y_sort] if isinstance(y_sort, str) else y_sort)
    draw_objects = checks.flag("draw_objects", draw_objects)
    with one_warning(as_path(path)):
        return read_level(path, filter, names, CustomClasses(project), draw_objects=draw_objects)


def read_level(
    path: PathLike,
    filter: str = "nearest",
    y_sort: tuple[str, ...] = (),
    classes: CustomClasses | None = None,
    *,
    draw_objects: bool = True,
) -> Level:
    classes = classes or CustomClasses(None)
    with reading(path, "a Tiled map") as file:
        root = read_document(file, "map")
        reader = LayerReader(file, root, Library(classes, file.parent), filter)
        layers = list(reader.read(root, LayerStyle()))
        properties, background = classes.all(root), parse_color(root.get("backgroundcolor"))
    by_y, maps = _sorted_by_y(layers, y_sort), dict[str, tuple[TileMap, ...]]()
    for layer in layers:
        if layer.data.kind in ("tiles", "image"):
            maps[layer.data.name] = (*maps.get(layer.data.name, ()), *layer.maps)
    shown = [
        layer
        for layer in layers
        if layer.data.kind in ("tiles", "image")
        or layer.data in by_y
        or (draw_objects and any(item.components for item in layer.items))
    ]
    z = -next((at for at, layer in enumerate(shown) if layer.data in by_y), len(shown))
    nodes = []
    for layer in shown:
        own, flat = layer if draw_objects else layer._replace(order=()), layer.data in by_y
        nodes += reader.nodes(own, 0 if flat else z + (z >= 0), by_y=flat)
        z += not flat
    return Level(
        Model(file.stem, Node(children=tuple(nodes))),
        (round(reader.size.x), round(reader.size.y)),
        maps,
        tuple(item.data for layer in layers for item in layer.items),
        properties,
        background,
        root.get("class", ""),
        tuple(layer.data for layer in layers),
        {one.name: one.properties for one in reader.numbering.tilesets.values()},
    )


def _sorted_by_y(layers: list[Layer], names: tuple[str, ...]) -> list[TiledLayer]:
    """The layers that have these names, and all that is in the groups that do."""
    known, chosen, groups = [layer.data.name for layer in layers], [], set[str]()
    for name in (name for name in names if name not in known):
        raise BadValueError(f"y_sort names {name!r}, which is no layer.{suggest(name, known)}")
    for data, *_ in layers:
        if data.name in names or (data.group and data.group in groups):
            chosen.append(data)
            groups.update([data.name] * (data.kind == "group"))
    return chosen
