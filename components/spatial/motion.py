"""Motion components: a velocity, facing along it, and a lifetime."""

from __future__ import annotations

import numpy as np

from ecsgl.components.spatial.fields import AMOUNT
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field
from ecsgl.maths.linalg import Floats


class Velocity(Column):
    """Moves an entity's `Transform` by `value` a second, in its parent's space.

    `acceleration` adds to it, and `drag` leaves `exp(-drag)` of it after a second.
    """

    __slots__ = ()
    value = Field(field_types.VEC3)
    acceleration = Field(field_types.VEC3)
    drag = Field(AMOUNT)


class FaceVelocity(Column):
    """Turns an entity so that its -Z points along its `Velocity`. At rest, it stays as it is.

    Its +Y stays as near to `up` as it can; (0, 0, 0) stands for the world's up.
    """

    __slots__ = ()
    up = Field(field_types.VEC3)


class Lifetime(Column):
    """Despawns an entity, and its descendants, once `age` reaches `seconds`."""

    __slots__ = ()
    seconds = Field(AMOUNT, 1.0)
    age = Field(AMOUNT)


def flight(
    velocity: Floats, acceleration: Floats, drag: Floats, dt: float | Floats
) -> tuple[Floats, Floats]:
    """The way covered in some time, and the velocity after it. Both are exact."""
    gain = acceleration * dt
    if not drag.any():
        return (velocity + gain / 2) * dt, velocity + gain
    decay = np.maximum(drag[:, None] * dt, 1e-300)
    mean = -np.expm1(-decay) / decay  # Of what is left of a velocity, over that time.
    ramp = np.where(decay < 1e-5, 0.5 - decay / 6, (1 - mean) / decay)
    return (velocity * mean + gain * ramp) * dt, velocity * np.exp(-decay) + gain * mean
