"""What a pick draws: the entities that can decide one pixel, within a few pixels of it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.gpu.target import Rect
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.cull_set import margins
from ecsgl.render.views.culling import WIDEST

_NEIGHBOURS = 3  # Pixels. The slope of the ground is found from those around it.


class PickRegion(NamedTuple):
    rect: Rect  # In the window.
    entries: NDArray[np.bool_]  # Which of the view's queue are drawn.


def pick_region(view: CameraView, pixel: tuple[int, int]) -> PickRegion | None:
    """None if the pixel is outside the view."""
    left, top, width, height = view.settings.rect.get()
    x, y = pixel[0] - left, pixel[1] - top
    if not (0 <= x < width and 0 <= y < height):
        return None
    scene, queue, ratio = view.scene, view.queue.get(), view.pixel_ratio()
    slots = np.maximum(queue.entries, ~queue.entries).astype(np.intp)
    unforeseen = np.isin(slots, view.cull_set.get().get().unforeseen)
    widest = WIDEST if unforeseen.any() else scene.gpu.materials.widest.get() / 2
    # A line reaches this far from its vertices, and rests on whatever is drawn there.
    reach = math.ceil(widest * ratio) + _NEIGHBOURS
    camera, spheres = view.camera.get(), scene.bounds.spheres(slots)
    west, east, south, north = camera.extent
    sides = west + (east - west) / width * np.array([x - reach, x + reach + 1])
    ends = north - (north - south) / height * np.array([y + reach + 1, y - reach])
    planes = camera._replace(extent=(*sides.tolist(), *ends.tolist())).planes(0)
    with np.errstate(all="ignore"):
        near = margins(planes, np.vstack([spheres, np.ones(len(slots))])) >= 0
    reach *= queue.rests
    x0, y0 = max(x - reach, 0), max(y - reach, 0)
    x1, y1 = min(x + reach + 1, width), min(y + reach + 1, height)
    rect = left + x0, top + y0, x1 - x0, y1 - y0
    return PickRegion(rect, near | np.isin(slots, view.visibility.get().unbounded))
