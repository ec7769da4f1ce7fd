"""Poses and families: where an entity is in the world, and what hangs under it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl import Parent, Quat, Transform, Vec3, World
from ecsgl.toolkit import Changes

Floats = NDArray[np.float64]
_AXES = (1, 0, 0), (0, 1, 0), (0, 0, 1)


class Pose(NamedTuple):
    """A transform without shear, which a rigid shape cannot have."""

    position: Vec3 = Vec3(0, 0, 0)
    rotation: Quat = Quat(0, 0, 0, 1)
    scale: Vec3 = Vec3(1, 1, 1)

    @classmethod
    def of(cls, plain: Any) -> Pose:
        return cls(Vec3.of(plain[0]), Quat.of(plain[1]), Vec3.of(plain[2]))

    def plain(self) -> tuple[tuple[float, ...], ...]:
        return tuple(map(tuple, self))

    @property
    def sound(self) -> bool:
        return math.isfinite(sum(map(sum, self))) and max(map(abs, self.position)) < 1e15

    def point(self, local: Vec3) -> Vec3:
        return self.position + self.rotation.apply(self.scale * local)

    def then(self, child: Pose) -> Pose:
        if self[1:] == ORIGIN[1:]:  # Most parents, such as a map's layers, only shift.
            return Pose(self.position + child.position, child.rotation, child.scale)
        rotation = self.rotation * self._mirrored(child.rotation)
        return Pose(self.point(child.position), rotation, self._along(child.rotation) * child.scale)

    def local(self, pose: Pose) -> Pose:
        """The position and rotation that a child needs, to have this `pose` in the world."""
        if self[1:] == ORIGIN[1:]:
            return Pose(pose.position - self.position, pose.rotation)
        back = self.rotation.inverse()
        position = back.apply(pose.position - self.position) / [s or 1.0 for s in self.scale]
        return Pose(position, self._mirrored(back * pose.rotation))

    def points(self, local: Floats) -> Floats:
        axes = np.array([self.rotation.apply(axis) for axis in _AXES])
        return np.asarray(local * np.array(self.scale) @ axes + np.array(self.position))

    def _along(self, turn: Quat) -> Vec3:
        """Its scale for each axis of a turned child: that of the nearest of its own axes."""
        x, y, z = sides = list(map(abs, self.scale))
        if x == y and (y == z or turn[0] == turn[1] == 0):
            return self.scale
        nearest = np.abs([turn.apply(axis) for axis in _AXES]).argmax(axis=1)
        return Vec3.of(np.copysign(np.take(sides, nearest), self.scale))

    def _mirrored(self, turn: Quat) -> Quat:
        x, y, z = (math.copysign(1, side) for side in self.scale)
        return Quat.of((turn[0] * y * z, turn[1] * x * z, turn[2] * x * y, turn[3]))


ORIGIN = Pose()


def has_any(world: World, entity: int, types: tuple[type, ...]) -> bool:
    return entity in world and any(isinstance(one, types) for one in world.components(entity))


class Ancestry:
    """A world's hierarchy, in both directions."""

    def __init__(self, world: World) -> None:
        self.world, self._changes = world, Changes(world, Parent)
        self.parents: dict[int, int] = {}
        self._children: dict[int, set[int]] = {}

    def update(self) -> list[tuple[int, int | None]]:
        """Returns the entities whose parents have changed, each with the one that it had."""
        world, moved = self.world, []
        for entity in self._changes.take().tolist():
            if (old := self.parents.pop(entity, None)) is not None:
                self._children[old].remove(entity)
                if not self._children[old]:
                    del self._children[old]
            if world.has(entity, Parent):
                self.parents[entity] = new = world.get(entity, Parent).entity
                self._children.setdefault(new, set()).add(entity)
            moved.append((entity, old))
        return moved

    def children(self, entity: int) -> list[int]:
        return sorted(self._children.get(entity, ()))

    def family(self, entity: int, apart: tuple[type, ...] = ()) -> list[int]:
        """It and its descendants, parents first, but for branches with a type that is `apart`."""
        found = [entity]
        for one in found:
            own = self.children(one)
            found += [c for c in own if not has_any(self.world, c, apart)] if apart else own
        return found

    def lineage(self, entity: int | None, under: int | None = None) -> Iterator[int]:
        """It and its ancestors, upwards; or those that are `under` one of them."""
        while entity is not None and entity != under:
            yield entity
            entity = self.parents.get(entity)

    def pose(self, entity: int | None, under: int | None = None) -> Pose:
        """In the world, or in the space of an ancestor."""
        pose = ORIGIN
        for one in self.lineage(entity, under):
            if (t := self.world.get(one, Transform, None)) is not None:
                own = Pose(t.position, t.rotation, t.scale)
                pose = own if pose is ORIGIN else own.then(pose)
        return pose
