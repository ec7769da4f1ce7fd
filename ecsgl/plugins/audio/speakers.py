"""Speakers, as rows of the voices: Python runs only for those that came, went or were edited."""

from __future__ import annotations

from typing import Any

import ecsgl as eg
from ecsgl.plugins.audio.components import Speaker, source_of
from ecsgl.plugins.audio.voices import AS_THE_SCENE, IN_2D, IN_3D, Voices
from ecsgl.toolkit import Changes

Place = tuple[float, bool]  # The time in a sound, and whether the next step moves it on.


class Speakers:
    def __init__(self, world: eg.World, voices: Voices) -> None:
        self._world, self._voices = world, voices
        self._known: dict[int, tuple[int, Speaker, int]] = {}  # Its row, and how often it started.
        self._changes: Changes | None = None
        self._places: dict[int, Place] = {}  # From a save, for the next update.
        world.add_state("ecsgl.audio", self._save, self._restore)

    def update(self) -> None:
        changes, self._changes = self._changes, None  # One that is cut short begins again.
        entities = set() if changes else set(self._known)
        changes = changes or Changes(self._world, Speaker)
        for entity in sorted(entities.union(changes.take().tolist())):
            self._follow(entity)
        self._changes, self._places = changes, {}

    def _follow(self, entity: int) -> None:
        world, voices = self._world, self._voices
        own = world.components(entity) if entity in world else ()
        speaker = next((one for one in own if isinstance(one, Speaker)), None)
        row, had, starts = self._known.get(entity, (-1, None, 0))
        if had is not None and not (
            speaker is had
            and had._starts == starts
            and voices.data.get(row) is source_of(had.sound)[0]
        ):
            del self._known[entity]
            voices.free(row)
        if speaker is None:
            return
        if entity not in self._known:
            time, begun = self._places.get(entity, (0, False))
            row = voices.add(speaker.sound, entity=entity, time=time, begun=begun)
            self._known[entity] = row, speaker, speaker._starts
        planar = _is_planar(world, entity) if speaker.planar is None else speaker.planar
        values = {name: getattr(speaker, name) for name in ("volume", "pitch", "loop", "paused")}
        space = AS_THE_SCENE if planar is None else IN_2D if planar else IN_3D
        reach = {"near": speaker.near or 0, "far": speaker.far or 0}
        voices.set(row, rate=speaker.sound.rate, space=space, **values, **reach)

    def _save(self) -> dict[int, Place]:
        self.update()
        places: Any = self._voices.rows[["time", "begun"]]
        return {entity: places.item(self._known[entity][0]) for entity in sorted(self._known)}

    def _restore(self, places: Any) -> None:
        while self._known:
            self._voices.free(self._known.popitem()[1][0])
        self._changes = None
        saved = (places or {}).items()
        self._places = {int(e): (max(0.0, float(t)), bool(begun)) for e, (t, begun) in saved}


def _is_planar(world: eg.World, entity: int) -> bool | None:
    """By what it draws, or else its nearest ancestor. None if nothing is drawn."""
    while True:
        for one in world.components(entity):
            if isinstance(one, eg.Drawable | eg.Sprite) and not world.has(entity, eg.Label):
                return isinstance(one, eg.Sprite) or bool(one.planar)
        if (parent := world.get(entity, eg.Parent, None)) is None or parent.entity not in world:
            return None
        entity = parent.entity


def is_2d_scene(world: eg.World) -> bool:
    flat = (eg.Sprite, eg.TileMap, eg.Rectangle, eg.Circle, eg.Polygon)
    return not len(world.query(eg.Mesh)) and any(len(world.query(cls)) for cls in flat)
