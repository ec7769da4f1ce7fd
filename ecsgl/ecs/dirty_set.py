"""Dirty sets: which rows changed, for any number of readers that each keep their own place."""

import weakref

import numpy as np

from ecsgl.maths.rows import NO_ROWS, Index, Rows, as_index, distinct, grown, merge, read_only

_NO_FLAGS = np.zeros(0, bool)
_FEW = 512  # So many rows are merged sooner than flagged.
_HANDED = 16  # So many arrays of them wait to be merged.


class DirtySet:
    """A flag for each row. Setting one is a byte write; an untouched set is never scanned."""

    __slots__ = ("_readers", "_run", "flags", "touched")

    def __init__(self, size: int = 0) -> None:
        self.flags = bytearray(size)
        self.touched = False
        self._run = NO_ROWS
        self._readers: list[weakref.ref[DirtyReader]] = []

    def reserve(self, size: int) -> None:
        if size > len(self.flags):
            self.flags = self.flags + bytes(max(size - len(self.flags), len(self.flags)))

    def mark(self, row: int) -> None:
        self.flags[row] = 1
        self.touched = True

    def mark_many(self, rows: Index) -> None:
        np.frombuffer(self.flags, bool)[rows] = True
        self.touched = True

    def reader(self) -> "DirtyReader":
        """A reader of the rows marked from now on."""
        self.deal()
        reader = DirtyReader(self)
        self._readers = [ref for ref in self._readers if ref()] + [weakref.ref(reader)]
        return reader

    def deal(self) -> None:
        """Hand the dirty rows to every reader."""
        if not self.touched:
            return
        flags, rows = np.frombuffer(self.flags, bool), NO_ROWS
        try:
            self.touched = False  # First, so that a mark made on another thread meanwhile is kept.
            start, stop = self.flags.find(1), self.flags.rfind(1) + 1
            if start < 0 or self.flags.find(0, start, stop) >= 0:
                flags[rows := flags.nonzero()[0]] = False
            else:  # Often the same crowd as last time, whose rows need not be listed again.
                if len(self._run) != stop - start or self._run[0] != start:
                    self._run = read_only(np.arange(start, stop))
                flags[start:stop], rows = False, self._run
            self.hand(rows)
        except BaseException:
            flags[rows] = self.touched = True
            raise

    def hand(self, rows: Rows) -> None:
        """Give every reader some distinct, ascending rows, without marking them first."""
        for ref in self._readers if len(rows) else ():
            if reader := ref():
                reader.give(rows)


class DirtyReader:
    __slots__ = ("__weakref__", "_backlog", "_dirty", "_more", "unread")

    def __init__(self, dirty: DirtySet) -> None:
        self._dirty = dirty
        self.unread, self._backlog = NO_ROWS, _NO_FLAGS
        self._more: tuple[Rows, ...] = ()

    def give(self, rows: Rows) -> None:
        """Nothing is sorted until it is taken. A reader that has fallen far behind keeps flags."""
        if not len(self.unread):
            self.unread = rows
        elif rows is self.unread:
            return
        elif len(rows) > _FEW or (self._more and len(self._more[0]) > _FEW):
            self._backlog = grown(self._backlog, rows.item(-1) + 1)
            self._backlog[as_index(rows)] = True
        elif len(self._more) < _HANDED:
            self._more += (rows,)
        else:
            self._more = (distinct(np.concatenate([rows, *self._more])),)

    @property
    def pending(self) -> bool:
        """Whether `take` may have anything to give."""
        return self._dirty.touched or len(self.unread) > 0

    def take(self) -> Rows:
        """The rows marked since the last call, ascending."""
        if self._dirty.touched:
            self._dirty.deal()
        if not len(rows := self.unread):
            return rows
        if self._more or len(self._backlog):
            rows = merge(*self._more, self._backlog.nonzero()[0], rows)  # The longest last.
        self.unread, self._more, self._backlog = NO_ROWS, (), _NO_FLAGS
        return rows
