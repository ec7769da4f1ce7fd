"""A swarm: the particles of many emitters as arrays, their births, and their state at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.particles import NUMBERS, SETTINGS
from ecsgl.components.spatial.motion import flight
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Y

# The `NUMBERS` of a particle. It has those from the drag on from its emitter.
_BIRTH, _LIFE, _START, _VELOCITY, _DRAG = 0, 1, slice(2, 5), slice(5, 8), 8
_ACCELERATION, _LOOKS_AT_BIRTH, _LOOKS_AT_DEATH = slice(9, 12), slice(12, 17), slice(17, 22)

# An entity that has particles. `owed` is the part of one that the last tick left over.
SOURCE = np.dtype(
    [
        *((name, np.intp) for name in ("serial", "slot", "count", "born", "align")),
        *((name, float) for name in ("now", "owed")),
    ]
)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Swarm(NamedTuple):
    """It is never changed. No source's numbers depend on another's, even in their last bit."""

    sources: NDArray[Any] = np.zeros(0, SOURCE)  # Their serials ascend.
    particles: Floats = np.zeros((NUMBERS, 0))  # A column each, source after source.

    def place(self, serial: int) -> int | None:
        place = int(self.sources["serial"].searchsorted(serial))
        return place if serial in self.sources["serial"][place : place + 1] else None

    def span(self, place: int) -> slice:
        start = self.sources["count"][:place].sum()
        return slice(start, start + self.sources["count"][place])

    def ticked(
        self,
        dt: float,
        settings: NDArray[Any],
        entities: Rows,
        matrices: Callable[[Rows], Floats],
    ) -> Swarm:
        """`settings` and `entities` are by source. `matrices(slots)` are in the world."""
        assert settings.dtype == SETTINGS
        sources, old = self.sources.copy(), self.particles
        owners = np.arange(len(sources)).repeat(sources["count"])
        # Those that die in this tick are kept, since the picture may be up to a tick behind.
        kept = (old[_BIRTH] + old[_LIFE] > sources["now"].take(owners)).nonzero()[0]
        sources["now"] += dt
        sources["owed"] += settings["rate"] * dt
        sources["align"] = np.where(settings["emits"], settings["align"], sources["align"])
        streamed = (sources["owed"] + 1e-9).astype(np.intp)
        if (born := streamed + settings["burst"]).any():
            new, parents = _newborn(sources, settings, entities, born, matrices)
            kept = np.concatenate([kept, np.arange(len(parents)) + len(owners)])
            owners, old = np.concatenate([owners, parents]), np.concatenate([old, new], axis=1)
            kept = kept[owners[kept].argsort(kind="stable")]
        elif len(kept) == len(owners):
            return Swarm(sources, old)
        sources["owed"] -= streamed
        sources["born"] += born
        sources["count"] = np.bincount(owners[kept], minlength=len(sources))
        return Swarm(sources, old.take(kept, axis=1))


class Moment:
    """A swarm as it is drawn, `behind` its latest tick, and in the spaces of its sources."""

    def __init__(self, swarm: Swarm, behind: float, matrices: Floats) -> None:
        self.swarm, self._behind, self._matrices = swarm, behind, matrices

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Moment)
            and (self.swarm is other.swarm and self._behind == other._behind)
            and self._matrices.tobytes() == other._matrices.tobytes()
        )

    __hash__ = None  # type: ignore[assignment]

    @cached_property
    def counts(self) -> Rows:
        """Of each source's living particles."""
        return np.bincount(self._flown.owners, minlength=len(self.swarm.sources))

    def ranges(self) -> tuple[Floats, Floats]:
        """Each source's least and greatest x, y, z, size and alpha. NaN if it has none to draw."""
        flown, some = self._flown, self.counts != 0
        ends = np.full((2, len(some), 5), np.nan)
        with np.errstate(all="ignore"):
            table = np.concatenate([flown.positions, flown.looks[::4]], dtype=np.float32)
        if not np.isfinite(table).all():
            table[:, ~np.isfinite(table).all(axis=0)] = np.nan
        starts = (self.counts.cumsum() - self.counts)[some]
        for end, extreme in zip(ends, (np.fmin, np.fmax), strict=True):
            end[some] = extreme.reduceat(table, starts, axis=1).T
        return ends[0], ends[1]

    def rows(self, chosen: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats, Floats | None]:
        """The positions, sizes, colours and rotations of the living particles of some sources."""
        flown, turns = self._flown, None
        if not chosen.all():
            own = chosen.repeat(self.counts)
            flown = _Flown(*(array.compress(own, axis=-1) for array in flown))
        if (aligned := self.swarm.sources["align"] * chosen != 0).any():
            with np.errstate(all="ignore"):
                heading = self._turned(flown.velocities, flown.owners).T
            turns = linalg.looking_quaternions(heading, np.array([Y]))
            turns[np.isnan(turns[:, 0]) | ~aligned[flown.owners]] = (0, 0, 0, 1)
        return flown.positions.T, flown.looks[0], flown.looks[1:].T.clip(0, 1), turns

    @cached_property
    def _flown(self) -> _Flown:
        sources, own = self.swarm
        owners = np.arange(len(sources)).repeat(sources["count"])
        ages = (sources["now"] - self._behind).take(owners) - own[_BIRTH]
        alive = (ages > -1e-9) & (ages < own[_LIFE] - 1e-9)
        with np.errstate(all="ignore"):
            ages = np.maximum(ages, 0)
            way, velocity = flight(
                own[_VELOCITY].T, own[_ACCELERATION].T, own[_DRAG], ages[:, None]
            )
            origins = self._matrices[..., 3].T.repeat(sources["count"], axis=1)
            positions = self._turned(own[_START] - origins + way.T, owners)
            first, last = own[_LOOKS_AT_BIRTH], own[_LOOKS_AT_DEATH]
            looks = (first + (last - first) * (ages / own[_LIFE])).astype(np.float32)
        living = alive.nonzero()[0]
        return _Flown(
            *(one.take(living, axis=-1) for one in (owners, positions, velocity.T, looks))
        )

    def _turned(self, vectors: Floats, owners: Rows) -> Floats:
        """From the world's axes to their sources'."""
        if (self._matrices[..., :3] == np.eye(3)).all():
            return vectors
        inverses = linalg.inverse(self._matrices)[..., :3].T
        return _through(np.ascontiguousarray(inverses).take(owners, axis=2), vectors)


