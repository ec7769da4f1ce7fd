"""A swarm: the particles of many emitters as arrays, and their births and deaths."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.particles import NUMBERS, Particles
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, ranges
from ecsgl.world.particles.roster import NO_ONE, Roster

# The `NUMBERS` of a particle. It inherits those from the drag to its looks from its emitter.
BIRTH, LIFE, START, VELOCITY, DRAG = 0, 1, slice(2, 5), slice(5, 8), 8
ACCELERATION, LOOKS_AT_BIRTH, LOOKS_AT_DEATH = slice(9, 12), slice(12, 17), slice(17, 22)
ANGLE, SPIN, FRAME, FPS = range(22, NUMBERS)

# The counters of an entity that has particles. `owed` is the part of one that a tick left over.
SOURCE = np.dtype([("count", np.intp), ("born", np.intp), ("now", float), ("owed", float)])
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Swarm(NamedTuple):
    """It is never changed. No source's numbers depend on another's, even in their last bit."""

    roster: Roster = NO_ONE
    sources: NDArray[Any] = np.zeros(0, SOURCE)
    particles: Floats = np.zeros((NUMBERS, 0))  # A column each, source after source.

    def state(self, serial: int) -> dict[str, Any]:
        """The fields of a member's `Particles`."""
        roster, counts = self.roster, self.sources["count"]
        place = int(roster.serials.searchsorted(serial))
        if serial not in roster.serials[place : place + 1]:
            return {}
        start, own = counts[:place].sum(), self.sources[place]
        return {name: own[name].item() for name in Particles.COUNTERS} | {
            "align": int(roster.aligns[place]),
            "style": roster.styles[place].copy(),
            "rows": self.particles[:, start : start + counts[place]].copy(),
        }

    def regrouped(self, left: list[int], joined: list[tuple[int, int, Particles]]) -> Swarm:
        """Without some serials, and with newer ones, each with its slot and its particles."""
        roster, sources, particles = self
        stays = ~np.isin(roster.serials, left)
        kept = roster.serials, roster.slots, roster.aligns, roster.styles, sources
        new = [
            (serial, slot, one.align, one.style, (one.rows.shape[1], one.born, one.now, one.owed))
            for serial, slot, one in joined
        ]
        fields: list[Any] = [old[stays] for old in kept]
        for at, own in enumerate(zip(*new, strict=True)):
            fields[at] = np.concatenate([fields[at], np.array(list(own), fields[at].dtype)])
        columns = particles.compress(stays.repeat(sources["count"]), axis=1)
        columns = np.concatenate([columns, *(one.rows for _, _, one in joined)], axis=1)
        return Swarm(Roster(*fields[:-1]), fields[-1], columns)

    def ticked(self, dt: float, emission: Emission, matrices: Callable[[Rows], Floats]) -> Swarm:
        """`matrices(slots)` are in the world."""
        old, settings = self.particles, emission.settings
        sources = self.sources.view(np.uint8).copy().view(SOURCE)  # Records copy field by field.
        counts, now, owed = sources["count"], sources["now"], sources["owed"]
        # Those that die in this tick are kept, since the picture may be up to a tick behind.
        kept = (old[BIRTH] + old[LIFE] > now.repeat(counts)).nonzero()[0]
        counts[:] = ends = kept.searchsorted(counts.cumsum())
        counts[1:] -= ends[:-1]
        now += dt
        owed += settings["rate"] * dt
        streamed = (owed + 1e-9).astype(np.intp)
        if np.count_nonzero(born := streamed + settings["burst"]):
            new, parents = _newborn(sources, emission, born, matrices)
            old = _inserted(old, kept, new, ends.take(parents) + np.arange(len(parents)))
            owed -= streamed
            sources["born"] += born
            counts += born
        elif len(kept) < old.shape[1]:
            old = old.take(kept, 1, mode="clip")
        return Swarm(emission.roster, sources, old)


