"""The table of a column component that holds an asset beside its numbers."""

from __future__ import annotations

from typing import Any

from ecsgl.core.columns import Column, Many, Table
from ecsgl.core.kinds import Cell
from ecsgl.core.marks import Marks
from ecsgl.core.rows import Rows
from ecsgl.world.links import Links


class HoldingTable(Table):
    """The assets are in the links of the component's role. A loose handle's is its last cell."""

    def __init__(self, cls: type[Column], capacity: int, links: Links, restructured: Marks) -> None:
        super().__init__(cls, capacity)
        self._links, self._restructured, self.limits = links, restructured, links.limits

    def held(self, slot: int) -> Any:
        return self._links.at(slot)

    def hold(self, slot: int, asset: Any) -> None:
        if asset is not self.held(slot):
            self._links.unlink(slot)
            self._links.link(slot, asset)
            self._restructured.mark(slot)

    def read(self, slot: int) -> list[Cell]:
        return [*super().read(slot), (self.held(slot),)]

    def attach(self, slot: int, handle: Column) -> None:
        self._links.link(slot, handle._cells[-1][0])
        super().attach(slot, handle)

    def attach_many(self, slots: Rows, rows: Many) -> list[Column]:
        if len(rows.held) == 1:
            self._links.link_many(slots, rows.held[0])
        else:
            for slot, asset in zip(slots.tolist(), rows.held, strict=True):
                self._links.link(slot, asset)
        return super().attach_many(slots, rows)

    def detach(self, handle: Column, *, dead: bool) -> None:
        slot = handle._slot
        super().detach(handle, dead=dead)
        self._links.unlink(slot)
