"""Colours as users give them (sRGB), and the linear values that lighting and blending need."""

from functools import lru_cache
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief, suggest
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Numbers, item

_SEQUENCES, _NUMBERS = (tuple, list), (int, float, np.number)
_SLACK = 1e-6  # Arithmetic on colours may land just outside 0 to 1.


class Color(Numbers):
    """Red, green and blue in sRGB, and alpha, each from 0 to 1."""

    __slots__ = ()
    width = 4
    r: float = item(0)
    g: float = item(1)
    b: float = item(2)
    a: float = item(3)

    def linear(self) -> tuple[float, ...]:
        """Red, green and blue in linear light, and alpha."""
        r, g, b, a = self
        return _decoded(r), _decoded(g), _decoded(b), a


def _decoded(c: float) -> float:
    return c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4


WHITE, BLACK = Color(1, 1, 1, 1), Color(0, 0, 0, 1)


def as_color(label: str, value: Any) -> Color:
    """A CSS name, a hex string, 3 or 4 floats from 0 to 1, a `uint8` array, or (colour, alpha)."""
    if isinstance(value, str):
        return _parse(label, value)
    if isinstance(value, _SEQUENCES):
        if len(value) in (3, 4):
            r, g, b, a = value[0], value[1], value[2], value[3] if len(value) == 4 else 1.0
            plain = type(r) is type(g) is type(b) is type(a) is float
            if plain and 0 <= r <= 1 and 0 <= g <= 1 and 0 <= b <= 1 and 0 <= a <= 1:
                return tuple.__new__(Color, (r, g, b, a))
        if len(value) == 2 and not isinstance(value[0], _NUMBERS):
            alpha = checks.fraction(f"The alpha of {label}", value[1])
            return Color.of((*as_color(label, value[0])[:3], alpha))
    rgba = as_colors(label, value)
    if rgba.ndim != 1:
        raise BadValueError(f"{label} must be one colour, not an array of shape {np.shape(value)}.")
    return Color.of(rgba.tolist())


def as_colors(label: str, value: Any) -> Floats:
    """One colour or many, as floats with a last axis of four."""
    if _is_spelt(value):
        return np.array(as_color(label, value))
    if isinstance(value, (*_SEQUENCES, np.ndarray)):
        if (plain := _plain(value)) is not None:
            value = plain if plain.shape[-1:] in ((3,), (4,)) else value  # An error quotes it.
        elif np.iterable(value) and not any(isinstance(one, _NUMBERS) for one in value):
            return _each(label, value)
    array = checks.numbers(label, value)
    if array.shape[-1:] not in ((3,), (4,)):
        raise BadValueError(
            f"{label} must be a name, a hex string, (r, g, b) or (r, g, b, a), not {brief(value)}."
        )
    rgba = np.ones((*array.shape[:-1], 4))
    if array.dtype == np.uint8:  # They need no check, which is slow for a scan's millions.
        np.divide(array, 255, out=rgba[..., : array.shape[-1]])
        return rgba
    rgba[..., : array.shape[-1]] = array
    if rgba.size and not -_SLACK <= rgba.min() <= rgba.max() <= 1 + _SLACK:
        raise _out_of_range(label, array.reshape(-1, array.shape[-1]))
    return rgba.clip(0, 1, out=rgba)


def _is_spelt(value: Any) -> bool:
    """Whether it is one colour that is not just numbers: a name, or (colour, alpha)."""
    if not isinstance(value, _SEQUENCES):
        return isinstance(value, str)
    return len(value) == 2 and isinstance(value[1], _NUMBERS) and np.iterable(value[0])


def _plain(values: Any) -> Any:
    """As an array, if they are numbers in rows of one length."""
    try:
        array = np.asarray(values)
    except ValueError:
        return None
    return None if array.dtype.kind in "UO" else array


def _each(label: str, values: Any) -> Floats:
    """A list or a grid, in any mixture of spellings."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    rows = [as_color(label, one) if _is_spelt(one) else as_colors(label, one) for one in items]
    return checks.numbers(label, rows or np.empty((0, 4)))


def _out_of_range(label: str, rows: Floats) -> BadValueError:
    row = rows[np.argmin(((rows >= -_SLACK) & (rows <= 1 + _SLACK)).all(axis=1))].tolist()
    advice = "Keep them in range with numpy.clip."
    if all(0 <= c <= 255 and c == int(c) for c in row):
        whole = [int(c) for c in row]
        advice = f'For 0 to 255, write "#{bytes(whole).hex()}" or np.array({whole}, np.uint8).'
    return BadValueError(f"{label} is {tuple(row)}, but colours run from 0 to 1. {advice}")


@lru_cache(maxsize=1024)
def _parse(label: str, text: str) -> Color:
    from PIL import ImageColor

    name = text.lower().replace(" ", "").replace("_", "")
    if name == "transparent":
        return Color(0, 0, 0, 0)
    try:
        levels = (*ImageColor.getrgb(name), 255)[:4]
    except ValueError:
        hint = suggest(name, ImageColor.colormap) or ' Use a CSS name, or hex such as "#ff8000".'
        raise BadValueError(f"{label}: {brief(text)} is not a colour.{hint}") from None
    return Color.of([min(level, 255) / 255 for level in levels])


def to_linear(srgb: Floats) -> Floats:
    """Decode sRGB values."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Floats) -> Floats:
    """Encode linear values."""
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * abs(linear) ** (1 / 2.4) - 0.055)


def linear_rgba(rgba: Floats) -> Floats:
    """Decode the first three channels; alpha is linear already."""
    result = to_linear(rgba)
    result[..., 3] = rgba[..., 3]
    return result


def to_bytes(values: Floats) -> Any:
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)
