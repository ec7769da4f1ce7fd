"""Render: draw the views of each window that are out of date, and no others."""

from __future__ import annotations

import esper

from ecsgl.core.colors import Color
from ecsgl.gpu.device import Device
from ecsgl.gpu.renderer import Renderer
from ecsgl.gpu.target import ColorTarget, IdTarget, NormalTarget, Rect, Target
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Canvas, Viewpoint

_TARGETS = {"color": ColorTarget, "ids": IdTarget, "normals": NormalTarget}


class RenderSystem(esper.Processor):
    def __init__(self, scene: Scene, device: Device) -> None:
        self._scene, self._device = scene, device
        self._renderer = Renderer(device, scene.entities, scene.materials.table)

    def process(self, canvases: list[Canvas], output: str) -> None:
        for canvas in canvases:
            self._render(canvas, self._target(canvas, output), output)

    def _render(self, canvas: Canvas, target: Target, output: str) -> None:
        painted: list[Rect] = []
        layout = (target, canvas.background, [(view, view.rect) for view in canvas.views])
        if layout != canvas.layouts.pop(output, None):  # After a failure, all is drawn again.
            painted.append((0, 0, *canvas.size))
            if not any(view.rect == painted[0] for view in canvas.views):
                target.begin(None, _premultiplied(canvas.background))
                target.resolve()
        for view in canvas.views:
            covered = any(_overlap(view.rect, rect) for rect in painted)
            if self.render_view(view, target, output, force=covered):
                painted.append(view.rect)
        canvas.layouts[output] = layout
        if painted and isinstance(target, ColorTarget):
            canvas.pictures += 1

    def render_view(self, view: Viewpoint, target: Target, output: str, *, force: bool) -> bool:
        """Draw a view if it is out of date. True if it was."""
        scene, draw_list = self._scene, view.draw_list
        parts = [view, *view.overlays.values()]
        shadows = [shadow.drawings for _, shadow in view.shadow_maps if output == "color"]
        epochs = [(part, part.queueing.epoch, part.aiming.epoch) for part in parts]
        inputs = (target, view.rect, view.background, epochs, shadows)
        stale = force or inputs != view.drawn.get(output)
        stale = stale or any(
            scene.changed_since(
                view.numbers_drawn[output], part.visible, shapes_only=part.shapes_only
            )
            for part in parts
        )
        if stale:
            view.drawn[output] = None
            draw_list.rect, draw_list.background = view.rect, _premultiplied(view.background)
            with self._device.checked("draw"):
                scene.upload()
                self._renderer.render(target, draw_list, output)
            view.drawings += output in ("color", "shadow")
            for part in parts if output == "color" else ():
                self._device.stats.drawn += len(part.visible)
                self._device.stats.culled += part.culled
        view.drawn[output], view.numbers_drawn[output] = inputs, scene.epochs.numbers
        return stale

    def _target(self, canvas: Canvas, output: str) -> Target:
        old = canvas.targets.get(output)
        if old is None or old.size != canvas.size:
            canvas.targets[output] = _TARGETS[output](self._device, canvas.size, canvas.samples)
            if old is not None:
                old.release()
        return canvas.targets[output]


def _premultiplied(color: Color) -> tuple[float, ...]:
    return (*(channel * color.a for channel in color.linear()[:3]), color.a)


def _overlap(a: Rect, b: Rect) -> bool:
    return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))
