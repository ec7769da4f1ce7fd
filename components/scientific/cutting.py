"""Plane intersection, with a mesh or with a box."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.spatial.view_state import Plane
from ecsgl.ecs.parts import Array
from ecsgl.maths.linalg import CORNERS, Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat

_BOX_EDGES = np.array(
    [(a, b) for a in range(8) for b in range(a) if (CORNERS[a] != CORNERS[b]).sum() == 1]
)


class Cut(NamedTuple):
    """Points on edges of a mesh: each lies a `fraction` of the way from `start` to `end`."""

    start: Rows
    end: Rows
    fraction: Floats
    faces: Rows  # The face that each piece of the cut came from.
    vertices: int  # How many the mesh has.
    mesh_faces: int

    def sample(self, values: Array, *, nearest: bool = False) -> Array:
        """Values at the mesh's vertices, at the points of the cut."""
        if nearest or values.dtype.kind != "f":
            return values[np.where(self.fraction < 0.5, self.start, self.end)]
        fraction = self.fraction.reshape(-1, *[1] * (values.ndim - 1))
        with np.errstate(invalid="ignore"):
            mixed: Array = values[self.start] * (1 - fraction) + values[self.end] * fraction
        if not (finite := np.isfinite(mixed)).all():  # A NaN reaches only halfway along an edge.
            mixed = np.where(finite, mixed, self.sample(values, nearest=True))
        return mixed.astype(values.dtype)

    def barycentric(self) -> tuple[Rows, Floats]:
        """For each point of a cut through triangles, its triangle's vertices and their weights."""
        ends = np.sort(np.column_stack([self.start, self.end]).reshape(-1, 4))
        # The two edges share a vertex, which sorting has put side by side.
        middle = np.where(ends[:, 0] == ends[:, 1], ends[:, 2], ends[:, 1])
        corners = np.column_stack([ends[:, 0], middle, ends[:, 3]]).repeat(2, axis=0)
        start, end, fraction = self.start[:, None], self.end[:, None], self.fraction[:, None]
        return corners, (corners == start) * (1 - fraction) + (corners == end) * fraction


def _heights(points: Floats, plane: Plane) -> tuple[Floats, Array]:
    """Heights over the plane, and which count as above: touching it must count as meeting it."""
    heights = points @ np.array(plane.normal) - plane.point.dot(plane.normal)
    return heights, heights >= 0 if (heights < 0).any() else heights > 0


def cut_mesh(positions: Array, faces: Array, plane: Plane) -> Cut:
    """Two points for each triangle that crosses the plane, and one for each line."""
    heights, above = _heights(positions, plane)
    corners = triangles(faces)
    crossing = np.flatnonzero(np.ptp(above.view(np.uint8)[corners.T], axis=0))
    start = corners[crossing].astype(np.intp)
    start, end = (
        (start, np.roll(start, -1, axis=1)) if start.shape[1] == 3 else (start[:, :1], start[:, 1:])
    )
    crosses = above[start] != above[end]
    start, end = start[crosses], end[crosses]
    fraction = heights[start] / (heights[start] - heights[end])
    crossed = crossing // (2 if faces.shape[1] == 4 else 1)
    return Cut(start, end, fraction, crossed, len(positions), len(faces))


def cut_box(corners: Floats, plane: Plane) -> Floats:
    """The convex polygon in which a plane meets a box, anticlockwise seen from above it."""
    points = cut_mesh(corners, _BOX_EDGES, plane).sample(corners)
    if not len(points):
        return points
    facing = Quat.looking(-plane.normal)
    x, y = (
        np.array([facing.apply((1, 0, 0)), facing.apply((0, 1, 0))]) @ (points - points.mean(0)).T
    )
    polygon: Floats = points[np.arctan2(y, x).argsort()]
    return polygon
