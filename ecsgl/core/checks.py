"""Checks that turn what users pass into plain values, or refuse it.

A check takes a label such as "Camera.fov" and a value, and returns the value to store.
"""

import inspect
import math
import operator
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadTypeError, BadValueError, brief, suggest

T = TypeVar("T")
Check = Callable[[str, Any], T]


def described(check: Check[T], **facts: Any) -> Check[T]:
    """Note what a check takes, as fields of the schema's `Domain`, or that it is `like` another."""
    vars(check)["facts"] = facts
    return check


def real(label: str, value: Any) -> float:
    """Any one number, infinite or NaN included."""
    if type(value) is float:
        return value
    if isinstance(value, int | float):
        try:
            return float(value)
        except OverflowError:
            raise BadValueError(f"{label} is too large for a float.") from None
    return float(numbers(label, value, shape=()))


def number(low: float = -math.inf, high: float = math.inf, *, strict: bool = False) -> Check[float]:
    """A finite number in a range; `strict` leaves out the ends."""
    words = ("above", "below") if strict else ("at least", "at most")
    limits = [
        f"{w} {end:g}" for w, end in zip(words, (low, high), strict=True) if math.isfinite(end)
    ]
    rule = " ".join(["a finite number", " and ".join(limits)]).strip()

    def check(label: str, value: Any) -> float:
        x = real(label, value)
        if not (math.isfinite(x) and (low < x < high if strict else low <= x <= high)):
            raise BadValueError(f"{label} must be {rule}, not {brief(value)}.")
        return x

    return described(check, type=float, low=low, high=high, strict=strict)


def whole(low: float = -math.inf, high: float = math.inf) -> Check[int]:
    """An integer in a range. A float is taken if it is whole, as 1e6 is."""

    def check(label: str, value: Any) -> int:
        try:
            is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
            x = int(value) if is_whole else operator.index(value)
        except TypeError:
            raise BadTypeError(f"{label} must be a whole number, not {brief(value)}.") from None
        if not low <= x <= high:
            rule = f"at least {low:,}" if x < low else f"at most {high:,}"
            raise BadValueError(f"{label} must be {rule}, not {x:,}.")
        return x

    return described(check, type=int, low=low, high=high)


finite = number()
positive = number(0, strict=True)
not_negative = number(0)
fraction = number(0, 1)
count = whole(0)
entity = described(whole(0, 2**63 - 1), type=int, low=0, entity=True)


