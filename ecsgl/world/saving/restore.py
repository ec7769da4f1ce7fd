"""Restoring in place: arrays find what differs from a plan, and Python runs only for that."""

from __future__ import annotations

from itertools import repeat
from operator import eq
from typing import Any

import esper
import numpy as np

from ecsgl.components.spatial.hierarchy import Parent, ValueComponent
from ecsgl.components.spatial.upright import UPS
from ecsgl.core import collector
from ecsgl.core.interrupts import completed
from ecsgl.core.schema import remapped, schema
from ecsgl.ecs.columns import Column, Many, from_cells
from ecsgl.maths.rows import Rows, as_index, distinct
from ecsgl.world.animation.player import Player
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.bridge.mirror import Mirror
from ecsgl.world.saving import objects
from ecsgl.world.saving.plan import Columns, Group, Objects, RestorePlan
from ecsgl.world.saving.snapshot import identities
from ecsgl.world.store import Store
from ecsgl.world.views import IsView


class Restore:
    """Each step can be run again, so one that is cut short is finished."""

    def __init__(self, mirror: Mirror, player: Player, plan: RestorePlan) -> None:
        self._mirror, self._store, self._player, self._plan = mirror, mirror.store, player, plan
        self._kept = {plan.moves.get(entity, entity) for entity in plan.kept}
        self._renumbered = self._renumbering() if plan.moves else {}
        self._references = self._references_to_moved() if plan.moves else []
        self._begun = False

    @completed
    def run(self) -> None:
        mirror, plan = self._mirror, self._plan
        again, self._begun = self._begun, True
        with collector.paused():
            self._renumber()
            if again or plan.moves:
                mirror.rescan(torn=again)
            for edit in plan.edits:
                objects.overwrite(*edit)
            found = self._match()
            found = [self._restructure(*pair) for pair in zip(plan.groups, found, strict=True)]
            self._seat_views()
            UPS[esper.current_world] = plan.up
            esper_bridge.number_from(plan.next)
            esper.clear_cache()
            mirror.probe.reset()
            self._player.resume(plan.animation_time)
            for group, slots in zip(plan.groups, found, strict=True):
                _write_columns(self._store, group, slots)

    def _renumbering(self) -> dict[int, dict[type, Any]]:
        """What entities hold once some have moved. The plan gives the saved ones their parents."""
        moves, changed = self._plan.moves, {}
        concerned = {*moves, *moves.values()}
        for entity, held in esper_bridge.entities().items():
            parent = held[Parent].entity if Parent in held else 0
            if entity in moves or (parent in concerned and entity not in concerned):
                own = changed[moves.get(entity, entity)] = dict(held)
                if own.pop(Parent, None) and entity in self._plan.kept:
                    own[Parent] = Parent(moves.get(parent, parent))
        return changed

    def _references_to_moved(self) -> list[tuple[Any, str, Any]]:
        database, moves = esper_bridge.entities(), self._plan.moves
        return [
            (one, name, new)
            for entity in self._plan.kept
            for one in database[entity].values()
            for name, info in schema(type(one)).items()
            if info.writable and (info.domain.item or info.domain).entity
            if (new := remapped(old := getattr(one, name), info.domain, lambda e: moves.get(e, e)))
            if new != old
        ]

    def _renumber(self) -> None:
        database = esper_bridge.entities()
        for entity in self._plan.moves.keys() - self._renumbered.keys():
            database.pop(entity, None)
        for entity, held in self._renumbered.items():
            database[entity] = dict(held)
            if IsView in held:
                held[IsView].entity = entity
        for reference in self._references:
            setattr(*reference)

    def _match(self) -> list[Rows]:
        """Delete what is not to stay. Returns each group's slots; -1 for an entity to make."""
        store, plan = self._store, self._plan
        order = store.entity_at.argsort(kind="stable")
        numbers = store.entity_at[order]
        doomed, found = store.entity_at != 0, []
        for entities, _ in plan.groups:
            places = _places_in(numbers, entities)
            found.append(slots := np.where(numbers[places] == entities, order[places], -1))
            doomed[slots[slots >= 0]] = False
        gone = set(store.entity_at[doomed].tolist()) - self._kept
        database = esper_bridge.entities()
        children = [one for one in self._kept if Parent in database.get(one, ())]
        while orphans := [one for one in children if database[one][Parent].entity in gone]:
            children = list(set(children) - set(orphans))
            for entity in orphans:  # As in a despawn.
                if IsView in database[entity]:
                    self._put(
                        entity, {k: v for k, v in database[entity].items() if k is not Parent}
                    )
                else:
                    gone.add(entity)
        for entity in gone:
            esper.delete_entity(entity, immediate=True)
            store.remove(entity)
        return found

    def _restructure(self, group: Group, slots: Rows) -> Rows:
        """Give a group's entities their components. Returns their slots."""
        store, database = self._store, esper_bridge.entities()
        types = tuple(group.components)
        promised = [entity for entity, cls in self._plan.handles if cls in types]
        bulk = slots < 0
        if promised:
            bulk &= ~np.isin(group.entities, promised)
        rows = (~(bulk | _are_alike(store, group, slots))).nonzero()[0]
        given = {cls: _objects(source, rows) for cls, source in group.components.items()}
        for at, (row, entity) in enumerate(zip(rows, group.entities[rows].tolist(), strict=True)):
            old, held = database.get(entity, {}), {}
            for cls, own in given.items():
                held[cls] = (
                    self._handle(entity, cls, old, own[at]) if issubclass(cls, Column) else own[at]
                )
            self._put(entity, held)
            slots[row] = store.slot_of[entity]
        if len(new := bulk.nonzero()[0]):
            slots[new] = self._spawn(group, new)
        if len(rows) or len(new):  # A joint or a target may have come back.
            for index in (store.links["skin"], store.links["morph"]):
                index.changed.mark_many(np.array(index.numbers(), np.intp))
        return slots

    def _handle(self, entity: int, cls: type[Column], old: dict[type, Any], asset: Any) -> Column:
        if (own := old.get(cls)) is None:
            own = self._plan.handles.get((entity, cls)) or from_cells(cls, {}, [])
            own._cells = [*cls._defaults, *([(asset,)] if cls.holds else [])]
        return own

    def _put(self, entity: int, held: dict[type, Any]) -> None:
        esper_bridge.put(entity, held)
        if entity in self._store.slot_of:
            self._store.update(entity, held)
        else:
            self._store.insert(entity, tuple(held), tuple(held.values()))

    def _spawn(self, group: Group, rows: Rows) -> list[int]:
        store, entities = self._store, group.entities[rows].tolist()
        slots, columns = store.allocate(len(rows)), dict[type, list[Any]]()
        for cls, source in group.components.items():
            if isinstance(source, Columns):
                assert issubclass(cls, Column)
                held = tuple(source.held.at(rows)) if source.held else ()
                columns[cls] = store.table(cls).attach_many(slots, Many(cls, {}, held))
            else:
                columns[cls] = source.at(rows)
        each = zip(*columns.values(), strict=True) if columns else repeat((), len(rows))
        esper_bridge.put_many(entities, tuple(columns), each)
        store.insert_many(entities, slots, columns)
        return slots

    def _seat_views(self) -> None:
        mirror, database = self._mirror, esper_bridge.entities()
        live = [view for view in mirror.views if not view.vacant or view.entity in self._kept]
        mirror.views = list(dict.fromkeys([*live, *self._plan.views.values()]))
        for view in mirror.views:
            view.remember(database[view.entity])