class _Flown(NamedTuple):
    """A column for each living particle."""

    owners: Rows
    positions: Floats
    velocities: Floats  # In the world.
    looks: Floats  # Its size, then its colour.


def _newborn(
    sources: NDArray[Any],
    settings: NDArray[Any],
    entities: Rows,
    born: Rows,
    matrices: Callable[[Rows], Floats],
) -> tuple[Floats, Rows]:
    """New particles, and the places of their sources."""
    some = born.nonzero()[0]
    owners, matrix = (
        some.repeat(born[some]),
        matrices(sources["slot"][some]).T.repeat(born[some], 2),
    )
    nth, new = (
        np.arange(len(owners)) - (born.cumsum() - born)[owners],
        np.empty((NUMBERS, len(owners))),
    )

    def own(name: str) -> Any:
        return settings[name].take(owners, axis=0).T

    def between(ends: Floats, part: Floats) -> Floats:
        return ends[0] + (ends[1] - ends[0]) * part  # type: ignore[no-any-return]

    streams = _mixed(settings["seed"] * _GOLDEN + entities.astype(np.uint64))
    life, speed, depth, *angles = _random(streams[owners], sources["born"][owners] + nth, 7)
    # A stream is born all through a tick, or it would fly in clumps. A burst follows, at its end.
    owed, rate = sources["owed"][owners], own("rate")
    ages = np.maximum(owed - (nth + 1), 0) / np.where(rate, rate, 1)
    new[_BIRTH], new[_LIFE] = sources["now"][owners] - ages, between(own("lifetime"), life)
    with np.errstate(all="ignore"):
        axes = settings["axes"].take(owners, axis=0).transpose(1, 2, 0)
        aims = _through(matrix, _through(axes, _in_cone(own("cosine"), *angles[:2])))
        new[_VELOCITY] = linalg.normalized(aims.T).T * between(own("speed"), speed)
        starts = _in_cone(-1, *angles[2:]) * own("radius") * np.cbrt(depth)
        new[_START] = _through(matrix, starts) + matrix[3]
    new[_DRAG:] = own("inherited")
    return new, owners


def _through(axes: Floats, vectors: Floats) -> Floats:
    """Columns of vectors, each along three axes of its own."""
    return axes[0] * vectors[0] + axes[1] * vectors[1] + axes[2] * vectors[2]  # type: ignore[no-any-return]


def _in_cone(cosine: Floats | float, along: Floats, around: Floats) -> Floats:
    """Unit vectors, evenly over the directions within an angle of Z, from numbers in [0, 1)."""
    z, angle = 1 - along * (1 - cosine), 2 * np.pi * around
    across = np.sqrt(1 - z * z)
    return np.array([across * np.cos(angle), across * np.sin(angle), z])


def _random(streams: NDArray[np.uint64], places: Rows, each: int) -> Floats:
    """Numbers in [0, 1) by SplitMix64, which can be read at any place, for many streams at once."""
    counters = (places * each + np.arange(each)[:, None]).astype(np.uint64)
    return (_mixed(streams + counters * _GOLDEN) >> 11) * 2.0**-53


def _mixed(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> 31
