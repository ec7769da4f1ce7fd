"""Playing a world's animators: each clip is worked out once, for all who play it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.animator import AnimationClock, Animator, Playing, time_in_clip
from ecsgl.components.animation.clips import FIELDS, Clip
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.column_batches import ColumnBatch
from ecsgl.ecs.columns import Field
from ecsgl.ecs.field_types import QUAT
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, as_index, grown, run_starts
from ecsgl.world.store import Store

ANIMATED = tuple(dict.fromkeys(field.owner for field in FIELDS.values()))
_NUMBERS = ("since", "time", "speed", "loop", "weight", "fading", "shown_time", "shown_weight")


class _Share(NamedTuple):
    """What some tracks give to one field: a row for each slot."""

    slots: Rows
    values: Floats
    weights: Floats
    rests: Floats


class _Players:
    """A row for each time that an animator plays one clip. Link 0 marks a free row."""

    def __init__(self, clip: Clip) -> None:
        self.clip, self.free = clip, list[int]()
        targets = (np.intp, (clip.target_count,))
        fields: list[Any] = [("link", np.intp), ("entities", *targets), ("slots", *targets)]
        self.rows = np.zeros(0, fields + [(name, float) for name in _NUMBERS])

    def add(self, *row: Any) -> int:
        if not self.free:
            known, self.rows = len(self.rows), grown(self.rows, len(self.rows) + 1)
            self.free += reversed(range(known, len(self.rows)))
        self.rows[self.free[-1]] = row
        return self.free.pop()

    @property
    def running(self) -> bool:
        rows = self.rows[self.rows["link"] != 0]
        end = np.where(rows["speed"] < 0, 0, self.clip.duration)
        plays = (rows["speed"] != 0) & ((rows["loop"] != 0) | (rows["shown_time"] != end))
        fades = (rows["fading"] != 0) & (rows["shown_weight"] != (rows["fading"] > 0))
        return bool((fades | (plays & (rows["shown_weight"] > 0))).any())

    def at(self, now: float) -> tuple[Floats, Floats]:
        """The time and the weight of each row."""
        rows = self.rows
        passed = now - rows["since"]
        played = rows["time"] + passed * rows["speed"]
        times = time_in_clip(played, self.clip.duration, rows["loop"])
        return times, (rows["weight"] + passed * rows["fading"]).clip(0, 1)


class Playback:
    """Python runs once for each animator that is told something, and never for one that plays."""

    def __init__(self, store: Store) -> None:
        self._store, self._links, self._clock = store, store.links["animator"], AnimationClock()
        self._changed = self._links.changed.reader()
        self._links.observer = self._expect
        self._posed: dict[Animator, int] = {}  # The `poses` of each, as of the last that it wrote.
        self._awaited: set[int] = set()  # The targets of those that have been told something since.
        self.restart()

    def restart(self) -> None:
        """Forget the store's numbers, before it links every animator again."""
        self._animators: dict[int, tuple[Animator, list[tuple[_Players, int]]]] = {}  # By link.
        self._players: dict[Clip, _Players] = {}
        self._targets: _Targets | None = None
        self._changed.take()

    def tear(self) -> None:
        self._store.torn, self._posed = True, {}

    @property
    def running(self) -> bool:
        """Whether more time would move any clip on."""
        return any(players.running for players in self._players.values())

    @tearing
    def advance(self, dt: float) -> None:
        self.catch_up()
        if self._players:
            self._clock.now += dt
            self._pose([])

    @tearing
    def catch_up(self) -> None:
        """Act on what animators have been told since the last call."""
        if not (links := self._changed.take().tolist()):
            return
        self._awaited = set()
        for cls in ANIMATED:
            self._store.table(cls).defer(None)
        animators = {link: one for link in links if (one := self._links.components[link])}
        told = {link for link, one in animators.items() if self._posed.get(one) != one.poses}
        left = [row for link in links for row in self._leave(link, posing=link in told)]
        for link, animator in animators.items():
            animator.follow(self._clock)
            rows = [self._enter(link, animator, one, link in told) for one in animator.playing()]
            self._animators[link], self._posed[animator] = (animator, rows), animator.poses
        self._pose(list(told))
        for players, row in left:
            players.rows["link"][row] = 0
            players.free.append(row)
            if len(players.free) == len(players.rows):
                del self._players[players.clip]
        if not self._players:
            self._targets = None

    def _expect(self, animator: Animator) -> None:
        """Poses are written together, but before anyone else reads or writes what they move."""
        self._awaited.update(animator.targets)
        for cls in ANIMATED:
            self._store.table(cls).defer(self._settle)

    def _settle(self, slot: int | None) -> None:
        store = self._store
        if not store.torn and (slot is None or store.entity_at.item(slot) in self._awaited):
            self.catch_up()

    def _leave(self, link: int, *, posing: bool) -> list[tuple[_Players, int]]:
        """Its rows count once more, without weight, which puts what only they moved to rest."""
        if link not in self._animators:
            return []
        animator, rows = self._animators.pop(link)
        animator.follow(AnimationClock())
        self._posed.pop(animator, None)
        stays = animator is self._links.components[link]  # One that is removed leaves its pose.
        for players, row in rows:
            players.rows["weight"][row] = players.rows["fading"][row] = 0
            players.rows["shown_weight"][row] *= stays and posing
        return rows

    def _enter(
        self, link: int, animator: Animator, one: Playing, posing: bool
    ) -> tuple[_Players, int]:
        self._targets = self._targets or _Targets(self._store)
        if one.clip not in self._players:
            self._players[one.clip] = _Players(one.clip)
        players, entities = self._players[one.clip], animator.targets[: one.clip.target_count]
        runs = not animator.paused
        state = (self._clock.now, one.time, one.speed * runs, one.loop, one.weight)
        slots = self._targets.watch(entities)
        shown = (0, 0) if posing else (one.time, one.weight)
        return players, players.add(link, entities, slots, *state, one.fading * runs, *shown)

    def _pose(self, told: list[int]) -> None:
        if self._targets is None:
            return
        self._targets.update()
        due = np.zeros(len(self._links.components), bool)
        due[told] = True
        states = [(players, *players.at(self._clock.now)) for players in self._players.values()]
        for players, times, weights in states:
            rows = players.rows
            moved = (times != rows["shown_time"]) & (weights > 0)
            due[rows["link"][moved | (weights != rows["shown_weight"])]] = True
        due[0] = False
        shares: dict[Field[Any], list[_Share]] = defaultdict(list)
        for players, times, weights in states:
            rows = players.rows
            chosen = due[rows["link"]] & ((weights > 0) | (rows["shown_weight"] > 0))
            rows["shown_time"], rows["shown_weight"] = times, weights
            if chosen.any():
                for field, share in self._shares(players.clip, rows[chosen]):
                    shares[field].append(share)
        for field, own in shares.items():
            self._write(field, *_mix(field, _Share(*map(np.concatenate, zip(*own, strict=True)))))

    def _shares(self, clip: Clip, rows: NDArray[Any]) -> Iterator[tuple[Field[Any], _Share]]:
        assert self._targets is not None
        for curves in clip.curves:
            slots, entities = (rows[name][:, curves.targets] for name in ("slots", "entities"))
            there = self._targets.carriers[curves.field.owner][slots] == entities
            players, tracks = (there & (entities > 0)).nonzero()
            values = curves.at(rows["shown_time"])[players, tracks]
            weights, rests = rows["shown_weight"][players], curves.rest.take(tracks, axis=0)
            yield curves.field, _Share(slots[players, tracks], values, weights, rests)

    def _write(self, field: Field[Any], slots: Rows, values: Floats) -> None:
        if len(slots):
            table = self._store.table(field.owner)
            batch = ColumnBatch(self._store.entity_at[slots], slots, as_index(slots), table)
            setattr(batch, field.name, values.reshape(-1, *field.kind.shape))


