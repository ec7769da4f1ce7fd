"""Render: draw the views of each window that are out of date, and no others."""

from __future__ import annotations

from functools import lru_cache

import esper
import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.renderer import Renderer
from ecsgl.gpu.target import ColorTarget, IdTarget, NormalTarget, Rect, Target
from ecsgl.imaging.colors import Color
from ecsgl.render.passes.effects import ToneMap
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView, WindowTargets

_TARGETS = {"color": ColorTarget, "ids": IdTarget, "normals": NormalTarget}


class RenderSystem(esper.Processor):
    def __init__(self, scene: RenderWorld, device: Device) -> None:
        self._scene, self._device = scene, device
        tables = {
            "entity_table": scene.entities,
            "origin_table": scene.origins,
            "datum_table": scene.datums,
            "material_table": scene.materials.table,
        }
        self._renderer = Renderer(device, tables, scene.upload)

    def process(self, canvases: list[WindowTargets], output: str) -> None:
        self._renderer.start()
        for canvas in canvases:
            self._render(canvas, self._target(canvas, output), output)

    def _render(self, canvas: WindowTargets, target: Target, output: str) -> None:
        views, painted = canvas.views, list[Rect]()
        stamp = canvas.stamp if isinstance(target, ColorTarget) else None
        stamped = None if stamp is None else stamp.tobytes()
        layout = (target, canvas.background, stamped, [(view, view.rect) for view in views])
        known = layout == canvas.layouts.pop(output, None)  # After a failure, all is drawn again.
        stale = [not known or self._is_stale(view, target, output) for view in views]
        # One clear for many tiles is much the quickest.
        alike = all(view.background == canvas.background and not view.effects for view in views)
        cleared = len(views) > 1 and all(stale) and alike and canvas.samples == 1 and canvas.tiled
        if cleared or not (known or any(view.rect == (0, 0, *canvas.size) for view in views)):
            target.begin(None, _premultiplied(canvas.background))
            target.resolve()
        stacked = len(views) > 1 and not canvas.tiled
        for view, outdated in zip(views, stale, strict=True):
            if outdated or (stacked and any(_overlap(view.rect, rect) for rect in painted)):
                self._draw(view, target, output, clear=not cleared)
                painted.append(view.rect)
        canvas.layouts[output] = layout
        if (painted or not known) and isinstance(target, ColorTarget):
            canvas.pictures += 1
            if stamp is not None:
                width, height = target.size
                rows = np.ascontiguousarray(stamp[:height, :width][::-1])
                target.picture.write(rows, (0, height - len(rows), *rows.shape[1::-1]))

    def render_shadows(self, maps: list[RenderView], atlas: Target) -> None:
        self._renderer.start()
        for shadow in maps:
            if self._is_stale(shadow, atlas, "shadow"):
                shadow.drawings += 1
                self._draw_map(shadow, atlas)

    def _draw_map(self, shadow: RenderView, atlas: Target) -> None:
        self._draw(shadow, atlas, "shadow", clear=True)
        shadow.atlas = atlas

    def _is_stale(self, view: RenderView, target: Target, output: str) -> bool:
        if _inputs(view, target, output) != view.drawn.get(output):
            return True
        scene, epoch = self._scene, view.numbers_drawn[output]
        for part in (view, *view.overlays.values()):
            if scene.changed_since(epoch, part.visible, shapes_only=part.shapes_only):
                return True
        view.numbers_drawn[output] = scene.epochs.numbers
        return False

    def _draw(self, view: RenderView, target: Target, output: str, *, clear: bool) -> None:
        draw_list, stats = view.draw_list, self._device.stats
        if (atlas := draw_list.shadow_atlas) and output == "color":
            for _, shadow in view.shadow_maps:
                if shadow.atlas is not atlas:  # It has only moved, which changes no picture.
                    self._draw_map(shadow, atlas)
        view.drawn[output] = None
        draw_list.rect = view.rect
        draw_list.background = _premultiplied(view.background) if clear else None
        draw_list.backdrop = CLEAR
        # A tone map puts the background in afterwards. But fog fades into it, so they go together.
        if view.effects and isinstance(view.effects[0], ToneMap) and view.lighting.fog is None:
            draw_list.background, draw_list.backdrop = CLEAR, _premultiplied(view.background)
        self._renderer.render(target, draw_list, output)
        view.drawings += output == "color"
        for part in (view, *view.overlays.values()) if output == "color" else ():
            stats.drawn += len(part.visible)
            stats.culled += part.culled
        view.drawn[output] = _inputs(view, target, output)
        view.numbers_drawn[output] = self._scene.epochs.numbers

    def _target(self, canvas: WindowTargets, output: str) -> Target:
        old = canvas.targets.get(output)
        if old is None or old.size != canvas.size:
            canvas.targets[output] = _TARGETS[output](self._device, canvas.size, canvas.samples)
            if old is not None:
                old.release()
        return canvas.targets[output]


def _inputs(view: RenderView, target: Target, output: str) -> object:
    """All that a view's picture depends on, apart from the numbers in the GPU's tables."""
    epochs = view.queueing.epoch, view.aiming.epoch
    if output == "shadow":
        return view.rect[2:], epochs
    shadows = None
    if view.shadow_maps and output == "color":
        softness = [caster.softness for caster in view.lighting.casters]
        shadows = softness, [(shadow, shadow.drawings) for _, shadow in view.shadow_maps]
    layers = [(v, v.queueing.epoch, v.aiming.epoch) for v in view.overlays.values()]
    return target, view.rect, view.background, epochs, shadows, layers


@lru_cache(maxsize=16)
def _premultiplied(color: Color) -> tuple[float, ...]:
    return (*(channel * color.a for channel in color.linear()[:3]), color.a)


def _overlap(a: Rect, b: Rect) -> bool:
    return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))
