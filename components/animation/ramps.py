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


def sampled(ramps: Floats, owners: Rows, times: Floats) -> list[Floats]:
    """Each channel of the `packed` ramp that each owner has, for all ramps at once."""
    # Rounded times add exactly to a ramp's place, so that no last bit depends on the other ramps.
    starts = 2.0 * np.arange(len(ramps))[:, None]
    stops = (starts + np.rint(ramps[:, 0] * 2**24) / 2**24).ravel()
    at = 2.0 * owners + np.rint(times * 2**24) / 2**24
    return [np.interp(at, stops, channel.ravel()) for channel in ramps.swapaxes(0, 1)[1:]]