class _Targets:
    """Which of the slots that clips aim at still have the component to be written."""

    def __init__(self, store: Store) -> None:
        self._store, self._restructured = store, store.restructured.reader()
        self._watched = np.zeros(0, bool)
        # By slot: its entity, or 0 if that lacks the component.
        self.carriers = {cls: np.zeros(0, np.intp) for cls in ANIMATED}

    def watch(self, entities: tuple[int, ...]) -> Rows:
        self._reserve()
        slots = np.array([self._store.slot_of.get(entity, 0) for entity in entities], np.intp)
        self._look_at(slots[~self._watched[slots]])
        self._watched[slots] = True
        return slots

    def update(self) -> None:
        if len(slots := self._restructured.take()):
            self._reserve()
            self._look_at(slots[self._watched[slots]])

    def _reserve(self) -> None:
        self._watched = grown(self._watched, self._store.capacity)
        self.carriers = {cls: grown(old, len(self._watched)) for cls, old in self.carriers.items()}

    def _look_at(self, slots: Rows) -> None:
        types = [self._store.archetype_at[slot].types for slot in slots.tolist()]
        for cls, carriers in self.carriers.items():
            carriers[slots] = self._store.entity_at[slots] * [cls in own for own in types]


def _mix(field: Field[Any], share: _Share) -> tuple[Rows, Floats]:
    """The weighted mean for each slot, ascending. The rest value makes up a weight below 1."""
    order = share.slots.argsort(kind="stable")
    slots, values, weights, rests = _Share._make(array.take(order, axis=0) for array in share)
    starts = run_starts(slots)
    if len(starts) == len(slots) and (weights == 1).all():
        return slots, values
    total, rests = np.add.reduceat(weights, starts)[:, None], rests[starts]
    spare = (1 - total).clip(0)
    if field.kind is QUAT:  # Both signs are one rotation, so all take the side of the heaviest.
        heaviest = values[np.lexsort((-weights, slots))[starts]]
        sides = heaviest.repeat(np.diff(starts, append=len(slots)), axis=0)
        weights = np.copysign(weights, np.einsum("ni,ni->n", values, sides))
        spare = np.copysign(spare, np.einsum("ni,ni->n", rests, heaviest)[:, None])
    sums = np.add.reduceat(values * weights[:, None], starts) + rests * spare
    mean = linalg.normalized(sums) if field.kind is QUAT else sums / total.clip(1)
    return slots[starts], np.where(total > 0, mean, rests)
