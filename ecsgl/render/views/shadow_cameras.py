"""Shadow cameras: a spot light's frustum, a point light's cube, and a sun's cascades."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat, Vec3, X, Y, Z
from ecsgl.render.lights.table import Caster
from ecsgl.render.views.camera_state import CameraState

WIDEST_CONE = 65  # Degrees from its axis. A wider spot light takes the six maps of a point light.
STILL = 2  # A sun's maps that do not follow the viewer.
MOST_CASCADES, CASCADE_STEP = 3, 4
LEAST_TEXELS = 16  # That the radius of a small entity should have, before nearer maps are added.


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


class Cascades(NamedTuple):
    """A sun's maps of several scenes, each from the coarsest down. Scenes are the last axis.

    One covers all that casts, and one more the small things, if they stand on something much
    larger. Only if that is still too coarse for them do finer ones follow the viewer. Sizes come
    from a fixed ladder and centres from a grid of texels, so that no edge swims.
    """

    halves: Floats  # Half the width of each map. 0 for one that is not needed.
    middles: Floats  # Of the `STILL` ones, across the light.
    back: Floats  # Where their eyes are, along the light.

    @classmethod
    def fit(cls, side: int, softness: float, local: Floats, radii: Floats, starts: Rows) -> Self:
        """Around spheres in the light's own axes. Each scene has a run of them."""
        sizes = np.append(starts[1:], len(radii)) - starts
        usable = max(0.25, 1 - 2 * (border(softness) + 1) / side)
        lows, highs = local - radii, local + radii

        def extent(lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
            low, high = np.minimum.reduceat(lows, starts, 1), np.maximum.reduceat(highs, starts, 1)
            needed = (high - low).max(axis=0) / 2 / usable
            return (low + high) / 2, 2 ** (np.ceil(4 * np.log2(needed)) / 4)

        small = radii < (np.maximum.reduceat(radii, starts) / 4).repeat(sizes)
        with np.errstate(all="ignore"):  # A scene with nothing small has NaN for an extent.
            middle, whole = extent(lows[:2], highs[:2])
            centre, inner = extent(
                np.where(small, lows[:2], np.inf), np.where(small, highs[:2], -np.inf)
            )
        halves = np.zeros((STILL + MOST_CASCADES, len(starts)))
        halves[:STILL] = whole, np.where(nested := inner < whole / 2, inner, 0)
        half = np.where(nested, inner, whole)
        for finer in halves[STILL:]:
            blurred = radii * side < (2 * LEAST_TEXELS * half).repeat(sizes)
            if not (needed := np.add.reduceat(blurred, starts) > (sizes - 1) // 4).any():
                break
            finer[:] = half = needed * half / CASCADE_STEP
        reach = np.ceil(np.maximum.reduceat(highs[2], starts) / whole) + 2
        return cls(halves, np.array([middle, centre]), whole * reach)  # A shader may lift vertices.

    def eyes(self, level: int, side: int, axes: Floats, viewer: Callable[[], Any]) -> Floats:
        half = self.halves[level]
        if level < STILL:
            middle, grid = self.middles[level], 2 * half / side
        else:
            eye, back = np.reshape([viewer().eye, viewer().axes[2]], (2, 3, -1))
            middle = (axes[:2] * (eye - back * (half / 2))).sum(axis=1)
            grid = half / 4  # A coarse one: it is seldom redrawn.
        x, y = np.round(middle / grid) * grid
        eyes: Floats = axes[0] * x + axes[1] * y + axes[2] * self.back
        return eyes


def parallel(
    caster: Caster, side: int, spheres: Floats, viewer: Callable[[], CameraState]
) -> tuple[list[CameraState], list[CameraState]]:
    """One scene's cascades from the finest up: those that follow the viewer, and the still ones."""
    spheres = spheres[:, have_size(spheres)].astype(float)
    if not (np.any(caster.beam.direction) and len(spheres[3])):
        return [], []
    axes = axes_along(caster.beam.direction)
    local = np.einsum("ai,in->an", axes, spheres[:3])
    cascades = Cascades.fit(side, caster.softness, local, spheres[3], np.zeros(1, np.intp))
    found: tuple[list[CameraState], list[CameraState]] = [], []
    for level, half in enumerate(cascades.halves[:, 0].tolist()):
        if half:
            eye = Vec3(*cascades.eyes(level, side, np.array(axes)[..., None], viewer)[:, 0])
            camera = CameraState(eye, axes, False, (-half, half) * 2, (side, side), None, None)
            found[level < STILL].insert(0, camera)
    return found


def have_size(spheres: Floats) -> NDArray[np.bool_]:
    sound: NDArray[np.bool_] = np.isfinite(spheres).all(axis=0) & (spheres[3] > 0)
    return sound


def axes_along(direction: object) -> tuple[Vec3, Vec3, Vec3]:
    turn = Quat.looking(direction)
    return turn.apply(X), turn.apply(Y), turn.apply(Z)
