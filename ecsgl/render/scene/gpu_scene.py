"""The GPU scene: each drawn entity's matrix, tint and material, in tables that shaders index.

An entity has two rows. One is 12 words: its basis, its tint as four 16-bit numbers, and its
material. The other is its origin and its number, so that a move without a turn uploads 16 bytes.
A far origin counts from a datum, in a third.
"""

from __future__ import annotations

import numpy as np

from ecsgl.core.signals import RowSignal, Value
from ecsgl.ecs.dirty_set import DirtyReader, DirtySet
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.datum import datums, is_far
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, gather, merge
from ecsgl.render.scene.instance_uniforms import InstanceUniforms
from ecsgl.render.scene.materials import MaterialRows
from ecsgl.render.scene.tracked_array import TrackedMatrices
from ecsgl.world.store import Store


class _LoggedSignal(RowSignal):
    """It also marks the rows in a dirty set, once someone reads that."""

    __slots__ = ("log",)

    def __init__(self) -> None:
        super().__init__()
        self.log: DirtySet | None = None

    def notify_rows(self, rows: Rows) -> None:
        if self.log is not None and len(rows):
            self.log.reserve(int(rows.max()) + 1)
            self.log.mark_many(rows)
        super().notify_rows(rows)


class GpuScene:
    """Shaders' reads cannot be seen, so whatever writes an entity's row of any table notifies
    `shape` if that may move its vertices, and else `paint`. Pictures track their entities there."""

    def __init__(self, device: Device, store: Store) -> None:
        self._store = store
        self.shape, self.paint = _LoggedSignal(), _LoggedSignal()
        self.materials = MaterialRows(device, store.links["material"])
        self.instance_uniforms = InstanceUniforms(device, store)
        self._entities = GpuTable(device, texels=3, needed=store.end)
        self._origins = GpuTable(device, texels=1, needed=store.end)
        # Until something is far from the origin, all share the first row.
        self._datums, self.has_datums = GpuTable(device, texels=1, needed=store.end), Value(False)
        self._datums.write_floats(np.array([0]), np.zeros((1, 3)))
        self.tables = {
            "entity_table": self._entities,
            "origin_table": self._origins,
            "datum_table": self._datums,
            "material_table": self.materials.table,
        }

    def changes(self) -> DirtyReader:
        """A reader of the slots whose shape or paint changes from now on."""
        self.shape.log = self.paint.log = log = self.shape.log or DirtySet()
        return log.reader()

    def write_matrices(self, matrix: TrackedMatrices, moved: Rows, turned: Rows) -> None:
        origins, changed = gather(matrix.origins.raw, as_index(moved)), NO_ROWS
        if not self.has_datums.get() and is_far(origins):
            self.has_datums.set(True)
            self._datums.write_floats(np.arange(end := self._store.end()), np.zeros((end, 3)))
        if self.has_datums.get():
            own = datums(origins)
            origins, changed = origins - own, self._datums.write_floats(moved, own)
        changed = merge(changed, self._origins.write_floats(moved, origins))
        if len(turned):
            bases = gather(matrix.bases.raw, as_index(turned)).astype(np.float32)
            changed = merge(changed, self._entities.write(turned, bases))
        self.shape.notify_rows(changed)

    def write_paint(self, slots: Rows, tints: Floats) -> None:
        words = np.empty((len(slots), 3), np.uint32)
        words[:, :2] = (tints * 65535 + 0.5).astype("<u2").view("<u4")
        words[:, 2] = self.materials.of_link[self._store.links["material"].of[slots]]
        entities = self._store.entity_at[slots].astype(np.uint32)
        changed = self._entities.write(slots, words, first=9)
        self.paint.notify_rows(merge(changed, self._origins.write(slots, entities, first=3)))

    def upload(self) -> None:
        for table in self.tables.values():
            table.upload()
        self.instance_uniforms.upload()

    def release(self) -> None:
        for table in self.tables.values():
            table.release()