class Emission:
    """The settings of each source of a roster, for as long as none of them changes."""

    def __init__(self, roster: Roster, settings: NDArray[Any], entities: Rows) -> None:
        self.roster, self.settings = roster.under(settings), settings
        self.streams = _mixed(settings["seed"] * _GOLDEN + entities.astype(np.uint64))
        self.bursts, self.varies = settings["burst"].any(), settings["varies"].any()


def _inserted(old: Floats, kept: Rows, new: Floats, places: Rows) -> Floats:
    """Some old columns with new ones among them, in one copy."""
    if not len(kept):
        return new
    index, are_old = np.zeros(size := len(kept) + len(places), np.intp), np.ones(size, bool)
    are_old[places] = False
    index[are_old] = kept
    columns = old.take(index, axis=1, mode="clip")
    columns[:, places] = new
    return columns


def _newborn(
    sources: NDArray[Any], emission: Emission, born: Rows, matrices: Callable[[Rows], Floats]
) -> tuple[Floats, Rows]:
    """New particles, and the places of their sources."""
    some, settings = born.nonzero()[0], emission.settings
    nth, owners = ranges(0, born)
    matrix = matrices(emission.roster.slots[some]).T.repeat(born[some], axis=2)
    new = np.empty((NUMBERS, len(owners)))

    def own(name: str) -> Any:
        return settings[name][owners].T

    def between(ends: Floats, part: Floats) -> Floats:
        return ends[0] + (ends[1] - ends[0]) * part  # type: ignore[no-any-return]

    streams, places = emission.streams[owners], sources["born"][owners] + nth
    life, speed, depth, *angles = _random(streams, places, 7)
    # A stream is born all through a tick, or it would fly in clumps. A burst follows, at its end.
    owed, rate = sources["owed"][owners], own("rate")
    ages = np.maximum(owed - (nth + 1), 0) / np.where(rate, rate, 1)
    new[BIRTH], new[LIFE] = sources["now"][owners] - ages, between(own("lifetime"), life)
    with np.errstate(all="ignore"):
        axes = settings["axes"].take(owners, axis=0).transpose(1, 2, 0)
        aims = through(matrix, through(axes, _in_cone(own("cosine"), *angles[:2])))
        new[VELOCITY] = linalg.normalized(aims.T).T * between(own("speed"), speed)
        new[START] = matrix[3]
        if (radii := own("radius")).any():
            new[START] += through(matrix, _in_cone(-1, *angles[2:]) * radii * np.cbrt(depth))
    new[DRAG:ANGLE] = own("inherited")
    frames = settings["style"][owners, -2] * settings["style"][owners, -1]
    new[ANGLE:FPS], new[FPS] = 0, frames / new[LIFE]
    if emission.varies:
        size, angle, spin, frame = _random(~streams, places, 4)
        new[[LOOKS_AT_BIRTH.start, LOOKS_AT_DEATH.start]] += own("extra_sizes") * size
        new[ANGLE], new[SPIN] = between(own("angle"), angle), between(own("spin"), spin)
        loops = (fps := own("fps")) >= 0
        new[FRAME], new[FPS] = loops * frames * frame, np.where(loops, fps, new[FPS])
    return new, owners


def through(axes: Floats, vectors: Floats) -> Floats:
    """Columns of vectors, each along three axes of its own."""
    placed: Floats = axes[0] * vectors[0] + axes[1] * vectors[1] + axes[2] * vectors[2]
    return placed


def _in_cone(cosine: Floats | float, along: Floats, around: Floats) -> Floats:
    """Unit vectors, evenly over the directions within an angle of Z, from numbers in [0, 1)."""
    z, angle = 1 - along * (1 - cosine), 2 * np.pi * around
    across = np.sqrt(1 - z * z)
    return np.array([across * np.cos(angle), across * np.sin(angle), z])


def _random(streams: NDArray[np.uint64], places: Rows, each: int) -> Floats:
    """Numbers in [0, 1) by SplitMix64, which can be read at any place, for many streams at once."""
    counters = (places * each + np.arange(each)[:, None]).astype(np.uint64)
    numbers: Floats = (_mixed(streams + counters * _GOLDEN) >> 11) * 2.0**-53
    return numbers


def _mixed(words: NDArray[np.uint64]) -> Any:
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> 31
