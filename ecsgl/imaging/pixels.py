"""Pixels of any type and number of channels, read as colours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError
from ecsgl.imaging.colors import to_bytes, to_linear, to_srgb

Bytes = NDArray[np.uint8]
MAX_PIXELS = 16384 * 8192
TOO_LARGE = f"An image may have {MAX_PIXELS:,} pixels, and this one has"


def check_area(width: int, height: int) -> None:
    """Of an image in a file, before it is decoded."""
    if width * height > MAX_PIXELS:
        raise BadValueError(f"{TOO_LARGE} {width}x{height}. Scale it down.")


def full_scale(pixels: NDArray[Any]) -> int:
    """The value that stands for white, or for opaque."""
    return 1 if pixels.dtype.kind == "f" else 65535 if pixels.dtype == np.uint16 else 255


def to_rgba8(pixels: NDArray[Any]) -> Bytes:
    levels = np.atleast_3d(
        pixels if pixels.dtype == np.uint8 else to_bytes(pixels / full_scale(pixels))
    )
    channels = levels.shape[2]
    if channels == 4:
        return levels
    rgba = np.empty((*levels.shape[:2], 4), np.uint8)
    rgba[..., :3] = levels if channels == 3 else levels[..., :1]
    rgba[..., 3] = levels[..., 1] if channels == 2 else 255
    return rgba


def premultiplied(rgba: Bytes) -> Bytes:
    """Colours times alpha, in linear space, so that filtering leaves no dark rim."""
    return _scaled_by_alpha(rgba.copy(), 1)


def linear16(rgba: Bytes) -> NDArray[np.uint16]:
    """As `premultiplied`, but left in linear light."""
    light = to_linear(np.arange(256, dtype=np.float32) / 255).take(rgba)
    light[..., 3] = 1
    light *= rgba[..., 3:] * np.float32(65535 / 255)
    return (light + 0.5).astype(np.uint16)


def straighten(rgba: Bytes) -> Bytes:
    """Undo `premultiplied`, in place. Additive light gets the least alpha that can carry it."""
    levels = np.arange(256) / 255
    needed = np.ceil(255 * to_linear(levels) - 1e-6).astype(np.uint8)  # By level.
    most = np.minimum(to_bytes(to_srgb(levels)), 253) + 2 * (levels > 0).astype(
        np.uint8
    )  # By alpha.
    peak, alpha = np.maximum(np.maximum(rgba[..., 0], rgba[..., 1]), rgba[..., 2]), rgba[..., 3]
    glowing = peak > most[alpha]  # By more than rounding.
    alpha[glowing] = needed[peak[glowing]]
    return _scaled_by_alpha(rgba, -1)


def _scaled_by_alpha(rgba: Bytes, power: int) -> Bytes:
    levels = np.arange(256) / 255
    factors = np.concatenate([[0], levels[1:] ** power])
    table = to_bytes(to_srgb(factors[:, None] * to_linear(levels)))  # By alpha, then by level.
    partial = rgba[..., 3] < 255
    some = rgba[partial]
    some[:, :3] = table[some[:, 3:], some[:, :3]]
    rgba[partial] = some
    return rgba


def nearest_to_middle(values: NDArray[Any], known: NDArray[np.bool_]) -> float | None:
    """Of an image's values, the known one that is nearest to its middle."""
    rows, columns = known.nonzero()
    if not len(rows):
        return None
    nearest = np.hypot(rows - known.shape[0] // 2, columns - known.shape[1] // 2).argmin()
    return float(values[rows[nearest], columns[nearest]])
