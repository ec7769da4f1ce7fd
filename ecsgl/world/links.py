"""Which entities carry which component of one role, in both directions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ecsgl.core.interner import Interner
from ecsgl.core.limits import Limits
from ecsgl.core.marks import Marks
from ecsgl.core.rows import Rows, grown
from ecsgl.core.tracking import Tracked
from ecsgl.world.events import Events

ROLES = (
    *("drawable", "material", "table", "texture", "overlays"),
    *("sprite", "instances", "space", "state"),
    *("camera", "light", "fog", "parent", "hidden", "layers"),
    *("name", "skin", "morph", "animator"),
)


class Links:
    """Numbers the components of a role, so that the frame can work on arrays of numbers.

    A number is marked in `changed` when its component arrives, is edited, or leaves.
    """

    def __init__(self, events: Events, others: Mapping[str, Links], limits: list[Limits]) -> None:
        self.limits = limits
        self.of = np.zeros(0, np.int32)  # By slot. 0: none.
        self.changed = Marks(1)
        self.departures = 0  # How often a slot has been unlinked.
        self._events, self._others = events, others
        self._numbers: Interner[Any] = Interner()
        self.components = self._numbers.keys
        self.users: list[set[int]] = [set()]

    def __len__(self) -> int:
        return len(self._numbers.numbers)

    def reserve(self, capacity: int) -> None:
        self.of = grown(self.of, capacity)

    def at(self, slot: int) -> Any:
        return self.components[self.of[slot]]

    def number(self, component: Any) -> int:
        return self._numbers.numbers.get(component, 0)

    def numbers(self) -> list[int]:
        return list(self._numbers.numbers.values())

    def users_of(self, numbers: list[int]) -> Rows:
        """The slots that carry any of these numbers, in no order."""
        return np.fromiter(chain.from_iterable(map(self.users.__getitem__, numbers)), np.intp)

    def link(self, slot: int, component: Any) -> None:
        self.of[slot] = number = self._hold(component, 1)
        self.users[number].add(slot)

    def link_many(self, slots: Rows, component: Any) -> None:
        self.of[slots] = number = self._hold(component, len(slots))
        self.users[number].update(slots.tolist())

    def unlink(self, slot: int) -> None:
        number = self.of.item(slot)
        component = self.components[number]
        self.of[slot] = 0
        self.users[number].discard(slot)
        self.departures += 1
        if self._numbers.release(number):
            self.users[number] = set()  # An emptied set keeps its memory.
            self.changed.mark(number)
            if isinstance(component, Tracked):
                component.unwatch(self)

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        self.changed.mark(self.number(watched))
        self._events.asset_changed(origin, part)

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        other = self._others[role]
        numbers = np.unique(other.of[self.users_of([self.number(of)])])
        return (other.components[number] for number in numbers if number)

    def _hold(self, component: Any, times: int) -> int:
        number = self._numbers.hold(component, times)
        if number == len(self.users):
            self.users.append(set())
            self.changed.reserve(number + 1)
        if not self.users[number]:
            self.changed.mark(number)
            if isinstance(component, Tracked):
                component.watch(self)
        return number
