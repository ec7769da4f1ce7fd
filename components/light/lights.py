"""Lights. Each kind brings its own GLSL, and the numbers that this reads."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import WHITE, Color, as_color, to_linear
from ecsgl.maths.linalg import Floats, normalized
from ecsgl.maths.vectors import Vec3, as_direction

# The first is no direction that is typed, so it can be told apart and turned upright.
_SLANT, _AHEAD = Vec3(-1, -2, -1.5 + 2.0**-40).normalized(), Vec3(0, 0, -1)
UNSET: Any = ...  # As an argument: the class's own default.
_FALLOFF = """
    vec3 apart = place.xyz - position;
    float squared = max(dot(apart, apart), 1e-30), part = squared * place.w;
    direction = apart * inversesqrt(squared);
    radiance = color * min(clamp(1.0 - part * part, 0.0, 1.0) / squared, 1e30);
"""


class Beam(NamedTuple):
    """Where a light's rays run, in the world, which is all that its shadows need to know."""

    origin: Any = None
    """None: the rays are parallel."""
    direction: Any = None
    """None: they run every way."""
    angle: float = 180
    """From `direction` to the edge of the cone, in degrees."""


class _Shadows(Setting[bool]):
    def __set__(self, light: Any, value: Any) -> None:
        label = type(light).__name__
        if self.check(f"{label}.shadows", value) and type(light).beam is Light.beam:
            raise BadValueError(f"{label} has no beam, so it cannot cast shadows.")
        super().__set__(light, value)


class Light(Tracked):
    """The base of lights. Changing a light's numbers, or moving it, compiles nothing.

    `glsl` sees the surface's `position`, `normal`, `reflection` and `roughness`, in the world, and
    the names that `uniforms` returns. It may write `direction` (towards the light) with
    `radiance`; `ambient`; and `reflected`, which is what a mirror shows, and `ambient` if left.

    `color` and `intensity` scale it. With `shadows`, a light that has a `beam` casts them, from a
    map of `shadow_size` texels a side, blurred over `softness` texels.
    """

    role = "light"
    own_part = "light"
    glsl: ClassVar[str] = ""
    relative: ClassVar[bool] = True
    """Whether it works alike wherever the world's origin is. Then `position`, and the `pose` given
    to `uniforms`, count from a point near the eye, and keep their detail in map coordinates."""
    upright: Any = False
    """Whether it takes the +Y of its `pose` for up. Where +Z is up, the pose is turned to suit."""
    # Whether `uniforms` also works on fields that are arrays, with poses of (3, 4, n).
    _stacks: ClassVar[bool] = False
    color = Setting(as_color, WHITE, "light")
    intensity = Setting(checks.not_negative, 1.0, "light")
    shadows = _Shadows(checks.flag, False, "light")
    shadow_size = Setting(checks.whole(16, 4096), 1024, "light")  # Texels along a map's side.
    softness = Setting(checks.number(0, 16), 1.5, "light")  # Of a shadow's edge, in texels.

    def __init_subclass__(cls) -> None:
        """A plain value under the name of a field is that field's default."""
        super().__init_subclass__()
        inherited, code = super(cls, cls), set()
        for name, value in list(vars(cls).items()):
            member = getattr(inherited, name, UNSET)
            if isinstance(member, Setting) and not hasattr(value, "__get__"):
                setattr(cls, name, member.with_default(cls, value))
            elif name[0] != "_" and member is not UNSET:
                code.add(name)
        if cls.__module__ != __name__:
            cls._stacks = cls._stacks and not code and len(cls.__bases__) == 1
            if code & {"glsl", "uniforms"} and "relative" not in code:
                cls.relative = False

    def __init__(self, color: Any = UNSET, intensity: float = UNSET, **settings: Any) -> None:
        given = {"color": color, "intensity": intensity, **settings}
        self._assign(**{name: value for name, value in given.items() if value is not UNSET})

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        """Values of 1 to 4 floats, or textures, given the entity's (3, 4) matrix in the world."""
        return {"color": self.emitted(self.color)}

    def beam(self, pose: Floats) -> Beam | None:
        """None if it cannot cast shadows."""
        return None

    def emitted(self, color: Color) -> tuple[float, ...]:
        """A colour as linear RGB, times the intensity."""
        return tuple(self.intensity * channel for channel in to_linear(np.array(color[:3])))

    @property
    def sky_blur(self) -> float | None:
        """If its `reflected` is also the sky, the roughness at which that is shown."""
        return None

    @property
    def members(self) -> tuple[Light, ...]:
        return (self,)

    @property
    def _source_radius(self) -> float:
        return 0.0

    @classmethod
    def combine(cls, components: tuple[Light, ...]) -> Light:
        return _Several(lights=components)


class _Several(Light):
    lights = Setting(checks.several(checks.instance(Light)), (), "light")

    @property
    def members(self) -> tuple[Light, ...]:
        return self.lights


class AmbientLight(Light):
    """The same light from every side. At intensity 1, a surface reads as its own colour."""

    _stacks = True
    glsl = "ambient = color;"


