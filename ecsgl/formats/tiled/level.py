"""A Tiled map as entities, with its objects as data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.spatial.hierarchy import Hidden, Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core.files import PathLike, as_path
from ecsgl.formats.model import Model, Node
from ecsgl.formats.tiled.reader import read_tiled
from ecsgl.formats.tiled.records import TiledLayer, TiledObject
from ecsgl.imaging.colors import Color


@dataclass(frozen=True)
class Level:
    """A map, centred on its root with +Y up. Its layers lie at z = -1 and below, the last on top.

    `objects` are in that same space, with their rotations anticlockwise.

    `model` draws it, `size` is in pixels, and `layers` has by name a `TileMap` for each tileset
    that a layer uses. `properties` and `background` are the map's own.
    """

    _instead_of_spawning = "Call level.spawn(world)."
    model: Model
    size: tuple[int, int]
    layers: dict[str, tuple[TileMap, ...]]
    objects: tuple[TiledObject, ...]
    properties: dict[str, Any]
    background: Color | None

    def spawn(self, world: Any, *components: Any) -> int:
        """Make an entity for each layer, and return their root, which gets `components`."""
        return self.model.spawn(world, *components)


def load_map(path: PathLike, *, filter: str = "nearest") -> Level:
    """An orthogonal Tiled map (.tmx)."""
    tiled = read_tiled(path)
    width, height = (cells * side for cells, side in zip(tiled.size, tiled.tile_size, strict=True))
    sheets = {id(g.sheet): g.sheet for layer in tiled.layers for g in layer.grids}
    textures = {key: Texture(pixels, filter=filter) for key, pixels in sheets.items()}
    nodes, layers = [], dict[str, tuple[TileMap, ...]]()
    for z, layer in enumerate(tiled.layers, -len(tiled.layers)):
        maps = [
            TileMap(g.indices, textures[id(g.sheet)], g.tile_size, flips=g.flips)
            for g in layer.grids
        ]
        layers[layer.name] = (*layers.get(layer.name, ()), *maps)
        nodes += [Node((tiles, *_dressing(layer, tiles, (width, height), z))) for tiles in maps]
    objects = tuple(
        replace(
            one,
            position=(one.position[0] - width / 2, height / 2 - one.position[1]),
            rotation=0.0 - one.rotation,
            points=tuple((x, 0.0 - y) for x, y in one.points),
        )
        for one in tiled.objects
    )
    model = Model(as_path(path).stem, Node(children=tuple(nodes)))
    return Level(model, (width, height), layers, objects, tiled.properties, tiled.background)


def _dressing(
    layer: TiledLayer, tiles: TileMap, whole: tuple[int, int], z: float
) -> tuple[Any, ...]:
    size = np.multiply(tiles.shape[::-1], tiles.tile_size)
    x, y = layer.offset + (size - whole) / 2  # From the map's centre to that of the tiles.
    place = Transform((x, -y, z))
    tint = Tint((*layer.tint[:3], layer.tint.a * layer.opacity))
    return (place, tint) if layer.visible else (place, tint, Hidden())
