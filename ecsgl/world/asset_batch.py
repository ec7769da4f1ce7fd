"""The batch that a query hands out for a type of asset: a sequence, with its numbers as arrays."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import compress, repeat
from operator import attrgetter, contains, is_, ne
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError, BadValueError, suggest
from ecsgl.core.interrupts import completed
from ecsgl.core.schema import Domain, schema
from ecsgl.ecs.column_batches import ObjectBatch
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import Color, as_colors
from ecsgl.maths.rows import Rows, differences
from ecsgl.maths.vectors import Vec2
from ecsgl.world.store import Store


class AssetBatch(ObjectBatch):
    """A field that holds numbers reads as an array, with NaN for None. It can be assigned one
    value, or one for each entity; if one is refused, none is written. Writes into the array reach
    the world when the block ends."""

    __slots__ = ("_copies", "_slots", "_store", "_type")

    def __init__(
        self, entities: Rows, fetch: Callable[[int], Any], slots: Rows, store: Store, cls: type
    ) -> None:
        super().__init__(entities, fetch)
        self._slots, self._store, self._type = slots, store, cls
        self._copies: dict[str, tuple[NDArray[Any], NDArray[Any]]] = {}  # Working, as read.

    def __getattr__(self, name: str) -> NDArray[Any]:
        self._field(name)
        self._merge(name)
        stored = self._read(name)
        for copy in self._copies.setdefault(name, (stored, stored.copy())):
            copy[...] = stored
        return self._copies[name][0]

    def expire(self) -> None:
        try:
            for name in self._copies if not self._expired else ():
                self._merge(name)
        finally:
            super().expire()
            for working, _ in self._copies.values():
                working.flags.writeable = False

    def _merge(self, name: str) -> None:
        """Store what was written into the working copy, keeping what was assigned meanwhile."""
        if name in self._copies and (changed := differences(*self._copies[name])).any():
            working, seen = self._copies[name]
            values, working[...] = np.where(changed, working, self._read(name)), seen
            setattr(self, name, values)

    def _read(self, name: str) -> NDArray[Any]:
        (field, domain), (rows, assets) = self._field(name), self._assets()
        array = np.full((len(self), *field.shape), field.default, float)
        array[rows] = field.gather(assets)
        whole = domain.type in (bool, int) and not domain.optional
        return array.astype(domain.type) if whole else array

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
            return
        (field, domain), (rows, assets) = self._field(name), self._assets()
        values = _checked(f"{self._type.__name__}.{name}", field, domain, value, len(self))
        values = list(map(values.__getitem__, rows.tolist()))
        if _has_hooks(self._type, field):
            for asset, one in zip(assets, values, strict=True):
                field.__set__(asset, one)
        else:
            changed = list(map(ne, field.values(assets), values))
            own = self._slots[rows[np.array(changed, bool)]]
            self._write(field, own, list(compress(assets, changed)), [*compress(values, changed)])
        for copy in self._copies.get(name, ()):
            copy[...] = self._read(name)

    def _field(self, name: str) -> tuple[Setting[Any], Domain]:
        if name.startswith("_"):
            raise AttributeError(name)
        self._check_open()
        cls, fields = self._type, schema(self._type)
        if not (name in fields and _holds_numbers(getattr(cls, name), fields[name].domain)):
            known = [n for n in fields if _holds_numbers(getattr(cls, n, None), fields[n].domain)]
            raise BadAttributeError(
                f"A batch of {cls.__name__} has no array {name!r}.{suggest(name, known)} "
                "Loop over it for the components themselves."
            )
        return getattr(cls, name), fields[name].domain

    def _assets(self) -> tuple[Rows, list[Any]]:
        """The rows whose entities still have the component, and those components."""
        store, cls = self._store, self._type
        index = store.links[cls.role]  # type: ignore[attr-defined]
        rows = (store.entity_at[self._slots] == self._entities).nonzero()[0]
        assets = list(map(index.components.__getitem__, index.of[self._slots[rows]].tolist()))
        found = np.fromiter(map(is_, map(type, assets), repeat(cls)), bool, len(rows))
        for at in (~found).nonzero()[0].tolist():  # Another component has the role, or shares it.
            for one in store.components_at(self._slots.item(rows[at])):
                if type(one) is cls:
                    assets[at], found[at] = one, True
        return rows[found], list(compress(assets, found.tolist()))

    @completed
    def _write(self, field: Setting[Any], slots: Rows, assets: list[Any], new: list[Any]) -> None:
        """Python runs only for an asset that more than this world's index has to hear of."""
        index = self._store.links[self._type.role]  # type: ignore[attr-defined]
        deque(map(dict.__setitem__, map(vars, assets), repeat(field.name), new), 0)  # type: ignore[arg-type]
        links = index.of[slots]
        alone = np.fromiter(
            map(is_, map(index.components.__getitem__, links.tolist()), assets), bool
        )
        alone &= np.fromiter(map(is_, map(attrgetter("_signal"), assets), repeat(None)), bool)
        alone &= ~np.fromiter(map(contains, map(vars, assets), repeat("_variants")), bool)
        alone[alone] = np.fromiter(map(len, map(_watchers, compress(assets, alone))), int) == 1
        index.notice_many(links[alone], field.part)
        for asset in compress(assets, ~alone):
            asset._changed(field.part)


_watchers = attrgetter("_watchers")


def _holds_numbers(field: Any, domain: Domain) -> bool:
    if not isinstance(field, Setting):
        return False
    if isinstance(field.default, tuple):
        return hasattr(field.default, "x") or isinstance(field.default, Color)
    return domain.type in (float, int, bool) or (domain.type is Vec2 and not domain.optional)


def _has_hooks(cls: type, field: Setting[Any]) -> bool:
    """Whether an assignment does more than to store the value and report it."""
    base = Drawable if issubclass(cls, Drawable) else Tracked
    own = (getattr(cls, name) is not getattr(base, name) for name in ("_store", "notice"))
    return any(own) or type(field) is not Setting or cls._changed is not Tracked._changed  # type: ignore[attr-defined]


def _checked(label: str, field: Setting[Any], domain: Domain, value: Any, count: int) -> list[Any]:
    """A value for each row."""
    if isinstance(field.default, Color) and value is not None:
        array = as_colors(label, value)
    else:
        array = np.zeros(()) if value is None else checks.numbers(label, value)
    if array.ndim <= len(field.shape):
        return [field.check(label, value.tolist() if type(value) is np.ndarray else value)] * count
    if len(array) != count or array.ndim > len(field.shape) + 1:
        raise BadValueError(
            f"{label} needs one value, or one for each of {count} entities, not {array.shape}."
        )
    if isinstance(field.default, Color):
        return list(map(tuple.__new__, repeat(Color), array.tolist()))
    if domain.type is Vec2 and array.shape[1:] == (2,) and count:
        for end in (array.min(), array.max()):
            field.check(label, (end, end))
        return list(
            map(tuple.__new__, repeat(Vec2), zip(*array.T.astype(float).tolist(), strict=True))
        )
    if domain.type is not float:
        return [field.check(label, one) for one in array.tolist()]
    absent = np.isnan(array) & domain.optional
    if len(given := array[~absent]):  # A range is checked by its ends.
        field.check(label, given.min().item()), field.check(label, given.max().item())
    return np.where(absent, None, array.astype(float)).tolist()  # type: ignore[call-overload, no-any-return]
