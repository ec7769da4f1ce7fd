"""Clustered shading: lights with a range, culled and binned into cells of a camera's frustum.

Cells are tiles of the picture, in slices by depth. Each column, row and slice has a mask with a bit
for each light, and a cell's lights are those in all three of its masks. cells.glsl reads them.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Floats
from ecsgl.render.views.camera_state import CameraState

Words = NDArray[np.uint32]
BINS = 32  # Along each axis. As in cells.glsl.
_EACH_BIN = np.arange(BINS, dtype=np.uint8)
_TEXEL = 128  # Bits.
_MARGIN = 0.05  # Of the picture, on each side: a wide line is lit where its middle is.


def bin_lights(lights: Floats, camera: CameraState, datum: Datum, at: int) -> tuple[Floats, Words]:
    """Five rows for the light block, and the texels that go into the table from texel `at` on.

    Those are the masks, each slice's range of their texels, and the lights that reach into the
    view, nearest first, so that those ranges are short.
    """
    left, right, bottom, top = camera.extent
    scales = [BINS / (1 + 2 * _MARGIN) / side for side in (right - left, top - bottom)]
    shifts = BINS / 2 - scales[0] * (left + right) / 2, BINS / 2 - scales[1] * (bottom + top) / 2
    stretch = np.array([*scales, -1])[:, None]
    axes = stretch * camera.axes
    centres = axes @ (lights[:, 4:7] - np.subtract(camera.eye, datum)).T
    radii = 1.001 / np.sqrt(lights[:, 7], dtype=float)
    ends = low, high = centres + np.array([-abs(stretch), abs(stretch)]) * radii
    seen = (low[2] < (camera.far or np.inf)) & lights[:, :3].any(axis=1)
    np.maximum(low[2], 1e-30, out=low[2])
    if camera.perspective:
        low[:2] /= np.where(low[:2] < 0, low[2], high[2])
        high[:2] /= np.where(high[:2] > 0, low[2], high[2])
    ends[:, :2] += np.array(shifts)[:, None]
    seen &= (high > 0).all(axis=0) & (low[:2] < BINS).all(axis=0)
    if not len(seen := seen.nonzero()[0]):
        return np.zeros((5, 4)), np.zeros(0, np.uint32)
    seen = seen[low[2, seen].argsort(kind="stable")]

    # Slices grow with depth, from about the size of a light, and span only where lights are.
    ends, lift = ends.take(seen, 2), radii[seen].min()
    depths = np.log2(ends[:, 2] + lift)
    nearest = depths.min() - 2e-4
    slope = BINS / (depths.max() + 2e-4 - nearest)
    ends[:, 2] = (depths - nearest) * slope

    first, last = np.minimum(np.maximum(ends, 0), BINS - 1).astype(np.uint8)
    texels, each = -(-len(seen) // _TEXEL), _EACH_BIN[:, None]
    masks, ranges = np.zeros((3, BINS, 16 * texels), np.uint8), np.zeros((BINS, 4), np.uint32)
    bits = np.packbits((first[:, None] <= each) & (last[:, None] >= each), 2, bitorder="little")
    masks[..., : bits.shape[2]] = bits
    ranges[:, 0] = np.maximum.accumulate(last[2]).searchsorted(_EACH_BIN) // _TEXEL
    ranges[:, 1] = first[2, ::_TEXEL].searchsorted(_EACH_BIN, "right")
    head = np.empty((5, 4))
    head[:3, :3], head[:3, 3] = axes, (*shifts, lift)
    head[3:] = (slope, -nearest * slope, camera.perspective, 0), (at, texels, 0, 0)
    parts = masks.view(np.uint32), ranges, lights.take(seen, 0).view(np.uint32)
    return head, np.concatenate(parts, axis=None)
