"""Reconciling the store with plain esper calls: the one scan that visits every entity."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import esper

from ecsgl.components.spatial.hierarchy import Parent
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.columns import Column, is_bound
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.store import Store


def reconcile(store: Store, *, renumbered: bool) -> None:
    """Make the store mirror esper's current world."""
    database = esper_bridge.entities()
    gone = list(store.slot_of)[::-1] if renumbered else store.slot_of.keys() - database.keys()
    for entity in gone:
        store.remove(entity)
    changed = {e: held for e, held in database.items() if not store.matches(e, held)}
    for entity in changed.keys() & store.slot_of.keys():
        store.release(entity, changed[entity])  # First, since a handle may have changed hands.
    for entity, held in changed.items():
        mirror(store, entity, held)


def mirror(store: Store, entity: int, held: Mapping[type, Any]) -> None:
    """Mirror one entity. A column component that another entity has is replaced by a copy."""
    for cls in borrowed(store, entity, held):
        esper.add_component(entity, held[cls].copy(), cls)
    if entity in store.slot_of:
        store.update(entity, held)
    else:
        store.insert(entity, tuple(held), tuple(held.values()))


def borrowed(store: Store, entity: int, held: Mapping[type, Any]) -> list[type]:
    """The types of an entity's column components that are handles on another's row."""
    slot = store.slot_of.get(entity)
    return [
        cls
        for cls, component in held.items()
        if isinstance(component, Column)
        and is_bound(component)
        and (slot is None or not store.table(type(component)).binds(slot, component))
    ]


def mend_hierarchy(store: Store) -> None:
    """Make roots of orphans. Break each cycle too, and then report it."""
    database = esper_bridge.entities()
    parents = store.links["parent"]
    settled: set[int] = set()
    cycles = []

    def detach(entity: int) -> None:
        esper.remove_component(entity, Parent)
        store.update(entity, database[entity])

    for number in parents.numbers():
        if parents.components[number].entity not in database:
            for orphan in store.entity_at[parents.users_of([number])].tolist():
                detach(orphan)
    for entity in sorted(parents.components[number].entity for number in parents.numbers()):
        path = set()
        while entity not in settled and Parent in database[entity]:
            if entity in path:
                cycles.append(entity)
                detach(entity)
                break
            path.add(entity)
            entity = database[entity][Parent].entity
        settled |= path
    if cycles:
        raise BadValueError(
            f"Plain esper calls made entity {cycles[0]} its own ancestor, so its Parent was "
            "removed. world.add(entity, Parent(...)) refuses a cycle at your line."
        )
