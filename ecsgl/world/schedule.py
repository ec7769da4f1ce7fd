"""The user's systems, and the clock that runs them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Protocol

import esper

from ecsgl.components.sprite import Flipbook
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.world import esper_access
from ecsgl.world.world import World

System = Callable[[World, float], object]


class Ticked(Protocol):
    """Input, which each fixed tick sees apart from the step."""

    def begin_tick(self) -> None: ...
    def end_ticks(self) -> None: ...


class Schedule:
    def __init__(self, fixed_rate: float) -> None:
        self.time = 0.0
        self._rate = fixed_rate
        self._ticks = 0
        self._systems: list[System] = []
        self._fixed: list[System] = []

    def add(self, system: System, *, fixed: bool) -> None:
        try:
            inspect.signature(system).bind("world", "dt")
        except TypeError:
            name = getattr(system, "__name__", brief(system))
            raise BadTypeError(f"The system {name} must be a function of (world, dt).") from None
        (self._fixed if fixed else self._systems).append(system)

    def has_work(self, world: World) -> bool:
        with esper_access.current(world.name):
            return bool(self._systems or self._fixed or esper_access.has_processors())

    def run(self, world: World, dt: float, input: Ticked) -> None:
        """One step, in the world that must be esper's current one."""
        self.time += dt
        due = int(self.time * self._rate + 1e-6)  # Sixty steps of 1/60 are sixty ticks.
        world.animate(dt)  # First, so that systems can adjust the pose.
        for system in tuple(self._systems):
            system(world, dt)
        try:
            while self._fixed and self._ticks < due:
                self._ticks += 1
                input.begin_tick()
                for system in tuple(self._fixed):
                    system(world, 1 / self._rate)
        finally:
            self._ticks = due
            input.end_ticks()
        esper_access.switch_to(world.name)  # A system may have made another app.
        esper_access.clear_dead()
        esper.process(dt)
        if dt and len(world.store.links["sprite"]):
            with world.query(Flipbook) as (books,):
                books.time += dt
        world.sync()
        world.store.events.deliver()
