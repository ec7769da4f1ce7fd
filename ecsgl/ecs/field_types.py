"""Field types: what a column can hold, and how that is checked, alone and in bulk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Annotated, Any, Generic, Literal, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.core.checks import Check
from ecsgl.core.errors import BadTypeError, BadValueError
from ecsgl.core.schema import Entity
from ecsgl.imaging.colors import WHITE, Color, as_color, as_colors
from ecsgl.maths import linalg, poses, vectors
from ecsgl.maths.vectors import Quat, Vec2, Vec3, Vec4, Vector

T = TypeVar("T")
Cell = tuple[Any, ...]  # One row of one column.


@dataclass(eq=False, repr=False)
class FieldType(Generic[T]):
    """How a column stores, checks and hands out one field's values."""

    code: str  # The type of each number, as `struct` and numpy spell it.
    shape: tuple[int, ...]
    default: Any
    cell: Check[Cell]
    value: Callable[[Cell], T]
    widen: Check[NDArray[Any]] = checks.numbers  # Other spellings in bulk, to the stored one.
    # A quick look at a row of the stored type: True only if `widen` would leave it as it is.
    sound: Callable[[Any], bool] = lambda row: True
    spreads: bool = False  # One number for a row stands for the whole row.
    named: bool = False  # Its numbers are the places of names.

    def undecided(self, value: Any) -> bool:
        """Whether it takes the number of rows to tell one vector from a number for each row."""
        listed = isinstance(value, tuple | list)
        return self.spreads and not listed and getattr(value, "shape", None) in ((2,), (3,))

    def settled(self, value: Any, count: int | None) -> Any:
        """A flat array is one vector, as a tuple is, unless it has a number for each row."""
        one = count is not None and self.undecided(value) and len(value) != count
        return np.asarray(value).tolist() if one else value

    def many(self, label: str, value: Any, count: int | None = None) -> NDArray[Any]:
        """Rows of this type, or one value to stand for all of them. NaN is let through."""
        return self.checked(label, value, count).astype(self.code, copy=False)

    def checked(self, label: str, value: Any, count: int | None = None) -> NDArray[Any]:
        """As `many`, in whatever type the numbers came."""
        array = self.widen(label, self.settled(value, count))
        narrowed = array.dtype.kind == "f" and self.code != "d"
        if narrowed and not ((abs(array) < 2.0**63) & (array == array.round())).all():
            raise BadTypeError(f"{label} holds whole numbers. Round the values first.")
        one = array.shape == self.shape
        if not one and (array.ndim == 0 or array.shape[1:] != self.shape):
            wanted = ", ".join(map(str, ("n" if count is None else count, *self.shape)))
            raise BadValueError(
                f"{label} needs one value, or an array of shape ({wanted}), not {np.shape(value)}."
            )
        if not one and count not in (None, len(array)):
            raise BadValueError(f"{label} has {len(array)} rows, but there are {count} entities.")
        return array


def scalar(code: str, check: Check[T]) -> FieldType[T]:
    cell = checks.described(lambda label, value: (check(label, value),), like=check)
    return FieldType(code, (), 0, cell, itemgetter(0))


def _vector(cls: type[Vector]) -> FieldType[Any]:
    def cell(label: str, value: Any) -> Cell:
        return tuple(vectors.floats(label, value, (cls.width,), f"{cls.width} numbers"))

    return FieldType("d", (cls.width,), (0,) * cls.width, cell, cls.of)


def _pad(array: NDArray[Any], z: float) -> NDArray[Any]:
    if array.shape[-1:] != (2,):
        return array
    return np.concatenate([array, np.full((*array.shape[:-1], 1), z)], axis=-1)


def _points(label: str, value: Any) -> NDArray[Any]:
    array = checks.numbers(label, value)
    return np.full(3, array) if array.ndim == 0 else _pad(array, 0)


