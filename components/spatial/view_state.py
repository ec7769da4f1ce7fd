"""View state: the mode, the time and the slicing plane that a view shows."""

from __future__ import annotations

from typing import Any, NamedTuple

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.maths.vectors import Vec3, as_direction, as_vec3


class Plane(NamedTuple):
    point: Vec3
    normal: Vec3  # Of length 1.


DEFAULT_PLANE = Plane(Vec3(0, 0, 0), Vec3(0, 0, 1))  # For slice mode, until one is given.


def as_plane(label: str, value: Any) -> Plane:
    try:
        point, normal = value
    except (TypeError, ValueError):
        raise BadValueError(f"{label} must be (point, normal), not {brief(value)}.") from None
    return Plane(
        as_vec3(f"The point of {label}", point), as_direction(f"The normal of {label}", normal)
    )


class State(NamedTuple):
    """The values of a `ViewState` at one moment."""

    mode: str = "3d"
    time: int = 0
    plane: Plane | None = None

    @property
    def cutting_plane(self) -> Plane | None:
        """`plane`, which in slice mode is never None."""
        return self.plane or (DEFAULT_PLANE if self.mode == "slice" else None)


class ViewState(Tracked):
    """A view's entity carries one. A drawn entity that carries its own uses that instead.

    A change rebuilds only what depends on the field that changed. `mode` is "3d" or "slice", `time`
    is a step of a series, and `plane` is (point, normal).
    """

    role = "state"
    mode = Setting(checks.choice("3d", "slice"), "3d", "mode")
    time = Setting(checks.count, 0, "time")
    plane = Setting(checks.optional(as_plane), None, "plane")

    def __init__(self, mode: str = "3d", time: int = 0, plane: Any = None) -> None:
        self._assign(mode=mode, time=time, plane=plane)

    @property
    def batch_key(self) -> State:
        return State(self.mode, self.time, self.plane)

    def __repr__(self) -> str:
        return f"ViewState(mode={self.mode!r}, time={self.time}, plane={self.plane})"
