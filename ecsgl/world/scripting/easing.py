"""Easing curves: how much of its way a tween has come, by how much of its time has passed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief, suggest
from ecsgl.maths.linalg import Floats

Ease = Callable[[Floats], Floats]


def _bounce(t: Floats) -> Floats:
    """Parabolas of one steepness, each half as wide as the next."""
    middles, halves = np.array([[1 / 22, 2 / 11, 5 / 11, 1], [1 / 22, 1 / 11, 2 / 11, 4 / 11]])
    arcs: Floats = (halves**2 - (t[:, None] - middles) ** 2).max(axis=1) * (11 / 4) ** 2
    return arcs


def _out(curve: Ease, t: Floats) -> Floats:
    return 1 - curve(1 - t)


def _in_out(curve: Ease, t: Floats) -> Floats:
    half = curve(1 - abs(2 * t - 1)) / 2
    return np.where(t < 0.5, half, 1 - half)


_CURVES: dict[str, Ease] = {
    "": lambda t: t**2,
    "_quad": lambda t: t**2,
    "_cubic": lambda t: t**3,
    "_sine": lambda t: 1 - np.cos(t * np.pi / 2),
    "_expo": lambda t: (1024**t - 1) / 1023,
    "_back": lambda t: t**2 * (2.70158 * t - 1.70158),  # It overshoots by a tenth.
    "_elastic": lambda t: (1024**t - 1) / 1023 * np.cos((1 - t) * np.pi * 20 / 3),
    "_bounce": _bounce,
}
EASES: dict[str, Ease] = {"linear": lambda t: t}
for _name, _curve in _CURVES.items():
    EASES[f"in{_name}"] = _curve
    EASES[f"out{_name}"] = partial(_out, _curve)
    EASES[f"in_out{_name}"] = partial(_in_out, _curve)


def as_ease(value: Any) -> Any:
    """A name, or the user's function of one number."""
    if not callable(value):
        if isinstance(value, str) and value in EASES:
            return value
        hint = suggest(str(value).lower().removeprefix("ease").lstrip("_-"), EASES)
        raise BadValueError(
            f"ease cannot be {brief(value)}.{hint or ' Try linear, in, out, in_out or out_bounce.'}"
        )
    checks.function_name("ease", value, "t")
    checks.finite("What the ease returns", value(0.5))
    return value


def eased(ease: Any, t: Floats) -> Floats:
    return EASES[ease](t) if isinstance(ease, str) else np.fromiter(map(ease, t.tolist()), float)
