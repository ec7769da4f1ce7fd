"""Shadow cameras: a spot light's frustum, and a point light's cube."""

from __future__ import annotations

import math

import numpy as np

from ecsgl.maths.vectors import Quat, Vec3, X, Y, Z
from ecsgl.render.lights.table import Caster
from ecsgl.render.views.camera_state import CameraState

WIDEST_CONE = 65  # Degrees from its axis. A wider spot light takes the six maps of a point light.


def border(softness: float) -> float:
    """Texels at a map's edge that are there for the filter: one more than shadows.glsl needs."""
    return softness + 3.5


def side_of(caster: Caster) -> int:
    return 1 << (caster.size - 1).bit_length()


def radial(caster: Caster, side: int) -> list[CameraState]:
    origin, direction, angle = caster.beam
    eye = Vec3(*origin)
    if direction is not None and angle <= WIDEST_CONE and np.any(direction):
        directions, slope = [direction], math.tan(math.radians(angle))
    else:
        directions, slope, side = [X, -X, Y, -Y, Z, -Z], 1.0, max(16, side // 2)
    slope /= max(0.25, 1 - 2 * border(caster.softness) / side)
    extent = (-slope, slope, -slope, slope)
    return [
        CameraState(eye, axes_along(one), True, extent, (side, side), None, None)
        for one in directions
    ]


def axes_along(direction: object) -> tuple[Vec3, Vec3, Vec3]:
    turn = Quat.looking(direction)
    return turn.apply(X), turn.apply(Y), turn.apply(Z)
