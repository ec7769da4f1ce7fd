"""The shapes of a tile map, without seams. Not Rapier's voxels: a ball on those makes it panic."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl import Polygon, Tile, TileMap, TileShape
from ecsgl.plugins.physics.poses import Floats, Pose
from ecsgl.plugins.physics.shapes import SubShape, hull, make
from ecsgl.plugins.physics.space import DEPTH, Space, rapier

Box = tuple[bool, float, float, float, float]  # One-way; its bottom, top, left and right.
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_INSET = 0.025  # In metres: a little more than the distance from which Rapier sees a contact.


def content(tiles: TileMap) -> bytes:
    """All that `parts` reads of it."""
    known = repr((dict(tiles.tiles), tiles.grid, tiles.tile_size)).encode()
    indices, flips, solid = tiles.indices.copy(), tiles.flips.copy(), _solid(tiles)
    indices[~solid], flips[~solid] = -1, 0  # So that cutting grass fits nothing again.
    return indices.tobytes() + flips.tobytes() + known


def _solid(tiles: TileMap) -> NDArray[np.bool_]:
    passable = [index for index, tile in tiles.tiles.items() if not tile.properties.get("solid", 1)]
    return np.asarray((tiles.indices >= 0) & ~np.isin(tiles.indices, passable))


def parts(tiles: TileMap, pose: Pose, space: Space) -> list[SubShape]:
    """A tile is its collision shapes, or else its whole cell."""
    square = tiles.grid is None or tiles.grid.kind == "orthogonal"
    size = np.array(tiles.tile_size if tiles.grid is None else tiles.grid.size, float)
    odd = [index for index, tile in tiles.tiles.items() if not _fills(tile, tiles, size)]
    whole = (solid := _solid(tiles)) & ~np.isin(tiles.indices, odd) & square
    factor, frame = np.array(pose.scale) / space.unit, space.isometry(pose)
    found, boxes = list[SubShape](), list[Box]()
    for first, shifts in _alike(tiles, solid & ~whole):
        for points, one_way in _outlines(tiles, *first, size):
            if _is_box(points):
                corners = np.hstack([points.min(axis=0) + shifts, points.max(axis=0) + shifts])
                corners = corners.round(6)  # So that those of one height are equal.
                boxes += [(one_way, y0, y1, x0, x1) for x0, y0, x1, y1 in corners.tolist()]
                continue
            found += [
                SubShape(part.shape, frame * rapier.Isometry3((*shift, 0)) * part.pose, one_way)
                for part in _prisms(np.pad(points, ((0, 0), (0, 1))) * factor)
                for shift in (shifts * factor[:2]).tolist()
            ]
    for one_way, runs in itertools.groupby(_joined(boxes), itemgetter(0)):
        corners = np.array([[(x0, y0), (x1, y1)] for _, y0, y1, x0, x1 in runs])
        found += _boxes(corners * factor[:2], frame, one_way)
    drawn = abs(size * factor[:2])
    step, corner = size * (1, -1), np.array(tiles.extent) * (-0.5, 0.5)
    for ends in (_runs(whole, drawn), _runs(whole.T, drawn[::-1])[..., ::-1]):
        found += _boxes((corner + ends * step) * factor[:2], frame, one_way=False)
    return found


def _alike(tiles: TileMap, chosen: NDArray[np.bool_]) -> Iterator[tuple[tuple[int, int], Floats]]:
    """For each tile and flip among some cells: the first such cell, and the way from it to each."""
    cells, kinds = np.argwhere(chosen), (tiles.indices.astype(int) * 8 + tiles.flips)[chosen]
    for kind in np.unique(kinds).tolist():
        own = cells[kinds == kind].tolist()
        centres = np.array([tiles.center_of(*cell) for cell in own])
        yield own[0], centres - centres[0]


def _boxes(corners: Floats, frame: Any, one_way: bool) -> list[SubShape]:
    """From two opposite corners of each, in metres."""
    middles, halves = corners.mean(axis=1).tolist(), (np.ptp(corners, axis=1) / 2).tolist()
    return [
        SubShape(
            rapier.SharedShape.cuboid(*half, DEPTH), frame * rapier.Isometry3((*middle, 0)), one_way
        )
        for middle, half in zip(middles, halves, strict=True)
    ]


def _runs(cells: NDArray[np.bool_], size: Floats) -> Floats:
    """Two corners, as (column, row), of each run of cells along a row.

    Its ends stop short, inside the runs of the other direction. So a floor or a wall is the side of
    one box, and no other has a corner there to catch on.
    """
    rows, columns = np.diff(cells, axis=1, prepend=False, append=False).nonzero()
    inset = min(_INSET / size[0], 0.25)
    ends = np.stack([columns, rows], axis=1).reshape(-1, 2, 2)
    return np.asarray(ends + np.array([(inset, 0), (-inset, 1)]))


def _fills(tile: Tile, tiles: TileMap, size: Floats) -> bool:
    if any(one.properties.get("one_way") for one in tile.shapes) or tile.properties.get("one_way"):
        return False
    if len(tile.shapes) != 1 or tile.is_placed or tuple(size) != tiles.tile_size:
        return not tile.shapes
    return _is_box(points := np.array(tile.shapes[0].points)) and np.allclose(abs(points), size / 2)


def _outlines(tiles: TileMap, row: int, column: int, size: Floats) -> Iterator[tuple[Floats, bool]]:
    """Convex ones, each with whether it is one-way."""
    tile = tiles.tile_at(row, column) or Tile()
    cell = _cell(tiles, size) + np.array(tiles.center_of(row, column))
    for shape in tiles.shapes_at(row, column) or [TileShape(cell.tolist(), "rectangle")]:
        points = np.array(shape.points)
        one_way = bool(shape.properties.get("one_way", tile.properties.get("one_way")))
        if shape.kind == "polyline":
            yield from ((np.array(ends), one_way) for ends in itertools.pairwise(points))
        elif shape.kind == "polygon" and not _is_convex(points):
            mesh = Polygon(points).meshes()[0]
            inside = mesh.faces[: len(points) - 2]
            yield from (
                (corners[:, :2], one_way) for corners in mesh.positions[inside].astype(float)
            )
        elif shape.kind != "point":
            yield points, one_way


def _cell(tiles: TileMap, size: Floats) -> Floats:
    if (grid := tiles.grid) is None or grid.kind == "orthogonal":
        return np.asarray(_SQUARE * size)
    along = int(grid.stagger.endswith("rows"))
    side = grid.side * (grid.kind == "hexagonal") / size[along] / 2
    corners = np.array(
        [(0, -0.5), (0.5, -side), (0.5, side), (0, 0.5), (-0.5, side), (-0.5, -side)]
    )
    return np.asarray((corners if along else corners[:, ::-1]) * size)


def _joined(boxes: list[Box]) -> list[Box]:
    """Those of one height that stand side by side become one."""
    runs: list[Box] = []
    for box in sorted(boxes):
        if runs and runs[-1][:3] == box[:3] and box[3] <= runs[-1][4] + 1e-6:
            runs[-1] = (*runs[-1][:4], max(runs[-1][4], box[4]))
        else:
            runs.append(box)
    return runs


def _prisms(points: Floats) -> list[SubShape]:
    if len(points) == 2:  # A slanted line has no hull.
        ends = np.vstack([points + np.array([0, 0, z]) for z in (-DEPTH, DEPTH)])
        return make("mesh", ends, np.array([(0, 1, 3), (3, 2, 0)]), False, 1)
    return hull(points, True)


def _is_box(points: Floats) -> bool:
    """Upright. A level or an upright line is one, too."""
    edges = points - np.roll(points, 1, axis=0)
    return len(points) in (2, 4) and bool((abs(edges).min(axis=1) < 1e-6).all())


def _is_convex(points: Floats) -> bool:
    edges = points - np.roll(points, 1, axis=0)
    (x, y), (u, v) = edges.T, np.roll(edges, 1, axis=0).T
    turns = x * v - y * u
    return bool((turns >= -1e-9).all() or (turns <= 1e-9).all())
