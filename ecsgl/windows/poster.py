"""A window's picture at another size than its own, in tiles if the device needs that."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.interrupts import completed
from ecsgl.gpu.target import Rect
from ecsgl.imaging.pixels import nearest_to_middle
from ecsgl.render.view_target import ViewTarget
from ecsgl.render.window_targets import WindowTargets
from ecsgl.windows.surface import Offscreen, Size

UNITS_AN_INCH = 96
MOST_PIXELS = 2**30
_AT_ONCE = 2**25  # Pixels. A larger target takes gigabytes, once it is antialiased.
_TILE, _OVERLAP = 4096, 64  # Tiles overlap, for effects that look at a pixel's neighbours.


class Enlargeable(Protocol):
    surface: Offscreen
    targets: WindowTargets

    @property
    def size(self) -> Size: ...
    @property
    def views(self) -> tuple[Any, ...]: ...
    def read(self, what: str) -> NDArray[Any]: ...
    def lay_out(self, *, afresh: bool = False) -> None: ...


def surface_for(own: Size, size: Any, dpi: float | None) -> Offscreen:
    """With the pixel ratio that enlarges text and lines along with the picture."""
    if size is None:
        assert dpi is not None
        size = [max(1, round(side * dpi / UNITS_AN_INCH)) for side in own]
    elif np.ndim(size) == 0:
        size = size, max(1, round(checks.whole(1)("size", size) * own[1] / own[0]))
    width, height = checks.by_axis(checks.whole(1))("size", size)
    if width * height > MOST_PIXELS:
        raise BadValueError(
            f"A picture of {width:,}x{height:,} passes the limit of {MOST_PIXELS:,} pixels. "
            "Give a smaller size or dpi."
        )
    surface = Offscreen(own, min(width / own[0], height / own[1]))
    surface.pixel_size = width, height
    return surface


def read_on(
    window: Enlargeable, surface: Offscreen, largest: int, read: Callable[[], NDArray[Any]]
) -> NDArray[Any]:
    """`read()`, while the window has another surface. A target's side may be `largest` long."""
    own, stamp, passes = window.surface, window.targets.stamp.get(), window.targets.passes.get()

    @completed
    def restore() -> None:
        window.surface = own
        window.targets.stamp.set(stamp)
        window.targets.passes.set(passes)
        window.targets.views.set(tuple(view.tile for view in window.views))
        for view in window.views:
            view.tile.settings.whole.set(None)
            view.tile.settings.enlarged.set(1.0)
            view.tile.settings.overlap.set(math.inf)
            view.tile.settings.focus.set(None)
        window.lay_out(afresh=True)

    for view in window.views:  # An automatic camera is to suit the window, and not this picture.
        view.controller.place()
    try:
        width, height = surface.pixel_size
        if not (whole := max(width, height) <= largest and width * height <= _AT_ONCE):
            _focus(window)
        window.surface = surface
        window.targets.stamp.set(None)  # Statistics and panels are for the screen.
        window.targets.passes.set(())
        for view in window.views:
            view.tile.settings.enlarged.set(surface.pixel_ratio / own.pixel_ratio)
        picture = read() if whole else _in_tiles(window, min(largest, _TILE), read)
        restore()
    except BaseException:  # No `finally`, since an interrupt may come while it restores.
        restore()
        raise
    return picture


def _focus(window: Enlargeable) -> None:
    """On the surface nearest to each view's middle. Each tile would find one of its own."""
    for view in (one for one in window.views if one.camera.aperture and not one.camera.focus):
        depths, (x, y, width, height) = window.read("depth"), view.tile.settings.rect.get()
        own = depths[y : y + height, x : x + width]
        view.tile.settings.focus.set(nearest_to_middle(own, np.isfinite(own)))


def _in_tiles(window: Enlargeable, side: int, read: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    window.lay_out(afresh=True)
    for view in window.views:  # While each is whole.
        view.controller.place()
        if view.camera.distorts:
            raise BadValueError("A lens that distorts cannot be drawn in tiles. Save it smaller.")
    rects = {view.tile: view.tile.settings.rect.get() for view in window.views}
    far = any(one.far_reaching for view in rects for one in view.passes.get())
    (width, height), overlap = (
        window.surface.pixel_size,
        side // 4 if far else min(_OVERLAP, side // 8),
    )
    for view in rects:
        view.settings.overlap.set(overlap)
    step, picture = side - 2 * overlap, None
    for y, x in product(range(0, height, step), range(0, width, step)):
        tile = _meet((x - overlap, y - overlap, side, side), (0, 0, width, height))
        _show(window.targets, rects, tile)
        part = read()[y - tile[1] :, x - tile[0] :][:step, :step]
        if picture is None:
            picture = np.empty((height, width, part.shape[2]), part.dtype)
        picture[y : y + step, x : x + step] = part
    assert picture is not None
    return picture


def _show(targets: WindowTargets, rects: dict[ViewTarget, Rect], tile: Rect) -> None:
    """Have the window be one tile, and each view its part of that."""
    parts = {view: part for view, rect in rects.items() if min((part := _meet(rect, tile))[2:]) > 0}
    targets.size.set(tile[2:])
    targets.views.set(tuple(parts))
    for view, (x, y, columns, rows) in parts.items():
        left, top, width, height = rects[view]
        view.settings.rect.set((x - tile[0], y - tile[1], columns, rows))
        view.settings.whole.set((left - x, (y + rows) - (top + height), width, height))


def _meet(a: Rect, b: Rect) -> Rect:
    x, y = max(a[0], b[0]), max(a[1], b[1])
    return x, y, min(a[0] + a[2], b[0] + b[2]) - x, min(a[1] + a[3], b[1] + b[3]) - y
