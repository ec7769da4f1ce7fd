"""Immutable vectors and quaternions, for one value at a time. `linalg` works on arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NoReturn, Self, cast, overload

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError, BadTypeError, BadValueError, brief


class Numbers(tuple[float, ...]):
    """A tuple of floats with named items."""

    __slots__ = ()
    width: ClassVar[int]

    def __new__(cls, *items: float) -> Self:
        if len(items) != cls.width:
            raise BadValueError(f"{cls.__name__} takes {cls.width} numbers, not {brief(items)}.")
        return tuple.__new__(cls, [checks.real(cls.__name__, item) for item in items])

    @classmethod
    def of(cls, items: Iterable[float]) -> Self:
        """Wrap floats that are known to be right."""
        return tuple.__new__(cls, items)

    def __getnewargs__(self) -> tuple[float, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{item:g}' for item in self)})"

    def __add__(self, other: Any) -> Any:
        """In place of a tuple's joining and repeating, which pass for arithmetic."""
        if isinstance(other, np.ndarray):
            return NotImplemented
        raise BadTypeError(
            f"{self!r} cannot be added to or multiplied by {brief(other)}. "
            "To work on its numbers, use numpy.array(...) of it."
        )

    __mul__ = __rmul__ = __add__

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise BadAttributeError(
            f"{self!r} is immutable, so .{name} cannot be assigned. Assign a whole new value to "
            "the component's field; a Transform also takes t.x = ..., t.y = ... and t.z = ...."
        )


def item(index: int) -> Any:
    return property(operator.itemgetter(index))


class Vector(Numbers):
    """Arithmetic works item by item, with another sequence or with one number.

    With an array of vectors, it gives an array.
    """

    __slots__ = ()
    x: float = item(0)
    y: float = item(1)

    def _combine(self, operation: Callable[[float, float], float], other: Any) -> Self:
        if type(other) is type(self):
            return self.of(map(operation, self, other))
        name, items = type(self).__name__, other
        if isinstance(other, np.ndarray) and other.ndim > 1 and other.shape[-1] in (1, self.width):
            rows = checks.numbers(f"The operand of a {name}", other)
            return cast(Self, cast(Any, operation)(np.array(self), rows))
        if not isinstance(other, Numbers | float | int):  # As Python's own: float32 would round.
            items = checks.numbers(f"The operand of a {name}", other).tolist()
        if isinstance(items, float | int):
            items = (float(items),) * self.width
        elif len(items) == 2 < self.width and operation in (operator.add, operator.sub):
            items = (*items, 0.0)  # A position may be (x, y).
        if len(items) != self.width or isinstance(items[0], list):
            raise BadValueError(f"A {name} cannot be combined with {brief(other)}.")
        return self.of(map(operation, self, items))

    def __add__(self, other: Any) -> Self:
        return self._combine(operator.add, other)

    def __sub__(self, other: Any) -> Self:
        return self._combine(operator.sub, other)

    def __rsub__(self, other: Any) -> Self:
        return (-self)._combine(operator.add, other)

    def __mul__(self, other: Any) -> Self:
        return self._combine(operator.mul, other)

    def __truediv__(self, other: Any) -> Self:
        return self._combine(operator.truediv, other)

    def __neg__(self) -> Self:
        return self.of(map(operator.neg, self))

    __radd__ = __add__
    __rmul__ = __mul__

    @property
    def length(self) -> float:
        """The distance from the origin."""
        return math.hypot(*self)

    def dot(self, other: Iterable[float]) -> float:
        """The scalar product."""
        return float(sum(map(operator.mul, self, map(float, other))))

    def lerp(self, other: Any, t: float) -> Self:
        """The point that is `t` of the way to another: itself at 0, and the other at 1."""
        t = checks.finite("The t of lerp", t)
        end = self.of((0.0,) * self.width)._combine(operator.add, other)
        return self.of(a * (1 - t) + b * t for a, b in zip(self, end, strict=True))

    def normalized(self) -> Self:
        """The same direction at length 1. Zero stays zero."""
        length = self.length or 1.0
        return self.of([value / length for value in self])


