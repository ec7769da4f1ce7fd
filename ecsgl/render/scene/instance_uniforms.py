"""Instance uniforms: columns that feed shaders, each mirrored in a table on the GPU by slot."""

from __future__ import annotations

from typing import Any, NamedTuple

from ecsgl.components.material.uniforms import column_rows
from ecsgl.core.memory.refcounts import Shared
from ecsgl.ecs.columns import Field
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.rows import NO_ROWS, Rows, gather, merge
from ecsgl.world.store import Store


class _Mirrored(NamedTuple):
    field: Field[Any]
    table: GpuTable
    written: DirtyReader


class InstanceUniforms:
    def __init__(self, device: Device, store: Store) -> None:
        self._device, self._store = device, store
        self._columns = Shared(self._mirror, lambda column: column.table.release())

    def lease(self, field: Field[Any]) -> GpuTable:
        return self._columns.lease(field).table

    def update(self, restructured: Rows) -> Rows:
        """Returns the slots that have other values now."""
        changed = NO_ROWS
        for column in self._columns.values.values():
            slots = merge(column.written.take(), restructured)
            changed = merge(changed, self._write(column, slots))
        return changed

    def upload(self) -> None:
        for column in self._columns.values.values():
            column.table.upload()

    def _mirror(self, field: Field[Any]) -> _Mirrored:
        written = self._store.table(field.owner).written[field.index].reader()
        column = _Mirrored(field, GpuTable(self._device, texels=1, needed=self._store.end), written)
        self._write(column, self._store.entity_at.nonzero()[0])
        return column

    def _write(self, column: _Mirrored, slots: Rows) -> Rows:
        if not len(slots):
            return slots
        values = gather(self._store.table(column.field.owner).arrays[column.field.index], slots)
        return column.table.write(slots, column_rows(column.field, values))
