"""Solids: triangles, and copies of them, and where rays cross those.

Rays and boxes have their count last, as in a `BoxTree`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.mesh.instances import InstanceRows
from ecsgl.components.spatial.transform import basis_of
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import BoxTree, Rays, pick
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows

_EDGE = 1e-9  # Triangles are this much larger, so that no ray slips between two.
_AT_ONCE = 1 << 12  # Pairs of a ray and a triangle that fit the processor's cache.
_FEW = 64  # So many triangles are tested sooner than a tree is walked.
_TREE = 8  # Building a tree costs about as much as testing every triangle for this many rays.

Spaces = tuple[Floats, ...]  # Those that rays have been taken into, from the world inwards.


class Crossings(NamedTuple):
    rays: Rows
    faces: Rows
    along: Floats
    normals: Floats  # (3, n), of any length.


class Solid:
    """The triangles of one mesh, in their entity's space. Nothing is made before a ray needs it."""

    stays_round = False  # Whether its shape depends on the spaces that it lies in.

    def __init__(self, positions: Floats, faces: Rows) -> None:
        self._positions, self._faces, self._rays_cast = positions, faces, 0

    @cached_property
    def box(self) -> Floats:
        return np.asarray(linalg.box_of(self._positions))

    def crossings(self, rays: Rays, reach: Floats, spaces: Spaces) -> Iterator[Crossings]:
        for every, met in self._candidates(rays, reach):
            for start in range(0, len(every), _AT_ONCE):
                which, numbers = every[start : start + _AT_ONCE], met[start : start + _AT_ONCE]
                own, (points, ways) = self._planes.take(numbers, axis=2), rays.take(which)
                along, inside = meetings(own, points, ways)
                if len(hit := (inside & (along >= 0) & (along <= reach[which])).nonzero()[0]):
                    faces = numbers[hit] // (self._faces.shape[1] - 2)
                    yield Crossings(which[hit], faces, along[hit], own[1].take(hit, axis=1))

    def planes_within(self, box: Floats, most: int) -> Floats | None:
        """Of the triangles that may reach into a box. None if there may be more than `most`."""
        if (count := len(self._faces) * (self._faces.shape[1] - 2)) <= min(most, _FEW):
            return self._planes
        if count > _AT_ONCE and self._rays_cast <= _TREE:  # It may be made anew in each frame.
            return None
        numbers = self._tree.within(box, most)
        return None if numbers is None else self._planes.take(numbers, axis=2)

    def _candidates(self, rays: Rays, reach: Floats) -> Iterator[tuple[Rows, Rows]]:
        count, pairs = len(reach), len(reach) * self._planes.shape[2]
        self._rays_cast += count
        if self._rays_cast <= _TREE or pairs <= max(1024, 2 * count):
            numbers, which = np.divmod(np.arange(pairs), count)
            return iter([(which, numbers)])
        return (found[:2] for found in self._tree.crossed(rays, reach))

    def _corners(self) -> Floats:
        """(corner, axis, triangle)."""
        columns = np.ascontiguousarray(self._positions.T, float)
        return columns.take(triangles(self._faces).T, axis=1).swapaxes(0, 1)

    @cached_property
    def _planes(self) -> Floats:
        """Each triangle's first corner, its normal, and the gradients of two barycentrics."""
        a, b, c = self._corners()
        normals = _cross(b - a, c - a)
        scaled = normals / np.einsum("in,in->n", normals, normals)
        return np.array([a, normals, _cross(c - a, scaled), _cross(scaled, b - a)])

    @cached_property
    def _tree(self) -> BoxTree:
        corners = self._corners()
        return BoxTree(np.array([corners.min(axis=0), corners.max(axis=0)]))


