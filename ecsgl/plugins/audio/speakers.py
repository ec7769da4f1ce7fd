"""Speakers, as rows of the voices: Python runs only for those that came, went or were edited."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import ecsgl as eg
from ecsgl.plugins.audio.components import Speaker, source_of
from ecsgl.plugins.audio.voices import AS_THE_SCENE, IN_2D, IN_3D, UNPLACED, Voices
from ecsgl.toolkit import Changes

Place = tuple[float, bool]  # The time in a sound, and whether the next step moves it on.
_DECIDING = eg.Parent, eg.Drawable, eg.Sprite, eg.Label, eg.Hud  # What makes a `_Nature`.
_LOOKS = "frame", "flip_x", "flip_y"


class _Playing(NamedTuple):
    row: int
    speaker: Speaker
    starts: int  # How often it had been started.


class _Nature(NamedTuple):
    """What an entity says of where the speakers on it or under it are heard."""

    parent: eg.Parent | None
    on_hud: bool
    planar: bool | None  # None if it draws nothing.


class Speakers:
    def __init__(self, world: eg.World, voices: Voices) -> None:
        self._world, self._voices = world, voices
        self._known: dict[int, _Playing] = {}
        self._changes: Changes | None = None
        self._drawn: Changes | None = None
        self._lineages: dict[int, list[int]] = {}  # Of each speaker's entity.
        self._below: dict[int, set[int]] = defaultdict(set)  # The same, the other way round.
        self._natures: dict[int, _Nature] = {}  # Of each entity in a lineage.
        world.add_state("ecsgl.audio", self._save, self._restore)

    def update(self) -> None:
        changes, self._changes = self._changes, None  # One that is cut short begins again.
        entities = set() if changes else {*self._known, *self._lineages}
        changes = changes or Changes(self._world, Speaker)
        self._follow_all(entities.union(changes.take().tolist()), {})
        self._changes = changes

    def _follow_all(self, entities: set[int], places: dict[int, Place]) -> None:
        """These, and any whose ancestors have changed. New ones start at their `places`."""
        if entities or self._known:
            self._drawn = self._drawn or Changes(self._world, *_DECIDING, ignore=_LOOKS)
            if len(drawn := self._drawn.take()):
                for above in np.intersect1d(drawn, list(self._below), assume_unique=True).tolist():
                    if self._natures[above] != _nature(self._world, above):
                        entities |= self._below[above]
        for entity in sorted(entities):
            self._follow(entity, places.get(entity, (0, False)))

    def _follow(self, entity: int, place: Place) -> None:
        world, voices = self._world, self._voices
        speaker, had = _speaker_of(world, entity), self._known.get(entity)
        if had and not (
            speaker is had.speaker
            and speaker._starts == had.starts
            and voices.data.get(had.row) is source_of(speaker.sound)[0]
        ):
            voices.free(self._known.pop(entity).row)
        self._note_lineage(entity, [] if speaker is None else [*_lineage(world, entity)])
        if speaker is None:
            return
        if entity not in self._known:
            row = voices.add(speaker.sound, entity=entity, time=place[0], begun=place[1])
            self._known[entity] = _Playing(row, speaker, speaker._starts)
        values = {name: getattr(speaker, name) for name in ("volume", "pitch", "loop", "paused")}
        values |= {"near": speaker.near or 0, "far": speaker.far or 0, "rate": speaker.sound.rate}
        space = _space(speaker, [self._natures[one] for one in self._lineages[entity]])
        voices.set(self._known[entity].row, entity=entity, space=space, **values)

    def _note_lineage(self, entity: int, lineage: list[int]) -> None:
        for above in self._lineages.pop(entity, ()):
            self._below[above].discard(entity)
            if not self._below[above]:
                del self._below[above], self._natures[above]
        for above in lineage:
            self._natures[above] = _nature(self._world, above)
            self._below[above].add(entity)
        if lineage:
            self._lineages[entity] = lineage

    def _is_saved(self, entity: int) -> bool:
        return not any(self._world.has(one, eg.Unsaved) for one in _lineage(self._world, entity))

    def _save(self) -> dict[int, Place]:
        self.update()
        places: Any = self._voices.rows[["time", "begun"]]
        saved = filter(self._is_saved, sorted(self._known))
        return {entity: places.item(self._known[entity].row) for entity in saved}

    def _restore(self, places: Any) -> None:
        """Those that are `Unsaved` play on, though their entities may have other numbers."""
        before, self._known, self._changes = self._known, {}, None
        present = (changes := Changes(self._world, Speaker)).take().tolist()
        for entity in [one for one in present if not self._is_saved(one)]:
            speaker = _speaker_of(self._world, entity)
            same = (e for e in (entity, *before) if e in before and before[e].speaker is speaker)
            if old := next(same, 0):
                self._known[entity] = before.pop(old)
        for one in before.values():
            self._voices.free(one.row)
        saved = (places or {}).items()
        starts = {int(e): (max(0.0, float(t)), bool(begun)) for e, (t, begun) in saved}
        self._follow_all({*present, *self._lineages}, starts)
        self._changes = changes


def _speaker_of(world: eg.World, entity: int) -> Speaker | None:
    own = world.components(entity) if entity in world else ()
    return next((one for one in own if isinstance(one, Speaker)), None)


def _lineage(world: eg.World, entity: int) -> Iterator[int]:
    """Itself, and then its ancestors."""
    while entity in world:
        yield entity
        if (parent := world.get(entity, eg.Parent, None)) is None:
            return
        entity = parent.entity


def _nature(world: eg.World, entity: int) -> _Nature:
    own = world.components(entity) if entity in world else ()
    drawn = next((one for one in own if isinstance(one, eg.Drawable | eg.Sprite)), None)
    planar = None if drawn is None else isinstance(drawn, eg.Sprite) or bool(drawn.planar)
    held = {type(one): one for one in own}
    return _Nature(held.get(eg.Parent), eg.Hud in held, None if eg.Label in held else planar)


def _space(speaker: Speaker, lineage: list[_Nature]) -> int:
    """By what its entity draws, or else its nearest ancestor. The HUD is at no place."""
    if any(one.on_hud for one in lineage):
        return UNPLACED
    answers = speaker.planar, *(one.planar for one in lineage)
    planar = next((one for one in answers if one is not None), None)
    return AS_THE_SCENE if planar is None else IN_2D if planar else IN_3D


def is_2d_scene(world: eg.World) -> bool:
    flat = (eg.Sprite, eg.TileMap, eg.Rectangle, eg.Circle, eg.Polygon)
    return not len(world.query(eg.Mesh)) and any(len(world.query(cls)) for cls in flat)
