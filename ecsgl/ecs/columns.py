"""Column components, whose numbers live in numpy arrays, one row for each entity."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Protocol,
    Self,
    TypeVar,
)

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.checks import Check
from ecsgl.core.errors import BadTypeError, BadValueError, StateError
from ecsgl.core.limits import Limits
from ecsgl.core.schema import Declared, Domain, FieldInfo, domain_of, no_field, shown
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.ecs.field_types import BY_ANNOTATION, VEC3, Cell, FieldType, annotated
from ecsgl.maths.rows import as_index, grown
from ecsgl.maths.vectors import Vec3

T = TypeVar("T")
_POINTS = (tuple, Vec3)


class Field(property, Declared, Generic[T]):
    """One column of a component. Reading or writing it on a handle touches one row."""

    def __init__(self, kind: FieldType[T], default: Any = None) -> None:
        self.kind = kind
        self._given = kind.default if default is None else default
        self.layout = struct.Struct(kind.code * (kind.shape or (1,))[0])

    def __set_name__(self, owner: type[Column], name: str) -> None:
        self.bind(owner, name, len(owner.fields))

    def bind(self, owner: type[Column], name: str, index: int) -> None:
        self.owner, self.name, self.label = owner, name, f"{owner.__name__}.{name}"
        self.default = tuple(self.kind.cell(self.label, self._given))
        self.index = index
        owner.fields = {**owner.fields, name: self}
        owner._defaults = [field.default for field in owner.fields.values()]
        owner._checks = [(field.kind.cell, field.label) for field in owner.fields.values()]
        super().__init__(*self._accessors())

    def describe(self, name: str) -> FieldInfo:
        default = self.kind.value(self.default)
        known = Domain() if self.kind.shape else domain_of(self.kind.cell)
        return FieldInfo(name, known._replace(type=type(default)), default)

    def _accessors(self) -> tuple[Callable[[Column], T], Callable[[Column, Any], None]]:
        # Closures, because looking these up on `self` would double the cost of a write.
        index, label, check, wrap = self.index, self.label, self.kind.cell, self.kind.value
        size, pack, unpack = self.layout.size, self.layout.pack_into, self.layout.unpack_from

        def read(handle: Column) -> T:
            table = handle._table
            if table is None:
                return wrap(handle._own_cells()[index])
            if table.contended:
                table.settle(handle._slot)
                for batch in table.batches:
                    batch.give_row(self, handle._slot)
            return wrap(unpack(table.buffers[index], handle._slot * size))

        def write(handle: Column, value: Any) -> None:
            table, slot = handle._table, handle._slot
            if table is None:
                handle._own_cells()[index] = check(label, value)
                return
            cell, written = check(label, value), table.written[index]
            if table.contended:
                table.settle(slot)
            try:
                pack(table.buffers[index], slot * size, *cell)
            finally:
                written.flags[slot] = written.touched = True
            if table.contended:
                for batch in table.batches:
                    batch.take_row(self, slot)

        def write_point(handle: Column, value: Any) -> None:
            """The commonest write of all: three floats, to a live handle."""
            table = handle._table
            if type(value) in _POINTS and table is not None and not table.contended:
                try:
                    x, y, z = value
                    if type(x) is type(y) is type(z) is float and -1e300 < x + y + z < 1e300:
                        slot, written = handle._slot, table.written[index]
                        try:
                            pack(table.buffers[index], slot * 24, x, y, z)
                        finally:
                            written.flags[slot] = written.touched = True
                        return
                except ValueError:
                    pass
            write(handle, value)

        return read, write_point if self.kind is VEC3 else write

    def __reduce__(self) -> tuple[Any, ...]:
        hint = next((hint for hint, kind in BY_ANNOTATION.items() if kind is self.kind), None)
        return _field, (self.owner, self.name, self.index, hint, self._given)

    if TYPE_CHECKING:

        def __get__(self, handle: Any, owner: Any = None, /) -> T: ...  # type: ignore[override]


def _field(owner: type[Column], name: str, index: int, hint: type, default: Any) -> Field[Any]:
    """A class that is pickled by value, as one from a notebook is, arrives without its fields."""
    if name in owner.fields:
        return owner.fields[name]
    field: Field[Any] = Field(annotated(hint) or BY_ANNOTATION[hint], default)
    field.bind(owner, name, index)
    return field


_LOOSE, _DEAD = -1, -2  # In place of a slot.


class Column:
    """The base of column components. An instance keeps its own values until it is given to an
    entity; from then on it is a handle on that entity's row."""

    __slots__ = ("_cells", "_slot", "_table")
    fields: ClassVar[dict[str, Field[Any]]] = {}
    _defaults: ClassVar[list[Cell]] = []
    _checks: ClassVar[list[tuple[Check[Cell], str]]] = []
    batch_type: ClassVar[type | None] = None  # A subclass of `ColumnBatch`, if it has its own.
    holds: ClassVar[str | None] = None  # The role of an asset that it holds beside its numbers.

    _table: ColumnTable | None
    _slot: int
    _cells: Any

    def __init_subclass__(cls) -> None:
        if inherited := [base for base in cls.__bases__ if getattr(base, "fields", None)]:
            raise BadTypeError(
                f"{cls.__name__} cannot extend {inherited[0].__name__}: queries match exact types. "
                "Make it a component of its own, and give the entity both."
            )

    def __init__(self, *values: Any, **named: Any) -> None:
        self._table, self._slot = None, _LOOSE
        self._cells = cells = self._defaults.copy()
        if len(values) > len(cells):
            raise self._once_each()
        for index, value in enumerate(values):
            check, label = self._checks[index]
            cells[index] = check(label, value)
        for name in named:
            if (field := self.fields.get(name)) is None:
                self._take(name, named[name], alone=len(values) + len(named) == 1)
            elif field.index < len(values):
                raise self._once_each()
            else:
                cells[field.index] = field.kind.cell(field.label, named[name])

    def _take(self, name: str, value: Any, *, alone: bool) -> None:
        """An argument that is no field."""
        raise no_field(type(self), name)

    def _once_each(self) -> BadTypeError:
        return BadTypeError(f"{type(self).__name__} takes {', '.join(self.fields)}, once each.")

    @classmethod
    def field(cls, name: str) -> Field[Any]:
        if name not in cls.fields:
            raise no_field(cls, name)
        return cls.fields[name]

    @classmethod
    def many(cls, **arrays: Any) -> Many:
        """For `spawn_batch`: an array gives each entity its row, and one value serves them all."""
        checked = {}
        for name, value in arrays.items():
            field = cls.field(name)
            checked[name] = field.kind.many(field.label, value).copy()
        flat = tuple(name for name in arrays if cls.fields[name].kind.undecided(arrays[name]))
        return Many(cls, checked, flat=flat)

    def copy(self) -> Self:
        """The same values, belonging to no entity."""
        return _loose(type(self), self._read_cells())

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> Self:
        return cls(**values)

    def _own_cells(self) -> list[Cell]:
        if self._slot == _DEAD:
            raise StateError(
                f"This {type(self).__name__} was replaced, or its entity was despawned. "
                f"Get a live one with world.get(entity, {type(self).__name__})."
            )
        return self._cells  # type: ignore[no-any-return]

    def _read_cells(self) -> list[Cell]:
        if self._table is None:
            return list(self._own_cells())
        self._table.settle(self._slot)
        return self._table.read(self._slot)

    def __reduce__(self) -> tuple[Any, ...]:
        cells = self._read_cells()
        named = dict(zip(self.fields, cells, strict=False))
        return from_cells, (type(self), named, cells[len(named) :])

    def __repr__(self) -> str:
        return f"<despawned {type(self).__name__}>" if self._slot == _DEAD else shown(self)


