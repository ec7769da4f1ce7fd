"""Which way is up: a world's +Y or +Z. Defaults are written for +Y, and turned to suit."""

from __future__ import annotations

import math

import esper

from ecsgl.core.errors import BadValueError, brief
from ecsgl.maths.vectors import Quat, Vec3, Y, Z

UPS: dict[str, Vec3] = {}  # By the name of the esper world, unless it is +Y.
TURNS = {Y: Quat(0, 0, 0, 1), Z: Quat(math.sqrt(0.5), 0, 0, math.sqrt(0.5))}  # From +Y to each.


def up_of(world: str | None = None) -> Vec3:
    """Of an esper world, or of the current one."""
    return UPS.get(esper.current_world if world is None else world, Y)


def as_up(label: str, value: object) -> Vec3:
    for name, axis in (("y", Y), ("z", Z)):
        if isinstance(value, str | tuple) and value in (name, name.upper(), axis):
            return axis
    raise BadValueError(f'{label} must be "y" or "z", not {brief(value)}.')
