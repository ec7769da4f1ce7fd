"""Timers, in a heap for each kind of time, so that one which waits costs nothing."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable
from typing import Any

from ecsgl.core import checks
from ecsgl.world.clock import Clock
from ecsgl.world.scripting.targets import TimerTarget

_SLACK = 1e-9  # Seconds, so that six steps of 1/60 are a tenth.


class Timer:
    """A call that is to come, or a tween that is under way."""

    __slots__ = ("_due", "_ended", "_function", "_period", "_target", "_timeline")

    def __init__(
        self, timeline: Timeline, due: float, function: Any, target: TimerTarget, period: float = 0
    ) -> None:
        self._timeline, self._due, self._period = timeline, due, period
        self._function, self._target, self._ended = function, target, False

    @property
    def active(self) -> bool:
        """False once it has finished, was cancelled, or has lost its target."""
        if not (self._ended or self._target.alive):
            self.cancel()
        return not self._ended

    @property
    def remaining(self) -> float:
        """The seconds until its next call, or its end. 0 if it is not active."""
        return max(0.0, self._due - self._timeline.now) if self.active else 0.0

    def cancel(self) -> None:
        """End it, without its call. A tween leaves its fields as they are. Twice is harmless."""
        self._ended, self._function = True, None

    def _ring(self) -> None:
        function = self._function
        if not self._period:
            self.cancel()
        if function is not None:
            function()

    def __repr__(self) -> str:
        return f"<Timer with {self.remaining:g} s to go>" if self.active else "<ended Timer>"


class Timeline:
    """The timers of the world's time, or of real time."""

    def __init__(self, clock: Clock, tick: Callable[[], int | None], *, real: bool) -> None:
        self._clock, self._tick, self.real = clock, tick, real
        self._heap: list[tuple[float, int, Timer]] = []
        self._order, self._sweep_at = itertools.count(), 64
        self._ringing: float | None = None

    @property
    def time(self) -> float:
        """At the end of this step."""
        return self._clock.real_time if self.real else self._clock.time

    @property
    def now(self) -> float:
        """In a call or a tick, its own time: so a chain of timers is alike at any frame rate."""
        if self._ringing is not None:
            return self._ringing
        return self.time if self.real or self._tick() is None else self._clock.tick_time

    @property
    def timers(self) -> list[Timer]:
        return [timer for *_, timer in sorted(self._heap) if timer.active]

    def renumber(self, moves: dict[int, int]) -> None:
        """Before any is asked whether it is active, which would end it."""
        for *_, timer in self._heap:
            if not timer._ended:
                timer._target.entity = moves.get(timer._target.entity, timer._target.entity)

    @property
    def wait(self) -> float:
        """The seconds until the next is due."""
        while self._heap and not self._heap[0][2].active:
            heapq.heappop(self._heap)
        return self._heap[0][0] - self.time if self._heap else math.inf

    def due_in(self, seconds: float) -> float:
        if self._ringing is not None and seconds < 1e-6:  # Or one that sets itself never ends.
            return self._horizon + 2 * _SLACK
        return self.now + seconds

    def call(self, seconds: float, function: Any, target: TimerTarget, *, again: bool) -> Timer:
        checks.function_name("timer's function", function)
        timer = Timer(self, self.due_in(seconds), function, target, seconds * again)
        self.add(timer)
        return timer

    def add(self, timer: Timer) -> None:
        if len(self._heap) >= self._sweep_at:
            self._heap = sorted(entry for entry in self._heap if entry[2].active)
            self._sweep_at = 2 * len(self._heap) + 64
        heapq.heappush(self._heap, (timer._due, next(self._order), timer))

    def ring(self) -> None:
        """Make the calls that are due before the next tick. One that raises costs no other."""
        while self._heap and self._heap[0][0] <= self._horizon + _SLACK:
            due, order, timer = self._heap[0]
            if not timer.active:  # Only now, so that one which is cut short is rung again.
                heapq.heappop(self._heap)
                continue
            if timer._period:
                timer._due = due + timer._period
                heapq.heapreplace(self._heap, (timer._due, order, timer))
            try:
                self._ringing = due
                timer._ring()
            finally:
                self._ringing = None

    def shift(self, seconds: float) -> None:
        """The clock has jumped, and each keeps the time that it had left."""
        for *_, timer in self._heap:
            timer._due += seconds
        self._heap = sorted((timer._due, order, timer) for _, order, timer in self._heap)
        if self._ringing is not None:
            self._ringing = self.time

    @property
    def _horizon(self) -> float:
        clock = self._clock
        return clock.real_time if self.real else min(clock.time, clock.tick_time + 1 / clock.rate)
