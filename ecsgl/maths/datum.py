"""Local origins, which keep the detail of far positions in a GPU's 32-bit floats.

A position is split into a datum, a round number that 32 bits hold exactly, and a small remainder.
Shaders subtract datum from datum before they add remainders, so nothing large is ever rounded.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.checks import as_float32
from ecsgl.maths.linalg import Box, Floats

Datum = tuple[float, float, float]
ORIGIN: Datum = (0.0, 0.0, 0.0)
FAR = 2048  # Nearer coordinates have a datum of 0: 32 bits hold them to a ten-thousandth.
_GRID = 256


def is_far(coordinates: NDArray[Any]) -> bool:
    """NaN is passed over."""
    return bool(coordinates.size) and bool(
        np.fmax.reduce(coordinates, None) >= FAR or np.fmin.reduce(coordinates, None) <= -FAR
    )


def datums(points: Floats) -> Floats:
    """For each coordinate on its own."""
    rounded = as_float32(np.round(points / _GRID) * _GRID)
    return np.where((abs(points) >= FAR) & np.isfinite(rounded), rounded, 0.0).astype(float)


def datum_of(point: Any) -> Datum:
    x, y, z = point
    if math.hypot(x, y, z) >= FAR:
        x, y, z = datums(np.array(point, float)).tolist()
        return x, y, z
    return ORIGIN


def datum_of_box(box: Box | None) -> Datum:
    return ORIGIN if box is None else datum_of((box[0] / 2 + box[1] / 2).tolist())


def as_positions(array: NDArray[Any]) -> Floats:
    """A C-ordered copy: in 64 bits if it came in more than 32 and needs them, or else in 32."""
    if array.itemsize == 8 and is_far(array):
        return array.astype(float, order="C")
    return as_float32(array)
