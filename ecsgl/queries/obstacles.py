"""Obstacles: the rigid surfaces that a following camera keeps in front of."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows
from ecsgl.maths.vectors import Vec3
from ecsgl.queries.ray_filter import RayFilter
from ecsgl.queries.rays import Search
from ecsgl.queries.solids import Crossings
from ecsgl.queries.targets import SolidKey, TargetTree

_PASSED = ("skin", "morph", "instances", "billboard")
_FAN = np.array([(1.0, 0, 0), (1, 1, 0), (1, -1, 0), (1, 0, 1), (1, 0, -1)])
_LEAST = 4  # Clearances, in two directions. A camera must not jump at each bird, post or sword.


class Obstacles(TargetTree):
    """It leaves out characters, rows and particles, which cost the most to keep up with."""

    def clear_share(
        self, followed: int, aim: Floats, arm: Vec3, up: Vec3, clearance: float, layers: Any
    ) -> float:
        """How much of the `arm` from `aim` to the eye is free. `followed` is a slot."""
        if (length := arm.length) <= clearance:
            return 1.0
        back = arm.normalized()
        right = up.cross(back).normalized() * clearance
        # One ray to the eye, and one to each side of it, which keeps it off what it skims.
        ways = linalg.normalized(_FAN @ (arm, right, back.cross(right)))
        search = _Probe(aim, ways, length + clearance)
        search.own_reach = clearance, length / 4
        store, hierarchy = self.store, self.transforms.hierarchy
        family = hierarchy.lineage(followed)
        wanted = RayFilter(layers, int(store.entity_at[followed]), None)

        def blocks(slots: Rows) -> Mask:
            lows, highs = self._placed(slots)
            large = (highs - lows >= _LEAST * clearance).sum(axis=0) >= 2
            own = (slots[:, None] == family).any(axis=1)
            found: Mask = large & ~own & wanted.allows(store, hierarchy, slots)
            return found

        with np.errstate(all="ignore"):
            search.through(self, blocks)
        return min(max(float(search.best.min()) - clearance, clearance) / length, 1.0)

    def _measure(self, slots: Rows) -> Floats:
        boxes = np.full((len(slots), 2, 3), np.nan)
        rigid = ~np.any([self.store.links[role].of[slots] for role in _PASSED], axis=0)
        if rigid.any():
            boxes[rigid] = super()._measure(slots[rigid])
        return boxes

    def _meshes(self, shape: SolidKey) -> Iterator[tuple[Mesh, float]]:
        """Nor do spheres and tubes stop a camera."""
        return (part for part in super()._meshes(shape) if not part[1])

    def _stirred(self, restructured: Rows, reshaped: Rows, moved: Rows) -> list[Rows]:
        return []


class _Probe(Search):
    """Near the aim are the ground that it stands on, and the inside of whatever it rides in."""

    own_reach: tuple[float, float]  # Within which fronts, and backs, do not count.

    def _note(self, found: Crossings, entities: Rows) -> None:
        backs = np.einsum("in,in->n", found.normals, self.rays.ways[:, found.rays]) > 0
        counts = found.along > np.take(self.own_reach, backs)
        np.minimum.at(self.best, found.rays[counts], found.along[counts])
