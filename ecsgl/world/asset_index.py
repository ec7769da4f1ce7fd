"""The asset index: which entities carry which component of one role, in both directions."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, KeysView, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from ecsgl.core.limits import Limits
from ecsgl.core.memory.refcounts import Interner
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.ecs.pool import Pooled
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths.rows import Rows, grown
from ecsgl.world.events import Events

# A role is what a component is to the frame, whatever its class. A "slot" is an entity's row.
ROLES = (
    *("drawable", "material", "table", "texture", "overlays"),
    *("sprite", "instances", "billboard", "space", "y_sort", "state"),
    *("camera", "light", "fog", "parent", "hidden", "layers"),
    "instance_root",
    *("name", "skin", "morph", "animator", "emitter"),
)


class AssetIndex:
    """Numbers the components of a role, so that the frame can work on arrays of numbers.

    A number is marked in `changed` when its component arrives, is edited, or leaves.
    """

    def __init__(
        self, events: Events, others: Mapping[str, AssetIndex], limits: list[Limits]
    ) -> None:
        self.limits = limits
        self.changed = DirtySet(1)
        self.observer: Callable[[Any], None] | None = None  # Told at once of arrivals and edits.
        self._events, self._others = events, others
        self.components: list[Any] = []
        self.clear()

    def clear(self) -> None:
        """Forget every link, from any state."""
        for component in self.components:
            if isinstance(component, Tracked):
                component.unwatch(self)
        self.of = np.zeros(0, np.int32)  # By slot. 0: none.
        self._places = np.zeros(0, np.int32)  # By slot: where it is among its number's users.
        self._numbers: Interner[Any] = Interner()
        self.components = self._numbers.keys
        self._users = [array("i")]
        self._codes: dict[type, int] = {type(None): 0}
        # By number: the code of its type, and its row if it is in a pool.
        self._types, self.pool_rows = np.zeros(1, np.intp), np.zeros(1, np.intp)

    def __len__(self) -> int:
        return len(self._numbers.numbers)

    @property
    def types(self) -> KeysView[type]:
        """Of the components that it has had."""
        return self._codes.keys()

    def reserve(self, capacity: int) -> None:
        if len(self._users) == 1:  # A role that no one has played takes no memory.
            self.of = np.broadcast_to(np.int32(0), capacity)
            return
        self.of = np.ascontiguousarray(grown(self.of, capacity))
        self._places = grown(self._places, capacity)
        self._of_item, self._place_item = self.of.data, self._places.data  # Quicker one at a time.

    def at(self, slot: int) -> Any:
        return self.components[self.of.item(slot)]

    def number(self, component: Any) -> int:
        return self._numbers.numbers.get(component, 0)

    def numbers(self) -> list[int]:
        return list(self._numbers.numbers.values())

    def by_type(self, numbers: Rows, table: Mapping[Any, int], default: int = 0) -> Rows:
        """Look up the exact type of each component. That of a free number is `NoneType`."""
        found = np.fromiter(map(table.get, self._codes, repeat(default)), np.intp)
        return found.take(self._types.take(numbers, mode="clip"))

    def users_of(self, numbers: list[int]) -> Rows:
        """The slots that carry any of these numbers, in no order."""
        packed = b"".join(map(self._users.__getitem__, numbers))
        return np.frombuffer(packed, np.int32).astype(np.intp)

    def slots_of(self, numbers: Rows) -> Rows:
        """As `users_of`, ascending. For many numbers, it is quicker to look at every slot."""
        if 32 * len(numbers) < len(self.of):
            return np.sort(self.users_of(numbers.tolist()))
        wanted = np.zeros(len(self._users), bool)
        wanted[numbers], wanted[0] = True, False
        return wanted.take(self.of).nonzero()[0]

    def link(self, slot: int, component: Any) -> None:
        number = self._numbers.numbers.get(component) or self._admit(component)
        users = self._users[number]
        self._of_item[slot], self._place_item[slot] = number, len(users)
        users.append(slot)

    def link_many(self, slots: Rows, component: Any) -> None:
        users = self._users[number := self.number(component) or self._admit(component)]
        self.of[slots], self._places[slots] = number, len(users) + np.arange(len(slots))
        users.frombytes(slots.astype(np.int32).tobytes())

    def unlink(self, slot: int) -> None:
        if not (number := self.of.item(slot)):
            return
        users, places = self._users[number], self._place_item
        if (last := users.pop()) != slot:
            users[places[slot]], places[last] = last, places[slot]
        self._of_item[slot] = 0
        if not users:
            component = self.components[number]
            self._numbers.release(number)
            self._types[number] = 0
            self._users[number] = array("i")  # An emptied one keeps its memory.
            self.changed.mark(number)
            if isinstance(component, Tracked):
                component.unwatch(self)

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        if number := self._numbers.numbers.get(watched):
            changed, events = self.changed, self._events
            changed.flags[number] = changed.touched = True
            if events.wake or events.handlers:
                events.asset_changed(origin, part)
            if self.observer:
                self.observer(watched)

    def notice_many(self, numbers: Rows, part: str) -> None:
        """As `notice`, of components that have themselves been edited."""
        self.changed.mark_many(numbers)
        heard = self.observer or self._events.hears_edits
        for number in (numbers if heard else numbers[:1]).tolist():  # One wakes the loop.
            self.notice(self.components[number], self.components[number], part)

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        other = self._others[role]
        numbers = np.unique(other.of[self.users_of([self.number(of)])])
        return (other.components[number] for number in numbers if number)

    def _admit(self, component: Any) -> int:
        """Number a newcomer. It is held once, for as long as it has users."""
        number = self._numbers.hold(component)
        if number == len(self._users):
            self._users.append(array("i"))
            self.changed.reserve(number + 1)
            if number + 1 >= len(self._types):  # The last stays free, for numbers beyond.
                self._types = grown(self._types, number + 2)
                self.pool_rows = grown(self.pool_rows, number + 2)
            if number == 1:
                self.reserve(len(self.of))
        self._types[number] = self._codes.setdefault(type(component), len(self._codes))
        self.changed.mark(number)
        if isinstance(component, Tracked):
            component.watch(self)
            if isinstance(component, Pooled):
                self.pool_rows[number] = component._row
        if self.observer:
            self.observer(component)
        return number
