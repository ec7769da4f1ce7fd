"""KHR_materials_pbrSpecularGlossiness, as the nearest metallic-roughness material."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.ecs.parts import Array
from ecsgl.formats.gltf.entries import Entry
from ecsgl.imaging.colors import linear_rgba, to_bytes, to_srgb
from ecsgl.imaging.pixels import to_rgba8

Converted = tuple[dict[str, Any], dict[str, Texture]]

_F0 = 0.04  # What a non-metal reflects, seen head on.
_LUMINANCE = np.array((0.2126, 0.7152, 0.0722), np.float32)
_LINEAR = linear_rgba(np.arange(256)[:, None].repeat(4, axis=1) / 255).astype(np.float32)
_ROWS = 64  # Of an image at a time, to bound the memory.


def factors(entry: Entry) -> tuple[float, ...]:
    """Diffuse red, green, blue and alpha; then specular red, green and blue, and glossiness."""
    colors = entry.numbers("diffuseFactor", (1,) * 4), entry.numbers("specularFactor", (1,) * 3)
    return tuple(np.hstack([*colors, entry.number("glossinessFactor", 1)]).clip(0, 1).tolist())


def converted(
    factors: tuple[float, ...], diffuse: Texture | None, specular: Texture | None, *, aligned: bool
) -> Converted:
    """Settings, and the maps that take the place of those given.

    Unless the two are `aligned`, on the same UVs, the specular map's colours count by their mean.
    """
    tint, shine = np.array(factors, np.float32).reshape(2, 4)
    metals = shine[:3] @ _LUMINANCE > _F0
    if metals and aligned and (diffuse or specular):
        given = [texture for texture in (diffuse, specular) if texture]
        size = max((texture.size for texture in given), key=math.prod)
        color, packed = _baked(_texels(diffuse, size), tint, _texels(specular, size), shine)
        maps = {"color": _like(given[0], color), "metallic_roughness": _like(given[-1], packed)}
        return {"color": "white", "metallic": 1, "roughness": 1}, maps
    maps = {}
    if specular:
        texels = _texels(specular, specular.size)
        shine[:3] *= _LINEAR[texels[::4, ::4, :3], 0].mean(axis=(0, 1))
        packed = np.full((*texels.shape[:2], 3), 255, np.uint8)
        packed[..., 1] = to_bytes(1 - _LINEAR[texels[..., 3], 3] * shine[3])
        maps["metallic_roughness"] = _like(specular, packed)
    color, metallic = _solved(tint, shine)
    roughness = 1 if specular else 1 - shine[3]
    return {"color": color.clip(0, 1), "metallic": metallic, "roughness": roughness}, maps


def _solved(diffuse: Array, specular: Array) -> tuple[Array, Array]:
    """The sRGB colour and the metalness that reflect as much, diffusely and in the mirror."""
    matt = diffuse[..., :3] * (1 - specular[..., :3].max(axis=-1, keepdims=True)) / (1 - _F0)
    mirror = specular[..., :3]
    # matt = base (1 - m), and mirror = F0 (1 - m) + base m: a quadratic in m.
    b, c = (matt + mirror) @ _LUMINANCE - 2 * _F0, np.maximum(mirror @ _LUMINANCE - _F0, 0)
    metallic = np.where(c > 0, (np.sqrt(b * b + 4 * _F0 * c) - b) / (2 * _F0), 0).clip(0, 1)
    base = matt + (mirror - _F0 * (1 - metallic[..., None])) * (c > 0)[..., None]
    return np.concatenate([to_srgb(base.clip(0, 1)), diffuse[..., 3:]], axis=-1), metallic


def _baked(diffuse: Array, tint: Array, specular: Array, shine: Array) -> tuple[Array, Array]:
    color, packed = np.empty(diffuse.shape, np.uint8), np.zeros((*diffuse.shape[:2], 3), np.uint8)
    for start in range(0, len(diffuse), _ROWS):
        rows = slice(start, start + _ROWS)
        own = _LINEAR[specular[rows], range(4)] * shine
        base, metallic = _solved(_LINEAR[diffuse[rows], range(4)] * tint, own)
        color[rows] = to_bytes(base)
        packed[rows, :, 1], packed[rows, :, 2] = to_bytes(1 - own[..., 3]), to_bytes(metallic)
    return color, packed


def _texels(texture: Texture | None, size: tuple[int, int]) -> Array:
    from PIL import Image

    if texture is None:
        return np.broadcast_to(np.uint8(255), (*size[::-1], 4))
    pixels = to_rgba8(texture.pixels)
    if texture.size == size:
        return pixels
    # Channel by channel, since Pillow would weigh colours by a glossiness that it took for alpha.
    planes = (Image.fromarray(pixels[..., channel]) for channel in range(4))
    method = Image.Resampling.BILINEAR
    return np.dstack([np.asarray(plane.resize(size, method)) for plane in planes])


def _like(texture: Texture, pixels: Array) -> Texture:
    return Texture(pixels, filter=texture.filter, wrap=texture.wrap)
