"""Read-back: a window's picture as arrays."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial import class_label
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.gpu.target import ColorTarget, IdTarget
from ecsgl.imaging import pixels
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.batch_table import INEXACT
from ecsgl.render.passes.image import COLOR, IDS, NORMALS, RADIANCE
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.view_target import ViewTarget
from ecsgl.render.window_output import Pane
from ecsgl.render.window_targets import WindowTargets
from ecsgl.windows.drawing import Drawing

if TYPE_CHECKING:
    from ecsgl.windows.truth.annotations import Annotation

_what = checks.choice("color", "depth", "entity", "label", "normal", "radiance", "instance", "flow")


class Readable(Protocol):
    @property
    def targets(self) -> WindowTargets: ...
    @property
    def views(self) -> tuple[Any, ...]: ...
    @property
    def drawing(self) -> Drawing: ...
    def drawn(self, output: str) -> Any: ...


def read(window: Readable, what: str, refine: int | None = None) -> NDArray[Any]:
    """Top row first. It may be a view, with any strides, of an array that no one else has."""
    what = _what("What to read", what)
    if refine is not None:
        from ecsgl.windows.refining import refined

        if what not in ("color", "radiance"):
            raise BadValueError(f"Only 'color' and 'radiance' can be refined, not {what!r}.")
        return refined(window.views, refine, lambda: read(window, what))
    if what == "color":
        rgba = window.drawn(COLOR).read()
        return rgba if window.targets.opaque.get() else pixels.straighten(rgba)
    if what == "radiance":
        return window.drawn(RADIANCE).read_radiance()  # type: ignore[no-any-return]
    if what == "depth":
        return _depths(window)
    if what == "normal":
        return window.drawn(NORMALS).read_normals()  # type: ignore[no-any-return]
    if what == "flow":
        return _flow(window)
    if what == "entity":
        return window.drawn(IDS).read_ids(channels=1)[..., 0]  # type: ignore[no-any-return]
    ids, scene = _scene_ids(window).read_ids(haze=False), window.drawing.frame.scene
    if what == "instance":
        from ecsgl.windows.truth.objects import ObjectKeys

        return (objects := ObjectKeys(scene)).numbers(objects.keys(ids))
    labels = _labels(scene, scene.keys.of.raw.nonzero()[0])
    return labels.take(np.where(ids[..., 0], ids[..., 2], len(labels)), mode="clip")


def in_strips(window: Readable, what: str, count: int, refine: int | None) -> NDArray[Any]:
    """As `read`, cut into upright strips, with each below the one before. Colours need no copy."""
    if _what("What to read", what) == "color" and refine is None and window.targets.opaque.get():
        return window.drawn(COLOR).read_strips(count)  # type: ignore[no-any-return]
    picture = read(window, what, refine)
    return np.concatenate(np.hsplit(picture, count)) if count > 1 else picture


def annotate(window: Readable, *, tiles: bool) -> list[list[Annotation]]:
    from ecsgl.windows.truth.annotations import Annotator

    def attempt() -> list[list[Annotation]]:
        ids, frame = _scene_ids(window).read_ids(haze=False), window.drawing.frame
        labels = _labels(frame.scene, frame.scene.store.entity_at.nonzero()[0])
        views = [tile.view for tile in window.targets.views.get()]
        return Annotator(frame, labels).of(views, ids, tiles=tiles)

    return window.drawing.retried(attempt)


def _scene_ids(window: Readable) -> IdTarget:
    """With no labels or HUD, as the image of normals is. That of picks may do, and is cheaper."""

    def output() -> str:
        spaces = window.drawing.frame.scene.keys.spaces_2d.get()
        return NORMALS if set(spaces) - {"canvas"} else IDS

    target: IdTarget = window.drawn(guess := output())  # Only now is the scene up to date.
    return target if guess in (NORMALS, output()) else window.drawn(NORMALS)


def _flow(window: Readable) -> NDArray[np.float32]:
    from ecsgl.windows.truth.flow import Flow
    from ecsgl.windows.truth.history import History

    if (drawing := window.drawing).history is None:
        drawing.history = History(drawing.frame)
    target, views = _scene_ids(window), [tile.view for tile in window.targets.views.get()]
    then, now = drawing.history.moments
    if then.step == now.step > drawing.first_step:
        warnings.warn(
            "Motion is followed from the first read of 'flow' on, so this step's is unknown: NaN. "
            "Read it once before the steps whose motion you want.",
            stacklevel=4,
        )
        return np.full((*target.size[::-1], 2), np.nan, np.float32)
    flow = Flow(drawing.frame.scene, then, now)
    return flow.of(views, target.read_ids(), target.read_depth())


def _depths(window: Readable) -> NDArray[np.float32]:
    """From the colours' own depth buffer if that is exact, which saves a pass."""
    views = window.targets.views.get()
    if window.targets.samples == 1 and views and views[0].view.scene.device.precise_depth:
        target = window.drawn(COLOR)
        sheet = window.targets.outputs[COLOR].sheet.get()
        found = [] if sheet.under else list(map(_depth_codes, sheet.places))
        if found and all(one is not None for one in found):
            return _decoded(target, *map(np.concatenate, zip(*found, strict=True)))
    return window.drawn(IDS).read_depth()  # type: ignore[no-any-return]


def _depth_codes(pane: Pane) -> tuple[Any, Any] | None:
    """The rectangles of its views, and each one's `z_from_depth`. None if those are not exact."""
    if not isinstance(pane, ViewTarget):
        queue, culled = pane.queue.get(), pane.culling.get()
        if queue is None or culled is None:
            return None
        rects, codes = pane.columns.get().rects, culled[1][:, 20:24]
    elif pane.has_own_passes:
        return None
    else:
        queue = pane.view.queue.get()
        rects, codes = (
            np.array([pane.settings.rect.get()]),
            np.array([pane.view.uniforms.get().z_from_depth]),
        )
    return None if queue.flags & INEXACT or queue.rests or not codes[0, 2] else (rects, codes)


def _decoded(target: ColorTarget, rects: Any, codes: Any) -> NDArray[np.float32]:
    depths = target.read_depth_buffer()
    tiles: list[Any] = [...]
    if (codes != codes[0]).any():
        tiles = [np.s_[y : y + height, x : x + width] for x, y, width, height in rects.tolist()]
    with np.errstate(all="ignore"):  # A driver that draws nothing leaves any bits.
        # 0 where it is empty, so that b / 0 is infinite there; else 1.
        filled = np.ceil(depths, out=target.readback_pool.empty(depths.shape, depths.dtype))
        for (a, b, _, _), tile in zip(codes.tolist(), tiles, strict=False):
            part = depths[tile]
            filled[tile] *= a
            part -= filled[tile]
            np.divide(b, part, out=part)
    return depths


def _labels(scene: RenderWorld, slots: Rows) -> NDArray[np.int32]:
    """By slot, and a last 0. One of `slots` without a label takes its nearest ancestor's."""
    labels = np.append(scene.store.table(class_label.ClassLabel).arrays[0], 0).astype(np.int32)
    above = slots
    while len(slots):
        labels[slots] = labels[above]
        above = scene.transforms.hierarchy.parents(above)
        unsettled = (labels[slots] == 0) & (above >= 0)
        slots, above = slots[unsettled], above[unsettled]
    return labels