C = TypeVar("C", bound=Column)


def _loose(cls: type[C], cells: list[Cell]) -> C:
    handle = cls.__new__(cls)
    handle._table, handle._slot, handle._cells = None, _LOOSE, cells
    return handle


def from_cells(cls: type[C], named: dict[str, Cell], held: list[Cell]) -> C:
    """A component from stored cells, by field name. A field that has been added has its default."""
    cells = cls._defaults.copy()
    for name, cell in named.items():
        if (field := cls.fields.get(name)) is None:
            raise BadValueError(
                f"The stored {cls.__name__} has a field {name!r}, which the class no longer has. "
                "Put it back, to open this world and move its values."
            )
        if len(cell) != len(field.default) or type(cell[0]) is not type(field.default[0]):
            cell = field.kind.cell(f"The stored {field.label}", cell if cell[1:] else cell[0])
        cells[field.index] = cell
    return _loose(cls, cells + held)


def is_bound(handle: Column) -> bool:
    return handle._table is not None


def is_dead(handle: Column) -> bool:
    return handle._slot == _DEAD


def table_of(handle: Column) -> ColumnTable | None:
    return handle._table


def revive(handle: Column) -> None:
    """Let a handle that has no row be given to an entity again."""
    handle._slot = _LOOSE


def check_loose(handle: Column) -> None:
    """Refuse a handle that an entity has, or had."""
    if handle._slot != _LOOSE:
        handle._own_cells()
        raise StateError(
            f"This {type(handle).__name__} already belongs to an entity, and each needs its own. "
            "Pass its .copy(), or use spawn_batch."
        )