class InstancedSolid:
    """A solid at each row of some `Instances`. The rows keep a tree for each solid."""

    def __init__(self, solid: Solid, rows: InstanceRows) -> None:
        self._solid, self._rows = solid, rows

    def crossings(self, rays: Rays, reach: Floats, spaces: Spaces) -> Iterator[Crossings]:
        matrices = row_matrices(self._rows)
        trees = self._rows.fact("ray trees", WeakKeyDictionary[Solid, BoxTree])
        if self._solid not in trees:
            trees[self._solid] = BoxTree(placed_boxes(self._solid.box[None], matrices))
        for which, copies, _ in trees[self._solid].crossed(rays, reach):
            met, numbers = ranked(copies, len(matrices))
            inner, own = pick(spaces_of(matrices[met]), numbers), rays.take(which)
            outer = tuple(pick(one, which) for one in spaces if self._solid.stays_round)
            for found in crossings_in(inner, self._solid, own, reach[which], outer):
                yield found._replace(rays=which[found.rays])


def meetings(planes: Floats, origins: Floats, ways: Floats) -> tuple[Floats, Mask]:
    """How far along lines meet the planes of triangles, and whether that is inside those."""
    points = origins - planes[0]
    along = -np.einsum("i...,i...", planes[1], points) / np.einsum("i...,i...", planes[1], ways)
    u, v = np.einsum("ki...,i...->k...", planes[2:], points + along * ways)  # In the plane, NaN.
    return along, (np.minimum(u, v) >= -_EDGE) & (u + v <= 1 + _EDGE)


def crossings_in(
    spaces: Floats, solid: Solid | InstancedSolid, rays: Rays, reach: Floats, outer: Spaces = ()
) -> Iterator[Crossings]:
    """Each ray against the solid in a space of its own. Distances and normals are the rays'."""
    origins = np.einsum("ijn,jn->in", spaces[:3], rays.origins - spaces[3])
    local = Rays(origins, np.einsum("ijn,jn->in", spaces[:3], rays.ways))
    for which, faces, along, normals in solid.crossings(local, reach, (*outer, spaces)):
        normals = np.einsum("jn,jin->in", normals, pick(spaces[:3], which))
        yield Crossings(which, faces, along, normals)


def spaces_of(matrices: Floats) -> Floats:
    """(4, 3, n): each matrix's inverse basis, and its origin. A flat one has NaN."""
    bases, spaces = matrices[..., :3], np.full((len(matrices), 4, 3), np.nan)
    sound = abs(np.linalg.det(bases)) > 0
    spaces[sound, :3], spaces[:, 3] = np.linalg.inv(bases[sound]), matrices[..., 3]
    return np.ascontiguousarray(spaces.transpose(1, 2, 0))


def placed_boxes(boxes: Floats, matrices: Floats) -> Floats:
    """(2, 3, n) boxes around (n, 2, 3) ones that have gone through (n, 3, 4) matrices."""
    (lows, highs), columns = boxes.transpose(1, 2, 0), matrices.transpose(2, 1, 0).copy()
    centres = np.einsum("jin,jn->in", columns[:3], (lows + highs) / 2) + columns[3]
    halves = np.einsum("jin,jn->in", abs(columns[:3]), (highs - lows) / 2)
    return np.array([centres - halves, centres + halves])


def row_matrices(rows: InstanceRows) -> Floats:
    def work_out() -> Floats:
        arrays, count = rows.arrays, rows.count
        turns = arrays.get("rotations", np.tile((0.0, 0, 0, 1), (count, 1))).astype(float)
        bases = basis_of(turns, arrays.get("scales", np.ones((count, 3))))
        return np.dstack([bases, arrays["positions"]])

    return rows.fact("ray matrices", work_out)


def ranked(numbers: Rows, end: int) -> tuple[Rows, Rows]:
    """As `np.unique` with its inverse, for numbers below `end`, but with no sorting."""
    seen, ranks = np.zeros(end, bool), np.empty(end, np.intp)
    seen[numbers] = True
    found = seen.nonzero()[0]
    ranks[found] = np.arange(len(found))
    return found, ranks[numbers]


def _cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])
