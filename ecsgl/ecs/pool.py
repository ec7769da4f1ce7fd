"""Pools: the numbers of small assets, as rows of one array, to read and write thousands at once."""

from __future__ import annotations

import math
import threading
import weakref
from array import array
from functools import cached_property, partial
from typing import Any, ClassVar, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import schema
from ecsgl.core.checks import Check
from ecsgl.core.signals import Signal, track
from ecsgl.ecs.tracked import Setting, Tracked, Watcher
from ecsgl.maths.rows import Rows

T = TypeVar("T")


class _Owner(weakref.ref["Pooled"]):
    __slots__ = ("row",)
    row: int


class Pool:
    """It belongs to no world. An asset has its row for as long as it lives."""

    def __init__(self, width: int) -> None:
        self.width, self.numbers = width, array("d")  # NaN stands for a field's default.
        self.alone = bytearray()  # By row: no one need hear of an edit but its one watcher.
        self._owners: dict[int, _Owner] = {}
        self._dead: list[_Owner] = []
        self._lock = threading.RLock()  # The arrays cannot grow while numpy has a view of them.

    def take(self, asset: Pooled) -> int:
        owner = _Owner(asset, self._dead.append)
        with self._lock:
            owner.row = row = self._dead.pop().row if self._dead else len(self.alone)
            start = row * self.width
            self.numbers[start : start + self.width] = array("d", [math.nan] * self.width)
            self.alone[row : row + 1], self._owners[row] = b"\0", owner
        return row

    def read(self, rows: Rows) -> NDArray[np.float64]:
        with self._lock:
            return np.frombuffer(self.numbers).reshape(-1, self.width).take(rows, axis=0)

    def write(self, rows: Rows, first: int, values: NDArray[Any]) -> None:
        """Set columns from `first` on. No one is told."""
        with self._lock:
            for column, own in enumerate(values.T, first):
                np.frombuffer(self.numbers)[column :: self.width][rows] = own

    def are_alone(self, rows: Rows) -> NDArray[np.bool_]:
        with self._lock:
            return np.frombuffer(self.alone, bool).take(rows)

    def owners(self, rows: Rows) -> list[Any]:
        return [self._owners[row]() for row in rows.tolist()]


class _Read(Signal):
    """An asset that has been read is no longer alone."""

    __slots__ = ("_alone", "_row")

    def __init__(self, alone: bytearray, row: int) -> None:
        self._readers, self._alone, self._row = {}, alone, row

    def track(self) -> None:
        self._alone[self._row] = False
        super().track()


class Pooled(Tracked):
    """An asset with `Packed` fields."""

    _pool: ClassVar[Pool]
    # Its row and its watcher, when it was last found alone. One attribute is the quickest to read.
    _sole: tuple[int, weakref.ref[Watcher]] | None = None

    @cached_property
    def _row(self) -> int:
        return self._pool.take(self)

    @cached_property
    def _signal(self) -> Signal:  # type: ignore[override]
        return _Read(self._pool.alone, self._row)

    def watch(self, watcher: Watcher) -> None:
        self._pool.alone[self._row] = False
        super().watch(watcher)
        self._review()

    def unwatch(self, watcher: Watcher) -> None:
        self._pool.alone[self._row] = False
        super().unwatch(watcher)

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        super().notice(watched, origin, part)
        self._review()

    def _review(self) -> None:
        own = self.__dict__
        needed = "_variants" in own or ("_signal" in own and self._signal._readers)
        if len(watchers := self._watchers or ()) == 1 and not (
            needed or schema.is_users(type(self))
        ):
            own["_sole"] = self._row, *watchers
            self._pool.alone[self._row] = True

    def __getstate__(self) -> dict[str, Any]:
        fields = [getattr(type(self), name, None) for name in schema.schema(type(self))]
        packed = {one.name: one.stored(self) for one in fields if isinstance(one, Packed)}
        return super().__getstate__() | packed

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if isinstance(field := getattr(type(self), name, None), Packed):
                field.put(self, value)
            else:
                super().__setstate__({name: value})


class Packed(Setting[T]):
    """A float, or a vector of the type `vector`, that is kept in the pool from `column` on."""

    def __init__(
        self, check: Check[T], default: Any, part: str, column: int, vector: Any = None
    ) -> None:
        super().__init__(check, default, part)
        self.column, self._vector, self.width = column, vector, vector.width if vector else 1

    def stored(self, asset: Pooled) -> Any:
        start = asset._row * asset._pool.width + self.column
        own = asset._pool.numbers[start : start + self.width]
        if math.isnan(own[0]):
            return self.default
        return self._vector.of(own) if self._vector else own[0]

    def put(self, asset: Pooled, value: Any) -> bool:
        """True if that changes it."""
        old, start = self.stored(asset), asset._row * asset._pool.width + self.column
        own = [math.nan] * self.width if value is None else value if self._vector else [value]
        asset._pool.numbers[start : start + self.width] = array("d", own)
        return bool(old != value)

    def values(self, assets: Any) -> list[Any]:
        return list(map(self.stored, assets))

    def read(self, pool: Pool, rows: Rows) -> NDArray[np.float64]:
        """As `gather`, by their rows."""
        own = pool.read(rows)[:, self.column : self.column + self.width].reshape(-1, *self.shape)
        return own if self.default is None else np.where(np.isnan(own), self.default, own)

    @overload
    def __get__(self, asset: None, owner: type) -> Self: ...
    @overload
    def __get__(self, asset: Tracked, owner: type) -> T: ...
    def __get__(self, asset: Any, owner: type) -> Any:
        if asset is None:
            return self
        track(asset)
        return self.stored(asset)

    def __set__(self, asset: Any, value: Any) -> None:
        checked = self.check(f"{type(asset).__name__}.{self.name}", value)
        asset._commit(self.part, partial(self.put, asset, checked))
