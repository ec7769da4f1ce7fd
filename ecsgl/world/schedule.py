"""The schedule: the stages of a step in their order, and the systems that have joined each."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import esper

from ecsgl.core import checks, lazy
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.core.stats import Stats
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.clock import Clock
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

System = Callable[[World, float], object]
Startup = Callable[[World], object]
Condition = type | Callable[[World], object] | Callable[[], object]

# The order of a step, with the time that each stage goes by. Input is taken before the first.
STAGES = {
    "startup": "once",
    "animate": "step",  # Clips. Early, so that systems can adjust the pose.
    "update": "step",  # app.system(f)
    "timers": "between",  # Before the step's ticks, and after each.
    "fixed": "tick",  # fixed=True
    "simulate": "tick",  # Motion and emitters.
    "fixed_late": "tick",  # fixed=True, late=True
    "late": "step",  # Tweens, then late=True
    "post_update": "step",  # esper's processors, then flipbooks.
    "events": "step",
    "camera": "real",  # From here on, the poses as drawn are settled. Camera rigs.
    "pre_draw": "real",  # Particles take their places.
    "layout": "draw",  # Widgets. Before any drawing, a read's too, and before input is taken.
}
# Then systems/frame.py draws, as it does for any read: extract, cull, prepare, queue, render and
# collect.

_TURN = attrgetter("order", "rank")
_TICK = [stage for stage, pace in STAGES.items() if pace == "tick"]


class Host(Protocol):
    """An app, as a built-in plugin needs it."""

    @property
    def transforms(self) -> DrawnTransforms: ...
    @property
    def system(self) -> Callable[..., Any]: ...


class BuiltIn(NamedTuple):
    """A built-in plugin. It is imported and added when one of its components first appears."""

    home: str  # Of its `plugin(app)`, as "module:name".
    components: tuple[str, ...]


class TickedInput(Protocol):
    """Input, which each fixed tick sees apart from the step."""

    def keep_for_tick(self) -> None: ...
    def begin_tick(self) -> None: ...
    def end_ticks(self) -> None: ...


@dataclass(slots=True, eq=False, repr=False)
class Scheduled:
    """A system in a stage. It runs while some entity has `component`, and `predicate` holds."""

    function: object  # As it was added, and may be removed.
    system: System
    name: str
    order: float = 0
    keep_awake: bool | Callable[[World], object] = True
    component: type | None = None
    predicate: Callable[[World], object] | None = None
    removed: bool = False
    rank: float = math.inf  # Within an order, built-in plugins come first, whenever they start.


class Schedule:
    """Runs the stages. A system whose component no entity has costs a step one look-up."""

    def __init__(
        self, world: World, clock: Clock, stats: Stats, input: TickedInput, drawn: DrawnTransforms
    ) -> None:
        self._world, self.clock, self._stats = world, clock, stats
        self._input, self._drawn, self._laying_out = input, drawn, False
        # The lists are replaced and never edited, so a system may add and remove others.
        self._stages: dict[str, list[Scheduled]] = {stage: [] for stage in STAGES}
        self._built_in: Sequence[BuiltIn] = ()
        self._waiting, self._rank = lazy.Waiting[BuiltIn](()), -1.0
        for stage, name, system, when in (
            ("post_update", "esper.process", _process, lambda world: esper_bridge.has_processors()),
            ("events", "ecsgl.events", _deliver, _has_events),
        ):
            self.add(stage, Scheduled(system, system, name, keep_awake=False), when)
        self._rank = math.inf

    def expect(self, plugins: Sequence[BuiltIn], host: Host) -> None:
        """Have each plugin called with `host`, in time for its first system's turn."""
        self._built_in, self._waiting, self._host = plugins, lazy.Waiting(plugins), host

    def add(self, stage: str, entry: Scheduled, when: Condition | None = None) -> None:
        if isinstance(when, type):
            entry.component = when
        elif when is not None:
            entry.predicate = _as_predicate(when)
        if callable(entry.keep_awake):
            entry.keep_awake = _as_predicate(entry.keep_awake)
        entry.rank = self._rank
        self._stages[stage] = sorted([*self._stages[stage], entry], key=_TURN)

    def remove(self, function: object) -> None:
        if not (found := [entry for entry in self._entries() if entry.function == function]):
            name = getattr(function, "__name__", None) or brief(function)
            raise BadValueError(f"{name} is not among this app's systems.")
        for entry in found:
            self._drop(entry)

    def unused_name(self, name: str) -> str:
        """Namesakes, such as lambdas, are numbered, so that each has its own time in the stats."""
        taken, own, number = {entry.name for entry in self._entries()}, name, 1
        while own in taken:
            own = f"{name} {(number := number + 1)}"
        return own

    def has_work(self) -> bool:
        """Whether a step may do anything unprompted. A predicate may come true at any time."""
        with esper_bridge.current(self._world.name):
            self._start_plugins()
            return self._any_in_use(STAGES, awake=True) or esper_bridge.has_processors()

    def run(self, dt: float, real_dt: float) -> None:
        """One step, which the clock has begun. The world must be esper's current one."""
        self._world.sync()
        self._start_plugins()
        if dt or not self.clock.paused:  # A click in a pause menu fires no shot afterwards.
            self._input.keep_for_tick()
        for stage, pace in STAGES.items():
            if pace == "between":
                self._run_ticks()
            elif pace not in ("tick", "draw") and self._stages[stage]:
                self._run_stage(stage, real_dt if pace == "real" else dt)

    def lay_out(self) -> None:
        """Run the stage of that name, unless it is that stage which draws."""
        if self._laying_out:
            return
        try:
            self._laying_out = True
            with esper_bridge.current(self._world.name):
                self._start_plugins()
                if self._stages["layout"]:
                    self._run_stage("layout", 0)
        finally:
            self._laying_out = False

    def _run_ticks(self) -> None:
        clock = self.clock
        try:
            if self._stages["timers"]:
                self._run_stage("timers", 0)
            for _ in clock.run_ticks():
                self._input.begin_tick()
                if self._any_in_use(_TICK):
                    with self._drawn.tick(clock):
                        for stage in _TICK:
                            self._run_stage(stage, 1 / clock.rate)
                if self._stages["timers"]:
                    self._run_stage("timers", 0)
        finally:
            self._input.end_ticks()
            self._drawn.reach(clock)

    def _run_stage(self, stage: str, dt: float) -> None:
        world, entries, by_type = self._world, self._stages[stage], esper_bridge.by_type()
        once = STAGES[stage] == "once"
        queue = entries[::-1]
        while queue:  # Each is asked in its turn: one may spawn what a later one needs.
            entry = queue.pop()
            if entry.removed or (entry.component and not by_type.get(entry.component)):
                continue
            if entry.predicate is None or entry.predicate(world):
                if once:
                    self._drop(entry)
                timed(self._stats.systems, entry.name, entry.system, world, dt)
                esper_bridge.switch_to(world.name)  # It may have made another app.
                for rank in self._start_plugins():
                    own = [one for one in self._stages[stage] if one.rank == rank]
                    later = [one for one in own if _TURN(one) > _TURN(entry)]
                    queue = sorted(queue[::-1] + later, key=_TURN)[::-1]
        if once and self._stages[stage] is not entries:  # One may have added another.
            self._run_stage(stage, dt)

    def _start_plugins(self) -> list[int]:
        """Returns the ranks of those that it has added."""
        ranks = []
        for row in self._waiting.due(esper_bridge.by_type().keys()):
            rank = self._built_in.index(row)
            for entry in [one for one in self._entries() if one.rank == rank]:
                self._drop(entry)  # Left by a start that was cut short.
            try:
                self._rank = rank
                lazy.load(row.home)(self._host)
            finally:
                self._rank = math.inf
            self._waiting.drop(row)
            ranks.append(rank)
        return ranks

    def _any_in_use(self, stages: Iterable[str], *, awake: bool = False) -> bool:
        """Whether any system may be due; with `awake`, any that keeps the app so."""
        by_type = esper_bridge.by_type()
        for stage in stages:
            for entry in self._stages[stage]:
                in_use = entry.component is None or by_type.get(entry.component)
                keeps = entry.keep_awake if awake else True
                if in_use and (keeps(self._world) if callable(keeps) else keeps):
                    return True
        return False

    def _drop(self, entry: Scheduled) -> None:
        self._stages = {
            stage: [other for other in entries if other is not entry]
            for stage, entries in self._stages.items()
        }
        entry.removed = True

    def _entries(self) -> list[Scheduled]:
        return [entry for entries in self._stages.values() for entry in entries]


def timed(seconds: dict[str, float], name: str, step: Callable[..., object], *args: Any) -> None:
    """Call `step(*args)`, and add the time that it takes to `seconds[name]`."""
    start = time.perf_counter()
    step(*args)
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start


def _as_predicate(when: Any) -> Callable[[World], object]:
    """It may take the world, or nothing."""
    try:
        inspect.signature(when).bind()
    except (TypeError, ValueError):
        if not callable(when):
            raise BadTypeError(
                f"`when` must be one component class, or a function, not {brief(when)}."
            ) from None
        checks.function_name("condition", when, "world")
        return when  # type: ignore[no-any-return]
    return lambda world: when()


def _process(world: World, dt: float) -> None:
    esper_bridge.clear_dead()
    esper.process(dt)


def _has_events(world: World) -> bool:
    world.sync()  # What plain esper calls did may be news too.
    return world.store.events.pending


def _deliver(world: World, dt: float) -> None:
    world.store.events.deliver()
