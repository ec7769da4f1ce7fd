"""Tile maps, drawn in time that depends on the view and not on the map."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from ecsgl.components.material.texture import Image, Texture
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.spaces import as_point
from ecsgl.components.two_d.tile_grid import Lattice, TileGrid, lattice_of
from ecsgl.components.two_d.tile_layout import Placed, TileLayout
from ecsgl.components.two_d.tiles import Tile, TileShape, as_tiles
from ecsgl.core import checks
from ecsgl.core.errors import BadIndexError, BadValueError, brief
from ecsgl.core.limits import Limits
from ecsgl.core.schema import declared
from ecsgl.ecs.parts import Array, Region, as_region, editing
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg
from ecsgl.maths.rows import Rows, read_only
from ecsgl.maths.vectors import Vec2

_FLIP_BITS = 3  # A cell holds its index, shifted, and its flips.
_TILES = checks.described(as_tiles, type=Mapping, item=checks.instance(Tile))
_PLAIN = Tile()
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _whole_grid(label: str, value: Any, low: int, high: int, rule: str) -> Array:
    grid = checks.numbers(label, value)
    if grid.size and not (
        low <= grid.min() <= grid.max() <= high
        and (grid.dtype.kind != "f" or (grid == grid.round()).all())
    ):
        raise BadValueError(f"{label} runs from {grid.min()} to {grid.max()}, but {rule}.")
    return grid.astype(np.int32)


class TileMap(Drawable):
    """`indices[row, column]` picks a tile of `sheet`, counted along its rows; -1 is empty.

    The top row is first, the map is centred on its entity, and a tile is `tile_size` pixels and
    units. `flips` has 1 for mirrored, 2 for upside down and 4 for transposed, as Tiled has.
    `tiles[row, column] = index` uploads one cell.

    `tiles` has a `Tile` by index, for those with properties, shapes or frames. With a `grid`, the
    cells are that one's, and tiles of any size stand on them.
    """

    planar = True
    sheet = Setting(checks.instance(Texture), None, "image")
    tile_size = Setting(checks.by_axis(checks.whole(1)), None, "geometry")
    tiles = Setting(_TILES, MappingProxyType({}), "geometry")
    grid = Setting(checks.optional(checks.instance(TileGrid)), None, "geometry")

    _typeset: tuple[tuple[Any, ...], TileLayout] | None = None  # With the fields that it is for.

    def __init__(
        self,
        indices: Any,
        sheet: Texture,
        tile_size: Any,
        *,
        flips: Any = 0,
        tiles: Mapping[int, Tile] | None = None,
        grid: TileGrid | None = None,
    ) -> None:
        self.sheet, self.tile_size, self.tiles, self.grid = sheet, tile_size, tiles, grid
        self._cells = Image({"pixels": self._packed(self._grid(indices), flips)})

    @property
    def cells(self) -> Image:
        return self._cells

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns)."""
        return self._cells.size[::-1]

    @property
    @declared
    def indices(self) -> Array:
        indices: Array = self._cells.fact(
            "indices", lambda: read_only(self._cells.pixels >> _FLIP_BITS)
        )
        return indices.view()

    @indices.setter
    def indices(self, value: Any) -> None:
        grid = self._grid(value)
        for limits in self._limits():
            limits.check("A TileMap", grid.shape[::-1])
        self._write(self._packed(grid, self.flips if grid.shape == self.shape else 0))

    @property
    @declared
    def flips(self) -> Array:
        return read_only(self._cells.pixels % 2**_FLIP_BITS)  # type: ignore[no-any-return]

    @flips.setter
    def flips(self, value: Any) -> None:
        self._write(self._packed(self.indices, value))

    def __getitem__(self, key: Any) -> Any:
        key = self._on_map(key)
        try:
            return self._cells.pixels[key] >> _FLIP_BITS
        except (IndexError, TypeError, ValueError):
            raise BadIndexError(
                f"{self} has no cell {brief(key)}. Give [row, column] in whole numbers, from 0."
            ) from None

    def __setitem__(self, key: Any, value: Any) -> None:
        """Set a cell or a rectangle of them, not flipped."""
        region = self._region(self._on_map(key))
        shape = self._cells.pixels[region].shape
        grid = checks.numbers("TileMap.indices", value)
        column = shape == (grid.size, 1) and grid.ndim == 1
        try:
            grid = np.broadcast_to(grid[:, None] if column else grid, shape)
        except ValueError:
            raise BadValueError(
                f"Indices of shape {grid.shape} do not fill {shape} cells."
            ) from None
        self._write(self._packed(grid, 0), region)

    def edit(self, region: Any = None) -> AbstractContextManager[Array]:
        """A writable copy of the indices, or of a region of them, stored when the block ends."""
        within = self._region(region)

        def commit(cells: Array) -> None:
            self._write(self._packed(cells, self._cells.pixels[within] % 2**_FLIP_BITS), within)

        return editing(lambda: self._cells.pixels[within] >> _FLIP_BITS, (), commit)

    @property
    def extent(self) -> Vec2:
        """The width and the height of the map."""
        return Vec2.of(self._lattice.extent.tolist())

    def cell_at(self, point: Any) -> tuple[int, int] | None:
        """The (row, column) at a point in the entity's own space; None if it is off the map."""
        return self._lattice.cell_at(as_point("The point", point) * (1, -1) + self.extent / 2)

    def center_of(self, row: int, column: int) -> Vec2:
        """In the entity's own space."""
        lattice = self._lattice
        centre = lattice.corners(row, column) + (lattice.size - lattice.extent) / 2
        return Vec2.of(centre.tolist()) * (1, -1)

    def tile_at(self, row: int, column: int) -> Tile | None:
        """The tile in a cell, with its properties; None if the cell is empty."""
        index = int(self[row, column])
        return None if index < 0 else self.tiles.get(index, _PLAIN)

    def shapes_at(self, row: int, column: int) -> tuple[TileShape, ...]:
        """The collision shapes of a cell's tile, flipped as it is, in the entity's own space."""
        if (tile := self.tile_at(row, column)) is None or not tile.shapes:
            return ()
        placed = self._place(np.array([row]) % self.shape[0], np.array([column]) % self.shape[1])
        axes = placed.axes[0] * (placed.sizes[0] / placed.regions[0, 2:])[:, None]
        return tuple(
            replace(one, points=(placed.centres[0] + np.array(one.points) @ axes).tolist())
            for one in tile.shapes
        )

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        room = 0 if self._is_regular else 2 * self._layout.reach
        return np.outer((-0.5, 0.5), (*self.extent + room, 0))

    @property
    def _layout(self) -> TileLayout:
        key = self.sheet.size, self.tile_size, self.tiles
        old = self._typeset and self._typeset[0]
        if not (self._typeset and old and old[2] is key[2] and old[:2] == key[:2]):
            self._typeset = key, TileLayout(*key)
        return self._typeset[1]

    @property
    def _lattice(self) -> Lattice:
        return lattice_of(self.grid or self.tile_size, self.shape)

    @property
    def _is_regular(self) -> bool:
        """Whether each tile just fills its cell, so that a pixel can look up its own."""
        return self.grid is None and self._layout.is_regular

    def _place(self, rows: Rows, columns: Rows, frames: Rows | None = None) -> Placed:
        """The tiles of some cells that are not empty. `frames` are those of the animated ones."""
        indices, flips = np.divmod(self._cells.pixels[rows, columns], 2**_FLIP_BITS)
        shown = indices if frames is None else self._layout.shown(frames)[indices]
        return self._layout.place(self._lattice, (rows, columns), indices, flips, shown)

    def _filled(self, first: Any, stop: Any) -> tuple[Rows, Rows]:
        """The rows and the columns of the tiles in a rectangle of cells, in order of drawing."""
        indices = self[first[0] : stop[0], first[1] : stop[1]]
        rows, columns = ((indices >= 0) & (indices < self._layout.count)).nonzero()
        rows, columns, lattice = rows + first[0], columns + first[1], self._lattice
        signs = [-1 if word in lattice.grid.order else 1 for word in ("left", "up")]
        order = np.lexsort((lattice.corners(rows, columns) * signs).T)
        return rows[order], columns[order]

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        if self._is_regular or not walk.depth:
            yield Piece(UNIT_SQUARE, replace(walk, figure="tiles", subject=self))
            return
        if mesh := self._mesh():  # A view draws cells one by one only for an entity's own map.
            yield Piece(mesh, replace(walk, texture=self.sheet, subject=self))

    def _mesh(self, frames: Rows | None = None) -> Mesh | None:
        centres, axes, sizes, regions, _ = self._place(*self._filled((0, 0), self.shape), frames)
        if not len(points := centres[:, None] + ((_CORNERS - 0.5) * sizes[:, None]) @ axes):
            return None
        uvs = (regions[:, None, :2] + _CORNERS[::-1] * regions[:, None, 2:]) / self.sheet.size
        faces = np.arange(4 * len(points)).reshape(-1, 4)
        return Mesh(points.reshape(-1, 2), faces, uvs=uvs.reshape(-1, 2))

    def _check_size(self, limits: Limits) -> None:
        limits.check("A TileMap", self._cells.size)

    def _grid(self, value: Any) -> Array:
        grid = checks.numbers("TileMap.indices", value)
        if grid.ndim != 2 or not grid.size:
            raise BadValueError(
                f"TileMap.indices must have shape (rows, columns), not {grid.shape}."
            )
        return grid

    def _on_map(self, key: Any) -> Any:
        if key is None:  # To numpy it means every cell.
            raise BadIndexError(
                f"{self} has no cell None, which cell_at gives off the map. Check for that first."
            )
        return key

    def _region(self, key: Any) -> Region:
        for index, size in zip(key if isinstance(key, tuple) else (key,), self.shape, strict=False):
            if isinstance(index, int | np.integer):
                checks.whole(-size, size - 1)(f"In a map of {self.shape} cells, the index", index)
        return as_region("The cells to edit", key, self.shape)

    def _packed(self, indices: Array, flips: Any) -> Array:
        count = self._layout.count
        rule = f"{self.sheet} holds {count} tiles of {self.tile_size}, numbered from 0; -1 is empty"
        indices = _whole_grid("TileMap.indices", indices, -1, count - 1, rule)
        flips = _whole_grid("TileMap.flips", flips, 0, 7, "each is a sum of 1, 2 and 4")
        if flips.shape not in ((), indices.shape):
            raise BadValueError(f"TileMap.flips must have shape {indices.shape}: {brief(flips)}.")
        return np.ascontiguousarray(indices << _FLIP_BITS | flips)

    def _write(self, cells: Array, region: Region = ()) -> None:
        def write() -> bool:
            if differs := not self._cells.holds("pixels", cells, region):
                self._cells = self._cells.own()
                self._cells.write("pixels", cells, region)
            return differs

        self._commit("image", write)

    def _restore(self, values: dict[str, Any]) -> None:
        indices, flips = values.pop("indices", None), values.pop("flips", 0)
        super()._restore(values)
        self._cells = Image({"pixels": self._packed(self._grid(indices), flips)})

    def __copy__(self) -> TileMap:
        return self._copy_with(_cells=self._cells.copy())

    def __repr__(self) -> str:
        return "<TileMap of {} rows and {} columns>".format(*self.shape)


UNIT_SQUARE = Mesh(_CORNERS, [(0, 1, 2), (2, 3, 0)])
