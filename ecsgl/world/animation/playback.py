"""Playing a world's animators: all are sampled at once, however many clips they play."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ecsgl.components.animation.animator import AnimationClock, Animator, Playing, time_in_clip
from ecsgl.components.animation.clips import FIELDS, Animated, Clip
from ecsgl.components.animation.properties import VISIBLE, Property
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.working_copies import WorkingCopies
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, as_index, grown
from ecsgl.world.animation.blend import Blend, Channels
from ecsgl.world.animation.key_table import KINDS, KeySampler, KeyTable
from ecsgl.world.animation.pool import RunPool, Span, expand
from ecsgl.world.store import Store

ANIMATED = tuple(dict.fromkeys(field.owner for field in FIELDS.values() if field.owner))
_NUMBERS = ("since", "time", "speed", "loop", "weight", "fading", "shown_time", "shown_weight")
# A play is one clip of one animator. `targets` is the first row of those. Link 0 marks a free row.
_PLAY = np.dtype(
    [("link", np.intp), ("tracks", np.intp, 2), ("targets", np.intp), ("turn", np.intp)]
    + [("duration", float)]
    + [(name, float) for name in _NUMBERS]
)


class _Play(NamedTuple):
    row: int
    clip: Clip
    targets: Span


class Playback:
    """Python runs once for each animator that is told something, and never for one that plays."""

    def __init__(self, store: Store) -> None:
        self._store, self._links, self._clock = store, store.links["animator"], AnimationClock()
        self._changed = self._links.changed.reader()
        self._posed: dict[Animator, int] = {}  # The `poses` of each, as of the last that it wrote.
        self._awaited: set[int] = set()  # The targets of those that have been told something since.
        # By entity, until the world takes it: a pose may be written when no component can be added.
        self.visibility: dict[int, bool] = {}
        self.restart()

    def restart(self) -> None:
        """Forget the store's numbers, before it links every animator again."""
        self._animators: dict[int, tuple[Animator, list[_Play]]] = {}  # By link.
        self._keys, self._plays = KeyTable(), RunPool(_PLAY)
        self._targets: _Targets | None = None  # Only while there are plays.
        self._bound: tuple[bytes, list[Blend]] | None = None  # Of the plays last sampled.
        self._changed.take()

    def tear(self) -> None:
        self._store.torn, self._posed = True, {}

    @property
    def now(self) -> float:
        return self._clock.now

    @tearing
    def resume(self, now: float) -> None:
        """Go on from a saved time. No pose is written: the targets' were saved too."""
        self.restart()
        self._clock, self._posed, self._awaited = AnimationClock(now), {}, set()
        self.visibility.clear()
        for cls in ANIMATED:
            self._store.table(cls).defer(None)
        for link in self._links.numbers():
            self._admit(link, posing=False)

    @property
    def running(self) -> bool:
        """Whether more time would move any clip on."""
        if self._targets is None:
            return False
        rows = self._plays.rows
        end = np.where(rows["speed"] < 0, 0, rows["duration"])
        plays = (rows["speed"] != 0) & ((rows["loop"] != 0) | (rows["shown_time"] != end))
        fades = (rows["fading"] != 0) & (rows["shown_weight"] != (rows["fading"] > 0))
        return bool((fades | (plays & (rows["shown_weight"] > 0))).any())

    @tearing
    def advance(self, dt: float) -> None:
        self.catch_up()
        if self._targets:
            self._clock.now += dt
            self._pose([])

    def catch_up(self) -> None:
        """Act on what animators have been told since the last call."""
        if self._changed.pending:
            self._obey()

    @tearing
    def _obey(self) -> None:
        if not (links := self._changed.take().tolist()):
            return
        self._awaited, self._bound = set(), None
        for cls in ANIMATED:
            self._store.table(cls).defer(None)
        animators = {link: one for link in links if (one := self._links.components[link])}
        told = {link for link, one in animators.items() if self._posed.get(one) != one.poses}
        left = [play for link in links for play in self._leave(link, posing=link in told)]
        for link in animators:
            self._admit(link, posing=link in told)
        self._pose(list(told))
        for play in left:
            self._free(play)

    def expect(self, animator: Animator) -> None:
        """Poses are written together, but before anyone else reads or writes what they move."""
        self._awaited.update(animator.targets)
        for cls in ANIMATED:
            self._store.table(cls).defer(self._settle)

    def _settle(self, slot: int | None) -> None:
        store = self._store
        if not store.torn and (slot is None or store.entity_at.item(slot) in self._awaited):
            self.catch_up()

    def _leave(self, link: int, *, posing: bool) -> list[_Play]:
        """Its plays count once more, without weight, which puts what only they moved to rest."""
        if link not in self._animators:
            return []
        animator, plays = self._animators.pop(link)
        animator.follow(AnimationClock(self._clock.now))
        self._posed.pop(animator, None)
        stays = animator is self._links.components[link]  # One that is removed leaves its pose.
        rows = self._plays.rows
        for play in plays:
            rows["weight"][play.row] = rows["fading"][play.row] = 0
            rows["shown_weight"][play.row] *= stays and posing
        return plays

    def _admit(self, link: int, *, posing: bool) -> None:
        animator: Animator = self._links.components[link]
        animator.follow(self._clock)
        plays = [self._enter(link, animator, *one, posing) for one in enumerate(animator._playing)]
        self._animators[link], self._posed[animator] = (animator, plays), animator.poses

    def _enter(self, link: int, animator: Animator, turn: int, one: Playing, posing: bool) -> _Play:
        self._targets = self._targets or _Targets(self._store)
        clip, runs = one.clip, not animator.paused
        targets = self._targets.add(animator.targets[: clip.target_count])
        what = (link, self._keys.clips.hold(clip).tracks, targets[0], turn, clip.duration)
        state = (animator._since, one.time, one.speed * runs, one.loop, one.weight)
        passed, shown = (self._clock.now - animator._since) * runs, (0.0, 0.0)
        if not posing:
            time = time_in_clip(one.time + passed * one.speed, clip.duration, one.loop)
            shown = time, min(max(one.weight + passed * one.fading, 0), 1)
        row, _ = self._plays.add([(*what, *state, one.fading * runs, *shown)])
        return _Play(row, clip, targets)

    def _free(self, play: _Play) -> None:
        assert self._targets is not None
        self._plays.rows[play.row] = 0
        self._plays.free((play.row, 1))
        self._targets.pool.free(play.targets)
        self._keys.clips.release(play.clip)
        if not len(self._plays.rows):
            self._keys, self._targets, self._bound = KeyTable(), None, None

    def _pose(self, told: list[int]) -> None:
        if self._targets is None:
            return
        rows = self._plays.rows
        passed = self._clock.now - rows["since"]
        times = time_in_clip(rows["time"] + passed * rows["speed"], rows["duration"], rows["loop"])
        weights = np.minimum(np.maximum(rows["weight"] + passed * rows["fading"], 0), 1)
        links, shown, counts = rows["link"], rows["shown_weight"], weights > 0
        moved = (times != rows["shown_time"]) & counts
        due = np.zeros(len(self._links.components), bool)
        due[told] = due[links[moved | (weights != shown)]] = True
        chosen = due[links] & (counts | (shown > 0))
        rows["shown_time"], rows["shown_weight"] = times, weights
        if self._targets.update() or not self._bound or self._bound[0] != chosen.tobytes():
            self._bound = chosen.tobytes(), self._bind(chosen.nonzero()[0], self._targets)
        for blend in self._bound[1]:
            self._write(blend.field, blend.slots, blend.at(times, weights))

    def _bind(self, plays: Rows, targets: _Targets) -> list[Blend]:
        """The tracks of some plays whose targets are there to be written."""
        # Sums are rounded by their order, which must not hang on the rows that happened to be free.
        plays = plays[self._plays.rows["turn"][plays].argsort(kind="stable")]
        rows, which, _ = expand(self._plays.rows["tracks"][plays])
        tracks, plays = self._keys.tracks.rows.take(rows), plays[which]
        found: dict[Animated, list[Channels]] = defaultdict(list)
        aimed = targets.pool.rows.take(
            self._plays.rows["targets"][plays] + tracks["target"], axis=0
        )
        entities, slots = aimed.T
        for kind in np.bincount(tracks["kind"]).nonzero()[0].tolist():
            own = (tracks["kind"] == kind).nonzero()[0]
            owner = KINDS[kind][0].owner
            carriers = (targets.carriers[owner] if owner else self._store.entity_at)[slots[own]]
            if len(own := own[(carriers == entities[own]) & (carriers > 0)]):
                sampler = KeySampler(self._keys, tracks.take(own), plays[own])
                found[sampler.field].append(Channels(sampler, plays[own], slots[own]))
        return list(map(Blend, found.values()))

    def _write(self, field: Animated, slots: Rows, values: Floats) -> None:
        if isinstance(field, Property):
            self._write_property(field, slots, values)
            return
        copies = WorkingCopies(self._store.table(field.owner), slots, as_index(slots))
        copies.assign(field, values.reshape(-1, *field.kind.shape))

    def _write_property(self, field: Property, slots: Rows, values: Floats) -> None:
        links = self._store.links[field.role]
        if field == VISIBLE:
            shown = values[:, 0] >= 0.5
            due = (shown == (links.of[slots] != 0)) | bool(self.visibility)
            entities = self._store.entity_at[slots[due]].tolist()
            self.visibility.update(zip(entities, shown[due].tolist(), strict=True))
            return
        for slot, row in zip(slots.tolist(), values, strict=True):
            if (asset := links.at(slot)) is not None:
                for one in asset.members if field.role == "light" else (asset,):
                    field.write(one, row)


