"""Rigs: each entity's joint matrices and morph weights, and so its posed box and vertices."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ecsgl.components.animation.deformers import MorphWeight
from ecsgl.components.animation.rigging import posed_positions
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.memory.allocator import Allocator
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, gather, grown, merge, run_starts
from ecsgl.world.animation.extents import Extents
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms


class Runs:
    """A run of rows for each slot that has a component of one role: one for each entity named.

    Row 0 is nobody's. It holds the value that changes nothing.
    """

    def __init__(self, store: Store, role: str, neutral: Floats) -> None:
        self._store, self.links = store, store.links[role]
        self._changed = self.links.changed.reader()
        self.rows = Allocator(first=1)
        self.values = neutral[None].copy()
        self.owners, self.sources, self._entities = (np.zeros(1, np.intp) for _ in range(3))
        self.spans = np.zeros((0, 2), np.int32)  # By slot: the first row, and how many.
        self.written = NO_ROWS  # By the latest update.
        self._used = np.zeros(1, bool)

    def outdated(self, restructured: Rows) -> Rows:
        """The slots that may name other entities now."""
        self.spans = grown(self.spans, self._store.capacity)
        if not (len(links := self._changed.take()) or len(restructured)):
            return NO_ROWS
        named = (self.links.of[restructured] != 0) | (self.spans[restructured, 1] != 0)
        edited = self.links.users_of(links.tolist())
        return merge(restructured[named], distinct(edited))

    def place(self, slot: int, entities: tuple[int, ...]) -> slice:
        start, count = self.spans[slot].tolist()
        self._used[start : start + count] = False
        self.rows.free(start, count)
        start = self.rows.take(count := len(entities))
        if self.rows.end > len(self._used):
            for name in ("values", "owners", "sources", "_entities", "_used"):
                setattr(self, name, grown(getattr(self, name), self.rows.end))
        rows = slice(start, start + count)
        self.spans[slot] = (start, count) if count else 0
        self.owners[rows], self._entities[rows], self._used[rows] = slot, entities, True
        self.sources[rows] = [self._store.slot_of.get(entity, 0) for entity in entities]
        return rows

    def touched(self, owners: Rows, sources: Rows) -> Rows:
        """The rows of some slots, and those that name some others."""
        flags = np.zeros((2, self._store.capacity), bool)
        flags[0, owners] = flags[1, sources] = True
        return np.flatnonzero(self._used & (flags[0][self.owners] | flags[1][self.sources]))

    def write(self, rows: Rows, values: Floats) -> None:
        entities = self._entities[rows]
        gone = (self._store.entity_at[self.sources[rows]] != entities) | (entities == 0)
        values[gone] = self.values[0]
        self.values[rows], self.written = values, rows

    def of(self, slots: Rows, numbers: Rows) -> Floats:
        """One value of each slot, by its place in the slot's run."""
        starts, counts = gather(self.spans, slots).T
        rows = np.where((numbers >= 0) & (numbers < counts), starts + numbers, 0)
        return gather(self.values, rows)

    def run(self, slot: int) -> Floats:
        start, count = self.spans[slot]
        return self.values[start : start + count]


class Rigs:
    """Joint matrices are relative to the skinned entity. Python runs for none that merely moves."""

    def __init__(self, store: Store, transforms: GlobalTransforms) -> None:
        self._store, self._transforms = store, transforms
        self.joints = Runs(store, "skin", linalg.IDENTITY)
        self.weights = Runs(store, "morph", np.zeros(()))
        self.extents = Extents(store.links["drawable"])
        self._binds = np.zeros((1, 3, 4))  # By row of the joints.
        self._used = False

    @cached_property
    def _weighed(self) -> DirtyReader:
        """Not before the first pose, since a table has a row for every entity."""
        return self._store.table(MorphWeight).written[0].reader()

    @property
    def in_use(self) -> bool:
        """Whether any entity has ever had a pose. Until then, it needs no update."""
        return self._used or len(self.joints.links) > 0 or len(self.weights.links) > 0

    def update(self, restructured: Rows, moved: Rows) -> Rows:
        """Returns the slots that have other runs now."""
        joints, weights, self._used = self.joints, self.weights, True
        joints.written = weights.written = NO_ROWS
        skinned, morphed = joints.outdated(restructured), weights.outdated(restructured)
        for slot in skinned.tolist():
            skin = joints.links.at(slot)
            rows = joints.place(slot, skin.joints if skin else ())
            self._binds = grown(self._binds, rows.stop)
            self._binds[rows] = skin.binds if skin else 0
        for slot in morphed.tolist():
            morph = weights.links.at(slot)
            weights.place(slot, morph.targets if morph else ())
        if len(moved) or len(skinned):
            self._move_joints(joints.touched(merge(moved, skinned), moved))
        if len(weighed := merge(self._weighed.take(), restructured)) or len(morphed):
            own = weights.touched(morphed, weighed)
            weights.write(own, self._store.table(MorphWeight).arrays[0][weights.sources[own]])
        return merge(skinned, morphed)

    def spans(self, slots: Rows) -> Rows:
        """(n, 4): each one's run of joints, and of weights. All are 0 if it has no pose."""
        both = self.joints, self.weights
        return np.concatenate([grown(one.spans, self._store.capacity)[slots] for one in both], 1)

    def boxes(self, slots: Rows) -> Floats:
        """Of some slots that have drawables, each in its own space. It may run users' code."""
        weights = self.weights.of if len(self.weights.links) else None
        with np.errstate(all="ignore"):
            return self.extents.boxes(slots, self.joints.of, weights)

    def positions(self, slot: int, mesh: Mesh) -> Floats:
        """The vertices of a mesh in a slot's pose."""
        if not self._used:
            return posed_positions(mesh, None, None)
        return posed_positions(mesh, self.joints.run(slot), self.weights.run(slot))

    def _move_joints(self, rows: Rows) -> None:
        if len(rows):
            joints, matrix = self.joints, self._transforms
            starts = run_starts(owners := joints.owners[rows])  # A skin's rows lie together.
            skinned, which = owners[starts], starts.searchsorted(np.arange(len(rows)), "right") - 1
            bound = linalg.compose(matrix[joints.sources[rows]], gather(self._binds, rows))
            inverses = gather(linalg.inverse(matrix[skinned]), which)
            joints.write(rows, linalg.compose(inverses, bound))
