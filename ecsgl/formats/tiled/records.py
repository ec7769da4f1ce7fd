"""A map's layers and objects as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.two_d.tiles import TileShape

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TiledLayer:
    """A layer of a `Level`, and a component of each entity that draws it.

    Its `kind` is "tiles", "image", "objects" or "group". It has a `name`, `properties`, a class as
    its `type`, and the name of the `group` around it.
    """

    name: str
    kind: str
    type: str
    group: str
    properties: dict[str, Any]


@dataclass(frozen=True, eq=False)
class TiledTile:
    """What a tile object shows: RGBA `pixels` before its `flips`. `anchor` lies at its position."""

    pixels: Pixels
    flips: int
    anchor: str


@dataclass(frozen=True, eq=False)
class TiledObject:
    """An object of a `Level`, and a component of the entity that draws it, if one does.

    It has an `id`, a `name`, the name of its `layer`, and whether it is `visible`. Its `type` and
    `properties` include its template's and its tile's. `shape` is "rectangle", "ellipse",
    "capsule", "polygon", "polyline", "point", "tile" with a `tile`, or "text" with a `text`.

    `position` is in the level's space. Its `size`, its `points` and its `shapes` count from there,
    and are turned anticlockwise by `rotation`. The shapes are its tile's, or else its own outline.
    """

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
    shapes: tuple[TileShape, ...] = ()
    text: str = ""
