"""Render: draw the views of each window that are out of date, and no others."""

from __future__ import annotations

import esper

from ecsgl.core.colors import Color
from ecsgl.gpu.device import Device
from ecsgl.gpu.renderer import Renderer
from ecsgl.gpu.target import ColorTarget, IdTarget, Rect, Target
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Canvas

_TARGETS = {"color": ColorTarget, "ids": IdTarget}


class RenderSystem(esper.Processor):
    def __init__(self, scene: Scene, device: Device) -> None:
        self._scene, self._device = scene, device
        tables = {"entity_table": scene.entities, "material_table": scene.materials.table}
        self._renderer = Renderer(device, tables)

    def process(self, canvases: list[Canvas], output: str) -> None:
        for canvas in canvases:
            self._render(canvas, self._target(canvas, output), output)

    def _render(self, canvas: Canvas, target: Target, output: str) -> None:
        stats = self._device.stats
        painted: list[Rect] = []
        layout = (target, canvas.background, [(view, view.rect) for view in canvas.views])
        if layout != canvas.layouts.get(output):
            painted.append((0, 0, *canvas.size))
            if not any(view.rect == painted[0] for view in canvas.views):
                target.begin(None, _premultiplied(canvas.background))
                target.resolve()
        for view in canvas.views:
            numbers = self._scene.epochs.numbers if view.sequence else None
            inputs = (view.queueing.epoch, view.aiming.epoch, numbers, view.background)
            if inputs == view.drawn.get(output) and not any(
                _overlap(view.rect, r) for r in painted
            ):
                continue
            view.draw_list.rect, view.draw_list.background = (
                view.rect,
                _premultiplied(view.background),
            )
            canvas.layouts.pop(output, None)  # If this fails, everything is drawn again.
            with self._device.checked("draw"):
                self._renderer.render(target, view.draw_list, output)
            view.drawn[output] = inputs
            painted.append(view.rect)
            if output == "color":
                stats.drawn += len(view.visible)
                stats.culled += view.culled
        canvas.layouts[output] = layout
        if painted and isinstance(target, ColorTarget):
            canvas.pictures += 1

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
