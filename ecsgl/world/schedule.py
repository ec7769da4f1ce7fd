"""The order of a step: start-up, per-frame, fixed and late systems, esper's processors, events."""

from __future__ import annotations

import bisect
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

import esper

from ecsgl.core.checks import function_name
from ecsgl.core.stats import Stats
from ecsgl.world import esper_bridge
from ecsgl.world.clock import Clock
from ecsgl.world.world import World

System = Callable[[World, float], object]
Startup = Callable[[World], object]


class Ticked(Protocol):
    """Input, which each fixed tick sees apart from the step."""

    def keep_for_tick(self) -> None: ...
    def begin_tick(self) -> None: ...
    def end_ticks(self) -> None: ...


class Smoothed(Protocol):
    """What draws the world between two ticks."""

    def tick(self, clock: Clock) -> AbstractContextManager[None]: ...
    def reach(self, clock: Clock) -> None: ...


class BuiltIn(NamedTuple):
    """A system that runs only while some entity has its component."""

    component: type
    system: System
    # In each "tick"; once a "step", before events; or at its "end", where it is given real time.
    when: Literal["tick", "step", "end"]


class _Entry(NamedTuple):
    order: float
    name: str
    system: System
    late: bool = False


class Schedule:
    def __init__(
        self,
        world: World,
        clock: Clock,
        stats: Stats,
        input: Ticked,
        smoothed: Smoothed,
        built_in: list[BuiltIn],
    ) -> None:
        self._world, self.clock, self._stats = world, clock, stats
        self._input, self._smoothed, self._built_in = input, smoothed, built_in
        self._startup: list[_Entry] = []
        self._systems: list[_Entry] = []
        self._fixed: list[_Entry] = []
        self._names = Counter[str]()
        self._archetypes_seen, self._ever_used = 0, list[BuiltIn]()

    def add(self, system: System, *, fixed: bool, late: bool, order: float) -> None:
        entry = _Entry(order, self._name(system, "world", "dt"), system, late)
        bisect.insort(self._fixed if fixed else self._systems, entry, key=lambda one: one.order)

    def add_startup(self, system: Startup) -> None:
        name = self._name(system, "world")
        self._startup.append(_Entry(0, name, lambda world, dt: system(world)))

    def _name(self, system: System | Startup, *parameters: str) -> str:
        """Namesakes, such as lambdas, are numbered, so that each has its own time in the stats."""
        name = function_name("system", system, *parameters)
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} {self._names[name]}"

    def has_work(self) -> bool:
        with esper_bridge.current(self._world.name):
            own = self._startup or self._systems or self._fixed or esper_bridge.has_processors()
            return bool(own or any(map(self._in_use, self._seen())))

    def run(self, dt: float, real_dt: float) -> None:
        """One step, which the clock has begun. The world must be esper's current one."""
        world = self._world
        while self._startup:
            self._call(self._startup.pop(0), dt)
        world.animate(dt)  # First, so that systems can adjust the pose.
        if dt or not self.clock.paused:  # A click in a pause menu fires no shot afterwards.
            self._input.keep_for_tick()
        self._run_own(self._systems, dt, late=False)
        try:
            for _ in self.clock.run_ticks():
                self._input.begin_tick()
                self._tick()
        finally:
            self._input.end_ticks()
            self._smoothed.reach(self.clock)
        self._run_own(self._systems, dt, late=True)
        esper_bridge.switch_to(world.name)  # A system may have made another app.
        esper_bridge.clear_dead()
        if esper_bridge.has_processors():
            self._call(_PROCESSORS, dt)
        self._run_built_in("step", dt)
        world.store.events.deliver()
        self._run_built_in("end", real_dt)

    def _tick(self) -> None:
        self._world.sync()
        if self._fixed or any(self._in_use(one) for one in self._seen() if one.when == "tick"):
            dt = 1 / self.clock.rate
            with self._smoothed.tick(self.clock):
                self._run_own(self._fixed, dt, late=False)
                self._run_built_in("tick", dt)
                self._run_own(self._fixed, dt, late=True)

    def _run_own(self, entries: list[_Entry], dt: float, *, late: bool) -> None:
        for entry in [entry for entry in entries if entry.late == late]:
            self._call(entry, dt)

    def _run_built_in(self, when: str, dt: float) -> None:
        self._world.sync()
        # Each is asked for in its turn, since one may spawn what a later one needs.
        for one in self._built_in if self._seen() else ():
            if one.when == when and self._in_use(one):
                self._call(_Entry(0, f"ecsgl.{one.component.__name__}", one.system), dt)

    def _seen(self) -> list[BuiltIn]:
        """Those whose components the world has ever had."""
        archetypes = self._world.store.archetypes
        if len(archetypes) != self._archetypes_seen:
            self._archetypes_seen, types = len(archetypes), set().union(*archetypes)
            self._ever_used = [one for one in self._built_in if one.component in types]
        return self._ever_used

    def _in_use(self, one: BuiltIn) -> bool:
        kinds = self._world.store.archetypes.values()
        return one in self._seen() and any(k.slots and one.component in k.types for k in kinds)

    def _call(self, entry: _Entry, dt: float) -> None:
        start = time.perf_counter()
        entry.system(self._world, dt)
        seconds = self._stats.systems
        seconds[entry.name] = seconds.get(entry.name, 0.0) + time.perf_counter() - start


_PROCESSORS = _Entry(0, "esper.process", lambda world, dt: esper.process(dt))
