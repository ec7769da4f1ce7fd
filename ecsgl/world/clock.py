"""The world's time, and the fixed ticks that it is cut into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting, Tracked

_SLACK = 1e-6  # Of a tick, so that sixty steps of 1/60 are sixty ticks.


class Clock(Tracked):
    """While it is `paused`, no tick runs, and per-frame systems get a `dt` of 0.

    `scale` multiplies each step's `dt`; ticks keep their length, and come more or less often.
    After a slow frame, `app.run` lets at most `catch_up` real seconds pass. No step runs more
    than `max_ticks`: the rest are `skipped`.
    """

    paused = Setting(checks.flag, False, "clock")
    scale = Setting(checks.not_negative, 1.0, "clock")
    catch_up = Setting(checks.positive, 0.25, "clock")
    max_ticks = Setting(checks.whole(1), 1000, "clock")

    def __init__(self, rate: float) -> None:
        self._rate, self._time, self._dt = rate, 0.0, 0.0
        self._ticks = self._skipped = self._single_steps = 0
        self._real_time = 0.0

    @property
    def rate(self) -> float:
        """Ticks a second."""
        return self._rate

    @property
    def time(self) -> float:
        """The seconds that have passed in the world."""
        return self._time

    @property
    def real_time(self) -> float:
        """The sum of all steps' seconds, which no pause, scale or restore alters."""
        return self._real_time

    @property
    def tick_time(self) -> float:
        """The world's time as of the latest tick."""
        return (self._ticks + self._skipped) / self._rate

    @property
    def ticks(self) -> int:
        """How many have begun."""
        return self._ticks

    @property
    def skipped(self) -> int:
        """How many ticks `max_ticks` has dropped."""
        return self._skipped

    @property
    def owed(self) -> int:
        """The ticks that are due, and have not begun."""
        return int(self._time * self._rate + _SLACK) - self._ticks - self._skipped

    @property
    def fraction(self) -> float:
        """How much of the next tick has passed."""
        return max(0.0, self._time * self._rate - self._ticks - self._skipped - self.owed)

    @property
    def whole(self) -> bool:
        """Whether the latest step was as long as some number of ticks."""
        ticks = self._dt * self._rate
        return round(ticks) > 0 and abs(ticks - round(ticks)) < _SLACK

    def single_step(self) -> None:
        """Pause, and have the next `app.step` advance by exactly one tick."""
        self.paused = True
        self._single_steps += 1

    def advance(self, dt: float) -> float:
        """Begin a step of some real seconds. Returns the world's."""
        if self.paused and self._single_steps:
            self._single_steps -= 1
            self._dt = 1 / self._rate
        else:
            self._single_steps = 0
            self._dt = 0.0 if self.paused else checks.finite("The scaled dt", dt * self.scale)
        self._time += self._dt
        self._real_time += dt
        return self._dt

    def run_ticks(self) -> Iterator[None]:
        """Yields for each tick that is due. A tick that pauses the clock is the last."""
        self._skipped += max(0, self.owed - self.max_ticks)
        paused = self.paused
        while self.owed > 0:
            self._ticks += 1
            yield
            if self.paused and not paused:
                self._time -= self.owed / self._rate

    def state(self) -> dict[str, Any]:
        """What a save keeps. Not `paused`: a game is often saved from its pause menu."""
        counts = {"ticks": self._ticks, "skipped": self._skipped}
        return {
            "time": self._time,
            "dt": self._dt,
            "rate": self._rate,
            "scale": self.scale,
        } | counts

    def resume(self, state: dict[str, Any]) -> None:
        """Go on from a `state`. If that had another rate, only its time counts."""
        time, dt, ticks, skipped = (state[name] for name in ("time", "dt", "ticks", "skipped"))
        if state["rate"] != self._rate:
            ticks, skipped = int(time * self._rate + _SLACK), 0
        self.scale = state["scale"]
        self._time, self._dt, self._ticks, self._skipped = time, dt, ticks, skipped

    def __repr__(self) -> str:
        return f"<Clock at {self._time:g} s, tick {self._ticks}{', paused' * self.paused}>"
