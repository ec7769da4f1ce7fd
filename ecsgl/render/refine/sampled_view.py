"""A camera's render view for one drawing of many."""

from __future__ import annotations

from copy import copy
from functools import partial
from typing import Any

from ecsgl.core.signals import Value
from ecsgl.render.refine.lights import sampled
from ecsgl.render.refine.samples import Sample
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.lighting import Lighting, lighting_of


class SampledView(CameraView):
    """It fills a target of its own. The plain view stays as it is, for depths, ids and picks."""

    def __init__(self, plain: CameraView) -> None:
        settings: Any = copy(plain.settings)
        super().__init__(plain.services, settings)
        settings.rect = self._derive(lambda: (0, 0, *plain.settings.rect.get()[2:]))
        settings.occluded = Value(False)
        self.sample = Value(Sample.at(0))
        self.found_focus = Value[float | None](None)  # For a camera that has none of its own.

    @property
    def needs_focus(self) -> bool:
        lens = self._component("camera")
        return bool(lens.perspective and lens.aperture and not self._focus)

    @property
    def _focus(self) -> float | None:
        return self._component("camera").focus or self.settings.focus.get()

    def shadow_cutoff(self) -> float:
        return self.sample.get().cutoff

    def _camera(self) -> CameraState:
        camera, lens, sample = super()._camera(), self._component("camera"), self.sample.get()
        (left, right, bottom, top), eye = camera.extent, camera.eye
        x = sample.pixel[0] * (right - left) / camera.size[0]
        y = sample.pixel[1] * (top - bottom) / camera.size[1]
        if camera.perspective and (focus := self._focus or self.found_focus.get()):
            # A thin lens: the eye moves across it, and the plane in focus stays where it was.
            across, up = (part * lens.aperture / 2 for part in sample.lens)
            eye += camera.axes[0] * across + camera.axes[1] * up
            x, y = x - across / focus, y - up / focus
        return camera._replace(eye=eye, extent=(left + x, right + x, bottom + y, top + y))

    def _lighting(self) -> Lighting:
        side = min(max(2 * max(self.settings.rect.get()[2:]), 256), 1024)
        vary = partial(sampled, self.sample.get(), side)
        return lighting_of(self.scene, self.layers.get(), self._datum.get(), self.camera.get, vary)
