"""A window's picture as arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.class_label import ClassLabel
from ecsgl.core import checks
from ecsgl.imaging import pixels
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView
from ecsgl.systems.frame import Frame

if TYPE_CHECKING:
    from ecsgl.windows.window import Window

_what = checks.choice("color", "depth", "entity", "label", "normal")


def read(window: Window, frame: Frame, what: str) -> NDArray[Any]:
    """Top row first. It may be a view, with any strides, of an array that no one else has."""
    if _what("What to read", what) == "color":
        rgba = window.drawn("color").read()
        views = window.canvas.views
        opaque = window.background.a == 1 and all(view.background.a == 1 for view in views)
        return rgba if opaque else pixels.straighten(rgba)
    if what == "depth":
        return _depths(window, precise=frame.device.precise_depth)
    if what == "normal":
        return window.drawn("normals").read_normals()  # type: ignore[no-any-return]
    ids: NDArray[np.uint32] = window.drawn("ids").read_ids(channels=1 if what == "entity" else 4)
    if what == "entity":
        return ids[..., 0]
    return _labels(frame.scene).take(np.where(ids[..., 0], ids[..., 2].astype(np.intp), -1))


def _depths(window: Window, *, precise: bool) -> NDArray[np.float32]:
    """From the colours' own depth buffer if that is exact, which saves a pass."""
    canvas, views = window.canvas, window.canvas.views
    window.lay_out()
    if canvas.samples == 1 and views and canvas.tiled and precise:
        target = window.drawn("color")
        if all(one.depths_exact and not one.effects and one.z_from_depth[2] for one in views):
            depths: NDArray[np.float32] = target.read_depth_buffer()
            with np.errstate(all="ignore"):  # A driver that draws nothing leaves any bits.
                # 0 where it is empty, so that b / 0 is infinite there; else 1.
                filled = np.ceil(depths, out=target.readback_pool.empty(depths.shape, depths.dtype))
                for view, tile in _tiles(views):
                    (a, b, _, _), part = view.z_from_depth, depths[tile]
                    filled[tile] *= a
                    part -= filled[tile]
                    np.divide(b, part, out=part)
            return depths
    return window.drawn("ids").read_depth()  # type: ignore[no-any-return]


def _tiles(views: list[RenderView]) -> list[tuple[RenderView, Any]]:
    """The views' rectangles, or the whole picture if their depths all mean the same."""
    if len({view.z_from_depth for view in views}) == 1:
        return [(views[0], ...)]
    return [(view, np.s_[y : y + h, x : x + w]) for view in views for x, y, w, h in [view.rect]]


def _labels(scene: RenderWorld) -> NDArray[np.int32]:
    """By slot, and a last 0. A slot without a label takes its nearest ancestor's."""
    labels = np.append(scene.store.table(ClassLabel).arrays[0], 0).astype(np.int32)
    slots = scene.bins.drawn
    above = slots
    while len(slots):
        labels[slots] = labels[above]
        above = scene.hierarchy.parents(above)
        unsettled = (labels[slots] == 0) & (above >= 0)
        slots, above = slots[unsettled], above[unsettled]
    return labels