def flag(label: str, value: Any) -> bool:
    if type(value) is bool or (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        return bool(value)
    raise BadTypeError(f"{label} must be True or False, not {brief(value)}.")


def choice(*options: str) -> Check[str]:
    def check(label: str, value: Any) -> str:
        if not isinstance(value, str) or value not in options:
            raise BadValueError(f"{label} cannot be {brief(value)}.{suggest(value, options)}")
        return str(value)

    return described(check, type=str, choices=options)


def instance(kind: type[T]) -> Check[T]:
    def check(label: str, value: Any) -> T:
        if not isinstance(value, kind):
            raise BadTypeError(f"{label} must be a {kind.__name__}, not {brief(value)}.")
        return value

    return described(check, type=kind)


text = instance(str)


def function_name(kind: str, value: Any, *parameters: str) -> str:
    """Returns the name of something that can be called with these parameters."""
    name: str = getattr(value, "__name__", None) or brief(value)
    try:
        inspect.signature(value).bind(*parameters)
    except ValueError:
        pass  # Some built-in functions do not tell their signature.
    except TypeError:
        listed = ", ".join(parameters)
        raise BadTypeError(f"The {kind} {name} must be a function of ({listed}).") from None
    return name


def mapping(label: str, value: Any) -> Mapping[Any, Any]:
    """None stands for an empty one."""
    if not isinstance(value, Mapping | None):
        raise BadTypeError(f"{label} must be a dict, not {brief(value)}.")
    return value or {}


def not_a_path(label: str, value: Any, loader: str) -> Any:
    """What was passed for an array, unless it names a file, which is for `loader` to read."""
    if isinstance(value, str | os.PathLike):
        raise BadTypeError(
            f"{label} must hold real numbers, not {brief(value)}. For a file, use {loader}(path)."
        )
    return value


def optional(check: Check[T]) -> Check[T | None]:
    def check_given(label: str, value: Any) -> T | None:
        return None if value is None else check(label, value)

    return described(check_given, like=check, optional=True)


def several(check: Check[T]) -> Check[tuple[T, ...]]:
    """Any iterable, as a tuple of checked items."""

    def check_all(label: str, values: Any) -> tuple[T, ...]:
        if isinstance(values, str) or not np.iterable(values):
            raise BadTypeError(f"{label} must be a list, not {brief(values)}.")
        return tuple(check(f"{label}[{i}]", value) for i, value in enumerate(values))

    return described(check_all, type=tuple, item=check)


def interval(check: Check[float]) -> Check[tuple[float, float]]:
    """(least, most), or one number for both."""

    def as_range(label: str, value: Any) -> tuple[float, float]:
        ends = several(check)(label, value if np.iterable(value) else (value, value))
        if len(ends) != 2:
            raise BadValueError(f"{label} must be a number or (least, most), not {brief(value)}.")
        if ends[0] > ends[1]:
            raise BadValueError(f"{label} must be (least, most). Swap the two in {brief(value)}.")
        return ends[0], ends[1]

    return as_range


def by_axis(check: Check[T], axes: int = 2) -> Check[tuple[T, ...]]:
    """A checked number for each axis, such as (width, height). One number stands for all."""

    def check_each(label: str, value: Any) -> tuple[T, ...]:
        array = numbers(label, value)
        if array.shape not in ((), (axes,)):
            raise BadValueError(f"{label} must be one number or {axes}, not {brief(value)}.")
        return tuple(check(label, one) for one in array.ravel().tolist()) * (axes // array.size)

    return described(check_each, type=tuple, item=check)


def numbers(label: str, value: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """An array of real numbers, in the type they came in. It may share memory with `value`."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        raise BadValueError(f"{label} must have rows of one length: {brief(value)}.") from None
    if array.dtype.kind not in "biuf":
        what = "be a number" if shape == () else "hold real numbers"
        raise BadTypeError(f"{label} must {what}, not {brief(value)}.")
    if shape is not None and array.shape != shape:
        what = "be one number" if shape == () else f"have shape {shape}"
        raise BadValueError(f"{label} must {what}, not {brief(value)} of shape {array.shape}.")
    return array


def measurements(label: str, value: Any) -> NDArray[Any]:
    """As `numbers`, with NaN for what is hidden in a masked array, or in a list of them."""
    array = numbers(label, value)
    parts = value if isinstance(value, list | tuple) and array.ndim > 1 else [value]
    if (
        any(hasattr(one, "mask") for one in parts)
        and (mask := np.ma.getmask(np.ma.asarray(value))).any()
    ):
        array = array.astype(np.result_type(array, np.float32))
        array[mask] = np.nan
    return array


def all_finite(label: str, array: NDArray[Any]) -> NDArray[Any]:
    good = np.isfinite(array)
    if not good.all():
        row = int(np.argwhere(~np.atleast_1d(good))[0, 0])
        found = brief(np.atleast_1d(array)[row].tolist())
        raise BadValueError(
            f"{label} must be finite, but row {row} is {found}. "
            "Drop such rows, or replace them with numpy.nan_to_num."
        )
    return array


def as_float32(array: NDArray[Any]) -> NDArray[np.float32]:
    """A C-ordered copy; what is too large for 32 bits becomes infinite, without a warning."""
    with np.errstate(over="ignore"):
        return array.astype(np.float32, order="C")
