"""A moment: where a swarm's particles are drawn, and how. It is worked out when first asked."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.motion import flight
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Y, quaternion_product
from ecsgl.world.particles import swarm as columns
from ecsgl.world.particles.swarm import Swarm, through

_SAME_AXES = np.eye(3)


class _Flown(NamedTuple):
    """A column for each particle, alive or not."""

    owners: Rows
    alive: NDArray[np.bool_]
    ages: Floats
    positions: Floats
    velocities: Floats  # In the world.
    table: Floats  # In 32 bits: x, y, z and size, then the colour. NaN unless it is alive.


class Moment:
    """A swarm `behind` its latest tick, and in the spaces of its sources."""

    def __init__(self, swarm: Swarm, behind: float, matrices: Floats) -> None:
        self.swarm, self._behind, self._matrices = swarm, behind, matrices

    def is_like(self, other: Moment) -> bool:
        same_time = self.swarm is other.swarm and self._behind == other._behind
        return same_time and self._matrices.tobytes() == other._matrices.tobytes()

    @cached_property
    def counts(self) -> Rows:
        """Of each source's living particles, and then one more, of none."""
        flown = self._flown
        return np.bincount(flown.owners[flown.alive], minlength=len(self.swarm.sources) + 1)

    @cached_property
    def extremes(self) -> Floats:
        """For each source: the least x, y and z; the greatest, and the greatest size; and the
        least alpha. They are NaN if it has none to draw, as in one more row at the end."""
        table, counts = self._flown.table, self.swarm.sources["count"]
        extremes, some = np.full((len(counts) + 1, 8), np.nan), counts.nonzero()[0]
        starts = (counts.cumsum() - counts)[some]
        least = np.fmin.reduceat(table[:3], starts, axis=1)
        most = np.fmax.reduceat(table[:4], starts, axis=1)
        extremes[some] = np.vstack([least, most, np.fmin.reduceat(table[7], starts)]).T
        return extremes

    def living(self, chosen: NDArray[np.bool_]) -> Rows:
        """The numbers of some sources' particles, for the methods below."""
        return (self._flown.alive & chosen.take(self._flown.owners)).nonzero()[0]

    def rows(self, numbers: Rows) -> Floats:
        """Of eight 32-bit floats: a position and a size, then a colour."""
        return self._flown.table.T.take(numbers, axis=0)

    def positions(self, numbers: Rows) -> Floats:
        """In 64 bits."""
        return self._flown.positions.take(numbers, axis=1).T

    def velocities(self, numbers: Rows) -> Floats:
        """In the world."""
        return self._flown.velocities.take(numbers, axis=1).T

    def rotations(self, numbers: Rows) -> Floats | None:
        """None unless some of them are aligned or turned."""
        aligned, own = self._aligned(numbers), self.swarm.particles
        if not np.count_nonzero(own[columns.ANGLE : columns.SPIN + 1] != 0):
            return aligned
        degrees = (own[columns.ANGLE] + own[columns.SPIN] * self._flown.ages).take(numbers)
        if not degrees.any():
            return aligned
        halves = (degrees * (np.pi / 360)).astype(np.float32)
        turns = np.zeros((len(numbers), 4), np.float32)
        turns[:, 2], turns[:, 3] = np.sin(halves), np.cos(halves)
        return turns if aligned is None else np.transpose(quaternion_product(aligned.T, turns.T))

    def cells(self, numbers: Rows) -> Floats | None:
        """The left, top, width and height of their frames; None unless some source has a sheet."""
        if (sheets := self.swarm.roster.sheets) is None:
            return None
        own, sheets = self.swarm.particles, sheets.take(self._flown.owners.take(numbers), axis=1)
        frames = (own[columns.FRAME] + own[columns.FPS] * self._flown.ages).take(numbers)
        corners = np.floor([frames, frames / sheets[0]]) / sheets
        return np.concatenate([corners - np.floor(corners), 1 / sheets], dtype=np.float32).T

    def _aligned(self, numbers: Rows) -> Floats | None:
        if not (roster := self.swarm.roster).has_aligned:
            return None
        if not (aligned := roster.aligns.take(owners := self._flown.owners.take(numbers))).any():
            return None
        with np.errstate(all="ignore"):
            headings = self._turned(self._flown.velocities.take(numbers, axis=1), owners)
        turns = linalg.looking_quaternions(headings.T, np.array([Y]))
        turns[np.isnan(turns[:, 0]) | ~aligned] = (0, 0, 0, 1)
        return turns

    @cached_property
    def _flown(self) -> _Flown:
        roster, sources, own = self.swarm
        counts, lives = np.ascontiguousarray(sources["count"]), own[columns.LIFE]
        owners, table = np.arange(len(counts)).repeat(counts), np.empty((8, len(lives)), np.float32)
        ages = (sources["now"] - self._behind).repeat(counts) - own[columns.BIRTH]
        alive = (ages > -1e-9) & (ages < lives - 1e-9)
        np.maximum(ages, 0, out=ages)[~alive] = np.nan
        with np.errstate(all="ignore"):
            velocity, acceleration = own[columns.VELOCITY].T, own[columns.ACCELERATION].T
            way, velocity = flight(velocity, acceleration, own[columns.DRAG], ages[:, None])
            offsets = own[columns.START] - self._matrices[..., 3].T.repeat(counts, axis=1)
            offsets += way.T
            table[:3] = positions = self._turned(offsets, owners)
            first, looks = own[columns.LOOKS_AT_BIRTH], table[3:]
            np.subtract(own[columns.LOOKS_AT_DEATH], first, out=looks)
            looks *= (times := ages / lives).astype(np.float32)
            looks += first
            if roster.ramps:
                ramped, ramps = roster.ramps
                span = slice(*owners.searchsorted((ramped.start, ramped.stop)))
                looks[:, span] *= ramps.sampled(counts[ramped], times[span])
        return _Flown(owners, alive, ages, positions, velocity.T, table)

    def _turned(self, vectors: Floats, owners: Rows) -> Floats:
        """From the world's axes to their sources'."""
        if (self._matrices[..., :3] == _SAME_AXES).all():
            return vectors
        inverses = linalg.inverse(self._matrices)[..., :3].T
        return through(np.ascontiguousarray(inverses).take(owners, axis=2), vectors)


NOTHING = Moment(Swarm(), 0, np.zeros((0, 3, 4)))
