"""A tile map's tiles as arrays by index: where each is in the sheet, in its cell, and in time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ecsgl.components.two_d.tile_grid import Lattice
from ecsgl.components.two_d.tiles import Tile
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows

# By flips: where a tile's own +X and +Y point. Transposing swaps right and down.
_FLIPPED = np.array(
    [
        np.array([(0, -1), (-1, 0)] if flips & 4 else [(1, 0), (0, 1)])
        * (1 - 2 * (flips & 1), 1 - (flips & 2))
        for flips in range(8)
    ],
    float,
)


class Placed(NamedTuple):
    """Tiles in the space of their map's entity."""

    centres: Floats
    axes: Floats  # (n, 2, 2): a point of the tile, times these, is its offset from the centre.
    sizes: Floats
    regions: Floats  # Of the sheet: x, y, width and height.
    feet: Floats  # Where each is sorted by y.


class TileLayout:
    def __init__(self, sheet: tuple[int, ...], size: tuple[int, ...], tiles: Mapping[int, Tile]):
        columns, rows = (side // tile for side, tile in zip(sheet, size, strict=True))
        self.cut = rows, columns
        self.count = max([rows * columns, *(i + 1 for i, tile in tiles.items() if tile.region)])
        self._size, self._columns = size, max(columns, 1)
        own = {i: tile for i, tile in tiles.items() if i < self.count}
        placed = sorted(i for i, tile in own.items() if tile.is_placed)
        self.is_regular = not placed
        # Region, size, offset and rotation. A last row stands for all the others.
        self._placed = np.array([*placed, self.count])
        self._numbers = np.array([*(self._row(i, own[i]) for i in placed), self._row(0, Tile())])
        played = {i: [f for f in tile.frames if f[0] < self.count] for i, tile in own.items()}
        played = {i: frames for i, frames in played.items() if frames}
        self.animated = np.array(list(played), np.intp)
        frames = np.array([one for own in played.values() for one in own]).reshape(-1, 2)
        # All animations lie end to end, in whole microseconds, so that one search serves them.
        self._frames = frames[:, 0].astype(np.intp)
        self._ends = np.maximum(np.round(frames[:, 1] * 1e6), 1).astype(np.int64).cumsum()
        stops = self._ends[np.cumsum([*map(len, played.values())], dtype=np.intp) - 1]
        self._periods = np.diff(stops, prepend=0)
        self._starts = stops - self._periods

    @property
    def reach(self) -> float:
        """How far a tile may be from the bottom left corner of its cell, along either axis."""
        sizes, offsets, turned = self._numbers[:, 4:6], self._numbers[:, 6:8], self._numbers[:, 8]
        return float(
            (sizes.max(axis=1) * np.where(turned, 1.25, 1) + abs(offsets).max(axis=1)).max()
        )

    def frames_at(self, seconds: float) -> Rows:
        """The index that each of the `animated` tiles shows."""
        moments = self._starts + round(seconds * 1e6) % self._periods
        frames: Rows = self._frames.take(self._ends.searchsorted(moments, "right"))
        return frames

    def shown(self, frames: Rows) -> Rows:
        """For each index, the one that is drawn."""
        shown = np.arange(self.count)
        shown[self.animated] = frames
        return shown

    def place(
        self, lattice: Lattice, cells: tuple[Rows, Rows], indices: Rows, flips: Rows, shown: Rows
    ) -> Placed:
        numbers, turns = self._numbers_of(shown), np.radians(self._numbers_of(indices)[:, 8])
        sizes, cos, sin = numbers[:, 4:6], np.cos(turns), np.sin(turns)
        axes = _FLIPPED[flips]
        if turns.any():
            axes = axes @ np.array([(cos, sin), (-sin, cos)]).transpose(2, 0, 1)
        corners = (lattice.corners(*cells) + lattice.size * (0, 1) - lattice.extent / 2) * (1, -1)
        halves = np.where(flips[:, None] & 4, sizes[:, ::-1], sizes) / 2
        feet = corners + np.array([lattice.size[0] / 2, lattice.foot])
        return Placed(corners + halves + numbers[:, 6:8], axes, sizes, numbers[:, :4], feet)

    def _numbers_of(self, indices: Rows) -> Floats:
        places = self._placed.searchsorted(indices)
        plain = self._placed[places] != indices
        numbers = self._numbers[np.where(plain, -1, places)]
        cells = np.column_stack(np.divmod(indices[plain], self._columns)[::-1])
        numbers[plain, :2] = cells * self._size
        return numbers

    def _row(self, index: int, tile: Tile) -> tuple[float, ...]:
        (row, column), (width, height) = divmod(index, self._columns), self._size
        region = tile.region or (column * width, row * height, width, height)
        return *region, *(tile.size or region[2:]), *tile.offset, math.fmod(tile.rotation, 360)
