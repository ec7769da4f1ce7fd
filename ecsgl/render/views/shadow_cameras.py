"""Shadow cameras: a spot light's frustum, a point light's cube, and a sun's cascades."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Quat, Vec3, X, Y, Z
from ecsgl.render.lights.table import Caster
from ecsgl.render.views.camera_state import CameraState

WIDEST_CONE = 65  # Degrees from its axis. A wider spot light takes the six maps of a point light.
MOST_CASCADES, CASCADE_STEP = 3, 4
LEAST_TEXELS = 16  # That the radius of a small entity should have, before nearer maps are added.


def border(caster: Caster) -> float:
    """Texels at a map's edge that are there for the filter: one more than shadows.glsl needs."""
    return caster.softness + 3.5


def radial(caster: Caster, side: int) -> list[CameraState]:
    origin, direction, angle = caster.beam
    eye = Vec3(*origin)
    if direction is not None and angle <= WIDEST_CONE and np.any(direction):
        directions, slope = [direction], math.tan(math.radians(angle))
    else:
        directions, slope, side = [X, -X, Y, -Y, Z, -Z], 1.0, max(16, side // 2)
    slope /= max(0.25, 1 - 2 * border(caster) / side)
    extent = (-slope, slope, -slope, slope)
    return [
        CameraState(eye, _axes(one), True, extent, (side, side), None, None) for one in directions
    ]


def parallel(
    caster: Caster, side: int, spheres: Floats, viewer: Callable[[], CameraState]
) -> tuple[list[CameraState], list[CameraState]]:
    """Cascades from the finest up: those that follow the viewer, and those that do not.

    One covers all that casts, and one more the small things, if they stand on something much
    larger. Only if that is still too coarse for them do finer ones follow the viewer. Sizes come
    from a fixed ladder and centres from a grid of texels, so that no edge swims.
    """
    spheres = spheres[:, np.isfinite(spheres).all(axis=0) & (spheres[3] > 0)].astype(float)
    radii = spheres[3]
    if not (np.any(caster.beam.direction) and len(radii)):
        return [], []
    axes = _axes(caster.beam.direction)
    local = np.einsum("ai,in->an", axes, spheres[:3])
    usable = max(0.25, 1 - 2 * (border(caster) + 1) / side)

    def extent(chosen: Any) -> tuple[Floats, float]:
        low = (local[:2] - radii)[:, chosen].min(axis=1)
        high = (local[:2] + radii)[:, chosen].max(axis=1)
        needed = (high - low).max() / 2 / usable
        return (low + high) / 2, 2 ** (math.ceil(4 * math.log2(needed)) / 4)

    def camera(middle: Floats, half: float, grid: float) -> CameraState:
        x, y = np.round(middle[:2] / grid) * grid
        eye = axes[0] * x + axes[1] * y + axes[2] * back
        return CameraState(eye, axes, False, (-half, half, -half, half), (side, side), None, None)

    middle, half = extent(slice(None))
    back = half * (math.ceil((local[2] + radii).max() / half) + 2)  # A shader may lift vertices.
    near: list[CameraState] = []
    whole = [camera(middle, half, 2 * half / side)]
    if (small := radii < radii.max() / 4).any() and (inner := extent(small))[1] < half / 2:
        middle, half = inner
        whole.insert(0, camera(middle, half, 2 * half / side))
    typical = np.quantile(radii, 0.25, method="lower")
    while len(near) < MOST_CASCADES and typical * side / (2 * half) < LEAST_TEXELS:
        half /= CASCADE_STEP
        middle = np.array(axes) @ (viewer().eye - viewer().axes[2] * (half / 2))
        near.insert(0, camera(middle, half, half / 4))  # A coarse grid: it is seldom redrawn.
    return near, whole


def _axes(direction: object) -> tuple[Vec3, Vec3, Vec3]:
    turn = Quat.looking(direction)
    return turn.apply(X), turn.apply(Y), turn.apply(Z)
