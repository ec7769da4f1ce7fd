"""Columns that feed shaders' uniforms, each mirrored in a table on the GPU by slot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ecsgl.components.material.uniforms import column_rows
from ecsgl.ecs.columns import Field
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.rows import NO_ROWS, Rows, gather, merge
from ecsgl.world.store import Store


@dataclass(eq=False, repr=False)
class _Feed:
    table: GpuTable
    written: DirtyReader
    holds: int = 0


class InstanceUniforms:
    def __init__(self, device: Device, store: Store) -> None:
        self._device, self._store = device, store
        self._feeds: dict[Field[Any], _Feed] = {}

    def hold(self, field: Field[Any]) -> GpuTable:
        if field not in self._feeds:
            written = self._store.table(field.owner).written[field.index].reader()
            table = GpuTable(self._device, texels=1, needed=self._store.end)
            self._feeds[field] = _Feed(table, written)
            self._write(field, self._store.entity_at.nonzero()[0])
        self._feeds[field].holds += 1
        return self._feeds[field].table

    def release(self, field: Field[Any]) -> None:
        self._feeds[field].holds -= 1

    def update(self, restructured: Rows) -> Rows:
        """Returns the slots that have other values now."""
        changed = NO_ROWS
        for field, feed in self._feeds.items():
            changed = merge(changed, self._write(field, merge(feed.written.take(), restructured)))
        return changed

    def upload(self) -> None:
        for feed in self._feeds.values():
            feed.table.upload()

    def sweep(self) -> None:
        for field in [field for field, feed in self._feeds.items() if not feed.holds]:
            self._feeds.pop(field).table.release()

    def _write(self, field: Field[Any], slots: Rows) -> Rows:
        if not len(slots):
            return slots
        values = gather(self._store.table(field.owner).arrays[field.index], slots)
        return self._feeds[field].table.write(slots, column_rows(field, values))
