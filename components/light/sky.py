"""Outdoors: the sun, and the sky that it makes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.components.light.lights import UNSET, Beam, Light
from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging import atmosphere
from ecsgl.imaging.colors import Color, as_color, to_linear, to_srgb
from ecsgl.maths.linalg import Floats, normalized

_GLSL = f"const float LIFT = {atmosphere.LIFT}, FORWARD = {atmosphere.FORWARD};\n"
_GLSL += Path(__file__).with_name("sky.glsl").read_text("utf-8")
_COLORS = "direct", "body", "high", "shade", "overcast", "sieve", "veil", "land"
_CURVES = "even", "away", "near", "glow"


class Sky(Light):
    """The sun with its shadows, and the sky that it makes, as the background and as light.

    The sun is `elevation` degrees above the horizon, and a day is 360 of them. Below it, the moon
    takes over. `azimuth` is its bearing, clockwise from -Z, or from +Y where +Z is up. `haze` and
    the cover of `clouds` are from 0 to 1. The `ground` has that colour, and bounces light.
    `angular_radius` softens refined shadows, as a `DirectionalLight`'s does.
    """

    glsl = _GLSL
    relative = upright = True
    shadows = True
    elevation = Setting(checks.finite, 45.0, "light")
    azimuth = Setting(checks.finite, 135.0, "light")
    haze = Setting(checks.fraction, 0.2, "light")
    clouds = Setting(checks.fraction, 0.3, "light")
    angular_radius = Setting(checks.number(0, 45), 0.27, "light")
    ground = Setting(as_color, Color(0.56, 0.53, 0.47, 1), "light")

    def __init__(self, elevation: float = UNSET, azimuth: float = UNSET, **settings: Any) -> None:
        super().__init__(elevation=elevation, azimuth=azimuth, **settings)

    @property
    def sky_blur(self) -> float:
        return 0.0

    @property
    def horizon(self) -> Color:
        """The sky's mean colour there, which suits a `Fog`."""
        light = self._daylight().horizon * self.emitted(self.color)
        return Color(*to_srgb(light.clip(0, 1)).tolist(), 1)

    @property
    def _source_radius(self) -> float:
        return math.radians(self.angular_radius)

    def beam(self, pose: Floats) -> Beam:
        return Beam(direction=-self._axes(pose)["towards"])

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        day = self._daylight()
        values = {name: getattr(day, name) for name in _COLORS}
        for name in _CURVES:
            values |= zip((f"{name}_{c}" for c in "rgb"), getattr(day, name).T, strict=True)
        weather = self.clouds, day.night
        return {**super().uniforms(pose), **self._axes(pose), **values, "weather": weather}

    def _axes(self, pose: Floats) -> dict[str, Floats]:
        """`ahead` is level, under the sun, which turns about `pole`. Light is from `towards`."""
        rise, turn = math.radians(self.elevation), math.radians(self.azimuth)
        height, reach, x, z = math.sin(rise), math.cos(rise), math.sin(turn), -math.cos(turn)
        side, sun = math.copysign(1, reach), (reach * x, height, reach * z)
        own = (0, 1, 0), (1, 0, 0), (side * x, 0, side * z), (-z, 0, x), sun
        axes = normalized(np.array(own) @ normalized(pose[:, :3].T))
        towards = axes[-1] if height > atmosphere.DUSK else -axes[-1]
        return dict(zip(("up", "east", "ahead", "pole", "sun"), axes, strict=True), towards=towards)

    def _daylight(self) -> atmosphere.Daylight:
        ground = tuple(to_linear(np.array(self.ground[:3])).tolist())
        height = math.sin(math.radians(self.elevation))
        return atmosphere.daylight(height, self.haze, self.clouds, ground)
