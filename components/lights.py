"""Lights. Each kind brings its own GLSL, and the numbers that this reads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ecsgl.core import checks, maths
from ecsgl.core.colors import WHITE, Color, as_color
from ecsgl.core.tracking import Setting, Tracked
from ecsgl.core.vectors import Vec3, as_direction

_SLANT = Vec3(-1, -2, -1.5).normalized()


class Light(Tracked):
    """The base of lights. Changing a light's numbers, or moving it, compiles nothing.

    `glsl` sees `position` and `normal` of the surface, in the world, and the names that
    `uniforms` returns. It may write `direction` (towards the light) with `radiance`, and `ambient`.
    """

    role = "light"
    own_part = "light"
    glsl: ClassVar[str] = ""
    color = Setting(as_color, WHITE, "light")
    intensity = Setting(checks.not_negative, 1.0, "light")

    def __init__(self, color: Any = WHITE, intensity: float = 1.0) -> None:
        self._assign(color=color, intensity=intensity)

    def uniforms(self, pose: maths.Floats) -> Mapping[str, Any]:
        """Values of 1 to 4 floats, given the entity's (3, 4) matrix in the world."""
        return {"color": self.emitted(self.color)}

    def emitted(self, color: Color) -> tuple[float, ...]:
        """A colour as linear RGB, times the intensity."""
        return tuple(self.intensity * channel for channel in color.linear()[:3])

    @property
    def members(self) -> tuple[Light, ...]:
        return (self,)

    @classmethod
    def combine(cls, components: tuple[Light, ...]) -> Light:
        return _Several(components)


class _Several(Light):
    lights = Setting(checks.several(checks.instance(Light)), (), "light")

    def __init__(self, lights: tuple[Light, ...]) -> None:
        self.lights = lights

    @property
    def members(self) -> tuple[Light, ...]:
        return self.lights


class AmbientLight(Light):
    """The same light from every side. At intensity 1, a surface reads as its own colour."""

    glsl = "ambient = color;"


class HemisphereLight(Light):
    """Light of `color` from above, fading to that of `ground` from below."""

    glsl = "ambient = mix(ground, color, 0.5 + 0.5 * dot(normal, up));"
    ground = Setting(as_color, Color(0.3, 0.3, 0.3, 1), "light")

    def __init__(
        self, color: Any = WHITE, ground: Any = ground.default, intensity: float = 1.0
    ) -> None:
        self._assign(color=color, ground=ground, intensity=intensity)

    def uniforms(self, pose: maths.Floats) -> Mapping[str, Any]:
        up = maths.normalized(pose[:, 1])
        return {**super().uniforms(pose), "ground": self.emitted(self.ground), "up": up}


class DirectionalLight(Light):
    """Parallel light that travels along `direction`, turned by the entity's transform.

    At intensity 1, a white matt surface that faces it reads as white.
    """

    glsl = "direction = towards; radiance = color;"
    direction = Setting(as_direction, _SLANT, "light")

    def __init__(self, direction: Any = _SLANT, color: Any = WHITE, intensity: float = 1.0) -> None:
        self._assign(direction=direction, color=color, intensity=intensity)

    def uniforms(self, pose: maths.Floats) -> Mapping[str, Any]:
        towards = -maths.normalized(pose[:, :3] @ np.array(self.direction))
        return {**super().uniforms(pose), "towards": towards}


# Until a light is spawned, these ride on the camera: a warm key, a cool fill, and the sky.
DEFAULT_RIG: tuple[Light, ...] = (
    DirectionalLight((0.45, -0.65, -0.6), Color(1, 0.985, 0.96, 1), 0.72),
    DirectionalLight((-0.85, 0.1, -0.35), Color(0.92, 0.96, 1, 1), 0.18),
    HemisphereLight(WHITE, Color(0.55, 0.55, 0.55, 1), 0.18),
)
