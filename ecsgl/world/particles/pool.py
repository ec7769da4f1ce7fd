"""The particle pool: it holds what entities' `Particles` stand for, and fills their `Instances`.

Python runs for each emitter that is new, edited or gone, and for each whose rows someone reads.
"""

from __future__ import annotations

from itertools import count
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from ecsgl.components.animation.particles import SETTINGS, Emitter, Particles
from ecsgl.components.mesh.instances import Instances
from ecsgl.components.spatial.transform import Transform, basis_of
from ecsgl.components.spatial.upright import up_of
from ecsgl.core.interrupts import completed, tearing
from ecsgl.core.signals import same
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, grown, merge
from ecsgl.world.particles.moment import NOTHING, Moment
from ecsgl.world.particles.swarm import Emission, Swarm
from ecsgl.world.store import Store
from ecsgl.world.transforms.hierarchy import Hierarchy
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

_serials = count(1)
# A pool is kept by its members, so it goes after the last emitter, when no system is left to run.
_pools: WeakKeyDictionary[Store, ref[ParticlePool]] = WeakKeyDictionary()


class Member:
    """One entity's share of the pool."""

    def __init__(self, pool: ParticlePool, particles: Particles) -> None:
        self.pool, self.particles, self.serial = pool, particles, next(_serials)

    def state(self) -> dict[str, Any]:
        """The fields of its `Particles`."""
        return self.pool.swarm.state(self.serial)

    def arrays(self) -> dict[str, Any]:
        """Those of its `Instances`, which will be told when they are out of date."""
        self.pool.read.add(self)
        shown = self.pool.shown
        rows = shown.rows(own := shown.living(shown.swarm.roster.serials == self.serial))
        return {
            "positions": shown.positions(own),
            "rotations": shown.rotations(own),
            "scales": rows[:, 3:4],
            "colors": rows[:, 4:].clip(0, 1),
        }