@dataclass(eq=False, repr=False)
class Many:
    """Rows of one column component, for `spawn_batch`."""

    type: type[Column]
    arrays: dict[str, NDArray[Any]]
    held: tuple[Any, ...] = ()  # If the type holds an asset: one for all, or one for each.
    flat: tuple[str, ...] = ()  # Fields that are one vector, unless the count makes them rows.

    @classmethod
    def copies(cls, handle: Column) -> Many:
        arrays = {
            name: np.reshape(cell, field.kind.shape)
            for (name, field), cell in zip(
                handle.fields.items(), handle._read_cells(), strict=False
            )
        }
        return cls(type(handle), arrays, handle._read_cells()[-1] if handle.holds else ())

    def check(self, count: int) -> None:
        if self.type.holds and len(self.held) not in (1, count):
            name = self.type.__name__
            raise BadValueError(f"{name}.many has {len(self.held)} assets for {count} entities.")
        for name, array in self.settled(count).items():
            field = self.type.fields[name]
            if array.shape != field.kind.shape:
                field.kind.many(field.label, array, count)

    def settled(self, count: int) -> dict[str, NDArray[Any]]:
        fields, arrays = self.type.fields, self.arrays
        return arrays | {n: fields[n].kind.many(n, arrays[n][:, 0], count) for n in self.flat}


class OpenBatch(Protocol):
    """A query's working copies of some rows, which a table keeps in step with its handles."""

    def follow(self, field: Field[Any], slots: NDArray[np.intp]) -> None: ...
    def give_row(self, field: Field[Any], slot: int) -> None: ...
    def take_row(self, field: Field[Any], slot: int) -> None: ...
    def merge(self, field: Field[Any]) -> None: ...
    def drop(self, slot: int) -> None: ...
    def flush(self) -> None: ...


