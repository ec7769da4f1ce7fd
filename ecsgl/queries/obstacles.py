"""Obstacles: the rigid surfaces that a following camera keeps in front of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.dirty_set import DirtyReader, DirtySet
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import gaps
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows, merge
from ecsgl.maths.vectors import Vec3
from ecsgl.queries.ray_filter import RayFilter
from ecsgl.queries.rays import Search
from ecsgl.queries.solids import Crossings, meetings, placed_boxes
from ecsgl.queries.targets import SolidKey, TargetTree
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms

_PASSED = ("skin", "morph", "instances", "billboard")
_FAN = np.array([(1.0, 0, 0), (1, 1, 0), (1, -1, 0), (1, 0, 1), (1, 0, -1)])
_LEAST = 4  # Clearances, in two directions. A camera must not jump at each bird, post or sword.
_OUTWARDS = np.array([[-1], [1]])
# A vicinity has the triangles of so many entities, and so many in all. More are slower than trees.
_ENTITIES, _TRIANGLES = 16, 1024
_PATIENCE = 8  # False alarms, after which a vicinity is gathered again.


class _Terms(NamedTuple):
    """What decides which entities count."""

    lineage: list[int]  # The slot that is followed, and its ancestors.
    clearance: float
    layers: Any


@dataclass(eq=False, repr=False)
class _Vicinity:
    """All that may block within a box: triangles as they were, and the slots that are `loose`.

    It only tells when no search is needed, so nothing depends on when it was gathered.
    """

    terms: _Terms
    box: Floats
    planes: Floats  # In the world, with an axis for the rays.
    loose: Rows  # They have changed since, or have too many triangles.
    changes: DirtyReader
    alarms: int = 0

    def serves(self, terms: _Terms, box: Floats) -> bool:
        fresh = self.terms == terms and self.alarms < _PATIENCE
        return fresh and not np.count_nonzero((box - self.box) * _OUTWARDS > 0)


class Obstacles(TargetTree):
    """It leaves out characters, rows and particles, which cost the most to keep up with."""

    def __init__(self, store: Store, transforms: GlobalTransforms) -> None:
        super().__init__(store, transforms)
        self._changed = DirtySet()
        self._unfitted = self._changed.reader()
        self._vicinities: dict[int, _Vicinity] = {}  # By the camera's entity.

    def tear(self) -> None:
        self._generation = -1

    @tearing
    def clear_share(
        self,
        camera: int,
        followed: int,
        aim: Floats,
        arm: Vec3,
        up: Vec3,
        clearance: float,
        layers: Any,
    ) -> float:
        """How much of the `arm` from `aim` to the eye is free. `followed` is a slot.

        The caller silences numpy's warnings.
        """
        if (length := arm.length) <= clearance:
            return 1.0
        back = arm.normalized()
        right = up.cross(back).normalized() * clearance
        # One ray to the eye, and one to each side of it, which keeps it off what it skims.
        ways = linalg.normalized(_FAN @ (arm, right, back.cross(right)))
        reach, own_reach = length + clearance, (clearance, length / 4)
        terms = _Terms(self.transforms.hierarchy.lineage(followed), clearance, layers)
        box = _box_around(aim.tolist(), back * reach, 2 * clearance)
        near = self._vicinities.get(camera)
        if near is None or not near.serves(terms, box):
            for gone in [one for one in self._vicinities if one not in self.store.slot_of]:
                del self._vicinities[gone]
            near = self._vicinities[camera] = self._gather(terms, box + _OUTWARDS * length / 2)
        along, inside = meetings(near.planes, aim[:, None, None], ways.T[..., None])
        along = along[inside]
        met = np.count_nonzero((along > min(own_reach) / 2) & (along < reach + clearance))
        if not (met or self._loose_within(near, box)):
            return 1.0
        search = _Probe(aim, ways, reach)
        search.own_reach = own_reach
        self._fit()
        search.through(self, partial(self._blocks, terms))
        if (free := float(search.best.min())) == reach:
            near.alarms += 1
            return 1.0
        return min(max(free - clearance, clearance) / length, 1.0)

    def _blocks(self, terms: _Terms, slots: Rows) -> Mask:
        store, (lows, highs) = self.store, self._placed(slots)
        found: Mask = (highs - lows >= _LEAST * terms.clearance).sum(axis=0) >= 2
        if np.count_nonzero(found):
            wanted = RayFilter(terms.layers, store.entity_at.item(terms.lineage[0]), None)
            found &= (slots[:, None] != terms.lineage).all(axis=1)
            found &= wanted.allows(store, self.transforms.hierarchy, slots)
        return found

    def _loose_within(self, near: _Vicinity, box: Floats) -> bool:
        if not len(slots := merge(near.loose, near.changes.take())):
            return False
        boxes = self._placed(slots)
        near.loose = slots[gaps(boxes, near.box) <= 0]
        met = slots[gaps(boxes, box) <= 0]
        lineage, followed = self.transforms.hierarchy.lineage, near.terms.lineage[0]
        if len(met) <= _ENTITIES and all(followed in lineage(one) for one in met.tolist()):
            return False  # Mostly, there is only what it carries.
        return bool(self._blocks(near.terms, met).any())

    def _gather(self, terms: _Terms, box: Floats) -> _Vicinity:
        self._fit()
        there = self.tree.within(box, self.tree.count)
        assert there is not None
        slots = np.sort(there[self._blocks(terms, there)])
        found, loose = [np.zeros((4, 3, 0))], np.ones(len(slots), bool)
        room = _TRIANGLES
        if len(few := slots[:_ENTITIES]):
            (shapes, which), matrices = self.shapes(few), self.transforms[few]
            inverses = linalg.inverse(matrices)
            boxes = placed_boxes(box[None], inverses)
            for row, number in enumerate(which.tolist()):
                solids: list[Any] = self.solids(shapes[number])
                parts = [solid.planes_within(boxes[..., row], room) for solid in solids]
                if all(part is not None for part in parts):
                    own = np.concatenate([found[0], *parts], axis=2)
                    corners = linalg.transform_points(matrices[row], own[0].T).T
                    found.append(np.concatenate([[corners], inverses[row, :, :3].T @ own[1:]]))
                    loose[row], room = False, room - own.shape[2]
        planes = np.concatenate(found, axis=2)[:, :, None]
        return _Vicinity(terms, box, planes, slots[loose], self._changed.reader())

    def _refit(self, slots: Rows) -> None:
        """Most frames need no tree, so it waits for `_fit`."""
        self._changed.hand(slots)

    def _fit(self) -> None:
        super()._refit(self._unfitted.take())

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


def _box_around(start: list[float], way: Vec3, margin: float) -> Floats:
    lows = [at + min(by, 0) - margin for at, by in zip(start, way, strict=True)]
    highs = [at + max(by, 0) + margin for at, by in zip(start, way, strict=True)]
    return np.array([lows, highs])


class _Probe(Search):
    """Near the aim are the ground that it stands on, and the inside of whatever it rides in."""

    own_reach: tuple[float, float]  # Within which fronts, and backs, do not count.

    def _note(self, found: Crossings, entities: Rows) -> None:
        backs = np.einsum("in,in->n", found.normals, self.rays.ways[:, found.rays]) > 0
        counts = found.along > np.take(self.own_reach, backs)
        np.minimum.at(self.best, found.rays[counts], found.along[counts])
