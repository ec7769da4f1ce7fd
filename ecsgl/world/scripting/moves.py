"""A move: one field of any object, and the checked values that a tween takes it between."""

from __future__ import annotations

from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, brief, suggest
from ecsgl.core.schema import no_field, schema
from ecsgl.ecs.columns import Column
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import Color, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Numbers, Quat, Vec3, as_rotation, as_vec3

# Names for one number of a column.
_ITEMS: dict[tuple[type, str], tuple[str, int]] = {(Tint, "alpha"): ("color", 3)}
_ITEMS |= {(Transform, name): ("position", axis) for axis, name in enumerate("xyz")}
_SPELLINGS: dict[type, Any] = {Color: as_color, Quat: as_rotation, Vec3: as_vec3}


@dataclass(eq=False, slots=True)
class Move:
    """One field of one object, from a checked value to another."""

    thing: Any
    name: str
    start: Any
    end: Any
    spin: Any = None  # Two Euler angles to go between, if a rotation makes whole turns.

    @classmethod
    def to(cls, thing: Any, name: str, value: Any) -> Move:
        label, start = f"{type(thing).__name__}.{name}", _read(thing, name)
        if start is None:
            raise BadValueError(f"{label} is None. Assign it a value for the tween to start from.")
        if np.asarray(start).dtype.kind not in "iuf":
            raise BadTypeError(
                f"{label} is {brief(start)}, and a tween moves only numbers, vectors and colours. "
                "To assign it later, use app.after."
            )
        if isinstance(setting := getattr(type(thing), name, None), Setting):
            end = setting.check(label, value)
        else:
            end = _tried(thing.copy() if isinstance(thing, Column) else thing, name, value)
        end = _SPELLINGS.get(type(start), lambda label, end: end)(label, end)
        if (
            checks.numbers(label, end).shape != np.shape(start)
            or not np.isfinite([start, end]).all()
        ):
            raise BadValueError(f"{label} cannot be moved from {brief(start)} to {brief(value)}.")
        return cls(thing, name, start, end, _spin(start, end, value))

    @property
    def place(self) -> tuple[str, int | None]:
        """The field that it writes, and the item of that."""
        return _ITEMS.get((type(self.thing), self.name), (self.name, None))

    @property
    def ends(self) -> Any:
        """The numbers that it goes between."""
        return self.spin or (self.start, self.end)

    def write(self, numbers: Floats) -> None:
        like, value = self.start, numbers.reshape(np.shape(self.start))
        if isinstance(like, Numbers):
            own: Any = like.of(numbers.tolist())
        elif isinstance(like, tuple | list):
            own = tuple(value.tolist()) if isinstance(like, tuple) else value.tolist()
        elif value.ndim:
            own = value
        else:
            field = schema(type(self.thing)).get(self.name) if isinstance(like, int) else None
            own = round(value.item()) if field and field.domain.type is int else value.item()
        _write(self.thing, self.name, own)

    def finish(self) -> None:
        _write(self.thing, self.name, self.end)


def _spin(start: Any, end: Any, value: Any) -> Any:
    """Whole turns count only where they are all that is asked for. Otherwise an angle that a game
    adds 90 to at each turn would spin, since a quaternion does not know how far it has wound."""
    if not (isinstance(start, Quat) and np.shape(value) == (3,)):
        return None
    if abs(np.dot(start, end)) < (1 - 1e-9) * np.linalg.norm(start):
        return None
    return Vec3.of(np.fmod(value, 360).tolist()), as_vec3("The angles", value)


def _read(thing: Any, name: str) -> Any:
    if isinstance(thing, MutableMapping):
        if name not in thing:
            raise BadValueError(f"{brief(thing)} has no {name!r}.{suggest(name, map(str, thing))}")
        value = thing[name]
    elif hasattr(thing, name):
        value = getattr(thing, name)
    else:
        raise no_field(type(thing), name)
    return value.copy() if isinstance(value, np.ndarray | list) else value


def _write(thing: Any, name: str, value: Any) -> None:
    if isinstance(thing, MutableMapping):
        thing[name] = value
    else:
        setattr(thing, name, value)


def _tried(thing: Any, name: str, value: Any) -> Any:
    """What a field makes of a value. Only its setter knows."""
    before = _read(thing, name)
    _write(thing, name, value)
    try:
        return _read(thing, name)
    finally:
        _write(thing, name, before)
