"""Where the cells of a tile map lie: on a square, an isometric, a staggered or a hexagonal grid.

Places are in pixels from the map's top left, with +Y down, and are those of Tiled.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.core import checks
from ecsgl.core.schema import Attribute
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows

Shape = tuple[int, int]  # Rows and columns.
_SIZE = checks.by_axis(checks.whole(1))
_KIND = checks.choice("orthogonal", "isometric", "staggered", "hexagonal")
_STAGGER = checks.choice("odd_rows", "even_rows", "odd_columns", "even_columns")
_ORDER = checks.choice("right-down", "right-up", "left-down", "left-up")


class TileGrid(ValueComponent):
    """Cells of `size`, of a `kind`: "orthogonal", "isometric", "staggered" or "hexagonal".

    The last two move some lines by half a cell, as `stagger` says: "odd_rows", "even_rows",
    "odd_columns" or "even_columns". `side` is the length of a hexagon's two upright or level
    sides. Tiles that overlap are drawn in `order`: "right-down", "right-up", "left-down" or
    "left-up".
    """

    _instead_of_spawning = "Pass it to TileMap(grid=...)."
    size = Attribute(_SIZE)
    kind = Attribute(_KIND, "orthogonal")
    stagger = Attribute(_STAGGER, "odd_rows")
    side = Attribute(checks.count, 0)
    order = Attribute(_ORDER, "right-down")

    def __init__(
        self,
        size: Any,
        kind: str = "orthogonal",
        *,
        stagger: str = "odd_rows",
        side: int = 0,
        order: str = "right-down",
    ) -> None:
        vars(self).update(
            size=_SIZE("TileGrid.size", size),
            kind=_KIND("TileGrid.kind", kind),
            stagger=_STAGGER("TileGrid.stagger", stagger),
            side=checks.count("TileGrid.side", side),
            order=_ORDER("TileGrid.order", order),
        )


class Lattice:
    """A grid of some rows and columns. A cell is known by the box of `size` around it."""

    def __init__(self, grid: TileGrid, shape: Shape) -> None:
        self.grid, self.shape, self.size = grid, shape, np.array(grid.size)
        self._axis = int(grid.stagger.endswith("rows"))  # Along which lines alternate.
        self._staggered = grid.kind in ("staggered", "hexagonal")
        self._start, self._shift = np.zeros(2), np.zeros(2)
        self._steps = np.diag(self.size).astype(float)  # For a column, and for a row.
        if grid.kind == "isometric":
            self._steps = self.size * np.array([(0.5, 0.5), (-0.5, 0.5)])
            self._start[0] = (shape[0] - 1) * self.size[0] / 2
        elif self._staggered:
            self.size = np.maximum(self.size // 2 * 2, 2)
            self._steps, axis = np.diag(self.size).astype(float), self._axis
            self._side = grid.side * (grid.kind == "hexagonal")
            self._steps[axis, axis] = (self.size[axis] + self._side) // 2
            self._shift[1 - axis] = self.size[1 - axis] / 2

    @property
    def foot(self) -> float:
        """How far above its bottom a cell is sorted by y."""
        return 0.0 if self.grid.kind == "orthogonal" else float(self.size[1]) / 2

    @cached_property
    def extent(self) -> Floats:
        """The width and the height of the whole."""
        last = np.array(self.shape[::-1]) - 1
        extent: Floats = last @ abs(self._steps) + self.size + self._shift * (last[self._axis] > 0)
        return extent

    def corners(self, rows: Any, columns: Any) -> Floats:
        """The top left corners of cells' boxes."""
        cells = np.stack([columns, rows], axis=-1)
        moved = cells[..., self._axis, None] % 2 == self.grid.stagger.startswith("odd")
        corners: Floats = self._start + cells @ self._steps + moved * self._shift
        return corners

    def cell_at(self, point: Any) -> tuple[int, int] | None:
        point = np.array(point)
        column, row = map(math.floor, (self._cells(point) + 0.5).tolist())
        if self._staggered:  # Of the cells around, it is the one whose outline it is deepest in.
            rows, columns = np.mgrid[row - 1 : row + 2, column - 1 : column + 2].reshape(2, -1)
            apart = abs(point - self.corners(rows, columns) - self.size / 2) / (self.size / 2)
            along, across = apart[:, self._axis], apart[:, 1 - self._axis]
            slope = 1 - self._side / self.size[self._axis]
            best = np.maximum(across, along + slope * across).argmin()
            row, column = int(rows[best]), int(columns[best])
        return (row, column) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def around(self, points: Floats) -> Rows:
        """The first (row, column), and one past the last, of the cells among some points."""
        cells = np.nan_to_num(self._cells(points))[:, ::-1]
        ends: Floats = np.clip([cells.min(axis=0) - 1, cells.max(axis=0) + 3], 0, self.shape)
        return ends.astype(np.intp)

    def _cells(self, points: Floats) -> Floats:
        """Columns and rows, which are whole at the centres of the cells that are not moved."""
        (a, b), (c, d) = self._steps.tolist()
        offsets = points - self._start - self.size / 2
        cells: Floats = offsets @ np.array([(d, -b), (-c, a)]) / (a * d - b * c)
        return cells


@lru_cache(maxsize=256)
def lattice_of(grid: TileGrid | tuple[int, ...], shape: Shape) -> Lattice:
    """Kept, since a game asks for cells many times a tick. A size stands for a square grid."""
    return Lattice(grid if isinstance(grid, TileGrid) else TileGrid(grid), shape)
