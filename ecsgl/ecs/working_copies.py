"""Working copies of a column table's rows, kept in step with its handles and with each other."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import EcsglError
from ecsgl.core.interrupts import completed
from ecsgl.ecs.choice_array import ChoiceArray
from ecsgl.ecs.columns import ColumnTable, Field
from ecsgl.maths.rows import Index, Mask, Rows, changed_rows, differences, gather

_FEW = 1024  # So many rows are compared sooner as bytes.


class WorkingCopies:
    """Of some slots, a field at a time. Only rows that differ are written back."""

    __slots__ = ("_copies", "_index", "_rows", "dropped", "outdated", "slots", "table")

    def __init__(self, table: ColumnTable, slots: Rows, index: Index) -> None:
        self.table, self.slots, self._index = table, slots, index
        self.outdated: set[Field[Any]] = set()  # Others have written these since.
        self.dropped: set[int] = set()
        self._copies: dict[Field[Any], tuple[NDArray[Any], NDArray[Any]]] = {}  # Working, as read.
        self._rows: Rows | None = None  # By slot, or -1; made when a handle first needs it.

    def open(self) -> None:
        """Follow what others do to its rows, until it is closed."""
        self.table.set_batches([*self.table.batches, self])

    @completed
    def close(self) -> None:
        self.table.set_batches([batch for batch in self.table.batches if batch is not self])
        for working, _ in self._copies.values():
            working.setflags(write=False)

    def read(self, field: Field[Any]) -> NDArray[Any]:
        table = self.table
        table.settle()
        if (copies := self._copies.get(field)) is None or field in self.outdated:
            for batch in table.batches:
                batch.merge(field)
            stored = gather(table.arrays[field.index], self._index)
            if copies is None:
                seen = stored if stored.base is None else stored.copy()
                copies = self._copies[field] = _working(field, stored), seen
            else:
                copies[0][...] = copies[1][...] = stored
            self.outdated.discard(field)
        return copies[0]

    def assign(self, field: Field[Any], value: Any) -> None:
        copies = self._copies.get(field, ())
        if copies and value is copies[0]:
            self.merge(field)
            return
        rows = field.kind.checked(field.label, value, len(self.slots))
        if len(self.table.batches) > 1:  # It may be a view of a copy that is about to follow.
            rows = rows.copy()
        self.table.settle()
        stored = gather(self.table.arrays[field.index], self._index)
        rows = rows if rows.shape == stored.shape else np.broadcast_to(rows, stored.shape)
        if (changed := _changed(stored, rows)) is not None:
            self._store(field, rows, changed)
        for copy in copies[::-1]:  # The working copy last: `rows` may be a view of it.
            copy[...] = rows

    def drop(self, slot: int) -> None:
        """Leave a slot alone from now on: its component has gone, and another may take its row."""
        self.dropped.add(slot)

    def give_row(self, field: Field[Any], slot: int) -> None:
        """Store what was written into one row of a working copy, for a handle to read.

        A bad value is left for the end of the block to refuse: a despawn cannot stop halfway.
        """
        if (row := self._row(field, slot)) is None:
            return
        working, seen = self._copies[field]
        values, before = working[row], seen[row]
        if values.tobytes() == before.tobytes():
            return
        if not field.kind.sound(values.tolist()):
            try:
                values = field.kind.many(field.label, values)
            except EcsglError:
                return
        stored = self.table.arrays[field.index]
        if stored[slot].tobytes() != before.tobytes():
            values = np.where(differences(working[row], before), values, stored[slot])
        written = self.table.written[field.index]
        stored[slot], written.flags[slot], written.touched = values, True, True
        for batch in self.table.batches:
            batch.take_row(field, slot)

    def take_row(self, field: Field[Any], slot: int) -> None:
        """Show in the working copy what has just been stored in one row."""
        if (row := self._row(field, slot)) is not None:
            for copy in self._copies[field]:
                copy[row] = self.table.arrays[field.index][slot]

    def _row(self, field: Field[Any], slot: int) -> int | None:
        if field not in self._copies or slot in self.dropped:
            return None
        rows = self._by_slot() if self._rows is None else self._rows
        row = rows.item(slot) if slot < len(rows) else -1
        return None if row < 0 else row

    def _by_slot(self) -> Rows:
        if self._rows is None:
            self._rows = np.full(self.slots.max(initial=0) + 1, -1)
            self._rows[self.slots] = np.arange(len(self.slots))
        return self._rows

    def flush(self) -> None:
        for field in self._copies:
            self.merge(field)

    def merge(self, field: Field[Any]) -> None:
        """Store what was written into the working copy, keeping what others wrote."""
        if field not in self._copies:
            return
        working, seen = self._copies[field]
        if (changed := _changed(seen, working)) is None:
            return
        try:
            rows = field.kind.many(field.label, working)
        except EcsglError:
            working[...] = seen
            raise
        self.table.settle()
        stored = gather(self.table.arrays[field.index], self._index)
        if not _alike(stored, seen):
            rows = np.where(differences(working, seen), rows, stored)
        self._store(field, rows, changed)
        seen[...] = working

    @completed
    def _store(self, field: Field[Any], rows: NDArray[Any], changed: Mask) -> None:
        if self.dropped:
            changed &= ~np.isin(self.slots, list(self.dropped))
        index, table = self._index, self.table
        if np.count_nonzero(changed) < len(changed):
            if not len(picked := changed.nonzero()[0]):
                return
            index, rows = self.slots[picked], rows.take(picked, axis=0)
        table.arrays[field.index][index] = rows
        table.written[field.index].mark_many(index)
        for batch in table.batches:
            if batch is not self:
                batch.follow(field, self.slots[changed])

    def follow(self, field: Field[Any], slots: Rows) -> None:
        """Show what another has stored in an array that may be held, where that is unwritten."""
        self.outdated.add(field)
        if field in self._copies:
            by_slot = self._by_slot()
            rows = by_slot[slots := slots[slots < len(by_slot)]]
            rows, slots = rows[rows >= 0], slots[rows >= 0]
            (working, seen), stored = self._copies[field], self.table.arrays[field.index][slots]
            unwritten = ~differences(seen[rows], working[rows])
            for copy in (working, seen):
                copy[rows] = np.where(unwritten, stored, copy[rows])


def _working(field: Field[Any], stored: NDArray[Any]) -> NDArray[Any]:
    if not field.kind.named:
        return stored.copy()
    array = stored.view(ChoiceArray).copy()
    array.to_places = partial(field.kind.widen, field.label)
    return array


def _alike(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return a.tobytes() == b.tobytes() if len(a) <= _FEW else not differences(a, b).any()


def _changed(old: NDArray[Any], new: NDArray[Any]) -> Mask | None:
    """Which rows would have other bits, or None if none would."""
    if len(old) > _FEW or old.dtype != new.dtype:
        return changed if np.count_nonzero(changed := changed_rows(old, new)) else None
    before, after = old.tobytes(), new.tobytes()
    if before == after:
        return None
    row = f"S{len(before) // len(old)}"
    found: Mask = np.frombuffer(before, row) != np.frombuffer(after, row)
    return found
