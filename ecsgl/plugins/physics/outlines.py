"""Colliders as debug lines. Those of fixed ones are made again only when one of them changes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl import DebugLines, Name, Transform, World
from ecsgl.plugins.physics.simulation import Simulation
from ecsgl.plugins.physics.space import rapier

_COLORS = {"fixed": "#6fd648", "dynamic": "#ffb02e", "trigger": "#e879f9"}
_STEERED = "#4ac8ff"
_IN_FRONT = 1e4  # The z of the 2D ones.


class Outlines:
    """Its `entities` have the lines of what is fixed and of what moves, in 3D and then in 2D."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.entities: list[int] = []
        self._drawn: dict[int, tuple[Simulation, int]] = {}

    @property
    def shown(self) -> bool:
        return bool(self.entities)

    @shown.setter
    def shown(self, shown: bool) -> None:
        if not shown:
            self._world.despawn(self.entities)
            self.entities, self._drawn = [], {}
        elif not self.entities:
            name, spawn = Name("physics.debug"), self._world.spawn
            self.entities = [spawn(name, DebugLines()) for _ in range(2)]
            place = (0, 0, _IN_FRONT)
            self.entities += [
                spawn(name, DebugLines(planar=True), Transform(place)) for _ in range(2)
            ]

    def draw(self, simulation: Simulation) -> None:
        for number, entity in enumerate(self.entities):
            planar, moving = divmod(number, 2)
            now = simulation, simulation.moves if moving else simulation.bodies.revision
            if self._drawn.get(entity) != now and self._world.has(entity, DebugLines):
                lines = self._world.get(entity, DebugLines).clear()
                for color, ends in _lines(simulation, bool(planar), bool(moving)).items():
                    lines.line(ends[:, 0], ends[:, 1], color)
                self._drawn[entity] = now


def _lines(simulation: Simulation, planar: bool, moving: bool) -> dict[str, Any]:
    space, sets = simulation.spaces[planar], dict[str, Any]()
    for entity, body in simulation.bodies.bodies.items():
        if body.planar == planar and (body.motion != "fixed") == moving:
            view = simulation.bodies.view(entity)
            for one in map(space.colliders.get, view.colliders):
                color = _COLORS.get("trigger" if one.is_sensor else body.motion, _STEERED)
                twin = rapier.Collider.new(one.shape).position(
                    view.position * one.position_wrt_parent
                )
                sets.setdefault(color, rapier.ColliderSet()).insert(twin)
    render = rapier.DebugRenderPipeline(rapier.DebugRenderMode.COLLIDER_SHAPES).render_to_arrays
    rest = rapier.ImpulseJointSet(), rapier.MultibodyJointSet(), rapier.NarrowPhase()
    found = {}
    for color, colliders in sets.items():
        ends = render(rapier.RigidBodySet(), colliders, *rest)[0] * space.unit
        if planar:
            ends = ends * np.array([1, 1, 0])
            ends = ends[(ends[:, 0] != ends[:, 1]).any(axis=1)]
        if len(ends):
            found[color] = ends
    return found
