"""KHR_materials_pbrSpecularGlossiness, as a non-metal whose `specular_color` is its F0."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.formats.gltf.entries import Entry
from ecsgl.imaging.colors import to_bytes, to_srgb
from ecsgl.imaging.pixels import to_rgba8


def settings(entry: Entry) -> dict[str, Any]:
    """An `ior` of 0 reflects everything head on, which leaves it to the colour."""
    color = entry.numbers("diffuseFactor", (1,) * 4).clip(0, 1)
    return {
        "color": (*to_srgb(color[:3]).clip(0, 1), color[3]),
        "specular_color": to_srgb(entry.numbers("specularFactor", (1,) * 3).clip(0, 1)).clip(0, 1),
        "roughness": 1 - np.clip(entry.number("glossinessFactor", 1), 0, 1),
        "metallic": 0,
        "ior": 0,
    }


def roughness_map(specular: Texture, glossiness: float) -> Texture:
    """From the alpha of a specular-glossiness map. It is grey, and so serves as green."""
    roughness = to_bytes(1 - glossiness * np.arange(256) / 255)[to_rgba8(specular.pixels)[..., 3]]
    return Texture(roughness, filter=specular.filter, wrap=specular.wrap)
