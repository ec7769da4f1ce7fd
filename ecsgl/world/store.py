"""The store: a world's mirror of what esper holds, as arrays addressed by slot.

A slot is a small number that an entity has for life, and that is used again afterwards.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain, product, repeat
from operator import is_
from typing import Any

import numpy as np

from ecsgl.core.limits import Limits
from ecsgl.ecs.columns import Column, ColumnTable, table_of
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.maths.rows import Rows, grown
from ecsgl.world import holding
from ecsgl.world.archetype import Archetype, Arrange, Types, arranged
from ecsgl.world.asset_index import ROLES, AssetIndex
from ecsgl.world.events import Events

_SPARE_LAYOUTS = 64


class Store:
    """Every change of an entity's components marks its slot in `restructured`."""

    def __init__(self, world: str | None = None) -> None:
        self.world = world  # The name of the esper world.
        self.events = Events()
        self.slot_of: dict[int, int] = {}
        self.entity_at = np.zeros(0, np.intp)  # 0: the slot is free.
        self.archetype_at: list[Archetype] = []
        self.archetypes: dict[Types, Archetype] = {}  # It grows, until a new one replaces it.
        self.types: set[type] = set()  # Those of the archetypes.
        self.tables: dict[type[Column], ColumnTable] = {}
        self.limits: list[Limits] = []  # Of each app that draws it.
        self.links: dict[str, AssetIndex] = {}
        self.links.update(
            {role: AssetIndex(self.events, self.links, self.limits) for role in ROLES}
        )
        self.restructured = DirtySet()
        self.indexes: dict[type, Any] = {}  # What spatial queries keep between calls, by class.
        self.torn = False  # Whether a change was cut short, so that all must be mirrored afresh.
        self.generation = 0  # How often that has been done. It renumbers the assets.
        self._place = array("i")  # Of each slot, in its archetype's list.
        self._free: list[int] = []  # A heap: the GPU's tables have room only for the low slots.
        self._layouts: dict[Types, tuple[Archetype, Arrange]] = {}  # By types in any order.
        self._sweep_at = _SPARE_LAYOUTS
        self._nothing, _ = self._layout(())
        self._reserve(64)

    @property
    def capacity(self) -> int:
        return len(self.entity_at)

    def end(self) -> int:
        """The slot after the highest that is in use. It takes a scan."""
        return int(self.entity_at.nonzero()[0].max(initial=-1)) + 1

    def slots_of(self, entities: Rows) -> Rows:
        """-1 for those that do not exist."""
        return np.fromiter(map(self.slot_of.get, entities.tolist(), repeat(-1)), np.intp)

    def table(self, cls: type[Column]) -> ColumnTable:
        if cls not in self.tables:
            self.tables[cls] = (
                holding.HoldingTable(cls, self) if cls.holds else ColumnTable(cls, self.capacity)
            )
            self.tables[cls].world = self.world
        return self.tables[cls]

    def archetype(self, types: Types) -> Archetype:
        return self._layout(types)[0]

    def flush(self) -> None:
        """Store what has been written into the arrays of queries that are still open."""
        for table in self.tables.values():
            for batch in table.batches:
                batch.flush()

    def components_at(self, slot: int) -> list[Any]:
        archetype = self.archetype_at[slot]
        start = self._place[slot] * archetype.width
        return archetype.components[start : start + archetype.width]

    def matches(self, entity: int, held: Mapping[type, Any]) -> bool:
        """Whether the mirror of an entity has exactly these components."""
        slot = self.slot_of.get(entity)
        if slot is None:
            return False
        archetype, arrange = self._layouts.get(types := tuple(held)) or self._layout(types)
        return self.archetype_at[slot] is archetype and all(
            map(is_, self.components_at(slot), arrange(tuple(held.values())))
        )

    def insert(self, entity: int, types: Types, components: Sequence[Any]) -> None:
        """Mirror a new entity. Its column components must be loose."""
        if not self._free:
            self._free += self._new_slots(32)
        slot = self.slot_of[entity] = heappop(self._free)
        self.entity_at[slot] = entity
        archetype, components = self._enter(slot, types, components)
        for at, table in archetype.columns:
            table.attach(slot, components[at])
        for index, places in archetype.roles.items():
            if len(places) == 1:
                index.link(slot, components[places[0]])
            else:
                index.link(slot, _one([components[at] for at in places]))

    def allocate(self, count: int) -> list[int]:
        """Slots for `insert_many`, ascending."""
        reused = [heappop(self._free) for _ in range(min(count, len(self._free)))]
        return [*reused, *self._new_slots(count - len(reused))]

    def insert_many(
        self, entities: list[int], slots: list[int], columns: Mapping[type, Sequence[Any]]
    ) -> None:
        """Mirror new entities whose column components are attached already."""
        (archetype, _), rows = self._layout(tuple(columns)), np.array(slots, np.intp)
        self.slot_of.update(zip(entities, slots, strict=True))
        self.entity_at[rows] = entities
        for place, slot in enumerate(slots, len(archetype.slots)):
            self.archetype_at[slot], self._place[slot] = archetype, place
        archetype.slots.extend(slots)
        ordered = map(columns.__getitem__, archetype.types)
        archetype.components += chain.from_iterable(zip(*ordered, strict=True))
        archetype.revision += 1
        self.restructured.mark_many(rows)
        for index, places in archetype.roles.items():
            own = [columns[archetype.types[at]] for at in places]
            if all(one is column[0] for column in own for one in column):
                index.link_many(rows, _one([column[0] for column in own]))
            else:
                for slot, *components in zip(slots, *own, strict=True):
                    index.link(slot, _one(components))

    def release(self, entity: int, held: Mapping[type, Any]) -> None:
        """Detach the column components that are not among `held`: the first half of `update`."""
        slot = self.slot_of[entity]
        components = self.components_at(slot)
        for at, table in self.archetype_at[slot].columns:
            handle = components[at]
            if held.get(table.type) is not handle:
                table.detach(slot, handle, dead=table.type in held)

    def update(self, entity: int, held: Mapping[type, Any]) -> None:
        """Mirror the components that a known entity has now. New column ones must be loose."""
        self.release(entity, held)
        slot = self.slot_of[entity]
        material = self._material(slot)
        before, had = self._leave(slot)
        archetype, components = self._enter(slot, tuple(held), tuple(held.values()))
        for at, table in archetype.columns:
            if not table.binds(slot, components[at]):
                table.attach(slot, components[at])
        for index in before.roles | archetype.roles:
            old, new = before.in_role(index, had), archetype.in_role(index, components)
            if len(old) == len(new) and all(map(is_, old, new)):
                continue
            index.unlink(slot)
            if new:
                index.link(slot, _one(new))
        self.events.material_replaced(entity, material, self._material(slot))

    def remove(self, entity: int) -> None:
        slot = self.slot_of.pop(entity)
        archetype = self.archetype_at[slot]
        start = self._place[slot] * archetype.width
        for at, table in archetype.columns:  # First, so that `clear` finds every bound handle.
            table.detach(slot, archetype.components[start + at], dead=True)
        self._leave(slot)
        for index in archetype.roles:
            index.unlink(slot)
        self.entity_at[slot] = 0
        heappush(self._free, slot)
        self.events.forget(entity)

    def clear(self, database: Mapping[int, Mapping[type, Any]], others: Iterable[Any]) -> None:
        """From any state, forget all components. Handles take their values with them.

        Entities of the `database` keep their slots, which open batches go by. Any handle that is
        in neither that nor the mirror must be among `others`.
        """
        self.generation += 1
        mirrored = (archetype.components for archetype in self.archetypes.values())
        for one in chain(others, *mirrored, *(held.values() for held in database.values())):
            table = table_of(one) if isinstance(one, Column) else None
            if table is not None and table is self.tables.get(table.type):
                table.unbind(one)
        kept = {entity: slot for entity, slot in self.slot_of.items() if entity in database}
        slots = len(self._place)
        self.slot_of, self._free = kept, sorted(set(range(slots)) - set(kept.values()))
        self.entity_at[:], self.archetype_at = 0, [self._nothing] * slots
        for archetype in self.archetypes.values():
            archetype.slots, archetype.components = array("i"), []
            archetype.revision += 1
        for index in self.links.values():
            index.clear()
        for table in self.tables.values():
            table.clear(self.capacity)
            for batch, slot in product(table.batches, self._free):
                batch.drop(slot)
        self._reserve(slots)
        for entity, slot in kept.items():
            self.entity_at[slot] = entity
            self._enter(slot, (), ())

    def _material(self, slot: int) -> Any:
        return self.links["table"].at(slot) or self.links["material"].at(slot)

    def _layout(self, types: Types) -> tuple[Archetype, Arrange]:
        """The archetype of some types, and what puts their components in its order."""
        if types not in self._layouts:
            if len(self._layouts) >= self._sweep_at:
                self._sweep()
            ordered, arrange = arranged(types)
            if ordered not in self.archetypes:
                self.archetypes[ordered] = Archetype(ordered, self.table, self.links)
                self.types.update(ordered)
            self._layouts[types] = self.archetypes[ordered], arrange
        return self._layouts[types]

    def _sweep(self) -> None:
        """Free the empty archetypes. Not as each empties: most are soon filled again."""
        self._layouts = {}
        self.archetypes = {k: one for k, one in self.archetypes.items() if one.slots or not k}
        self.types = set(chain.from_iterable(self.archetypes))
        self._sweep_at = 2 * len(self.archetypes) + _SPARE_LAYOUTS

    def _enter(
        self, slot: int, types: Types, components: Sequence[Any]
    ) -> tuple[Archetype, Sequence[Any]]:
        """Returns the components in the archetype's order."""
        archetype, arrange = self._layouts.get(types) or self._layout(types)
        components = arrange(components)
        self.archetype_at[slot], self._place[slot] = archetype, len(archetype.slots)
        archetype.slots.append(slot)
        archetype.components += components
        archetype.revision += 1
        self.restructured.flags[slot] = self.restructured.touched = True
        return archetype, components

    def _leave(self, slot: int) -> tuple[Archetype, list[Any]]:
        """The last of its archetype takes its place."""
        archetype, place = self.archetype_at[slot], self._place[slot]
        listed, width, last = archetype.components, archetype.width, archetype.slots.pop()
        own, end = slice(place * width, (place + 1) * width), len(listed) - width
        components = listed[own]
        if last != slot:
            archetype.slots[place], self._place[last], listed[own] = last, place, listed[end:]
        del listed[end:]
        archetype.revision += 1
        self.archetype_at[slot] = self._nothing
        self.restructured.flags[slot] = self.restructured.touched = True
        return archetype, components

    def _new_slots(self, count: int) -> range:
        first = len(self._place)
        if first + count > self.capacity:
            self._reserve(first + count)
        self._place.extend([0] * count)
        self.archetype_at += [self._nothing] * count
        return range(first, first + count)

    def _reserve(self, size: int) -> None:
        self.entity_at = grown(self.entity_at, size)
        self.restructured.reserve(self.capacity)
        for table in self.tables.values():
            table.reserve(self.capacity)
        for index in self.links.values():
            index.reserve(self.capacity)


def _one(components: Sequence[Any]) -> Any:
    """The component that plays a role, or what stands for several that do."""
    return components[0] if len(components) == 1 else components[0].combine(tuple(components))
