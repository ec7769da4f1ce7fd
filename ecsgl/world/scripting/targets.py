"""What a timer or a tween ends with: an entity, or a component for as long as one carries it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import Unsaved
from ecsgl.ecs.columns import Column, is_bound, is_dead, table_of
from ecsgl.world import rules
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.world import World


class TimerTarget:
    """An object that no entity carries at the start has no `entity`, and lasts for ever.

    A column's handle is the exception: it ends with the entity that it is later given to.
    """

    __slots__ = ("_world", "entity", "thing")

    def __init__(self, world: World, thing: Any) -> None:
        self._world = world
        with esper_bridge.current(world.name):
            if isinstance(thing, int | np.integer):
                self.thing, self.entity = None, rules.living(thing)[0]
            else:
                self.thing, self.entity = thing, self._carrier(thing)

    @property
    def alive(self) -> bool:
        world, thing = self._world, self.thing
        if not self.entity and isinstance(thing, Column):  # It may have been spawned since.
            if is_dead(thing):
                return False
            self.entity = self._carrier(thing) if is_bound(thing) else 0
        if not self.entity or thing is None:
            return not self.entity or self.entity in world
        if self.entity in world and world.get(self.entity, type(thing), None) is thing:
            return True
        if isinstance(thing, Column):
            return False
        with esper_bridge.current(world.name):  # Another may share it.
            self.entity = (other := self._carrier(thing)) or self.entity
        return bool(other)

    @property
    def unsaved(self) -> bool:
        """Whether its entity, which must be alive, is one that a restore leaves alone."""
        if not self.entity:
            return False
        with esper_bridge.current(self._world.name):
            return any(Unsaved in held for held in rules.lineage(self.entity))

    def _carrier(self, thing: Any) -> int:
        store, cls = self._world.store, type(thing)
        if isinstance(thing, Column) and (table := table_of(thing)) is store.tables.get(cls):
            return store.entity_at.item(thing._slot) if table else 0
        if (index := store.links.get(getattr(cls, "role", ""))) and (n := index.number(thing)):
            candidates = store.entity_at[index.users_of([n])[:1]].tolist()
        else:
            candidates = esper_bridge.by_type().get(cls, ())
        database = esper_bridge.entities()
        found = (e for e in candidates if database.get(e, {}).get(cls) is thing)
        return next(filter(self._world.__contains__, found), 0)
