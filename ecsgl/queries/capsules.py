"""Capsules: points that are drawn as spheres, and segments as tubes, and where rays cross those."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.maths.box_tree import BoxTree, Rays, pick
from ecsgl.maths.linalg import Floats, box_of
from ecsgl.maths.rows import Rows
from ecsgl.queries.solids import Crossings, Solid, Spaces

_BOTH = np.array([[-1.0], [1.0]])  # Where a ray enters, and where it leaves.


def radii_of(material: Material | None) -> tuple[float, float]:
    """Of its points and of its lines, or 0 for those that are not solids in the world."""
    if material is None or not material.world_size:
        return 0.0, 0.0
    radius = material.world_size / 2
    return radius * (material.point_shape == "sphere"), radius * (material.line_shape == "tube")


class Capsules(Solid):
    """As they are drawn, they stay round under any scale, and take the least one."""

    stays_round = True

    def __init__(self, positions: Floats, faces: Rows | None, radius: float) -> None:
        super().__init__(positions, np.arange(len(positions))[:, None] if faces is None else faces)
        self._radius = radius

    @cached_property
    def box(self) -> Floats:
        box: Floats = np.asarray(box_of(self._positions)) + self._radius * _BOTH
        return box

    def crossings(self, rays: Rays, reach: Floats, spaces: Spaces) -> Iterator[Crossings]:
        for which, numbers, _ in self._tree.crossed(rays, reach):
            bases, radii = np.eye(3)[None], np.array([self._radius])
            for space in spaces:
                basis = np.linalg.inv(pick(space[:3], which).transpose(2, 0, 1))
                bases, radii = bases @ basis, radii * np.linalg.norm(basis, axis=1).min(axis=1)
            (origins, ways), (starts, stops) = rays.take(which), self._ends.take(numbers, axis=2)
            local = origins - starts, ways, stops - starts
            points, ways, axes = (np.einsum("nij,jn->in", bases, one) for one in local)
            along = _first_crossing(points, ways, axes, radii)
            if len(hit := (along <= reach[which]).nonzero()[0]):
                points += along * ways
                shares = np.nan_to_num(_dot(points, axes) / _dot(axes, axes)).clip(0, 1)
                normals = np.einsum("nji,jn->in", bases, points - shares * axes)
                yield Crossings(which[hit], numbers[hit], along[hit], normals.take(hit, axis=1))

    @cached_property
    def _ends(self) -> Floats:
        """(end, axis, capsule). A sphere's ends are one."""
        columns = np.ascontiguousarray(self._positions.T, float)
        return columns.take(self._faces.T[[0, -1]], axis=1).swapaxes(0, 1)

    @cached_property
    def _tree(self) -> BoxTree:
        ends, radius = self._ends, self._radius
        return BoxTree(np.array([ends.min(axis=0) - radius, ends.max(axis=0) + radius]))


def _first_crossing(points: Floats, ways: Floats, axes: Floats, radii: Floats) -> Floats:
    """How far along rays the capsules from the origin to `axes` are, or NaN."""
    starts, slants = (_dot(one, axes) / _dot(axes, axes) for one in (points, ways))
    sides = _through_ball(points - starts * axes, ways - slants * axes, radii)
    sides[~(abs(starts + sides * slants - 0.5) <= 0.5)] = np.nan
    parts = np.array([sides, *(_through_ball(one, ways, radii) for one in (points, points - axes))])
    enters, leaves = np.fmin.reduce(parts[:, 0]), np.fmax.reduce(parts[:, 1])
    return np.where(enters >= 0, enters, np.where(leaves >= 0, leaves, np.nan))


def _through_ball(points: Floats, ways: Floats, radii: Floats) -> Floats:
    middles = -_dot(points, ways) / (squares := _dot(ways, ways))
    nearest = points + middles * ways
    return middles + _BOTH * np.sqrt((radii**2 - _dot(nearest, nearest)) / squares)  # type: ignore[no-any-return]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("in,in->n", a, b)  # type: ignore[no-any-return]
