"""Which entities' components came, went or were edited, found without visiting the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import is_
from typing import Any

import numpy as np

from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.ecs.columns import Column
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown, merge
from ecsgl.world import rules
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.world import World


class Changes:
    """A reader of the changes to a world's components of some types, or of their subclasses.

    Edits are seen in columns, but for the fields named in `ignore`, and in what is `Tracked`.
    """

    def __init__(self, world: World, *types: type, ignore: Iterable[str] = ()) -> None:
        self._world = checks.instance(World)("The world of Changes", world)
        self._store, self._types = world.store, tuple(map(rules.a_type, types))
        ignored = checks.several(checks.text)("ignore", ignore)
        self._written = [
            written.reader()
            for table in (world.store.table(cls) for cls in types if issubclass(cls, Column))
            for field, written in zip(table.fields, table.written, strict=True)
            if field.name not in ignored
        ]
        self._restructured = world.store.restructured.reader()
        self._generation = -1
        self._entity_at = np.zeros(0, np.intp)  # By slot, if it has any of the types.
        self._held: dict[int, list[Any]] = {}  # By slot.
        self._roles: dict[str, DirtyReader] = {}  # The store hears of these assets' edits already.
        self._others = _Users()

    def take(self) -> Rows:
        """The entities with changes since the last call, ascending. Some may have been despawned.

        The first call gives all that have such a component, as does the first after an interrupt.
        """
        self._world.sync()
        store = self._store
        store.flush()
        afresh, self._generation = self._generation != store.generation, -1
        self._entity_at = grown(self._entity_at, store.capacity)
        slots = self._restructured.take()
        if afresh:
            slots = np.arange(len(store.archetype_at))
        gone, came = self._compare(slots) if len(slots) else ([], [])
        edited = [slots] if afresh else []
        edited += map(DirtyReader.take, self._written)
        for role, reader in self._roles.items():
            if len(numbers := reader.take()):
                index = store.links[role]
                own = {cls: issubclass(cls, self._types) for cls in index.types}
                edited.append(index.slots_of(numbers[index.by_type(numbers, own) != 0]))
        found, came = NO_ROWS, came + self._others.take()
        if came or any(map(len, edited)):
            found = self._entity_at[merge(*edited)]
            if came:
                found = np.concatenate([found, self._entity_at[came], np.array(gone, np.intp)])
            found = distinct(found[found != 0])
        self._generation = store.generation
        return found

    def _compare(self, slots: Rows) -> tuple[list[int], list[int]]:
        """The entities that had other components, and the slots that have."""
        store, gone, came = self._store, [], []
        archetypes = list(map(store.archetype_at.__getitem__, slots.tolist()))
        places = {
            one: [at for at, cls in enumerate(one.types) if issubclass(cls, self._types)]
            for one in set(archetypes)
        }
        wanted = np.fromiter(map(bool, map(places.get, archetypes)), bool, len(slots))
        for slot in slots[wanted | (self._entity_at[slots] != 0)].tolist():
            held = list(
                map(store.components_at(slot).__getitem__, places[store.archetype_at[slot]])
            )
            held += [store.table(type(c)).held(slot) for c in held if _holds(c)]
            entity, had = store.entity_at.item(slot), self._held.get(slot, [])
            before = self._entity_at.item(slot)
            if entity == before and len(had) == len(held) and all(map(is_, had, held)):
                continue
            gone.append(before)
            came.append(slot)
            self._others.replace(slot, had, [one for one in held if self._needs_watching(one)])
            self._entity_at[slot], self._held[slot] = entity if held else 0, held
        return gone, came

    def _needs_watching(self, component: Any) -> bool:
        if not (isinstance(component, Tracked) and isinstance(component, self._types)):
            return False
        if (role := component.role) and role not in self._roles:
            self._roles[role] = self._store.links[role].changed.reader()
        return not role


class Teleports:
    """A reader of the entities that were put somewhere at once, and did not travel there."""

    def __init__(self, world: World) -> None:
        self._world = checks.instance(World)("The world of Teleports", world)
        self._jumped = world.store.table(Transform).jumped.reader()

    def take(self) -> Rows:
        """Those that were teleported, restored or given a new `Transform` since the last call."""
        self._world.sync()
        found = self._world.store.entity_at[self._jumped.take()]
        return distinct(found[found != 0])


def was_spawned(world: World, entity: int) -> bool:
    """Whether a world has or once had an entity of this number."""
    with esper_bridge.current(checks.instance(World)("The world", world).name):
        return 0 < checks.entity("The entity", entity) < esper_bridge.next_number()


def _holds(component: Any) -> bool:
    return isinstance(component, Column) and bool(component.holds)


class _Users:
    """Watches assets that play no role in a frame, and knows the slots that carry each."""

    limits = ()

    def __init__(self) -> None:
        self._slots: dict[Tracked, set[int]] = {}
        self._edited: set[Tracked] = set()

    def replace(self, slot: int, old: list[Any], new: list[Tracked]) -> None:
        for asset in old:
            if isinstance(asset, Tracked) and asset in self._slots:
                self._slots[asset].discard(slot)
                if not self._slots[asset]:
                    del self._slots[asset]
                    asset.unwatch(self)
        for asset in new:
            if asset not in self._slots:
                asset.watch(self)
            self._slots.setdefault(asset, set()).add(slot)

    def take(self) -> list[int]:
        edited, self._edited = self._edited, set()
        return [slot for asset in edited for slot in self._slots.get(asset, ())]

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        self._edited.add(watched)

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        return iter(())
