"""Daylight: sunlight scattered by air and haze, reduced to a few numbers for a shader.

Rayleigh and Mie scattering and ozone are summed along a few rays, and curves are fitted through
those. It is then exposed as an eye adapts, so that dusk and night are dim but not black.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ecsgl.imaging.radiance import directions
from ecsgl.maths.linalg import Floats

FORWARD = 0.72  # The asymmetry of the haze's Henyey-Greenstein lobe.
LIFT = 0.01  # The curves are cubics in the fourth root of a direction's height plus this.
DUSK = -0.025  # The sun's height at which the moon, opposite it, takes over.

# In kilometres. Each pair is for air and for haze.
_EARTH, _SCALES = 6360.0, np.array([8.0, 1.2])
_AIR, _OZONE = np.array([5.8e-3, 13.6e-3, 33.1e-3]), np.array([3.0e-3, 6.2e-3, 0.3e-3])
_LUMA = np.array([0.2126, 0.7152, 0.0722])
_MOON, _NIGHT = np.array([0.045, 0.06, 0.1]), np.array([0.003, 0.006, 0.018])


def _powers(heights: Floats) -> Floats:
    return np.vander((heights.clip(0) + LIFT) ** 0.25, 4, increasing=True)


# The rays: their heights, and steps along each that are short where the air is dense.
_HEIGHTS = np.array([0, 0.02, 0.06, 0.14, 0.3, 0.55, 1])
_FIT = np.linalg.pinv(_powers(_HEIGHTS))
_TOP = np.sqrt((_EARTH * _HEIGHTS) ** 2 + 2 * _EARTH * 60) - _EARTH * _HEIGHTS
_EDGES = _TOP[:, None] * np.linspace(0, 1, 17) ** 2.5
_WAYS = (_EDGES[:, 1:] + _EDGES[:, :-1]) / 2
_OUT, _UP = _WAYS * np.sqrt(1 - _HEIGHTS[:, None] ** 2), _EARTH + 0.1 + _WAYS * _HEIGHTS[:, None]
_RADII = np.hypot(_OUT, _UP)
_MASSES = np.exp((_EARTH - _RADII[..., None]) / _SCALES) * np.diff(_EDGES)[..., None]
_BEFORE = _MASSES.cumsum(axis=1) - _MASSES / 2

# Half of all directions, since the sky is symmetric, and the fit of what matt surfaces get of them.
_Y, _X = directions(16)[:, 16:, 1:].reshape(-1, 2).T
_AREAS = np.sqrt(1 - _Y**2) / np.sqrt(1 - _Y**2).sum()
_SPREAD, _BEARING = _powers(_Y), (0.5 + 0.5 * _X[:, None]) ** 2
_SHAPE = 3 * _Y**2 - 1  # With the cosine lobe's 1, 2/3 and 1/4 for each band of harmonics:
_MATT = _AREAS * np.array([1 - 5 / 16 * _SHAPE, 2 * _X, 2 * _Y, 15 / 16 * _SHAPE])


class Daylight(NamedTuple):
    """Linear RGB. A curve has four rows of it, and is squared after it is summed."""

    direct: Floats  # Of the sun or the moon, on the ground,
    body: Floats  # as a disc,
    high: Floats  # and on the clouds.
    shade: Floats  # A cloud's colour without that.
    overcast: Floats  # Their mean colour.
    sieve: Floats  # Surfaces see the clear sky times this,
    veil: Floats  # plus this.
    away: Floats  # Curves: the air opposite the sun,
    near: Floats  # the air under it,
    glow: Floats  # and the haze around it.
    even: Floats  # On a matt surface, by 1, its normal towards the sun and up, and that squared.
    land: Floats
    horizon: Floats
    night: float  # From 0 to 1.


@lru_cache(maxsize=8)
def daylight(height: float, haze: float, clouds: float, ground: tuple[float, ...]) -> Daylight:
    """`height` is the sine of the sun's elevation."""
    level, dust = math.sqrt(1 - height**2), 0.003 + 0.08 * haze**2
    losses = np.array([_AIR + _OZONE, np.full(3, 1.1 * dust)])
    cosines = (np.multiply.outer((-level, level), _OUT) + height * _UP) / _RADII
    sunlit = np.exp(-_column(_RADII, cosines) @ losses)
    seen = np.exp(-_BEFORE @ np.array([_AIR, losses[1]]))  # The ozone is high up.
    air, mist = seen * _MASSES[..., :1] * _AIR / 4, seen * _MASSES[..., 1:] * dust / 4
    once, glow = (air * sunlit).sum(axis=2), (mist * sunlit[1]).sum(axis=1)
    # Light that is scattered again comes from all around, and is about as the upper sky is.
    upper = 2.5 * once[:, 2:].mean(axis=(0, 1))
    sky = once + upper * air.sum(axis=1) + upper @ _LUMA * mist.sum(axis=1) + 0.4 * glow

    gain = 1.55 * (0.05 / (sky[:, 3:].mean(axis=(0, 1)) @ _LUMA + 1.5e-4)) ** 0.62
    night = _ramp(height, -0.07, -0.2)
    blue = 9 * _ramp(height, -0.24, 0.05) * np.sqrt(_HEIGHTS)  # Dusk's, from round the Earth.
    sky = 3.6 * gain * sky + _NIGHT * (1 + 1.6 * (1 - _HEIGHTS) ** 4 + blue)[:, None]
    glow = 2 * gain * glow
    # Pressed towards white, so that it needs no tone map.
    sky[..., 1] = np.minimum(sky[..., 1], sky[..., ::2] @ (0.6, 0.45))  # Never green.
    sky /= 1 + 0.55 * sky.max(axis=2, keepdims=True)
    glow /= 1 + 22 * glow.max(axis=1, keepdims=True)
    away, near, glow = _FIT @ np.sqrt([*sky, glow])

    low, high = np.exp(-_column(_EARTH + np.array([0.3, 9]), max(height, -0.1)) @ losses)
    tint = np.exp(0.7 * _SCALES[0] * losses[0])  # So that the sun is nearly white at noon.
    direct, high = (_exposed(one * tint, gain) for one in (low, high))
    body, moon = 40 * direct, _MOON * _ramp(height, DUSK, -0.2)
    direct = direct * _ramp(height, DUSK, 0.02) + moon
    if height <= DUSK:
        body = 14 * moon.mean() * np.array([1, 0.97, 0.9])

    sunward = (level * _X + height * _Y)[:, None]
    lobe = (1 - FORWARD**2) / (1 + FORWARD**2 - 2 * FORWARD * sunward) ** 1.5
    around = (_SPREAD @ away) ** 2 * (1 - _BEARING) + (_SPREAD @ near) ** 2 * _BEARING
    around = around * (0.9 + 0.3 * sunward**2) + (_SPREAD @ glow) ** 2 * lobe
    high = high * _ramp(height, -0.11, -0.03) + 0.4 * moon
    above, veil = 4 * (_AREAS * _Y.clip(0)) @ around, 0.15 + 0.75 * clouds
    shade = 0.45 * above + 0.75 * (above @ _LUMA)
    cloud = shade + 0.75 * (1 - 0.5 * clouds) * high
    horizon = around[len(_Y) // 2 :][:16].mean(axis=0) * (1 - clouds**2) + clouds**2 * cloud
    # Surfaces see the clouds as an even veil, and are white-balanced as an eye is, or a high sun's
    # blue sky would turn gold olive.
    mean = above + veil * (cloud - above)
    balance = (mean[1] / mean) ** (np.array([0.9, 0, 0.4]) * _ramp(height, 0, 0.2))
    sieve, added = balance * (1 - veil), balance * veil * cloud
    around = around * sieve + added
    body, direct = body * (1 - clouds**3), direct * (1 - 0.9 * clouds**3)
    land = ground * (direct * abs(height) + 4 * (_AREAS * _Y.clip(0)) @ around)
    around[_Y < 0] = land
    clouded = high, shade, cloud, sieve, added
    return Daylight(direct, body, *clouded, away, near, glow, _MATT @ around, land, horizon, night)


def _column(radii: Floats, cosines: Floats | float) -> Floats:
    """The air and the haze on the way to the sun, by an approximation of Chapman's function."""
    radii, cosines = radii[..., None], np.asarray(cosines)[..., None]
    grazing = np.sqrt(np.pi / 2 * radii / _SCALES)
    rising = grazing / ((grazing - 1) * abs(cosines) + 1) * np.exp((_EARTH - radii) / _SCALES)
    lowest = np.minimum((_EARTH - radii * np.sqrt((1 - cosines**2).clip(0))) / _SCALES, 30)
    setting = 2 * grazing * np.exp(lowest) - rising
    masses: Floats = _SCALES * np.where(cosines < 0, setting, rising)
    return masses


def _exposed(light: Floats, gain: float) -> Floats:
    return gain * light / (1 + 0.55 * gain * light.max())  # type: ignore[no-any-return]


def _ramp(value: float, start: float, end: float) -> float:
    part = min(max((value - start) / (end - start), 0), 1)
    return part * part * (3 - 2 * part)