class ColumnTable:
    """All rows of one column component in one world, addressed by the entities' slots.

    A slot without the component holds the defaults, so readers need not ask who has one.
    """

    limits: Iterable[Limits] = ()  # On the assets that it holds.
    world: str | None = None  # The name of its esper world.

    def __init__(self, cls: type[Column], capacity: int) -> None:
        self.type = cls
        self.fields = list(cls.fields.values())
        self.arrays = [np.empty((0, *f.kind.shape), f.kind.code) for f in self.fields]
        self.written = [DirtySet() for _ in self.fields]
        self.jumped = DirtySet()  # Rows whose values do not follow on from those before.
        self.batches: list[OpenBatch] = []  # The open ones.
        self.contended = False  # Whether its rows have writers that a handle must wait for.
        self._deferred: Callable[[int | None], None] | None = None
        self.reserve(capacity)

    def set_batches(self, batches: list[OpenBatch]) -> None:
        self.batches, self.contended = batches, bool(batches or self._deferred)

    def defer(self, write: Callable[[int | None], None] | None) -> None:
        """Have `write(slot)` called before a row is used, or with None, before many are."""
        self._deferred, self.contended = write, bool(self.batches or write)

    def settle(self, slot: int | None = None) -> None:
        if self._deferred:
            self._deferred(slot)

    def reserve(self, capacity: int) -> None:
        for field, written in zip(self.fields, self.written, strict=True):
            self.arrays[field.index] = grown(self.arrays[field.index], capacity, field.default)
            written.reserve(capacity)
        self.jumped.reserve(capacity)
        self.buffers = [array.data.cast("B") for array in self.arrays]
        # What a spawn and a despawn need of each field, at hand.
        self._access = [
            (
                buffer,
                field.layout.size,
                field.layout.pack_into,
                field.layout.unpack_from,
                field.default,
            )
            for field, buffer in zip(self.fields, self.buffers, strict=True)
        ]

    def array(self, name: str) -> NDArray[Any]:
        return self.arrays[self.type.fields[name].index]

    def read(self, slot: int) -> list[Cell]:
        for batch in self.batches:
            for field in self.fields:
                batch.give_row(field, slot)
        return [unpack(buffer, slot * size) for buffer, size, _, unpack, _ in self._access]

    def held(self, slot: int) -> Any:
        """The asset of a slot. Only the table of a type that `holds` one has this and `hold`."""
        raise NotImplementedError

    def hold(self, slot: int, asset: Any) -> None:
        raise NotImplementedError

    def binds(self, slot: int, handle: Column) -> bool:
        return handle._table is self and handle._slot == slot

    def attach(self, slot: int, handle: Column) -> None:
        for (buffer, size, pack, _, default), cell in zip(self._access, handle._cells):  # noqa: B905
            if cell is not default:
                pack(buffer, slot * size, *cell)
        handle._table, handle._slot, handle._cells = self, slot, None
        self.jumped.flags[slot] = self.jumped.touched = True

    def attach_many(self, slots: list[int], rows: Many) -> list[Column]:
        index = as_index(np.array(slots, np.intp))
        for name, array in rows.settled(len(slots)).items():
            self.array(name)[index] = array
        self.jumped.mark_many(index)
        cls = self.type
        handles = list(map(cls.__new__, [cls] * len(slots)))
        for handle, slot in zip(handles, slots, strict=True):
            handle._table, handle._slot, handle._cells = self, slot, None
        return handles

    def detach(self, slot: int, handle: Column, *, dead: bool) -> bool:
        """Move the row's values into its handle, where plain esper calls may find them again.

        False if this is not its handle.
        """
        if handle._table is not self or handle._slot != slot:
            return False
        cells = self.read(slot)
        for batch in self.batches:
            batch.drop(slot)
        handle._table, handle._slot, handle._cells = None, _DEAD if dead else _LOOSE, cells
        for (buffer, size, pack, _, default), cell in zip(self._access, cells):  # noqa: B905
            if cell != default:
                pack(buffer, slot * size, *default)
        self.jumped.flags[slot] = self.jumped.touched = True
        return True

    def unbind(self, handle: Column) -> None:
        """Move a row's values into its handle, and leave all else as it is."""
        cells = self.read(handle._slot)
        handle._table, handle._slot, handle._cells = None, _DEAD, cells

    def clear(self, capacity: int) -> None:
        """Put every row back to the defaults. No handle may be bound."""
        self.reserve(capacity)
        for field, array in zip(self.fields, self.arrays, strict=True):
            array[...] = field.default
