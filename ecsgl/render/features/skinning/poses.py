"""The pose tables: each entity's joint matrices and morph weights, and its posed box."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.deformers import MorphWeight
from ecsgl.components.animation.rigging import Extents, posed_positions
from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.lod import Lod
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.allocator import Allocator
from ecsgl.core.checks import as_float32
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, gather, grown, merge, runs
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import Changes, SceneTable
from ecsgl.world.store import Store


class _Runs:
    """A run of rows for each slot that has a component of one role: one for each entity named.

    Row 0 is nobody's. It holds the value that changes nothing.
    """

    def __init__(self, device: Device, store: Store, role: str, neutral: Floats) -> None:
        self._store, self.links = store, store.links[role]
        self._changed = self.links.changed.reader()
        self._rows = rows = Allocator(first=1)
        texels = max(1, neutral.size // 4)
        self.table = GpuTable(device, texels, "joints or morph weights", lambda: rows.end)
        self.values = neutral[None].copy()
        self.owners, self.sources, self._entities = (np.zeros(1, np.intp) for _ in range(3))
        self.spans = np.zeros((0, 2), np.int32)  # By slot: the first row, and how many.
        self._used = np.zeros(1, bool)

    def outdated(self, restructured: Rows) -> Rows:
        """The slots that may name other entities now."""
        self.spans = grown(self.spans, self._store.capacity)
        named = (self.links.of[restructured] != 0) | (self.spans[restructured, 1] != 0)
        edited = self.links.users_of(self._changed.take().tolist())
        return merge(restructured[named], distinct(edited))

    def place(self, slot: int, entities: tuple[int, ...]) -> slice:
        start, count = self.spans[slot].tolist()
        self._used[start : start + count] = False
        self._rows.free(start, count)
        start = self._rows.take(count := len(entities))
        if self._rows.end > len(self._used):
            for name in ("values", "owners", "sources", "_entities", "_used"):
                setattr(self, name, grown(getattr(self, name), self._rows.end))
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

    def write(self, rows: Rows, values: Floats) -> Rows:
        """Returns the slots whose numbers this changed."""
        if not len(rows):
            return rows
        entities = self._entities[rows]
        gone = (self._store.entity_at[self.sources[rows]] != entities) | (entities == 0)
        values[gone] = self.values[0]
        self.values[rows] = values
        return distinct(self.owners[self.table.write(rows, as_float32(values))])

    def of(self, slots: Rows, numbers: NDArray[Any]) -> Floats:
        """Some of each slot's values, by their places in its run."""
        starts, counts = self.spans[slots].T[..., None]
        rows = np.where((numbers >= 0) & (numbers < counts), starts + numbers, 0)
        return gather(self.values, rows)

    def run(self, slot: int) -> Floats:
        start, count = self.spans[slot]
        return self.values[start : start + count]


