"""The table of a column component that holds an asset beside its numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.core.columns import Column, Many, Table
from ecsgl.core.kinds import Cell
from ecsgl.core.marks import Marks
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

    def attach_many(self, slots: list[int], rows: Many) -> list[Column]:
        if len(rows.held) == 1:
            self._links.link_many(np.array(slots, np.intp), rows.held[0])
        else:
            for slot, asset in zip(slots, rows.held, strict=True):
                self._links.link(slot, asset)
        return super().attach_many(slots, rows)

    def detach(self, slot: int, handle: Column, *, dead: bool) -> bool:
        if detached := super().detach(slot, handle, dead=dead):
            handle._cells.append((self.held(slot),))
            self._links.unlink(slot)
        return detached
