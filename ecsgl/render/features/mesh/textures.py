"""Binding the textures of materials, shaders and lights to a draw's inputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cache

import numpy as np

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.snippets import Declarations
from ecsgl.components.material.texture import Image, Map
from ecsgl.core.signals import apart
from ecsgl.gpu.draws import Inputs, Sampled
from ecsgl.imaging import radiance
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.features.draw_hooks import DrawRequest
from ecsgl.render.resources import Resources

_USAGES = {"color": "color", "sampler2D": "float", "isampler2D": "integer", "usampler2D": "integer"}
# OpenGL 3.3 has 16 for each stage. Tables, shadows and occlusion are bound by the renderer.
_FREE_UNITS = 16 - 4


def channel_map(request: DrawRequest, map: Map, usage: str, *, tiles: bool) -> Sampled:
    """New texels rebuild no batch. They repaint its entities, and go up when those are drawn."""
    image, scene, number = map.image, request.scene, request.key_number
    if image.shared or isinstance(image, RenderTexture):
        return request.resources.map(map, usage, tiles=tiles, channel=True)
    seen = image.revision

    def form() -> object:
        if image.revision != seen:
            scene.gpu.paint.notify_rows((scene.keys.of.raw == number).nonzero()[0])
        return image.pixels.shape, image.dtype

    apart(form)
    return request.resources.live_map(map, usage, tiles=tiles)


def stacks_of(
    maps: Mapping[str, Map], tiles: Mapping[str, bool], inputs: Inputs
) -> tuple[tuple[str, ...], ...]:
    """The channels that share an array texture, if there are too few units for one each.

    They must be sampled alike. Maps of one size go together, and only if that is not enough are
    any enlarged.
    """
    room = _FREE_UNITS - len(inputs.textures) - 2 * inputs.pipeline.transmits
    stacks: list[tuple[str, ...]] = []
    for by_size in (True, False):
        if len(maps) - sum(len(stack) - 1 for stack in stacks) <= room:
            break
        alike: dict[object, list[str]] = defaultdict(list)
        for name, (image, filter, wrap, anisotropy) in maps.items():
            if name != "color" and not isinstance(image, RenderTexture):
                sampling = filter, wrap, anisotropy, wrap == "auto" and tiles[name]
                alike[CHANNELS[name].usage, sampling, by_size and image.size].append(name)
        stacks = [tuple(names) for names in alike.values() if len(names) > 1]
    return tuple(stacks)


def has_alpha(image: Image) -> bool:
    return image.translucent if image.shared else apart(lambda: image.translucent)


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


def add_lobe_tables(resources: Resources, inputs: Inputs, blocks: Container[str]) -> None:
    if "sheen" in blocks:
        inputs.textures["sheen_albedo"] = resources.image(_sheen(), "linear", "clamp", "float")


@cache
def _sheen() -> Image:
    from ecsgl.imaging.sheen import albedo

    return Image.of({"pixels": albedo()})


@cache
def _reflectance() -> Image:
    return Image.of({"pixels": radiance.reflectance()})


@cache
def _black() -> Image:
    return Image.of({"pixels": np.zeros((1, 1), np.uint8)})