def _places_in(ascending: Rows, wanted: Rows) -> Any:
    """Where each is, if it is there. Mostly they are one run."""
    first = int(ascending.searchsorted(wanted[0]))
    if np.array_equal(ascending[run := slice(first, first + len(wanted))], wanted):
        return run
    return ascending.searchsorted(wanted).clip(max=len(ascending) - 1)


def _objects(source: Objects | Columns, rows: Rows) -> list[Any]:
    values = source.held if isinstance(source, Columns) else source
    return values.at(rows) if values else [None] * len(rows)


def _are_alike(store: Store, group: Group, slots: Rows) -> Any:
    """Which entities have just the group's types, and its very objects."""
    archetype = store.archetype(tuple(group.components))
    places = np.full(store.capacity + 1, -1)
    places[np.array(archetype.slots, np.intp)] = np.arange(len(archetype.slots))
    alike = (places := places[slots]) >= 0
    sole = {at[0]: index for index, at in archetype.roles.items() if len(at) == 1}
    for at, cls in enumerate(archetype.types) if alike.any() else ():
        if isinstance(values := group.components[cls], Columns):
            continue
        if (index := sole.get(at)) is not None and 16 * len(values.distinct) < len(slots):
            numbers = np.fromiter(map(index.number, values.distinct), np.intp)
            alike &= index.of[slots] == values.spread(numbers)
            continue
        own = archetype.components[at :: archetype.width]
        same = identities(own)[places] == values.spread(identities(values.distinct))
        if issubclass(cls, ValueComponent) and len(rows := (alike & ~same).nonzero()[0]):
            same[rows] = list(map(eq, map(own.__getitem__, places[rows].tolist()), values.at(rows)))
        alike &= same
    return alike


def _write_columns(store: Store, group: Group, slots: Rows) -> None:
    index = as_index(slots) if (slots[1:] > slots[:-1]).all() else slots
    for cls, source in group.components.items():
        if not (isinstance(source, Columns) and issubclass(cls, Column)):
            continue
        table = store.table(cls)
        for field, stored, written in zip(table.fields, table.arrays, table.written, strict=True):
            saved, bits = source.arrays[field.name], f"u{stored.itemsize}"
            differs = (stored[index].view(bits) != saved.view(bits)).ravel().nonzero()[0]
            if 4 * len(differs) > len(slots):
                at, own = index, saved
            elif len(rows := distinct(differs // (saved.size // len(slots)))):
                at, own = slots[rows], saved[rows]
            else:
                continue
            written.mark_many(at)
            table.jumped.mark_many(at)
            stored[at] = own
        if source.held:
            now = identities(list(map(table.held, slots.tolist())))
            rows = (now != source.held.spread(identities(source.held.distinct))).nonzero()[0]
            for slot, asset in zip(slots[rows].tolist(), source.held.at(rows), strict=True):
                table.hold(slot, asset)
