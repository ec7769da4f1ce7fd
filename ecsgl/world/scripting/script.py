"""An app's timers and tweens: their systems, how long it may sleep, and what a restore does."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.world.schedule import Schedule, Scheduled
from ecsgl.world.scripting.easing import as_ease
from ecsgl.world.scripting.moves import Move
from ecsgl.world.scripting.targets import TimerTarget
from ecsgl.world.scripting.timers import Timeline, Timer
from ecsgl.world.scripting.tweens import Tween, Tweens
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

_period = checks.number(0.001)
_LEGS = {False: 0, True: 1, "yoyo": 2}  # In each round of a tween that loops.


class Script:
    def __init__(self, world: World, schedule: Schedule, drawn: DrawnTransforms) -> None:
        self._world, self._clock = world, schedule.clock
        moving: dict[int, dict[Tween, None]] = {}
        self._tweens = [  # By whether their time is real.
            Tweens(Timeline(self._clock, lambda: drawn.current_tick, real=real), moving)
            for real in (False, True)
        ]
        for stage, system in (("timers", self._ring), ("late", self._advance)):
            name = "ecsgl.tweens" if stage == "late" else "ecsgl.timers"
            schedule.add(stage, Scheduled(system, system, name, -math.inf, keep_awake=False))

    def call(self, seconds: Any, function: Any, target: Any, real: Any, *, again: bool) -> Timer:
        seconds = (_period if again else checks.not_negative)("A timer's seconds", seconds)
        timeline = self._tweens[checks.flag("real", real)].timeline
        return timeline.call(seconds, function, TimerTarget(self._world, target), again=again)

    def tween(
        self,
        thing: Any,
        seconds: Any,
        ease: Any,
        then: Any,
        loop: Any,
        real: Any,
        fields: dict[str, Any],
    ) -> Timer:
        if isinstance(thing, int | np.integer | type):
            raise BadTypeError(
                f"A tween moves an object, such as world.get(entity, Tint), not {brief(thing)}."
            )
        if not fields:
            raise BadValueError("A tween needs a field to move, as in app.tween(pose, 0.5, x=3).")
        if not (isinstance(loop, bool | str) and loop in _LEGS):
            raise BadValueError(
                f'A tween\'s loop must be True, False or "yoyo", not {brief(loop)}.'
            )
        legs, ease = _LEGS[loop], as_ease(ease)
        seconds = (_period if legs else checks.not_negative)("A tween's seconds", seconds)
        if then is not None:
            checks.function_name("tween's `then`", then)
        tweens = self._tweens[checks.flag("real", real)]
        moves = [Move.to(thing, name, value) for name, value in fields.items()]
        target, due = TimerTarget(self._world, thing), tweens.timeline.due_in(seconds * (legs or 1))
        return tweens.start(Tween(tweens, target, due, seconds, ease, then, legs), moves)

    @property
    def wait(self) -> float:
        """The real seconds for which nothing will happen."""
        own, real = (0.0 if one.crowds else one.timeline.wait for one in self._tweens)
        pace = 0 if self._clock.paused else self._clock.scale
        return max(0.0, min(own / pace if pace else math.inf, real))

    def state(self) -> list[Any]:
        """The tweens of what saved entities carry, as plain data."""
        return [
            (one._target.thing, one._due, one._seconds, one._ease, _ends(one._moves), one._legs)
            for one in self._tweens[False].timeline.timers
            if isinstance(one, Tween) and isinstance(one._ease, str)
            if one._target.entity and not one._target.unsaved
        ]

    def resume(self, saved: Iterable[Any], jump: float) -> None:
        """After a restore, which has moved the clock by `jump`."""
        moves = self._world._renumbered
        for tweens in self._tweens if moves else ():
            tweens.timeline.renumber(moves)
            for crowd in tweens.crowds.values():
                crowd.relocate()
        tweens = self._tweens[False]
        tweens.timeline.shift(jump)
        for timer in tweens.timeline.timers:
            if not (timer._target.unsaved or (timer._period and not timer._target.entity)):
                timer.cancel()
        for crowd in tweens.crowds.values():
            crowd.retime()
        for thing, due, seconds, ease, ends, *legs in saved:
            if thing is not None and (target := TimerTarget(self._world, thing)).entity:
                tween = Tween(tweens, target, due, seconds, as_ease(ease), None, *legs)
                tweens.start(tween, [Move(thing, *one) for one in ends if hasattr(thing, one[0])])
        for crowd in tweens.crowds.values() if self._clock.paused else ():
            crowd.hold(tweens.timeline.time)  # What was written during the pause stays.

    def _ring(self, world: World, dt: float) -> None:
        for tweens in self._tweens:
            tweens.timeline.ring()

    def _advance(self, world: World, dt: float) -> None:
        world.sync()
        for tweens in self._tweens:
            tweens.advance()


def _ends(moves: Iterable[Move]) -> list[tuple[str, Any, Any, Any]]:
    return [(move.name, move.start, move.end, move.spin) for move in moves]
