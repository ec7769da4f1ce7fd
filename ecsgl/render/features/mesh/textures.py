"""Binding the textures of materials, shaders and lights to a draw's inputs."""

from __future__ import annotations

from functools import cache

import numpy as np

from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.snippets import Declarations
from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.validation import sampler_types
from ecsgl.gpu.draws import Inputs
from ecsgl.imaging import radiance
from ecsgl.render.leases import Leases
from ecsgl.render.views.view_key import ViewKey

_USAGES = {"color": "color", "sampler2D": "float", "isampler2D": "integer", "usampler2D": "integer"}


def add_shader_textures(
    held: Leases, inputs: Inputs, style: MaterialKey, around: ViewKey
) -> Declarations:
    """Returns the type of each sampler."""
    types, maps = sampler_types(style), dict(style.maps)
    for name, type in types:
        look = maps[name]
        if look.image is around.own_picture:
            look = look._replace(image=_black())
        inputs.textures[f"user_{name}"] = held.map(look, _USAGES[type], tiles=True)
    for name, field in style.feeds:
        inputs.textures[f"feed_{name}"] = held.feed(field)
    return types


def add_light_textures(held: Leases, inputs: Inputs, around: ViewKey, *, physical: bool) -> None:
    for name, look, _ in around.light_maps:
        usage = "float" if look.image.dtype.kind == "f" else "color"
        inputs.textures[name] = held.map(look, usage, tiles=False)
    if physical:
        inputs.textures["reflectance"] = held.image(_reflectance(), "linear", "clamp", "float")


@cache
def _reflectance() -> Image:
    return Image.of({"pixels": radiance.reflectance()})


@cache
def _black() -> Image:
    return Image.of({"pixels": np.zeros((1, 1), np.uint8)})
