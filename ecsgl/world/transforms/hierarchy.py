"""The hierarchy: parents and children by slot, and walks up and down it a level at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown
from ecsgl.world.store import Store

_NO_FLAGS = np.zeros(0, bool)


class Hierarchy:
    """Everything here costs in proportion to the slots that it visits."""

    def __init__(self, store: Store) -> None:
        self._store, self._links = store, store.links["parent"]
        self._changed = self._links.changed.reader()
        self._changed.unread = np.array(self._links.numbers(), np.intp)
        self._slot_of_link = np.full(1, -1, np.intp)  # The parent that a link names.
        self._link_of_slot = np.zeros(0, np.int32)  # The link that names a slot as parent.
        self._parents = NO_ROWS  # By slot.
        self._scratch = _NO_FLAGS
        # What is animated moves the same slots in every frame, so the latest walks are kept.
        self._families = lru_cache(8)(
            lambda key: self._with_descendants(np.frombuffer(key, np.intp))
        )
        self._levels = lru_cache(8)(lambda key: list(self._walk(np.frombuffer(key, np.intp))))

    def update(self, restructured: Rows) -> bool:
        """Returns whether any of these slots has another parent now."""
        self._link_of_slot = grown(self._link_of_slot, self._store.capacity)
        self._parents = grown(self._parents, self._store.capacity, -1)
        if len(links := self._changed.take()):
            self._relink(links)
        elif not len(self._links):
            return False
        parents = self._slot_of_link[self._links.of[restructured]]
        if np.array_equal(parents, self._parents[restructured]):
            return False
        self._parents[restructured] = parents
        self._families.cache_clear()
        self._levels.cache_clear()
        return True

    def parents(self, slots: Rows) -> Rows:
        """-1 for roots."""
        return self._parents[slots]

    def roots(self, slots: Rows) -> Rows:
        return slots[self._links.of[slots] == 0] if len(self._links) else slots

    def ancestry(self, slots: Rows) -> Iterator[tuple[Rows, Rows]]:
        """The slots, then their parents, and so on, each with its rows of `slots`."""
        rows = np.arange(len(slots))
        while len(rows):
            yield rows, slots
            parents = self.parents(slots)
            rows, slots = rows[children := parents >= 0], parents[children]

    def lineage(self, slot: int) -> list[int]:
        """One slot, and its ancestors."""
        found = [slot]
        while (slot := self._parents.item(slot)) >= 0:
            found.append(slot)
        return found

    def with_descendants(self, slots: Rows) -> Rows:
        """Ascending."""
        if not (len(self._links) and len(slots)):
            return slots
        return self._families(slots.tobytes())

    def levels(self, slots: Rows) -> list[tuple[Rows, Rows | None]]:
        """Slots that include their descendants, parents first. Roots have None for parents."""
        return self._levels(slots.tobytes()) if len(self._links) else [(slots, None)]

    def _relink(self, links: Rows) -> None:
        self._slot_of_link = grown(self._slot_of_link, len(self._links.components), -1)
        old = self._slot_of_link[links]
        self._link_of_slot[old[old >= 0]] = 0
        parents = map(self._links.components.__getitem__, links.tolist())
        new = np.array([self._store.slot_of[p.entity] if p else -1 for p in parents])
        self._slot_of_link[links] = new
        self._link_of_slot[new[new >= 0]] = links[new >= 0]

    def _with_descendants(self, slots: Rows) -> Rows:
        found, seen = [slots], self._borrow_flags()
        while len(level := found[-1]):
            seen[level] = True
            children = self._children(level)
            found.append(children[~seen[children]])
        every = np.concatenate(found)
        seen[every], self._scratch = False, seen
        return distinct(every)

    def _walk(self, slots: Rows) -> Iterator[tuple[Rows, Rows | None]]:
        parents, given = self.parents(slots), self._borrow_flags()
        given[slots] = True
        tops = ~given[parents]
        given[slots], self._scratch = False, given
        roots = slots[parents < 0]
        if len(roots):
            yield roots, None
        level = np.concatenate([slots[tops & (parents >= 0)], self._children(roots)])
        while len(level):
            yield level, self.parents(level)
            level = self._children(level)

    def _borrow_flags(self) -> np.ndarray:
        """False for each slot, and for -1. A walk that is cut short does not hand them back."""
        flags, self._scratch = self._scratch, _NO_FLAGS
        return grown(flags, self._store.capacity + 1)

    def _children(self, slots: Rows) -> Rows:
        links = self._link_of_slot[slots]
        return self._links.users_of(links[links != 0].tolist())
