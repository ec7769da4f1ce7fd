"""Blending: the one value that a field takes in each slot, from all the tracks that aim at it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ecsgl.ecs.field_types import QUAT
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, run_starts
from ecsgl.world.animation.key_table import KeySampler


class Channels(NamedTuple):
    """Tracks of one kind, each with its row of the plays and the slot that it writes."""

    sampler: KeySampler
    plays: Rows
    slots: Rows


class Blend:
    """Of one `field`. It is sorted once, and lasts while the same plays count. `slots` ascend."""

    def __init__(self, channels: list[Channels]) -> None:
        self._samplers, plays, slots = zip(*channels, strict=True)
        self.field, aimed = self._samplers[0].field, np.concatenate(slots)
        order = aimed.argsort(kind="stable")
        self._order = None if (aimed[1:] >= aimed[:-1]).all() else order
        self._aimed, self._plays = aimed[order], np.concatenate(plays)[order]
        self._starts = run_starts(self._aimed)
        self.slots: Rows = self._aimed[self._starts]
        rests = np.concatenate([one.rests for one in self._samplers])
        self._rests = rests.take(order[self._starts], axis=0)

    def at(self, times: Floats, weights: Floats) -> Floats:
        """The weighted means, given each play's numbers. Rest values make up a weight below 1."""
        first, *more = [one.at(times) for one in self._samplers]
        values: Floats = np.concatenate([first, *more]) if more else first
        if self._order is not None:
            values = values.take(self._order, axis=0)
        weights, starts, rests = weights[self._plays], self._starts, self._rests
        if len(starts) == len(weights) and not np.count_nonzero(weights != 1):
            return values
        total = np.add.reduceat(weights, starts)[:, None]
        spare, turns = np.maximum(1 - total, 0), self.field.kind is QUAT
        if turns:  # Both signs are one rotation, so all take the side of the heaviest.
            heaviest = values[np.lexsort((-weights, self._aimed))[starts]]
            sides = heaviest.repeat(np.diff(starts, append=len(weights)), axis=0)
            weights = np.copysign(weights, np.einsum("ni,ni->n", values, sides))
            spare = np.copysign(spare, np.einsum("ni,ni->n", rests, heaviest)[:, None])
        sums = np.add.reduceat(values * weights[:, None], starts) + rests * spare
        mean = linalg.normalized(sums) if turns else sums / np.maximum(total, 1)
        return np.where(total > 0, mean, rests)