class ParticlePool:
    """`swarm` belongs to the world, and is replaced whole. All else is derived."""

    def __init__(self, store: Store) -> None:
        self._store, self._emitters = store, store.links["emitter"]
        self.swarm, self._members = Swarm(), dict[int, Member]()  # By slot.
        self.shown = NOTHING
        self.read: set[Member] = set()  # Since `shown` was replaced.
        self._reset()

    def _reset(self) -> None:
        store = self._store
        self._hierarchy, self._unchecked = Hierarchy(store), NO_ROWS
        self._restructured = store.restructured.reader()
        self._restructured.unread = np.arange(store.capacity)
        self._edited = self._emitters.changed.reader()
        self._edited.unread = np.sort(np.array(self._emitters.numbers(), np.intp))
        self._settings = np.zeros(1, SETTINGS)  # By link.
        self._emission: Emission | None = None
        self._placed: tuple[object, Floats] = None, np.zeros((0, 3, 4))  # Transforms; matrices.
        self._generation = store.generation

    @classmethod
    def of(cls, store: Store) -> ParticlePool:
        if (pool := cls.find(store)) is None:
            _pools[store] = ref(pool := cls(store))
        return pool

    @staticmethod
    def find(store: Store) -> ParticlePool | None:
        return _pools[store]() if store in _pools else None

    @classmethod
    def shown_in(cls, store: Store) -> Moment:
        return pool.shown if (pool := cls.find(store)) else NOTHING

    def tear(self) -> None:
        self._generation = -1

    @tearing
    def catch_up(self, world: World) -> None:
        """Follow the entities that have gained or lost particles, and the emitters' settings."""
        world.sync()
        store, emitters = self._store, self._emitters
        if self._generation != store.generation:
            self._reset()
        if len(slots := self._restructured.take()):
            self._hierarchy.update(slots)
            concerned = (emitters.of[slots] != 0) | (store.links["instances"].of[slots] != 0)
            concerned |= np.isin(slots, self.swarm.roster.slots, kind="table")
            self._unchecked = merge(self._unchecked, slots[concerned])
        for link in self._edited.take().tolist():
            self._settings, self._emission = grown(self._settings, link + 1), None
            emitter = emitters.components[link]
            self._settings[link] = emitter.settings(up_of(self._store.world)) if emitter else 0
        if len(self._unchecked):
            self._emission = None
            self._check(world, self._unchecked.tolist())
            self._unchecked = NO_ROWS

    @tearing
    def tick(self, dt: float) -> None:
        emission = self._emitting()
        self.swarm = self.swarm.ticked(dt, emission, self._matrices)
        for link in self._settings["burst"].nonzero()[0].tolist() if emission.bursts else ():
            self._emitters.components[link]._burst = self._settings["burst"][link] = 0
            self._emission = None

    @completed
    def show(self, drawn: DrawnTransforms) -> None:
        """Settle what is drawn. Nothing is worked out until someone asks."""
        if not (self.swarm.particles.size or self.shown.swarm.particles.size):
            return
        self._emitting()
        drawn.update()
        moment = Moment(self.swarm, drawn.behind, drawn[self.swarm.roster.slots])
        if not moment.is_like(self.shown):
            for member in list(self.read):
                member.particles.outdate()
            self.shown, self.read = moment, set()

    def _emitting(self) -> Emission:
        """The living take on the looks of their emitters at once, and not at the next tick."""
        if self._emission is None:
            slots = (roster := self.swarm.roster).slots
            settings = self._settings.take(self._emitters.of.take(slots))
            emission = Emission(roster, settings, self._store.entity_at[slots])
            if emission.roster is not roster:
                self.swarm = self.swarm._replace(roster=emission.roster)
            self._emission = emission
        return self._emission

    def _check(self, world: World, slots: list[int]) -> None:
        entities = dict(zip(slots, self._store.entity_at[slots].tolist(), strict=True))
        members = self._members.copy()
        for slot in members.keys() & slots:
            own = world.get(entities[slot], Particles, None) if entities[slot] else None
            if own is not members[slot].particles:
                del members[slot]
        taken = {member.particles for member in members.values()}
        for slot, entity in entities.items():
            own = entity and self._equip(world, entity, taken, members.get(slot))
            if own and own not in taken:
                members[slot] = Member(self, own)
                taken.add(own)
        if members != self._members:
            self._replace(self._members, members)

    def _equip(
        self, world: World, entity: int, taken: set[Particles], member: Member | None
    ) -> Particles | None:
        """Its own `Particles`. Without rows, an emitter's mesh would be drawn as itself."""
        own: Particles | None = world.get(entity, Particles, None)
        rows: Instances | None = world.get(entity, Instances, None)
        if own and not member and (own in taken or getattr(own.keeper, "pool", self) is not self):
            rows = None if own.fills(rows) else rows
            own = None  # They are another entity's.
        if emitter := world.get(entity, Emitter, None):
            if rows is None:
                own = own or Particles()
                own.instances = own.instances or Instances([])
                world.add(entity, own, own.instances)
            else:  # Plain esper calls are not checked.
                emitter.check_beside({Particles: own, Instances: rows})
        if own and own.instances is None:
            own.instances = rows
        return own

    @completed
    def _replace(self, old: dict[int, Member], new: dict[int, Member]) -> None:
        left = set(old.values()).difference(new.values())
        joined = {slot: new[slot] for slot, _ in sorted(new.items() - old.items(), key=_serial)}
        if self._members is old:
            for member in left:
                member.particles.keep_in(None)
            added = [(one.serial, slot, one.particles) for slot, one in joined.items()]
            swarm = self.swarm.regrouped([member.serial for member in left], added)
            self.swarm, self._members = swarm, new
        for member in joined.values():
            member.particles.keep_in(member)

    def _matrices(self, slots: Rows) -> Floats:
        """Of these alone: the world's would propagate all else that has moved, a second time."""
        self._store.flush()
        arrays = self._store.table(Transform).arrays
        levels = tuple(
            (rows, *(array.take(above, axis=0) for array in arrays))
            for rows, above in self._hierarchy.ancestry(slots)
        )
        if not same(levels, self._placed[0]):  # Most emitters stand still.
            matrices = np.zeros((len(slots), 3, 4))
            with np.errstate(all="ignore"):
                for level, (rows, position, rotation, scale) in enumerate(levels):
                    local = np.dstack([basis_of(rotation, scale), position])
                    matrices[rows] = linalg.compose(local, matrices[rows]) if level else local
            self._placed = levels, matrices
        return self._placed[1]


def _serial(item: tuple[int, Member]) -> int:
    return item[1].serial