class Poses(SceneTable):
    """Joint matrices are relative to the skinned entity, whose own matrix the shader applies."""

    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, device, store = scene, scene.device, scene.store
        self._store, self._drawables = store, store.links["drawable"]
        self._joints = _Runs(device, store, "skin", linalg.IDENTITY)
        self._weights = _Runs(device, store, "morph", np.zeros(()))
        self._binds = np.zeros((1, 3, 4))  # By row of the joints.
        # By slot: its run of joints, and of weights.
        self._spans = GpuTable(device, texels=1, needed=store.end)
        self._spans_known = 0
        self._reshaped = self._drawables.changed.reader()
        self._extents: dict[int, Extents] = {}  # By the link of a drawable.
        self._unmeasured = NO_ROWS
        self._posed, self._posed_boxes = np.zeros(0, bool), np.zeros((0, 2, 3))  # By slot.
        self._in_use = self._drawn = False

    @cached_property
    def _weighed(self) -> DirtyReader:
        """Not before the first pose, since a table has a row for every entity."""
        return self._store.table(MorphWeight).written[0].reader()

    def tables(self) -> dict[str, GpuTable]:
        """By their names in skinning.glsl. None is uploaded until a draw has asked for them."""
        self._drawn = True
        joints, weights = self._joints.table, self._weights.table
        return {"pose_spans": self._spans, "joint_table": joints, "weight_table": weights}

    def update(self, changes: Changes) -> None:
        restructured, moved = changes.restructured, changes.moved
        joints, weights = self._joints, self._weights
        if not (self._in_use or len(joints.links) or len(weights.links)):
            return
        self._in_use = True
        skinned, morphed = joints.outdated(restructured), weights.outdated(restructured)
        for slot in skinned.tolist():
            skin = joints.links.at(slot)
            rows = joints.place(slot, skin.joints if skin else ())
            self._binds = grown(self._binds, rows.stop)
            self._binds[rows] = skin.binds if skin else 0
        for slot in morphed.tolist():
            morph = weights.links.at(slot)
            weights.place(slot, morph.targets if morph else ())
        replaced = merge(skinned, morphed)
        changed = self._spans.write(replaced, self._span_rows(replaced))
        if len(moved) or len(skinned):
            changed = merge(changed, self._move_joints(merge(moved, skinned), moved))
        if len(weighed := merge(self._weighed.take(), restructured)) or len(morphed):
            own = weights.touched(morphed, weighed)
            values = self._store.table(MorphWeight).arrays[0][weights.sources[own]]
            changed = merge(changed, weights.write(own, values))
        self._unmeasured = merge(self._unmeasured, changed, replaced)
        self._scene.gpu.shape.notify_rows(changed)

    def measure(self) -> None:
        reshaped = self._reshaped.take()
        for link in reshaped.tolist() if self._extents else ():
            if self._extents.pop(link, None):
                users = distinct(self._drawables.users_of([link]))
                self._unmeasured = merge(self._unmeasured, users)
        if not len(slots := self._unmeasured):
            return
        links = self._drawables.of[slots] * self._span_rows(slots).any(axis=1)
        self._reserve()
        order = links.argsort(kind="stable")
        for start, stop in runs(links[order]):
            link, own = int(links[order[start]]), slots[order[start:stop]]
            self._posed[own], self._posed_boxes[own] = link, self._boxes(link, own) if link else 0
        self._scene.bounds.note(reshaped=slots)
        self._unmeasured = NO_ROWS

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        if len(self._posed):
            self._reserve()
            posed = self._posed[slots]
            boxes[posed] = self._posed_boxes[slots[posed]]

    def positions(self, slot: int, mesh: Mesh) -> Floats:
        """The vertices of a mesh in a slot's pose."""
        if not self._in_use:
            return posed_positions(mesh, None, None)
        return posed_positions(mesh, self._joints.run(slot), self._weights.run(slot))

    def upload(self) -> None:
        if not self._drawn:
            return
        if (capacity := self._store.capacity) > self._spans_known:
            # A rigged mesh looks its slot up even if its entity has no pose.
            self._spans_known, last = capacity, np.array([capacity - 1])
            self._spans.write(last, self._span_rows(last))
        for table in self.tables().values():
            table.upload()

    def release(self) -> None:
        for table in self.tables().values():
            table.release()

    def _reserve(self) -> None:
        self._posed = grown(self._posed, self._store.capacity)
        self._posed_boxes = grown(self._posed_boxes, self._store.capacity)

    def _span_rows(self, slots: Rows) -> NDArray[np.int32]:
        pools = self._joints, self._weights
        return np.hstack([grown(pool.spans, self._store.capacity)[slots] for pool in pools])

    def _move_joints(self, owners: Rows, sources: Rows) -> Rows:
        joints, matrix = self._joints, self._scene.transforms
        rows = joints.touched(owners, sources)
        skinned, which = np.unique(joints.owners[rows], return_inverse=True)
        bound = linalg.compose(matrix[joints.sources[rows]], gather(self._binds, rows))
        inverses = gather(linalg.inverse(matrix[skinned]), which)
        return joints.write(rows, linalg.compose(inverses, bound))

    def _boxes(self, link: int, slots: Rows) -> Floats:
        if link not in self._extents:
            self._extents[link] = Extents(_meshes(self._drawables.components[link]))
        extents = self._extents[link]
        weights = self._weights.of(slots, np.arange(extents.targets))
        with np.errstate(all="ignore"):
            return extents.boxes(self._joints.of(slots, extents.joints), weights)


def _meshes(drawable: Drawable) -> list[Mesh]:
    """Of every level of detail, and every step of a series."""
    if isinstance(drawable, Lod):
        return [mesh for level, _ in drawable.levels for mesh in _meshes(level)]
    if isinstance(drawable, Mesh) and drawable.steps:
        return list(drawable.steps)
    return drawable.meshes()
