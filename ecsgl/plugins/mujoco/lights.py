"""MuJoCo's lights, its headlight and its skybox, as ecsgl's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg
from ecsgl.toolkit import Setting, checks

_SKY_ROWS = 512  # At most.


class Headlight(eg.Light):
    """Shines along the axis of whichever camera sees it."""

    relative = True
    glsl = "direction = from_camera(vec3(0, 0, 1)); radiance = color;"


class Lamp(eg.SpotLight):
    """OpenGL's spot light: dimmed by a polynomial of the distance, and by a power of the cosine."""

    relative = True
    glsl = """
        vec3 apart = place.xyz - position;
        float far = length(apart);
        direction = apart / far;
        float cosine = -dot(direction, axis);
        float within = clamp(dot(cone, vec4(direction, 1)), 0.0, 1.0);
        float share = pow(max(cosine, 1e-6), falloff.w) / dot(falloff.xyz, vec3(1, far, far * far));
        radiance = color * within * pow(share, 2.2);  // MuJoCo dims the encoded colour.
    """
    attenuation = Setting(checks.several(checks.not_negative), (1.0, 0.0, 0.0), "light")
    exponent = Setting(checks.not_negative, 0.0, "light")

    def uniforms(self, pose: NDArray[Any]) -> Mapping[str, Any]:
        own = {"axis": self.beam(pose).direction, "falloff": (*self.attenuation, self.exponent)}
        return {**super().uniforms(pose), **own}


class Skybox(eg.Environment):
    """A background that lights no matt surface."""

    relative = True
    glsl = eg.Environment.glsl + "ambient = vec3(0);"


def light(model: Any, number: int, kind: str, shadow_size: int) -> eg.Light:
    """`kind` is a name of `mjtLightType`. An image's light is taken as even. Size 0 casts none."""
    own = model.light(number)
    settings = strength(own.diffuse)
    if kind == "mjLIGHT_IMAGE":
        return eg.AmbientLight(**settings)
    if shadow_size and own.castshadow[0]:
        settings |= {"shadows": True, "shadow_size": shadow_size}
    if kind == "mjLIGHT_DIRECTIONAL":
        return eg.DirectionalLight(**settings)
    spot = kind == "mjLIGHT_SPOT"
    angle = min(own.cutoff[0], 179.9) if spot else 179.9
    cone = {"angle": angle, "inner_angle": 0.95 * angle, "exponent": own.exponent[0] * spot}
    return Lamp(attenuation=own.attenuation, **cone, **settings)


def strength(rgb: Any, total: float = 0) -> dict[str, Any]:
    """MuJoCo adds lights up as encoded colours. This one's share of such a `total`, decoded."""
    most = max(1.0, *rgb)
    gain = max(1.0, total / (max(rgb) or 1)) ** 1.2
    return {"color": np.clip(np.divide(rgb, most), 0, 1), "intensity": gain * most**2.2}


def panorama(cube: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """An equirectangular image, from a square for all faces, or from six in OpenGL's order."""
    side = cube.shape[1]
    rows = min(2 * side, _SKY_ROWS)
    down, turn = np.pi * (np.indices((rows, 2 * rows)) + 0.5) / rows
    x, y, z = rays = np.array(
        [-np.sin(down) * np.sin(turn), np.cos(down), np.sin(down) * np.cos(turn)]
    )
    axis = abs(rays).argmax(axis=0)
    face = 2 * axis + (axis.choose(rays) < 0)
    spots = np.array([face.choose([-y, -y, z, -z, -y, -y]), face.choose([-z, z, x, x, x, -x])])
    row, column = ((spots / abs(rays).max(axis=0) + 1) / 2 * side).astype(int).clip(0, side - 1)
    image: NDArray[np.uint8] = cube[(face * side + row) % len(cube), column]
    return image
