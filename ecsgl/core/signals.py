"""Dependency tracking: the one way in which the renderer knows what is stale.

A `Derived` value records each `Signal` that it reads while it is computed. A change follows those
links backwards, and marks only its readers. Nothing is computed again until it is asked for, and
a result that equals the last one stops the change there.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from itertools import chain
from types import GenericAlias
from typing import Any, Generic, Protocol, TypeVar
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.membership import RowSet, among

T = TypeVar("T")
R = TypeVar("R")
Rows = NDArray[np.intp]
Reader = ref["Derived[Any]"]  # Weak, since an asset may outlive the app that draws it.

# _CHECK: something further up has changed, which may or may not change what it reads.
_RUNNING, _CLEAN, _CHECK, _DIRTY = -1, 0, 1, 2
_FEW = 8
_NO_ROWS = np.zeros(0, np.intp)
_UNSET: Any = object()
_running: ContextVar[Derived[Any] | None] = ContextVar("running", default=None)
_reader = _running.get


class Signal:
    """Stands for something that can change."""

    __slots__ = ("_readers",)

    def __init__(self) -> None:
        self._readers: dict[Reader, Any] = {}

    def track(self) -> None:
        """Make it a dependency of whatever is being computed."""
        if (reader := _reader()) is not None:
            reader._sources[self] = self._readers[reader._ref] = None

    def notify(self) -> None:
        """Mark its readers. A computation is not outdated by what it writes itself."""
        for link in list(self._readers):
            if (reader := link()) is not None and reader is not _reader():
                reader._mark(_DIRTY)


class Observable(Protocol):
    """An object that is given its signal when it is first tracked, and notifies that."""

    _signal: Signal | None


def track(source: Observable) -> None:
    if (reader := _reader()) is not None:
        if (signal := source._signal) is None:
            vars(source)["_signal"] = signal = Signal()
        reader._sources[signal] = signal._readers[reader._ref] = None


class Value(Signal, Generic[T]):
    """A variable."""

    __slots__ = ("_value",)
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore  # Quicker than typing's.

    def __init__(self, value: T) -> None:
        self._readers, self._value = {}, value

    def get(self) -> T:
        if (reader := _reader()) is not None:
            reader._sources[self] = self._readers[reader._ref] = None
        return self._value

    def set(self, value: T) -> None:
        if value != self._value:
            self.notify()  # First, so that no interrupt can come between a change and its news.
            self._value = value


class RowSignal(Signal):
    """Stands for the rows of an array. A change reaches only the readers of those rows.

    The few readers that have come lately are tested one by one, and the rest through one index.
    """

    __slots__ = ("_index", "_recent", "_single")

    def __init__(self) -> None:
        self._readers = {}  # With the arrays of rows that each has read.
        self._recent: dict[Reader, list[Rows]] = {}
        self._index: tuple[Rows, Rows, list[tuple[Reader, list[Rows]]]] | None = None
        self._single: dict[int, Signal] = {}

    def track_row(self, row: int) -> None:
        if (reader := _reader()) is not None:
            signal = self._single.get(row) or self._single.setdefault(row, Signal())
            reader._sources[signal] = signal._readers[reader._ref] = None

    def track_rows(self, rows: NDArray[Any]) -> None:
        if (reader := _reader()) is not None and len(rows):
            reader._sources[self] = None
            self._recent[reader._ref] = own = self._readers.setdefault(reader._ref, [])
            if not own or own[-1] is not rows:
                own.append(rows)

    def notify_row(self, row: int) -> None:
        self.notify_rows(np.array([row]))

    def notify_rows(self, rows: NDArray[Any]) -> None:
        """It runs Python for each reader that is reached, and for no other."""
        if not len(rows):
            return
        links = self._reached(rows) if self._readers else []
        for link in [*links, *self._reached_singly(rows)] if self._single else links:
            if (reader := link()) is not None:
                reader._mark(_DIRTY)

    @property
    def tracked_rows(self) -> Rows:
        """Those that were read as arrays, in no order, and perhaps more than once."""
        return np.concatenate([_NO_ROWS, *chain.from_iterable(self._readers.values())])

    def _reached_singly(self, rows: Rows) -> list[Reader]:
        single = self._single
        if len(rows) > 64:
            watched = np.fromiter(single, np.intp, len(single))
            rows = watched[among(watched, rows)]
        links: list[Reader] = []
        for row in single.keys() & rows.tolist():
            links += single.pop(row)._readers  # They will track it again, if they are ever asked.
        return links

    def _reached(self, rows: Rows) -> list[Reader]:
        if len(self._recent) > _FEW:
            self._make_index()
        links, changed = [], RowSet(rows)
        for link, own in self._recent.items():
            if (reader := link()) is not None and reader._state != _DIRTY:
                for read in own:
                    if changed.meets(read):
                        links.append(link)
                        break
        if self._index:
            read, starts, owners = self._index
            for place in np.logical_or.reduceat(changed.has(read), starts).nonzero()[0].tolist():
                link, own = owners[place]
                if self._readers.get(link) is own:
                    links.append(link)
        return links

    def _make_index(self) -> None:
        owners = [item for item in self._readers.items() for _ in item[1]]
        arrays = list(chain.from_iterable(self._readers.values()))
        starts = np.fromiter(map(len, [(), *arrays[:-1]]), np.intp).cumsum()
        self._index, self._recent = (np.concatenate(arrays), starts, owners), {}

    def _forget(self, link: Reader) -> None:
        self._recent.pop(link, None)
        if not self._readers:
            self._index = None


class Derived(Signal, Generic[T]):
    """A value that is computed from signals, and kept until one of them changes.

    It owns what its computation acquires: see `on_release`. If the computation raises, it stays
    stale, and so is tried again. `on_stale` is called when it stops being up to date.
    """

    __slots__ = (
        *("__weakref__", "_compute", "_equal", "_on_stale", "_ref"),
        *("_releases", "_sources", "_state", "_value"),
    )

    def __init__(
        self,
        compute: Callable[[], T],
        equal: Callable[[Any, Any], bool] = operator.eq,
        on_stale: Callable[[], object] | None = None,
    ) -> None:
        self._readers, self._compute, self._equal, self._on_stale = {}, compute, equal, on_stale
        self._sources: dict[Signal, None] = {}  # In the order in which they were read.
        self._releases: list[Callable[[], object]] = []
        self._state, self._ref = _DIRTY, ref(self)
        self._value: T = _UNSET

    def get(self) -> T:
        if self._state and self.outdated():
            self._run()
        if (reader := _reader()) is not None:
            reader._sources[self] = self._readers[reader._ref] = None
            if self._state:  # Something changed while it ran.
                reader._mark(_CHECK)
        return self._value

    @property
    def latest(self) -> T | None:
        """As it was last computed. This is no dependency."""
        return None if self._value is _UNSET else self._value

    @property
    def stale(self) -> bool:
        """Whether it may be out of date. `outdated` finds out."""
        return self._state != _CLEAN

    def outdated(self) -> bool:
        """Whether it must be computed again. It brings what it has read up to date, to see."""
        if self._state == _CHECK:
            unsettled = False
            for source in list(self._sources):
                if type(source) is Derived and source._state:
                    if source.outdated():
                        source._run()
                    if self._state == _DIRTY:
                        return True
                    unsettled = unsettled or source._state != _CLEAN
            self._state = _CHECK if unsettled else _CLEAN
            return False
        return self._state != _CLEAN

    def extend(self, compute: Callable[[], R]) -> R:
        """Compute more, as if it were part of its own computation."""
        token = _running.set(self)
        try:
            return compute()
        finally:
            _running.reset(token)

    def invalidate(self) -> None:
        self._mark(_DIRTY)

    def release(self) -> None:
        """Forget its value, and give up what it owns. It can be computed again."""
        self._mark(_DIRTY)
        self._forget_sources()
        self._value = _UNSET
        while self._releases:
            self._releases.pop()()

    def _run(self) -> None:
        # What it owned is given up last, so that whatever it still needs is never freed.
        old, owned = self._value, self._releases
        self._forget_sources()
        self._releases, self._state = [], _RUNNING
        token = _running.set(self)
        try:
            self._value = value = self._compute()
        except BaseException:
            self._releases += owned
            self.release()
            raise
        finally:
            _running.reset(token)
        if self._state == _RUNNING:
            self._state = _CLEAN
        while owned:
            owned.pop()()
        if old is not _UNSET and self._equal(old, value):
            self._value = old
            return
        for link in self._readers:
            if (reader := link()) is not None:
                reader._mark(_DIRTY)

    def _forget_sources(self) -> None:
        link, sources, self._sources = self._ref, self._sources, {}
        for source in sources:
            source._readers.pop(link, None)
            if isinstance(source, RowSignal):
                source._forget(link)

    def _mark(self, state: int) -> None:
        if self._state <= _CLEAN:  # Its readers first: if this is cut short, it can be repeated.
            for link in list(self._readers):
                if (reader := link()) is not None and reader._state <= _CLEAN:
                    reader._mark(_CHECK)
            if self._on_stale is not None:
                self._on_stale()
        if state > self._state:
            self._state = state


def get_all(values: Iterable[Derived[T]]) -> list[T]:
    """`get` for each. Those that are up to date cost no call."""
    reader, found = _reader(), []
    for value in values:
        if value._state or reader is None:
            found.append(value.get())
        else:
            reader._sources[value] = value._readers[reader._ref] = None
            found.append(value._value)
    return found


def which_stale(values: Iterable[Derived[Any]]) -> Iterable[int]:
    """`stale` for each, with no calls."""
    return map(operator.attrgetter("_state"), values)


def on_release(release: Callable[[], object]) -> None:
    """Have this called when the value that is being computed has been replaced or released."""
    reader = _reader()
    assert reader is not None, "Only a derived value can own a resource."
    reader._releases.append(release)


def apart(compute: Callable[[], T], equal: Callable[[Any, Any], bool] = operator.eq) -> T:
    """What is being computed comes to depend on this result, and not on what that is made from."""
    on_release((node := Derived(compute, equal)).release)
    return node.get()


class untracked:
    """A context for work that cannot change the value that is being computed."""

    __slots__ = ("_token",)

    def __enter__(self) -> None:
        self._token = _running.set(None)

    def __exit__(self, *_: object) -> None:
        _running.reset(self._token)


def never(old: object, new: object) -> bool:
    """As `equal`: each computation is a change."""
    return False


def same(old: Any, new: Any) -> bool:
    """As `equal`, for arrays and tuples with arrays in them."""
    if old is new:
        return True
    if type(old) is np.ndarray:
        return type(new) is np.ndarray and old.shape == new.shape and old.tobytes() == new.tobytes()
    if isinstance(old, tuple):
        return isinstance(new, tuple) and len(old) == len(new) and all(map(same, old, new))
    return type(new) is not np.ndarray and bool(old == new)