def _scales(label: str, value: Any) -> NDArray[Any]:
    """A flat tuple is one (x, y, z). A flat array, once `settled`, is a factor for each row."""
    array = checks.numbers(label, value)
    one = isinstance(value, tuple | list) and array.shape in ((2,), (3,))
    if array.ndim < 2 and not one:
        array = array[..., None]
    return array.repeat(3, axis=-1) if array.shape[-1] == 1 else _pad(array, 1)


def _rotation(label: str, value: Any) -> Quat:
    if type(value) is not Quat and (matrix := checks.numbers(label, value)).shape == (3, 3):
        return Quat.of(poses.rotations(label, matrix).tolist())
    return vectors.as_rotation(label, value)


def _rotations(label: str, value: Any) -> NDArray[Any]:
    """A 3x3 array that is no rotation matrix is Euler angles for three rows."""
    array = checks.numbers(label, value)
    if array.shape[-2:] == (3, 3) and (array.ndim > 2 or poses.is_rotation(array.astype(float))):
        return poses.rotations(label, array)
    return linalg.euler_quaternions(array.astype(float)) if array.shape[-1:] == (3,) else array


def _fractions(row: list[float]) -> bool:
    r, g, b, a = row
    return 0 <= r <= 1 and 0 <= g <= 1 and 0 <= b <= 1 and 0 <= a <= 1


VEC3 = FieldType("d", (3,), (0, 0, 0), vectors.as_vec3, Vec3.of, _points)
SCALE = FieldType("d", (3,), 1, vectors.as_scale, Vec3.of, _scales, spreads=True)
QUAT = FieldType("d", (4,), (0, 0, 0, 1), _rotation, Quat.of, _rotations)
COLOR = FieldType("d", (4,), WHITE, as_color, Color.of, as_colors, _fractions)

ENTITY = scalar("q", checks.entity)

BY_ANNOTATION: dict[Any, FieldType[Any]] = {
    float: scalar("d", checks.real),
    int: scalar("q", checks.whole(-(2**63), 2**63 - 1)),
    bool: scalar("?", checks.flag),
    Vec2: _vector(Vec2),
    Vec3: VEC3,
    Vec4: _vector(Vec4),
    Quat: QUAT,
    Color: COLOR,
    Entity: ENTITY,
}


def annotated(hint: Any) -> FieldType[Any] | None:
    """Also for a `Literal` of strings, and a float or an int that is `Annotated` with a range."""
    if hint not in BY_ANNOTATION:
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Literal and all(isinstance(one, str) for one in parts):
            BY_ANNOTATION[hint] = _choice(parts)
        elif origin is Annotated and parts[0] in (float, int) and hasattr(parts[1], "facts"):
            BY_ANNOTATION[hint] = _ranged(BY_ANNOTATION[parts[0]].code, parts[1])
    return BY_ANNOTATION.get(hint)


def _ranged(code: str, check: Check[T]) -> FieldType[T]:
    def widen(label: str, value: Any) -> NDArray[Any]:
        if (array := checks.numbers(label, value)).size:
            check(label, array.min().item())
            check(label, array.max().item())
        return array

    return replace(scalar(code, check), widen=widen, sound=lambda row: False)


def _choice(names: tuple[str, ...]) -> FieldType[str]:
    """A row holds the place of its name in sorted order, since a `Literal` has none."""
    choice, names = checks.choice(*names), tuple(sorted(names))
    places = _ranged("q", checks.whole(0, len(names) - 1))

    def cell(label: str, value: Any) -> Cell:
        return (names.index(choice(label, value)),)

    def widen(label: str, value: Any) -> NDArray[Any]:
        if (array := np.asarray(value)).dtype.kind != "U":
            return places.widen(label, value)
        for name in np.unique(array).tolist():
            choice(label, name)
        return np.asarray(np.searchsorted(names, array))

    checks.described(cell, like=choice)
    kind = "q", (), names[0], cell
    return FieldType(*kind, lambda row: names[row[0]], widen, places.sound, named=True)
