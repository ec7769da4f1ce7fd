"""What a map holds, as plain data. Places are in pixels, with +Y down."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.imaging.colors import Color

Pixels = NDArray[np.uint8]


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
    """A layer, with what it inherits from the groups around it. An image is one large tile.

    `offset` is from the map's top left corner to that of its grids.
    """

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