class HemisphereLight(Light):
    """Light of `color` from above, fading to that of `ground` from below."""

    _stacks = upright = True
    glsl = """
        ambient = mix(ground, color, 0.5 + 0.5 * dot(normal, up));
        // A matt surface evens out a third of the sky's gradient, and any other by its roughness.
        float gradient = 0.75 * (1.0 - 0.38 * smoothstep(0.1, 0.95, roughness));
        reflected = max(mix(ground, color, 0.5 + gradient * dot(reflection, up)), 0.0);
    """
    ground = Setting(as_color, Color(0.3, 0.3, 0.3, 1), "light")

    def __init__(self, color: Any = UNSET, ground: Any = UNSET, intensity: float = UNSET) -> None:
        super().__init__(color, intensity, ground=ground)

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        up = normalized(pose[:, 1].T).T
        return {**super().uniforms(pose), "ground": self.emitted(self.ground), "up": up}


class DirectionalLight(Light):
    """Parallel light that travels along `direction`, turned by the entity's transform.

    At intensity 1, a white matt surface that faces it reads as white. `angular_radius` is that of
    its disc in the sky, in degrees, and the sun's unless given. It softens refined shadows.
    """

    _stacks = True
    glsl = "direction = towards; radiance = color;"
    direction = Setting(as_direction, _SLANT, "light")
    angular_radius = Setting(checks.number(0, 45), 0.27, "light")

    def __init__(
        self,
        direction: Any = UNSET,
        color: Any = UNSET,
        intensity: float = UNSET,
        shadows: bool = UNSET,
        **settings: Any,
    ) -> None:
        super().__init__(color, intensity, direction=direction, shadows=shadows, **settings)

    @property
    def upright(self) -> bool:
        """Only the default direction is: it slants down from above."""
        return self.direction == _SLANT

    @property
    def _source_radius(self) -> float:
        return math.radians(self.angular_radius)

    def beam(self, pose: Floats) -> Beam:
        return Beam(direction=_turned(pose, self.direction))

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        return {**super().uniforms(pose), "towards": -self.beam(pose).direction}


class PointLight(Light):
    """Light from the entity's position. At distance 1 it is as a directional light of its
    intensity; it falls with the square of the distance, and fades to nothing at `range`.

    The `radius` of its bulb softens refined shadows.
    """

    _stacks = True
    glsl = _FALLOFF
    range = Setting(checks.optional(checks.positive), None, "light")
    radius = Setting(checks.not_negative, 0.0, "light")

    @property
    def _source_radius(self) -> float:
        return self.radius

    def beam(self, pose: Floats) -> Beam:
        return Beam(origin=pose[:, 3])

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        place = (*pose[:, 3], np.fmax(np.array(self.range, float) ** -2, 0))  # None is NaN.
        return {**super().uniforms(pose), "place": place}


class SpotLight(PointLight):
    """A point light's cone along `direction`, turned by the entity's transform.

    It is full up to `inner_angle` from its axis, and fades out by `angle`.
    """

    glsl = f"""{_FALLOFF}
        float within = clamp(dot(cone, vec4(direction, 1)), 0.0, 1.0);
        radiance *= within * within;
    """
    direction = Setting(as_direction, _AHEAD, "light")
    angle = Setting(checks.number(0, 180, strict=True), 45.0, "light")
    inner_angle = Setting(checks.number(0, 180), 0.0, "light")

    def beam(self, pose: Floats) -> Beam:
        return Beam(pose[:, 3], _turned(pose, self.direction), self.angle)

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        inner, outer = np.cos(np.radians([self.inner_angle, self.angle]))
        slope = 1 / np.maximum(inner - outer, 1e-4)
        cone = (*(-slope * self.beam(pose).direction), -slope * outer)
        return {**super().uniforms(pose), "cone": cone}


def _turned(pose: Floats, direction: Vec3) -> Floats:
    return normalized(np.einsum("ij...,j...->...i", pose[:, :3], direction)).T


class _Headlight(DirectionalLight):
    """One of the default rig's lights, whose direction is in the camera's space."""

    glsl = "direction = from_camera(towards); radiance = color;"


class _Surroundings(HemisphereLight):
    """The default rig's sky. Mirrors see more in it than matt surfaces, or metal would be dark."""

    glsl = """
        vec3 zenith = from_camera(vec3(0, 1, 0));
        ambient = mix(ground, color, 0.5 + 0.5 * dot(normal, zenith));
        float height = dot(reflection, zenith), blur = 0.04 + 1.5 * roughness;
        vec3 above = (3.0 + 2.0 * height) * color;
        reflected = mix(1.5 * ground, above, smoothstep(-blur, blur, height));
    """


# Until a light is spawned, these ride on the camera: a warm key, a cool fill, and the sky.
DEFAULT_RIG: tuple[Light, ...] = (
    _Headlight((0.45, -0.65, -0.6), Color(1, 0.985, 0.96, 1), 0.72),
    _Headlight((-0.85, 0.1, -0.35), Color(0.92, 0.96, 1, 1), 0.18),
    _Surroundings(WHITE, Color(0.55, 0.55, 0.55, 1), 0.18),
)
