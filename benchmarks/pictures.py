"""Whether a row drew what the floor drew.

The floor multiplies a scene's colours by the light and stores the product as it is. A row that
shades in linear space is given those colours encoded as sRGB, and its picture is decoded again.
Both then hold the same product, and the same blends of it, so pixels can be compared to within
rounding.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from benchmarks.scenes import Floats, Pixels, f32

LEVELS = 3  # Of 255: rounding, on the way into sRGB and back.
SPRITE_LEVELS = 6  # The floor filters colour and alpha apart, and each blend is rounded again.
STRAYS = 0.005  # Of the covered pixels: ties on an edge. `sparse` changes several times as many.
# The floor has no mipmaps and lights vertices, so on textured pebbles only patches can agree.
PATCH, PATCH_LEVELS = 8, 8


def encode(linear: Any) -> Floats:
    """Linear values from 0 to 1 as sRGB."""
    return f32(np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055))


def encode_image(pixels: Pixels) -> Pixels:
    """Linear levels as sRGB ones. Alpha is the same in both."""
    colors = np.rint(255 * encode(pixels[..., :3] / 255)).astype(np.uint8)
    return np.dstack([colors, pixels[..., 3:]])


def decode(pixels: Pixels) -> Pixels:
    """sRGB levels as linear ones."""
    srgb = np.arange(256) / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return np.rint(255 * linear).astype(np.uint8)[pixels]


def covered(picture: Pixels) -> Any:
    return picture.max(axis=2) > 0


def mismatch(picture: Pixels, floor: Pixels, workload: str = "static") -> str | None:
    """How a picture differs from the floor's, or None if it is the same."""
    if picture.shape != floor.shape:
        return f"its shape is {picture.shape}, and the floor's is {floor.shape}"
    mask = covered(floor)
    if not mask.any():
        return "the floor's picture is blank"
    soft = workload == "sprites"  # Their edges fade out, so rounding decides where they end.
    if not soft and (share := (covered(picture) != mask).sum() / mask.sum()) > STRAYS:
        return f"its coverage differs from the floor's by {share:.1%}"
    error, allowed = picture.astype(float) - floor, SPRITE_LEVELS if soft else LEVELS
    if workload == "unique":
        error, allowed, mask = _patches(error), PATCH_LEVELS, _patches(mask[..., None]) > 0
    if (share := (abs(error).max(axis=2) > allowed).sum() / mask.sum()) > STRAYS:
        return f"its colour differs from the floor's over {share:.1%} of what is covered"
    return None


def _patches(image: Any) -> Any:
    height, width, channels = image.shape
    return image.reshape(height // PATCH, PATCH, width // PATCH, PATCH, channels).mean(axis=(1, 3))