class _Targets:
    """Which of the slots that clips aim at still have the component to be written."""

    def __init__(self, store: Store) -> None:
        self._store, self._restructured = store, store.restructured.reader()
        self.pool = RunPool((np.intp, 2))  # Entities and their slots, a run for each play.
        self._watched = np.zeros(0, bool)
        # By slot: its entity, or 0 if that lacks the component.
        self.carriers = {cls: np.zeros(0, np.intp) for cls in ANIMATED}

    def add(self, entities: tuple[int, ...]) -> Span:
        self._reserve()
        slots = np.array([self._store.slot_of.get(entity, 0) for entity in entities], np.intp)
        self._look_at(slots[~self._watched[slots]])
        self._watched[slots] = True
        return self.pool.add(np.array([entities, slots], np.intp).T)

    def update(self) -> bool:
        """Returns whether any target has been given other components."""
        if len(slots := self._restructured.take()):
            self._reserve()
            self._look_at(slots := slots[self._watched[slots]])
        return len(slots) > 0

    def _reserve(self) -> None:
        self._watched = grown(self._watched, self._store.capacity)
        self.carriers = {cls: grown(old, len(self._watched)) for cls, old in self.carriers.items()}

    def _look_at(self, slots: Rows) -> None:
        types = [self._store.archetype_at[slot].types for slot in slots.tolist()]
        for cls, carriers in self.carriers.items():
            carriers[slots] = self._store.entity_at[slots] * [cls in own for own in types]
