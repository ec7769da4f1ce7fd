"""The view key: what of a view decides its programs. Views with equal keys share their draws."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Map
from ecsgl.shaders.lights import LightKind


class ViewKey(NamedTuple):
    mode: str  # Of its view state. The other fields of that matter to few drawables.
    own_picture: RenderTexture | None  # A view cannot show the texture that it is drawing.
    lights: tuple[LightKind, ...] = ()
    light_maps: tuple[tuple[str, Map], ...] = ()  # By sampler.
    fog: bool = False
    occluded: bool = False  # Whether its ambient occlusion is at hand.
    casting: str = ""  # For a shadow map: whether its light's rays are "parallel" or "radial".