class Vec2(Vector):
    """Two numbers: x, y."""

    __slots__ = ()
    width = 2


class Vec3(Vector):
    """Three numbers: x, y, z."""

    __slots__ = ()
    width = 3
    z: float = item(2)

    def cross(self, other: Iterable[float]) -> Vec3:
        """The vector product, by the right hand."""
        (ax, ay, az), (bx, by, bz) = self, map(float, other)
        return Vec3.of((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))


class Vec4(Vector):
    """Four numbers: x, y, z, w."""

    __slots__ = ()
    width = 4
    z: float = item(2)
    w: float = item(3)


class Quat(Numbers):
    """A rotation as a unit quaternion (x, y, z, w). `a * b` turns by b, then by a.

    `a * vector` is the `Vec3`, turned.
    """

    __slots__ = ()
    width = 4
    x: float = item(0)
    y: float = item(1)
    z: float = item(2)
    w: float = item(3)

    @classmethod
    def from_axis(cls, axis: Any, degrees: float) -> Quat:
        """A turn about an axis, anticlockwise when the axis points at you."""
        half = math.radians(checks.finite("The angle", degrees)) / 2
        (x, y, z), sine = as_direction("The axis", axis), math.sin(half)
        return cls.of((x * sine, y * sine, z * sine, math.cos(half)))

    @classmethod
    def from_euler(cls, x: float = 0, y: float = 0, z: float = 0) -> Quat:
        """Turns in degrees about the fixed X, then Y, then Z axis."""
        return cls.from_axis(Z, z) * cls.from_axis(Y, y) * cls.from_axis(X, x)

    @classmethod
    def looking(cls, direction: Any, up: Any = (0, 1, 0)) -> Quat:
        """The rotation that points -Z along `direction`, with +Y as near to `up` as it can be."""
        x, y, z = as_direction("The direction to look in", direction)
        return facing(x, y, z, as_direction("up", up))

    @overload  # type: ignore[override]
    def __mul__(self, other: Vec3) -> Vec3: ...
    @overload
    def __mul__(self, other: Quat) -> Quat: ...
    def __mul__(self, other: Any) -> Quat | Vec3:
        if isinstance(other, Vec3):
            return self.apply(other)
        if type(other) is not Quat:  # Three bare numbers might be a vector, or Euler angles.
            spelling = "a Vec3 to turn, or a quaternion such as Quat.from_euler(x, y, z)"
            other = floats("The operand of a Quat", other, (4,), spelling)
        return Quat.of(quaternion_product(self, as_rotation("The operand of a Quat", other)))

    def inverse(self) -> Quat:
        """The rotation that undoes this one."""
        return Quat.of((-self.x, -self.y, -self.z, self.w))

    def apply(self, vector: Any) -> Vec3:
        """The vector, turned."""
        axis, start = Vec3.of(self[:3]), as_vec3("The vector", vector)
        # Rotations written in bulk are stored at whatever length they had.
        twice = axis.cross(start) * (2 / (math.hypot(*self) ** 2 or 1))
        return start + twice * self.w + axis.cross(twice)


_PLAIN, _PLAIN_SEQUENCES = (float, int), (tuple, Vec3, list)
X, Y, Z = Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1)


def frame_of(
    bx: float, by: float, bz: float, ux: float, uy: float, uz: float
) -> tuple[Vec3, Vec3, Vec3] | None:
    """Right, up and back of length 1, from back and a rough up. None if those are parallel."""
    rx, ry, rz = uy * bz - uz * by, uz * bx - ux * bz, ux * by - uy * bx
    back, right = math.hypot(bx, by, bz), math.hypot(rx, ry, rz)
    if not math.inf > right > 1e-9 * back * math.hypot(ux, uy, uz):
        return None
    bx, by, bz, rx, ry, rz = bx / back, by / back, bz / back, rx / right, ry / right, rz / right
    new, up = tuple.__new__, (by * rz - bz * ry, bz * rx - bx * rz, bx * ry - by * rx)
    return new(Vec3, (rx, ry, rz)), new(Vec3, up), new(Vec3, (bx, by, bz))


