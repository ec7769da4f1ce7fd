"""Binding the textures of materials, shaders and lights to a draw's inputs."""

from __future__ import annotations

from functools import cache

import numpy as np

from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.snippets import Declarations
from ecsgl.components.material.texture import Image, Map
from ecsgl.components.mesh.validation import sampler_types
from ecsgl.gpu.draws import Inputs
from ecsgl.imaging import radiance
from ecsgl.render.leases import Leases
from ecsgl.render.views.view_key import ViewKey

_USAGES = {"color": "color", "sampler2D": "float", "isampler2D": "integer", "usampler2D": "integer"}


def is_own_picture(texture: Map, view_key: ViewKey) -> bool:
    """A view cannot show the render texture that it is drawing."""
    return isinstance(texture.image, RenderTexture) and texture.image is view_key.own_picture


def add_shader_textures(
    held: Leases, inputs: Inputs, material: MaterialKey, view_key: ViewKey
) -> Declarations:
    """Returns the type of each sampler."""
    types, maps = sampler_types(material), dict(material.maps)
    for name, type in types:
        texture = maps[name]
        if is_own_picture(texture, view_key):
            texture = texture._replace(image=_black())
        inputs.textures[f"user_{name}"] = held.map(texture, _USAGES[type], tiles=True)
    for name, field in material.feeds:
        inputs.textures[f"feed_{name}"] = held.feed(field)
    return types


def add_light_textures(held: Leases, inputs: Inputs, view_key: ViewKey, *, physical: bool) -> None:
    for name, texture, _ in view_key.light_maps:
        usage = "float" if texture.image.dtype.kind == "f" else "color"
        inputs.textures[name] = held.map(texture, usage, tiles=False)
    if physical:
        inputs.textures["reflectance"] = held.image(_reflectance(), "linear", "clamp", "float")


@cache
def _reflectance() -> Image:
    return Image.of({"pixels": radiance.reflectance()})


@cache
def _black() -> Image:
    return Image.of({"pixels": np.zeros((1, 1), np.uint8)})
