"""Image-based lighting from an environment map, and fog."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from ecsgl.components.light.lights import UNSET, Light
from ecsgl.components.material.texture import Texture
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging import radiance
from ecsgl.imaging.colors import Color, as_color, to_linear
from ecsgl.imaging.pixels import full_scale
from ecsgl.maths.linalg import Floats, normalized


@cache
def _studio() -> Texture:
    return Texture(radiance.studio())


def _as_panorama(label: str, value: Any) -> Texture | None:
    if isinstance(value, str | os.PathLike):
        return Texture.load(value)
    return value if isinstance(value, Texture | None) else Texture(value)


class Environment(Light):
    """Light from an equirectangular image all around, turned by the entity's transform.

    The `image` is a path, such as that of an .hdr or .exr file, an array or a `Texture`. Floats are
    linear radiance of any size, and integers are sRGB. Without an image, it is a built-in studio.
    With `sky`, the image is the background too, at a `blur` from 0 to 1.
    """

    glsl = f"""
        const float PI = 3.14159265, BLURS = {radiance.BLURS}.0, HEIGHT = {radiance.BLUR_HEIGHT}.0;
        vec3 n = normal * mat3(right, up, back), r = reflection * mat3(right, up, back);
        vec2 u = 0.5 + atan(vec2(n.x, r.x), 1e-20 - vec2(n.z, r.z)) / (2.0 * PI);
        vec2 down = acos(clamp(vec2(n.y, r.y), -1.0, 1.0)) / PI;
        vec2 rows = clamp(down, 0.5 / HEIGHT, 1.0 - 0.5 / HEIGHT);
        ambient = color * textureLod(blurs, vec2(u.x, (rows.x + BLURS) / (BLURS + 1.0)), 0.0).rgb;

        float level = min(roughness * BLURS, BLURS - 1e-3), lower = floor(level);
        float lines = float(textureSize(sharp, 0).y);
        float spread = max(length(fwidth(r)), 4.0 * roughness * roughness);
        float lod = max(log2(spread * lines / 6.0), 0.0);
        float edge = 0.5 * exp2(ceil(lod)) / lines;
        vec3 finer = lower == 0.0
            ? textureLod(sharp, vec2(u.y, max(min(down.y, 1.0 - edge), edge)), lod).rgb
            : textureLod(blurs, vec2(u.y, (rows.y + lower - 1.0) / (BLURS + 1.0)), 0.0).rgb;
        vec3 coarser = textureLod(blurs, vec2(u.y, (rows.y + lower) / (BLURS + 1.0)), 0.0).rgb;
        reflected = color * mix(finer, coarser, level - lower);
    """
    upright = True
    image = Setting(_as_panorama, None, "light")
    sky = Setting(checks.flag, True, "light")
    blur = Setting(checks.fraction, 0.0, "light")

    def __init__(self, image: Any = UNSET, intensity: float = UNSET, **settings: Any) -> None:
        super().__init__(image=image, intensity=intensity, **settings)

    @property
    def sky_blur(self) -> float | None:
        return self.blur if self.sky else None

    def uniforms(self, pose: Floats) -> Mapping[str, Any]:
        image = (self.image or _studio()).batch_key.image
        sharp, blurs = image.fact("radiance", lambda: _textures(image.pixels))
        right, up, back = normalized(pose[:, :3].T)
        axes = {"right": right, "up": up, "back": back}
        return {**super().uniforms(pose), **axes, "sharp": sharp, "blurs": blurs}


def _textures(pixels: Any) -> tuple[Texture, Texture]:
    channels = np.atleast_3d(pixels)
    rgb = channels[..., :3] if channels.shape[2] > 2 else channels[..., :1].repeat(3, axis=2)
    if rgb.dtype.kind != "f":
        rgb = to_linear(rgb.astype(np.float32) / full_scale(pixels))
    return Texture(rgb, wrap="repeat"), Texture(radiance.blurred(rgb), wrap="repeat")


class Fog(Tracked):
    """Fades every surface to `color` with its distance from the eye, lit or not.

    Beyond `start`, `exp(-density * distance)` of a surface is left; or if `end` is given, the fade
    is linear and complete there. Without a colour, it has the view's background's. A greater
    `density` hides things sooner.
    """

    role = "fog"
    color = Setting(checks.optional(as_color), None, "fog")
    density = Setting(checks.not_negative, 0.05, "fog")
    start = Setting(checks.not_negative, 0.0, "fog")
    end = Setting(checks.optional(checks.positive), None, "fog")

    def __init__(self, color: Any = None, density: float = 0.05, **settings: Any) -> None:
        self._assign(color=color, density=density, **settings)

    def numbers(self, background: Color) -> tuple[float, ...]:
        slope = 0 if self.end is None else 1 / (self.end - self.start)
        density = self.density if self.end is None else 0
        return (*(self.color or background).linear(), self.start, density, slope, 0)

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        ends: dict[str, Any] = {"start": self.start, "end": self.end} | {name: value}
        if ends["end"] is not None and ends["end"] <= ends["start"]:
            raise BadValueError(
                f"Fog.end ({ends['end']:g}) must lie beyond start ({ends['start']:g})."
            )
        super()._store(name, value, old, part)
