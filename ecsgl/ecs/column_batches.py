"""Query batches, which `with world.query(...)` hands out: many entities' components at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from numpy.typing import NDArray

from ecsgl.core.errors import BadAttributeError, StateError, suggest
from ecsgl.ecs.columns import Column, Field
from ecsgl.ecs.working_copies import WorkingCopies
from ecsgl.maths.rows import Rows

# A batch's own `__setattr__` is for fields, and would take half its time.
_put = object.__setattr__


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

    __slots__ = ("_copies",)
    _copies: WorkingCopies

    def __init__(self, entities: Rows, copies: WorkingCopies) -> None:
        super().__init__(entities)
        _put(self, "_copies", copies)

    def _open(self) -> None:
        self._copies.open()

    def __getattr__(self, name: str) -> NDArray[Any]:
        return _read(name, self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or getattr(getattr(type(self), name, None), "fset", None):
            _put(self, name, value)
        else:
            self._copies.assign(self._field(name), value)

    def expire(self) -> None:
        try:
            self._copies.flush()
        finally:
            _put(self, "_expired", True)
            self._copies.close()

    def _field(self, name: str) -> Field[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._expired:
            self._check_open()
        cls = self._copies.table.type
        if name not in cls.fields:
            raise BadAttributeError(
                f"A batch of {cls.__name__} has no field {name!r}.{suggest(name, cls.fields)}"
            )
        return cls.fields[name]


def _read(name: str, batch: ColumnBatch) -> NDArray[Any]:
    field = batch._field(name)
    return batch._copies.read(field)


def batch_type(cls: type[Column]) -> type[ColumnBatch]:
    return _with_fields(cls.batch_type or ColumnBatch, tuple(cls.fields))


@cache
def _with_fields(base: type[ColumnBatch], names: tuple[str, ...]) -> type[ColumnBatch]:
    """Python comes to `__getattr__` by way of an exception, which costs as much as a read."""
    readers = {name: property(partial(_read, name)) for name in names}
    return type(base.__name__, (base,), {"__slots__": (), "__doc__": base.__doc__} | readers)
