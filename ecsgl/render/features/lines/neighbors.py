"""Adjacency of triangles, by which `edges` leaves out those that lie inside a flat face."""

from __future__ import annotations

import numpy as np

from ecsgl.components.mesh.geometry import Geometry
from ecsgl.ecs.parts import Array, Part


class Adjacency(Part):
    """For each side of each triangle, where the faces list the far corner of the triangle beyond
    it. That is -1 unless just two share the side."""

    kind = "geometry"


def neighbors_of(geometry: Geometry) -> Adjacency:
    """The shader decides what is flat, so only the seams are looked at again when vertices move."""
    faces, order = geometry.arrays["faces"], geometry.order
    if order is None:
        sides = geometry.fact("sides", lambda: _Sides(faces), of="faces")
    else:
        sides = geometry.fact("sides", lambda: _Sides(faces[order]))
    return geometry.fact("neighbors", lambda: sides.joined(geometry.points))


class _Sides:
    """Most share their vertices with another. The rest are open, and may meet one by place."""

    def __init__(self, faces: Array) -> None:
        ends = np.array([faces.ravel(), faces[:, [1, 2, 0]].ravel()], np.int64)
        self._pairs, self._count = _pairs(ends), faces.size
        self._open = np.delete(np.arange(faces.size), self._pairs.ravel())
        self._ends = ends[:, self._open]
        self._last: tuple[Array, Adjacency] | None = None

    def joined(self, points: Array) -> Adjacency:
        places = np.unique(points[self._ends.ravel()] + 0.0, axis=0, return_inverse=True)[1]
        seams = self._open[_pairs(places.reshape(2, -1).astype(np.int64))]
        seams = seams[:, seams[0].argsort()]
        if self._last is None or not np.array_equal(seams, self._last[0]):
            both, far = np.hstack([self._pairs, seams]), np.full(self._count, -1, np.int32)
            far[both[::-1]] = both - both % 3 + (both + 2) % 3
            self._last = seams, Adjacency.of({"neighbors": far.reshape(-1, 3)})
        return self._last[1]


def _pairs(ends: Array) -> Array:
    """(2, n) places of sides that have the same two ends as each other, and as no third."""
    sides = ends.min(axis=0) << 32 | ends.max(axis=0)
    order = sides.argsort(kind="stable")
    same = np.pad(np.diff(sides[order]) == 0, 1)
    firsts = (same[1:-1] & ~same[:-2] & ~same[2:]).nonzero()[0]
    return np.array([order[firsts], order[firsts + 1]])
