"""Binding the textures of materials, shaders and lights to a draw's inputs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

import numpy as np

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.snippets import Declarations
from ecsgl.components.material.texture import Image, Map
from ecsgl.gpu.draws import Inputs
from ecsgl.imaging import radiance
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.resources import Resources

_USAGES = {"color": "color", "sampler2D": "float", "isampler2D": "integer", "usampler2D": "integer"}


def is_own_picture(texture: Map, view_key: ViewKey) -> bool:
    """A view cannot show the render texture that it is drawing."""
    return isinstance(texture.image, RenderTexture) and texture.image is view_key.own_picture


def add_user_textures(
    resources: Resources,
    inputs: Inputs,
    samplers: Declarations,
    maps: Mapping[str, Map],
    view_key: ViewKey,
) -> None:
    for name, type in samplers:
        texture = maps[name]
        if is_own_picture(texture, view_key):
            texture = texture._replace(image=_black())
        inputs.textures[f"user_{name}"] = resources.map(texture, _USAGES[type], tiles=True)


def add_light_textures(
    resources: Resources, inputs: Inputs, view_key: ViewKey, *, physical: bool
) -> None:
    for name, texture in view_key.light_maps:
        usage = "float" if texture.image.dtype.kind == "f" else "color"
        inputs.textures[name] = resources.map(texture, usage, tiles=False)
    if physical:
        inputs.textures["reflectance"] = resources.image(_reflectance(), "linear", "clamp", "float")


@cache
def _reflectance() -> Image:
    return Image.of({"pixels": radiance.reflectance()})


@cache
def _black() -> Image:
    return Image.of({"pixels": np.zeros((1, 1), np.uint8)})