def facing(x: float, y: float, z: float, up: Vec3) -> Quat:
    """`Quat.looking`, for directions of length 1."""
    # Straight up or down, every roll is as good as another.
    axes = frame_of(-x, -y, -z, *up) or frame_of(-x, -y, -z, *((0, 0, y) if abs(y) > 0.5 else Y))
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes or (X, Y, Z)
    # Each branch is the quaternion times one of its own items; a large one is well behaved.
    if zz < 0 and xx > yy:
        x, y, z, w = 1 + xx - yy - zz, xy + yx, zx + xz, yz - zy
    elif zz < 0:
        x, y, z, w = xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz
    elif xx < -yy:
        x, y, z, w = zx + xz, yz + zy, 1 - xx - yy + zz, xy - yx
    else:
        x, y, z, w = yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz
    length = math.hypot(x, y, z, w)
    return tuple.__new__(Quat, (x / length, y / length, z / length, w / length))


def quaternion_product(a: Iterable[Any], b: Iterable[Any]) -> tuple[Any, ...]:
    """Hamilton's product, of four floats or of four arrays each."""
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def floats(label: str, value: Any, widths: tuple[int, ...], spelling: str) -> list[float]:
    """A flat sequence of finite numbers, of one of the given lengths."""
    array = checks.numbers(label, value)
    if array.ndim != 1 or len(array) not in widths:
        raise BadValueError(f"{label} must be {spelling}, not {brief(value)}.")
    items = list(map(float, array.tolist()))
    if not all(map(math.isfinite, items)):
        raise BadValueError(f"{label} must be finite, not {brief(value)}.")
    return items


def as_vec3(label: str, value: Any) -> Vec3:
    """A point or vector; (x, y) has z = 0."""
    own = value.tolist() if type(value) is np.ndarray and value.shape == (3,) else value
    if type(own) in _PLAIN_SEQUENCES and len(own) == 3:  # Most positions come this way.
        x, y, z = own
        if type(x) in _PLAIN and type(y) in _PLAIN and type(z) in _PLAIN:
            try:
                if -1e300 < x + y + z < 1e300:
                    return tuple.__new__(Vec3, (x + 0.0, y + 0.0, z + 0.0))
            except OverflowError:  # An int too large for a float, which is refused below.
                pass
    return Vec3.of([*floats(label, value, (2, 3), "(x, y, z) or (x, y)"), 0.0][:3])


def as_direction(label: str, value: Any) -> Vec3:
    """A vector of length 1."""
    x, y, z = vector = as_vec3(label, value)
    length = math.hypot(x, y, z)
    if not length:
        raise BadValueError(f"{label} is {brief(value)}, which has no direction. Try (0, 0, 1).")
    return vector if abs(length - 1) < 1e-12 else Vec3.of((x / length, y / length, z / length))


def as_scale(label: str, value: Any) -> Vec3:
    """One factor or one for each axis; (x, y) has z = 1."""
    if not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        return Vec3.of((checks.finite(label, value),) * 3)
    return Vec3.of([*floats(label, value, (2, 3), "one number or (x, y, z)"), 1.0][:3])


def as_rotation(label: str, value: Any) -> Quat:
    """A quaternion (x, y, z, w), or Euler angles (x, y, z) in degrees."""
    if type(value) is Quat and abs(math.hypot(*value) - 1) < 1e-9:
        return value
    items = floats(label, value, (3, 4), "a quaternion (x, y, z, w) or Euler degrees (x, y, z)")
    if len(items) == 3:
        return Quat.from_euler(*items)
    length = math.hypot(*items)
    if not length:
        raise BadValueError(f"{label} cannot be all zeros. No rotation is (0, 0, 0, 1).")
    return Quat.of(items if abs(length - 1) < 1e-9 else [value / length for value in items])
