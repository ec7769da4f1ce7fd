"""The batch that a query hands out for a type of asset: a sequence, with its numbers as arrays."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import compress, repeat
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError, BadValueError, suggest
from ecsgl.core.interrupts import completed
from ecsgl.core.schema import Domain, schema
from ecsgl.ecs.column_batches import ObjectBatch
from ecsgl.ecs.pool import Packed
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import Color, as_colors
from ecsgl.maths.rows import Rows, any_in_row, as_index, differences, gather
from ecsgl.maths.vectors import Vec2
from ecsgl.world.store import Store


class AssetBatch(ObjectBatch):
    """A field that holds numbers reads as an array, with NaN for None. It can be assigned one
    value, or one for each entity; if one is refused, none is written. Writes into the array reach
    the world when the block ends."""

    __slots__ = ("_copies", "_index", "_slots", "_store", "_type")

    def __init__(
        self, entities: Rows, fetch: Callable[[int], Any], slots: Rows, store: Store, cls: Any
    ) -> None:
        super().__init__(entities, fetch)
        self._slots, self._store, self._type = slots, store, cls
        self._index = store.links[cls.role]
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
        field, domain = self._field(name)
        array = np.full((len(self), *field.shape), field.default, float)
        if isinstance(field, Packed):
            rows, _, places = self._pooled()
            array[rows] = field.read(self._type._pool, places)
        else:
            rows, _, assets = self._assets()
            array[rows] = field.gather(assets)
        whole = domain.type in (bool, int) and not domain.optional
        return array.astype(domain.type) if whole else array

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
            return
        field, domain = self._field(name)
        values = _checked(f"{self._type.__name__}.{name}", field, domain, value, len(self))
        if isinstance(field, Packed):
            self._set_packed(field, np.asarray(values, float).reshape(-1, field.width))
        else:
            self._set(field, _listed(field, domain, values, len(self)))
        for copy in self._copies.get(name, ()):
            copy[...] = self._read(name)

    def _set(self, field: Setting[Any], values: list[Any]) -> None:
        rows, links, assets = self._assets()
        if len(rows) < len(values):
            values = list(map(values.__getitem__, rows.tolist()))
        if _has_hooks(self._type, field):
            for asset, one in zip(assets, values, strict=True):
                field.__set__(asset, one)
            return
        if not all(changed := list(map(ne, field.values(assets), values))):
            links = links[np.array(changed, bool)]
            assets, values = [*compress(assets, changed)], [*compress(values, changed)]
        self._write(field, links, assets, values)

    def _set_packed(self, field: Packed[Any], values: NDArray[Any]) -> None:
        rows, links, places = self._pooled()
        new = values.take(rows, axis=0, mode="clip")  # One may stand for all.
        old = field.read(self._type._pool, places).reshape(new.shape)
        changed = as_index(any_in_row(differences(np.ascontiguousarray(old), new)).nonzero()[0])
        self._write_packed(field, links[changed], places[changed], gather(new, changed))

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

    def _find(self) -> tuple[Rows, Rows, dict[int, Any]]:
        """The rows whose entities still have the component, and its links. Where another has the
        role, or shares it, the link is 0, and the component is given by its place in those rows."""
        store, cls, others = self._store, self._type, dict[int, Any]()
        rows = (store.entity_at[self._slots] == self._entities).nonzero()[0]
        links = self._index.of.take(self._slots.take(rows)).astype(np.intp)
        found = self._index.by_type(links, {cls: 1}) != 0
        if np.count_nonzero(found) == len(found):
            return rows, links, others
        links *= found
        for at in (~found).nonzero()[0].tolist():
            for one in store.components_at(self._slots.item(rows[at])):
                if type(one) is cls:
                    others[at], found[at] = one, True
        links = links[found]
        places = (links == 0).nonzero()[0].tolist()
        return rows[found], links, dict(zip(places, others.values(), strict=True))

    def _assets(self) -> tuple[Rows, Rows, list[Any]]:
        """Those rows and links, and the components."""
        rows, links, others = self._find()
        assets = list(map(self._index.components.__getitem__, links.tolist()))
        for at, asset in others.items():
            assets[at] = asset
        return rows, links, assets

    def _pooled(self) -> tuple[Rows, Rows, Rows]:
        """Those rows and links, and the components' places in their pool."""
        rows, links, others = self._find()
        places = self._index.pool_rows.take(links)
        for at, asset in others.items():
            places[at] = asset._row
        return rows, links, places

    @completed
    def _write_packed(self, field: Packed[Any], links: Rows, places: Rows, new: Any) -> None:
        pool = self._type._pool
        pool.write(places, field.column, new)
        alone = pool.are_alone(places) & (links != 0)
        self._index.notice_many(links[alone], field.part)
        for asset in pool.owners(places[~alone]):
            asset._changed(field.part)

    @completed
    def _write(self, field: Setting[Any], links: Rows, assets: list[Any], new: list[Any]) -> None:
        """Python runs only for an asset that more than this world's index has to hear of."""
        states: list[Any] = list(map(vars, assets))
        deque(map(dict.__setitem__, states, repeat(field.name), new), 0)
        watchers = map(len, map(dict.get, states, repeat("_watchers"), repeat(())))
        alone = (np.fromiter(watchers, np.intp, len(states)) == 1) & (links != 0)
        alone &= np.fromiter(map(_READERS.isdisjoint, states), bool, len(states))
        self._index.notice_many(links[alone], field.part)
        for asset in compress(assets, (~alone).tolist()):
            asset._changed(field.part)


_READERS = frozenset({"_signal", "_variants"})  # What an asset has once it is read.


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


def _checked(label: str, field: Setting[Any], domain: Domain, value: Any, count: int) -> Any:
    """A list of one value for all rows; or one for each, in a list or as an array of floats."""
    if isinstance(field.default, Color) and value is not None:
        array = as_colors(label, value)
    else:
        array = np.zeros(()) if value is None else checks.numbers(label, value)
    if array.ndim <= len(field.shape):
        return [field.check(label, value.tolist() if type(value) is np.ndarray else value)]
    if len(array) != count or array.ndim > len(field.shape) + 1:
        raise BadValueError(
            f"{label} needs one value, or one for each of {count} entities, not {array.shape}."
        )
    if isinstance(field.default, Color):
        return array
    if domain.type is Vec2 and array.shape[1:] == (2,) and count:
        for end in (array.min(), array.max()):
            field.check(label, (end, end))
        return array.astype(float)
    if domain.type is not float:
        return [field.check(label, one) for one in array.tolist()]
    given = array[~np.isnan(array)] if domain.optional else array  # NaN is None.
    if len(given):  # A range is checked by its ends.
        field.check(label, given.min().item()), field.check(label, given.max().item())
    return array.astype(float)


def _listed(field: Setting[Any], domain: Domain, values: Any, count: int) -> list[Any]:
    """What was checked, as the value to store for each row."""
    if isinstance(values, list):
        return values * count if len(values) == 1 else values
    if values.ndim == 1:
        floats: list[Any] = values.tolist()
        return [None if one != one else one for one in floats] if domain.optional else floats
    kind = Color if isinstance(field.default, Color) else Vec2
    return list(map(tuple.__new__, repeat(kind), values.tolist()))
