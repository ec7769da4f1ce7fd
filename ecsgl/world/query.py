"""Queries: the entities that have some component types, one at a time or in bulk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.hierarchy import Internal
from ecsgl.core.errors import EcsglError
from ecsgl.ecs.column_batches import ObjectBatch, QueryBatch, batch_type
from ecsgl.ecs.columns import Column
from ecsgl.ecs.tracked import Tracked
from ecsgl.ecs.working_copies import WorkingCopies
from ecsgl.maths.rows import NO_ROWS, Index, Rows, as_index, read_only
from ecsgl.world import asset_batch
from ecsgl.world.archetype import Archetype, Types
from ecsgl.world.store import Store
from ecsgl.world.views import IsView

_REVISION = attrgetter("revision")


def is_listed(held: Iterable[type], named: Types = ()) -> bool:
    """A view is listed only if `Camera` is named, and an `Internal` entity only if its mark is."""
    marks = (Camera if cls is IsView else cls for cls in held if issubclass(cls, IsView | Internal))
    return all(mark in named for mark in marks)


class Matches:
    """The entities that have some types. It is redone only if a matching archetype has changed."""

    def __init__(self, store: Store, types: Types) -> None:
        self.store, self.types = store, types
        self.places: dict[Archetype, list[int]] = {}  # Where each type is among the components.
        self.entities = self.slots = NO_ROWS
        self.index: Index = NO_ROWS
        self._archetypes, self._archetypes_seen = store.archetypes, 0
        self._revisions = 0
        self._column_batches = {cls: batch_type(cls) for cls in types if issubclass(cls, Column)}

    def learn_archetypes(self) -> None:
        archetypes = self.store.archetypes
        if archetypes is not self._archetypes:  # Some have been freed.
            self.places, self._archetypes_seen, self._revisions = {}, 0, -1
            self._archetypes = archetypes
        if self._archetypes_seen == len(archetypes):
            return
        for types, archetype in islice(archetypes.items(), self._archetypes_seen, None):
            if set(self.types) <= set(types) and is_listed(types, self.types):
                self.places[archetype] = [types.index(cls) for cls in self.types]
        self._archetypes_seen = len(archetypes)

    def refresh(self) -> None:
        self.learn_archetypes()
        revisions = sum(map(_REVISION, self.places))
        if revisions == self._revisions:
            return
        packed = b"".join([archetype.slots for archetype in self.places])
        slots = np.frombuffer(packed, np.int32).astype(np.intp)
        entities = self.store.entity_at[slots]
        order = entities.argsort(kind="stable")
        self.entities, self.slots = read_only(entities[order]), slots[order]
        self.index = as_index(self.slots) if (np.diff(self.slots) == 1).all() else self.slots
        self._revisions = revisions

    def batches(self, get: Callable[..., Any]) -> tuple[QueryBatch, ...]:
        """One for each type. `get` is the world's."""
        store, made = self.store, list[QueryBatch]()
        for cls in self.types:
            entities = self.entities.view()
            if kind := self._column_batches.get(cls):
                made.append(kind(entities, WorkingCopies(store.table(cls), self.slots, self.index)))
            elif issubclass(cls, Tracked) and cls.role:
                fetch = partial(get, component_type=cls)
                made.append(asset_batch.AssetBatch(entities, fetch, self.slots, store, cls))
            else:
                made.append(ObjectBatch(entities, partial(get, component_type=cls)))
        return tuple(made)


class Query:
    """Iterate for `(entity, components)`, or enter it for a batch of each type.

    Either way it covers the entities that matched at the start, in ascending order. Spawning and
    despawning meanwhile is safe: a loop skips what has gone, and a batch does not write to it.
    """

    def __init__(self, matches: Matches, sync: Callable[[], None], get: Callable[..., Any]) -> None:
        self._matches, self._sync, self._get = matches, sync, get
        self._open: list[tuple[QueryBatch, ...]] = []

    def _found(self) -> Matches:
        self._sync()
        self._matches.refresh()
        return self._matches

    @property
    def entities(self) -> Rows:
        """Their numbers, ascending and read-only. It is one array until they change."""
        return self._found().entities

    def __len__(self) -> int:
        return len(self._found().entities)

    def __iter__(self) -> Iterator[tuple[int, tuple[Any, ...]]]:
        found = self._found()
        store = found.store
        for entity in found.entities.tolist():
            slot = store.slot_of.get(entity)
            if slot is None:
                continue
            if store.archetype_at[slot] not in found.places:
                found.learn_archetypes()
            if (places := found.places.get(store.archetype_at[slot])) is not None:
                yield entity, tuple(map(store.components_at(slot).__getitem__, places))

    def __enter__(self) -> tuple[Any, ...]:
        found = self._found()
        batches = found.batches(self._get)
        self._open.append(batches)
        for batch in batches:
            batch._open()
        return batches

    def __exit__(self, *error: object) -> None:
        try:
            _expire(*self._open[-1])
        except EcsglError:
            self._open.pop()
            raise
        self._open.pop()

    def __del__(self) -> None:
        """An interrupt can keep a block from ending."""
        for batches in getattr(self, "_open", ()):
            with suppress(EcsglError):
                _expire(*batches)


def _expire(*batches: QueryBatch) -> None:
    """All of them, even if one refuses what was written into it."""
    if batches:
        try:
            batches[-1].expire()
        finally:
            _expire(*batches[:-1])
