"""The pose tables: the rigs' joint matrices and morph weights on the GPU, and the posed boxes."""

from __future__ import annotations

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.checks import as_float32
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, distinct, gather, grown, merge
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges
from ecsgl.world.animation.rigs import Rigs, Runs


class Poses(SceneTable):
    """Joint matrices are relative to the skinned entity, whose own matrix the shader applies."""

    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, device, store = scene, scene.device, scene.store
        self._store, self._drawables = store, store.links["drawable"]
        self.rigs = rigs = Rigs(store, scene.transforms)
        self._joints = GpuTable(device, 3, "joints or morph weights", lambda: rigs.joints.rows.end)
        self._weights = GpuTable(
            device, 1, "joints or morph weights", lambda: rigs.weights.rows.end
        )
        # By slot: its run of joints, and of weights.
        self._spans = GpuTable(device, texels=1, needed=store.end)
        self._spans_known = 0
        self._unmeasured = NO_ROWS
        self._posed, self._posed_boxes = np.zeros(0, bool), np.zeros((0, 2, 3))  # By slot.
        self._drawn = False

    def tables(self) -> dict[str, GpuTable]:
        """By their names in skinning.glsl. None is uploaded until a draw has asked for them."""
        self._drawn, joints, weights = True, self._joints, self._weights
        return {"pose_spans": self._spans, "joint_table": joints, "weight_table": weights}

    def update(self, changes: SlotChanges) -> None:
        if not (rigs := self.rigs).in_use:
            return
        replaced = rigs.update(changes.restructured, changes.moved)
        changed = merge(
            self._spans.write(replaced, rigs.spans(replaced)) if len(replaced) else NO_ROWS,
            _write(self._joints, rigs.joints),
            _write(self._weights, rigs.weights),
        )
        self._unmeasured = merge(self._unmeasured, changed, replaced)
        self._scene.gpu.shape.notify_rows(changed)

    def measure(self) -> None:
        self._unmeasured = slots = merge(self._unmeasured, self.rigs.extents.outdated())
        if not len(slots):
            return
        self._reserve()
        posed = (self._drawables.of[slots] != 0) & self.rigs.spans(slots).any(axis=1)
        self._posed[slots], self._posed_boxes[slots[posed]] = posed, self.rigs.boxes(slots[posed])
        self._scene.bounds.note(reshaped=slots)
        self._unmeasured = NO_ROWS

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        if len(self._posed):
            self._reserve()
            posed = self._posed[slots]
            boxes[posed] = self._posed_boxes[slots[posed]]

    def positions(self, slot: int, mesh: Mesh) -> Floats:
        return self.rigs.positions(slot, mesh)

    def pose_runs(self) -> tuple[Runs, ...]:
        return (self.rigs.joints, self.rigs.weights) if self.rigs.in_use else ()

    def upload(self) -> None:
        if not self._drawn:
            return
        if (capacity := self._store.capacity) > self._spans_known:
            # A rigged mesh looks its slot up even if its entity has no pose.
            self._spans_known, last = capacity, np.array([capacity - 1])
            self._spans.write(last, self.rigs.spans(last))
        for table in self.tables().values():
            table.upload()

    def release(self) -> None:
        for table in self.tables().values():
            table.release()

    def _reserve(self) -> None:
        self._posed = grown(self._posed, self._store.capacity)
        self._posed_boxes = grown(self._posed_boxes, self._store.capacity)


def _write(table: GpuTable, runs: Runs) -> Rows:
    """Returns the slots whose numbers this changed."""
    if not len(rows := runs.written):
        return rows
    values = as_float32(gather(runs.values, as_index(rows)))
    return distinct(runs.owners[table.write(rows, values)])
