"""The table of a column component that holds an asset beside its numbers."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from ecsgl.core.interrupts import tearing
from ecsgl.core.limits import Limits
from ecsgl.ecs.columns import Column, ColumnTable, Many
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.ecs.field_types import Cell
from ecsgl.maths.rows import grown
from ecsgl.world.asset_index import AssetIndex


class _Store(Protocol):
    torn: bool
    links: dict[str, AssetIndex]
    limits: list[Limits]
    restructured: DirtySet

    @property
    def capacity(self) -> int: ...


class HoldingTable(ColumnTable):
    """The assets are linked in the component's role. A loose handle's is its last cell."""

    def __init__(self, cls: type[Column], store: _Store) -> None:
        assert cls.holds
        self._store, self._index, self.limits = store, store.links[cls.holds], store.limits
        self._assets = np.empty(0, object)  # By slot. They outlast the index, if that is torn.
        super().__init__(cls, store.capacity)

    def tear(self) -> None:
        self._store.torn = True

    def reserve(self, capacity: int) -> None:
        super().reserve(capacity)
        self._assets = grown(self._assets, capacity)

    def held(self, slot: int) -> Any:
        return self._assets[slot]

    @tearing
    def hold(self, slot: int, asset: Any) -> None:
        if asset is not self._assets[slot]:
            self._assets[slot] = asset
            if not self._store.torn:
                self._index.unlink(slot)
                self._index.link(slot, asset)
                self._store.restructured.mark(slot)

    def read(self, slot: int) -> list[Cell]:
        return [*super().read(slot), (self._assets[slot],)]

    def attach(self, slot: int, handle: Column) -> None:
        self._assets[slot] = asset = handle._cells[-1][0]
        self._index.link(slot, asset)
        super().attach(slot, handle)

    def attach_many(self, slots: list[int], rows: Many) -> list[Column]:
        self._assets[slots] = rows.held
        if len(rows.held) == 1:
            self._index.link_many(np.array(slots, np.intp), rows.held[0])
        else:
            for slot, asset in zip(slots, rows.held, strict=True):
                self._index.link(slot, asset)
        return super().attach_many(slots, rows)

    def detach(self, slot: int, handle: Column, *, dead: bool) -> bool:
        if detached := super().detach(slot, handle, dead=dead):
            self._assets[slot] = None
            self._index.unlink(slot)
        return detached

    def clear(self, capacity: int) -> None:
        super().clear(capacity)
        self._assets[...] = None
