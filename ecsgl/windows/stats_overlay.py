"""The frame's statistics, shown over the picture."""

from __future__ import annotations

import time

from ecsgl.components.compounds import Painted
from ecsgl.components.drawable import Compound
from ecsgl.components.material import Material
from ecsgl.components.mesh import Mesh
from ecsgl.components.spaces import Hud
from ecsgl.components.text import Text
from ecsgl.core.stats import Stats
from ecsgl.world.views import Unsaved
from ecsgl.world.world import World

STATS_KEY = "f3"
_PERIOD = 0.25  # Seconds between updates: faster, the figures could not be read.
_MARGIN = 8


class StatsOverlay:
    def __init__(self, world: World) -> None:
        self._world = world
        self.shown = False
        self._entity = self._frames = 0
        self._since = 0.0
        self._panel = Compound()

    def update(self, stats: Stats) -> None:
        """Call it once a step, with the step before's statistics."""
        world, now = self._world, time.perf_counter()
        entity = self._entity
        spawned = entity and entity in world and world.get(entity, Compound, None) is self._panel
        if not self.shown:
            if spawned:
                world.despawn(self._entity)
            self._entity = 0
            return
        self._frames += 1
        if spawned and now - self._since < _PERIOD:
            return
        pace = f"{self._frames / (now - self._since):.0f} frames a second\n" if spawned else ""
        text = Text(pace + stats.summary(), 13, offset=(_MARGIN, -_MARGIN), anchor="top_left")
        x, y = text.extent + 2 * _MARGIN
        backing = Mesh([(0, 0), (0, -y), (x, -y), (x, 0)], [(0, 1, 2, 3)])
        self._panel.children = Painted(backing, Material(("black", 0.85))), text
        self._frames, self._since = 0, now
        if not spawned:  # With a transform, it would turn up in the program's own queries.
            self._entity = world.spawn(self._panel, Hud("top_left"), Unsaved())
