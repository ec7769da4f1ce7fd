"""Live plots of numbers over the world's time."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ecsgl import Color
from ecsgl.toolkit import checks

_COLUMNS = 500  # A longer curve is drawn as the least and the most of so many stretches.


@dataclass
class Curve:
    name: str
    value: Callable[[], Any]
    color: Color
    seconds: float
    times: array[float] = field(default_factory=lambda: array("d"))
    values: array[float] = field(default_factory=lambda: array("d"))

    def read(self) -> float:
        value = checks.real(f"The plotted value {self.name!r}", self.value())
        return value if math.isfinite(value) else math.nan

    def add(self, time: float, value: float) -> None:
        """It replaces any from that time on, as after a world is restored."""
        stop = bisect_left(self.times, time)
        start = max(bisect_right(self.times, time - self.seconds, hi=stop) - 1, 0)
        for numbers, number in ((self.times, time), (self.values, value)):
            del numbers[stop:], numbers[:start]
            numbers.append(number)

    def points(self) -> tuple[Any, Any]:
        times, values = np.array(self.times), np.array(self.values)
        if len(times) <= 4 * _COLUMNS:
            return times, values
        starts = np.linspace(0, len(times) - 1, _COLUMNS).astype(int)
        ends = [reduce.reduceat(values, starts) for reduce in (np.fmin, np.fmax)]
        return times[starts].repeat(2), np.column_stack(ends).ravel()


class Plot:
    """It rests while all of its numbers do, so that an idle app can sleep."""

    def __init__(self, axis: str) -> None:
        self._axis = axis
        self.curves: list[Curve] = []
        self._time = -math.inf
        self._values: list[float] = []

    def sample(self, time: float) -> None:
        values = [curve.read() for curve in self.curves]
        if time < self._time or not np.array_equal(values, self._values, equal_nan=True):
            for curve, before in zip(self.curves, self._values, strict=False):
                if curve.times[-1] < self._time < time:  # The end of a rest.
                    curve.add(self._time, before)
            for curve, value in zip(self.curves, values, strict=True):
                curve.add(time, value)
        self._time, self._values = time, values

    def clear(self) -> None:
        self._values = []
        for curve in self.curves:
            del curve.times[:], curve.values[:]

    def show(self, ui: Any) -> None:
        plot, flags = ui.plot, ui.plot.PlotFlags
        alone = [curve.name for curve in self.curves] == [self._axis]
        own = flags.NO_MENUS | flags.NO_BOX_SELECT | (flags.NO_LEGEND if alone else flags.NONE)
        if not plot.begin_plot("##plot", (-1, 170 if alone else 220), own):
            return
        seconds = max(curve.seconds for curve in self.curves)
        first = min((curve.times[0] for curve in self.curves if curve.times), default=0)
        last = max((curve.times[-1] for curve in self.curves if curve.times), default=0)
        last = max(last, first + seconds)
        plot.setup_axes("seconds", self._axis, y_flags=plot.AxisFlags.AUTO_FIT)
        plot.setup_axis_format(plot.Axis.Y1, "%.10g")  # Six digits cannot tell northings apart.
        plot.setup_axis_limits(plot.Axis.X1, last - seconds, last, plot.Cond.ALWAYS)
        beside = plot.LegendFlags.OUTSIDE | plot.LegendFlags.HORIZONTAL
        plot.setup_legend(plot.Location.NORTH, beside)
        for curve in self.curves:
            spec = plot.PlotSpec(line_color=tuple(curve.color), line_weight=2)
            plot.plot_line(curve.name, *curve.points(), spec=spec)
        plot.end_plot()
