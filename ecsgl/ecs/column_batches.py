"""Query batches, which `with world.query(...)` hands out: many entities' components at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadAttributeError, EcsglError, StateError, suggest
from ecsgl.core.interrupts import completed
from ecsgl.ecs.columns import ColumnTable, Field
from ecsgl.maths.rows import Index, Rows, changed_rows, differences, gather

_FEW = 1024  # So many rows are compared sooner as bytes.
_put = (
    object.__setattr__
)  # A batch's own `__setattr__` is for fields, and would take half its time.


class QueryBatch:
    """One component of each entity that a query found. It expires when the block ends."""

    __slots__ = ("_entities", "_expired")
    _entities: Rows
    _expired: bool

    def __init__(self, entities: Rows) -> None:
        _put(self, "_entities", entities)
        _put(self, "_expired", False)

    @property
    def entities(self) -> Rows:
        """The entity of each row, ascending."""
        self._check_open()
        return self._entities

    def __len__(self) -> int:
        return len(self.entities)

    def _open(self) -> None:
        """Follow what others do to its rows, until it expires."""

    def expire(self) -> None:
        _put(self, "_expired", True)

    def _check_open(self) -> None:
        if self._expired:
            raise StateError("This batch expired with its `with` block. Run the query again.")


class ObjectBatch(QueryBatch):
    """A sequence of components that are not columns, such as meshes."""

    __slots__ = ("_fetch",)

    def __init__(self, entities: Rows, fetch: Any) -> None:
        super().__init__(entities)
        self._fetch = fetch

    def __getitem__(self, row: int) -> Any:
        return self._fetch(int(self.entities[row]))

    def __iter__(self) -> Iterator[Any]:
        # All at once, because the loop may despawn entities that it has yet to reach.
        return iter(list(map(self._fetch, self.entities.tolist())))


class ColumnBatch(QueryBatch):
    """Each field as an array with a row for each entity.

    The arrays are working copies. An assignment (`b.field = ...`, `b.field += ...`) reaches the
    world at once; writes into an array reach it when the block ends or a picture is drawn.
    Only items that differ are written, so reading costs no upload. Handles on the same rows
    may be used meanwhile.
    """

    __slots__ = ("_copies", "_dropped", "_index", "_outdated", "_rows", "_slots", "_table")
    _slots: Rows
    _index: Index
    _table: ColumnTable
    _copies: dict[Field[Any], tuple[NDArray[Any], NDArray[Any]]]  # Working, and as read.
    _outdated: set[Field[Any]]  # Another batch has written these since.
    _dropped: set[int]
    _rows: Rows | None  # By slot, or -1; made when a handle first needs it.

    def __init__(self, entities: Rows, slots: Rows, index: Index, table: ColumnTable) -> None:
        super().__init__(entities)
        _put(self, "_slots", slots)
        _put(self, "_index", index)
        _put(self, "_table", table)
        _put(self, "_copies", {})
        _put(self, "_outdated", set())
        _put(self, "_dropped", set())
        _put(self, "_rows", None)

    def _open(self) -> None:
        self._table.set_batches([*self._table.batches, self])

    def __getattr__(self, name: str) -> NDArray[Any]:
        field = self._field(name)
        self._table.settle()
        if field not in self._copies or field in self._outdated:
            for batch in self._table.batches:
                batch._merge(field)
            stored = gather(self._table.arrays[field.index], self._index)
            for copy in self._copies.get(field, ()):
                copy[...] = stored
            if field not in self._copies:
                self._copies[field] = stored.copy(), stored.copy()
            self._outdated.discard(field)
        return self._copies[field][0]

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or getattr(getattr(type(self), name, None), "fset", None):
            object.__setattr__(self, name, value)
            return
        field = self._field(name)
        copies = self._copies.get(field, ())
        if copies and value is copies[0]:
            self._merge(field)
            return
        rows = field.kind.checked(field.label, value, len(self._slots))
        self._table.settle()
        stored = gather(self._table.arrays[field.index], self._index)
        rows = rows if rows.shape == stored.shape else np.broadcast_to(rows, stored.shape)
        if not _alike(stored, rows):
            self._store(field, rows, changed_rows(stored, rows))
        for copy in copies[::-1]:  # The working copy last: `rows` may be a view of it.
            copy[...] = rows

    def drop(self, slot: int) -> None:
        """Leave a slot alone from now on: its component has gone, and another may take its row."""
        self._dropped.add(slot)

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
        stored = self._table.arrays[field.index]
        if stored[slot].tobytes() != before.tobytes():
            values = np.where(differences(working[row], before), values, stored[slot])
        written = self._table.written[field.index]
        stored[slot], written.flags[slot], written.touched = values, True, True
        for batch in self._table.batches:
            batch.take_row(field, slot)

    def take_row(self, field: Field[Any], slot: int) -> None:
        """Show in the working copy what has just been stored in one row."""
        if (row := self._row(field, slot)) is not None:
            for copy in self._copies[field]:
                copy[row] = self._table.arrays[field.index][slot]

    def _row(self, field: Field[Any], slot: int) -> int | None:
        if field not in self._copies or slot in self._dropped:
            return None
        if self._rows is None:
            self._rows = np.full(self._slots.max(initial=0) + 1, -1)
            self._rows[self._slots] = np.arange(len(self._slots))
        row = self._rows.item(slot) if slot < len(self._rows) else -1
        return None if row < 0 else row

    def flush(self) -> None:
        for field in self._copies:
            self._merge(field)

    def expire(self) -> None:
        try:
            self.flush()
        finally:
            self._close()

    @completed
    def _close(self) -> None:
        super().expire()
        self._table.set_batches([batch for batch in self._table.batches if batch is not self])
        for working, _ in self._copies.values():
            working.setflags(write=False)

    def _field(self, name: str) -> Field[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        self._check_open()
        cls = self._table.type
        if name not in cls.fields:
            raise BadAttributeError(
                f"A batch of {cls.__name__} has no field {name!r}.{suggest(name, cls.fields)}"
            )
        return cls.fields[name]

    def _merge(self, field: Field[Any]) -> None:
        """Store what was written into the working copy, keeping what other batches wrote."""
        if field not in self._copies:
            return
        working, seen = self._copies[field]
        if _alike(working, seen):
            return
        changed = changed_rows(working, seen)
        if not np.count_nonzero(changed):
            return
        try:
            rows = field.kind.many(field.label, working)
        except EcsglError:
            working[...] = seen
            raise
        self._table.settle()
        stored = gather(self._table.arrays[field.index], self._index)
        if not _alike(stored, seen) and differences(stored, seen).any():
            rows = np.where(differences(working, seen), rows, stored)
        self._store(field, rows, changed)
        seen[...] = working

    @completed
    def _store(self, field: Field[Any], rows: NDArray[Any], changed: NDArray[np.bool_]) -> None:
        if self._dropped:
            changed &= ~np.isin(self._slots, list(self._dropped))
        index = self._index
        if np.count_nonzero(changed) < len(changed):
            picked = changed.nonzero()[0]
            if not len(picked):
                return
            index, rows = self._slots[picked], rows[picked]
        self._table.arrays[field.index][index] = rows
        self._table.written[field.index].mark_many(index)
        for batch in self._table.batches:
            if batch is not self:
                batch._outdated.add(field)


def _alike(a: NDArray[Any], b: NDArray[Any]) -> bool:
    """A quick look, which says no to long arrays: whether they have the same bits."""
    return len(a) <= _FEW and a.dtype == b.dtype and a.tobytes() == b.tobytes()
