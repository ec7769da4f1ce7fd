"""Lights and cameras."""

from __future__ import annotations

import math

import numpy as np

from ecsgl.components.light.lights import DirectionalLight, Light, PointLight, SpotLight
from ecsgl.components.spatial.camera import Camera
from ecsgl.formats.export.document import Document, Json

_TYPES = {DirectionalLight.glsl: "directional", PointLight.glsl: "point", SpotLight.glsl: "spot"}
_WIDEST = 1.5707963  # Of a cone, in radians.


def light_json(document: Document, light: Light) -> Json | None:
    """It shines along its node's -Z."""
    if light.glsl not in _TYPES:
        document.lose(type(light).__name__)
        return None
    if light.shadows:
        document.lose("whether a light casts shadows")
    own: Json = {"type": _TYPES[light.glsl], "intensity": light.intensity * math.pi}
    own["color"] = np.clip(light.color.linear()[:3], 0, 1)
    if isinstance(light, PointLight) and light.range:
        own["range"] = light.range
    if isinstance(light, SpotLight):
        if light.angle > 90:
            document.lose("a SpotLight's angle beyond 90 degrees")
        outer = min(math.radians(light.angle), _WIDEST)
        inner = min(math.radians(light.inner_angle), 0.9999 * outer)
        own["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    return own


def camera_json(document: Document, camera: Camera, reach: float) -> Json:
    """Planes that follow the scene become those that suit its `reach`."""
    if camera.aperture:
        document.lose("Camera.aperture")
    if camera._pinhole:
        document.lose("a camera's intrinsics, but for its field of view")
    near = camera.near or min(camera.far or reach, reach) / 1000
    if camera.perspective:
        lens = {"yfov": math.radians(camera.fov), "znear": near}
        lens |= {"zfar": camera.far} if camera.far else {}
    else:
        half, far = camera.height / 2, camera.far or near + 4 * reach
        lens = {"xmag": half, "ymag": half, "znear": near, "zfar": far}
    return {"type": camera.projection, camera.projection: lens}
