"""Clustered shading: lights with a range, culled and binned into cells of a camera's frustum.

Cells are tiles of the picture, in slices by depth. cells.glsl reads what this packs.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.views.camera_state import CameraState

Words = NDArray[np.uint32]
TILE_PIXELS, MOST_TILES, SLICES = 32, 32, 16  # Tiles along a side. A cell's number has 16 bits.
MOST_LISTED = 1 << 16  # Lights in all cells together. Beyond that, the cells are made coarser.
_TILES_EACH = 32
_MARGIN = 0.05  # Of the picture, on each side: a wide line is lit where its middle is.


def bin_lights(lights: Floats, camera: CameraState, datum: Datum, at: int) -> tuple[Floats, Words]:
    """Five rows for the light block, and the texels that go into the table from texel `at` on.

    Those are each cell's range of the lists, the lists, and the lights that reach into the view.
    """
    axes = np.array(camera.axes) * [[1], [1], [-1]]
    centres = axes @ (lights[:, 4:7] - np.subtract(camera.eye, datum)).T
    radii = 1.001 / np.sqrt(lights[:, 7], dtype=float)
    low, high = centres - radii, centres + radii
    corner, size = np.reshape(camera.extent, (2, 2)).T
    size = size - corner
    corner, size = corner - _MARGIN * size, (1 + 2 * _MARGIN) * size
    seen = (high[2] > 0) & (low[2] < (camera.far or np.inf))
    low[2] = low[2].clip(1e-30)
    if camera.perspective:
        low[:2] /= np.where(low[:2] < 0, low[2], high[2])
        high[:2] /= np.where(high[:2] > 0, low[2], high[2])
    low[:2], high[:2] = ((end[:2] - corner[:, None]) / size[:, None] for end in (low, high))
    seen &= ((high[:2] > 0) & (low[:2] < 1)).all(axis=0) & lights[:, :3].any(axis=1)
    if not seen.any():
        return np.zeros((5, 4)), np.zeros(0, np.uint32)
    lights, low, high = lights[seen], low.compress(seen, 1), high.compress(seen, 1)

    # Slices grow with depth, from about the size of a light, and span only where lights are.
    lift = radii[seen].min()
    nearest, farthest = np.log2([0.9999 * (low[2].min() + lift), 1.0001 * (high[2].max() + lift)])
    for end in (low, high):
        end[2] = (np.log2(end[2] + lift) - nearest) / (farthest - nearest)
    grid = np.array([*np.clip(np.array(camera.size) // TILE_PIXELS, 4, MOST_TILES), SLICES])
    while True:
        ends = (np.array([low, high]) * grid[:, None]).clip(0, grid[:, None] - 1).astype(np.int32)
        first, spans = ends[0], ends[1] - ends[0] + 1
        if spans.prod(axis=0).sum() <= max(MOST_LISTED, 8 * len(lights)):
            # Tiles far smaller than the lights tell few of them apart, and are dear to list.
            if grid[0] <= 8 or (spans[0] * spans[1]).sum() <= _TILES_EACH * len(lights):
                break
            grid[:2] = (grid[:2] + 1) // 2
        else:
            grid = (grid + 1) // 2
    cells, listed = _pairs(first, spans, grid.tolist())

    counts = np.bincount(cells, minlength=grid.prod())
    lists = at + (len(counts) + 1) // 2  # In texels, as is the next.
    rows = lists + (len(cells) + 3) // 4
    words = np.zeros(4 * (rows - at) + lights.size, np.uint32)
    ranges, stops = words[: 2 * len(counts)].reshape(-1, 2), 4 * lists + counts.cumsum()
    ranges[:, 0], ranges[:, 1] = stops - counts, stops
    listed = listed.take(cells.argsort(kind="stable"))
    words[4 * (lists - at) :][: len(cells)] = rows + listed * (lights.shape[1] // 4)
    words[4 * (rows - at) :] = lights.view(np.uint32).ravel()

    scales, slope = grid[:2] / size, grid[2] / (farthest - nearest)
    head = np.c_[axes * [[scales[0]], [scales[1]], [1]], [*(-corner * scales), lift]]
    return np.r_[head, [(slope, -nearest * slope, camera.perspective, 0), (*grid, at)]], words


def _pairs(first: Rows, spans: Rows, grid: list[int]) -> tuple[NDArray[np.uint16], Rows]:
    """Each cell of each light's box, and that light."""
    strides = np.array([1, grid[0], grid[0] * grid[1]], np.int32)
    cells, lights = strides @ first, np.arange(first.shape[1])
    for axis in (2, 1, 0):
        times = spans[axis].take(lights)
        stops = times.cumsum()
        cells = (cells - (stops - times) * strides[axis]).repeat(times)
        cells += np.arange(stops[-1]) * strides[axis]
        lights = lights.repeat(times)
    return cells.astype(np.uint16), lights
