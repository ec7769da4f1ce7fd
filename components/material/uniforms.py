"""The values of a shader's uniforms, and their GLSL types."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Field
from ecsgl.imaging.colors import Color, as_color, linear_rgba

_SHAPES = {"vec2": (2,), "vec3": (3,), "vec4": (4,), "mat3": (3, 3), "mat4": (4, 4)}
_exact_in_a_float = checks.whole(-(2**24), 2**24)


def type_of(label: str, default: Any) -> str:
    """The type that a default declares. "color" is a `vec4` that is given in sRGB."""
    if isinstance(default, Field):
        default = default.kind.value(default.default)
    if isinstance(default, str | Color):
        return "color"
    array = checks.numbers(label, default)
    if not array.ndim:
        return {"b": "bool", "f": "float"}.get(array.dtype.kind, "int")
    for name, shape in _SHAPES.items():
        if array.shape == shape:
            return name
    raise BadTypeError(
        f"{label} must be a number, 2 to 4 numbers, a colour's name, a 3x3 or 4x4 matrix, or a "
        f"field of a column component, not {brief(default)}."
    )


def as_value(label: str, value: Any, type: str) -> Any:
    """A value of a type, in an immutable form; or the field of a column that is to feed it."""
    if isinstance(value, Field):
        own = type_of(label, value)
        if glsl_type(own) != glsl_type(type) and (own, type) != ("int", "float"):
            raise BadTypeError(f"{label} is a {glsl_type(type)}, but {value.label} is a {own}.")
        return value
    if type == "color" or (type in ("vec3", "vec4") and isinstance(value, str | Color)):
        return as_color(label, value)
    if type == "bool":
        return checks.flag(label, value)
    if type == "int":
        return _exact_in_a_float(f"{label}, whose default is an int and not a float,", value)
    if type == "float":
        return checks.finite(label, value)
    array = checks.all_finite(label, checks.numbers(label, value, _SHAPES[type])).astype(float)
    return tuple(array.tolist() if array.ndim == 1 else map(tuple, array.tolist()))


def glsl_type(type: str) -> str:
    return "vec4" if type == "color" else type


def rows_of(type: str) -> int:
    return int(type[-1]) if type.startswith("mat") else 1


def as_rows(value: Any, type: str) -> tuple[float, ...]:
    """The value as rows of four floats; a matrix has one for each column."""
    if isinstance(value, Field):
        return (0.0,) * 4
    if isinstance(value, Color):
        return value.linear()
    columns = (
        zip(*value, strict=True) if rows_of(type) > 1 else [value if type in _SHAPES else (value,)]
    )
    return tuple(float(number) for column in columns for number in (*column, 0, 0, 0)[:4])


def column_rows(field: Field[Any], values: Any) -> Any:
    """Rows of a column, as `as_rows` would give them."""
    rows = np.zeros((len(values), 4), np.float32)
    values = linear_rgba(values) if field.kind is field_types.COLOR else values
    rows[:, : (field.kind.shape or (1,))[0]] = checks.as_float32(values.reshape(len(values), -1))
    return rows
