"""Ramps: values over a particle's life, from 0 at its birth to 1 at its death."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from ecsgl.core import checks
from ecsgl.core.checks import Check
from ecsgl.core.errors import BadValueError, brief
from ecsgl.imaging.colors import Color, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows

T = TypeVar("T")
MAX_STOPS = 8
STOPS = MAX_STOPS + 2  # As they are stored: one more at each end of the life.


def as_color_ramp(label: str, value: Any) -> tuple[tuple[float, Color], ...]:
    return _as_ramp(as_color, label, value)


def as_size_ramp(label: str, value: Any) -> tuple[tuple[float, float], ...]:
    return _as_ramp(checks.not_negative, label, value)


def _as_ramp(check: Check[T], label: str, value: Any) -> tuple[tuple[float, T], ...]:
    """From values that are evenly spaced, or pairs or a mapping of times and values."""
    listed = np.iterable(value) and not isinstance(value, str)
    stops = list(value.items() if isinstance(value, Mapping) else value) if listed else []
    if not 2 <= len(stops) <= MAX_STOPS:
        raise BadValueError(
            f"{label} must be a list of 2 to {MAX_STOPS} values from birth to death, or a dict of "
            f"them by times from 0 to 1, not {brief(value)}."
        )
    if not all(map(_is_timed, stops)):
        stops = [(place / (len(stops) - 1), one) for place, one in enumerate(stops)]
    timed = [(checks.fraction(f"A time of {label}", at), check(label, one)) for at, one in stops]
    return tuple(sorted(timed, key=lambda stop: stop[0]))


def _is_timed(stop: Any) -> bool:
    return isinstance(stop, tuple | list) and len(stop) == 2 and isinstance(stop[0], Real)


def packed(ramp: tuple[tuple[float, Any], ...]) -> Floats:
    """A row of `STOPS` times, then one for each channel."""
    stops = np.array([np.append(at, value) for at, value in ramp]).T
    stops = stops.take(np.arange(-1, STOPS - 1), axis=1, mode="clip")
    stops[0, 0], stops[0, -1] = 0, 1
    return stops


class RampTable:
    """Several `packed` ramps for each of many owners, as one table of straight pieces.

    Owners with equal ramps share their pieces. A ramp that is all zeros stands for ones.
    """

    def __init__(self, *kinds: Floats) -> None:
        rows = np.concatenate(kinds, axis=1).reshape(len(kinds[0]), -1)
        keys = rows.view(f"V{rows[0].nbytes}")[:, 0]
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        # Rounded times add exactly to a start, so that no last bit depends on the other owners.
        self._starts, starts = 2.0 * which, 2.0 * np.arange(len(firsts))[:, None]
        curves = []
        for ramps in (kind[firsts] for kind in kinds):
            ramps[ramps[:, 0, -1] == 0] = 1
            ramps[:, 0, 0] = 0
            stops = (starts + _rounded(ramps[:, 0])).ravel()
            curves += [(stops, channel.ravel()) for channel in ramps.swapaxes(0, 1)[1:]]
        self._stops = stops = np.unique([own for own, _ in curves])
        # Each piece has a value and a slope. That is found at its middle, since a ramp may step.
        halves = np.diff(stops, append=stops[-1] + 1) / 2
        at = stops, stops + halves
        values, middles = np.stack([np.interp(at, *curve) for curve in curves], axis=1)
        self._pieces = np.array([values, (middles - values) / halves], np.float32)

    def sampled(self, counts: Rows, times: Floats) -> Floats:
        """A row for each channel, at so many times for each owner in turn."""
        at = self._starts.repeat(counts) + _rounded(times)
        pieces = self._stops[1:].searchsorted(at, "right")
        values, slopes = self._pieces.take(pieces, axis=2, mode="clip")
        slopes *= (at - self._stops.take(pieces)).astype(np.float32)
        slopes += values
        return slopes  # type: ignore[no-any-return]


def _rounded(times: Floats) -> Floats:
    return np.rint(times * 2**24) / 2**24
