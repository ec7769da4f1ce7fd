"""Spreads: how far each entity's `Instances` reach. Those of particles are measured together."""

from __future__ import annotations

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, grown
from ecsgl.world.particles.moment import NOTHING
from ecsgl.world.particles.pool import Member, ParticlePool
from ecsgl.world.store import Store

_OUTWARDS = np.repeat([-1e-7, 1e-7], [3, 4])  # Extremes have 32 bits, and far rows have 64.


class Spreads:
    """By slot, as `InstanceRows.spread`. An emitter's rows are never worked out for it."""

    def __init__(self, store: Store) -> None:
        self._store, self._links = store, store.links["instances"]
        self._serials = np.zeros(0, np.intp)  # By slot: of the pool's member that fills its rows.
        self._pooled, self._moment = NO_ROWS, NOTHING  # The slots that have one.

    def __getitem__(self, slots: Rows) -> Floats:
        spreads, serials = np.empty((len(slots), 7)), self._serials[slots]
        if (pooled := serials != 0).any():
            extremes = self._moment.extremes[self._moment.swarm.roster.places(serials[pooled]), :7]
            spreads[pooled] = extremes + abs(extremes) * _OUTWARDS
        for row in (~pooled).nonzero()[0].tolist():
            spreads[row] = self._links.at(slots[row]).part.spread()
        return spreads

    def update(self, reshaped: Rows) -> Rows:
        """Returns the slots whose particles have flown, which no edit reports."""
        self._serials = grown(self._serials, self._store.capacity)
        if len(reshaped):
            self._relink(reshaped)
        before = self._moment
        self._moment = ParticlePool.shown_in(self._store) if len(self._pooled) else NOTHING
        return NO_ROWS if self._moment is before else self._pooled

    def _relink(self, slots: Rows) -> None:
        pool, serials = ParticlePool.find(self._store), np.zeros(len(slots), np.intp)
        for row in self._links.of[slots].nonzero()[0].tolist() if pool else ():
            feed = self._links.at(slots[row]).feed
            if isinstance(feed, Member) and feed.pool is pool:
                serials[row] = feed.serial
        if (serials != self._serials[slots]).any():
            self._serials[slots] = serials
            self._pooled = self._serials.nonzero()[0]
