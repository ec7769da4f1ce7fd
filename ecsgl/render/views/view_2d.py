"""2D views: the 2D world, the labels and the HUD of a camera's view are each a render view."""

from __future__ import annotations

import math

import numpy as np

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.spaces import Camera2D
from ecsgl.core.signals import same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec3, Z
from ecsgl.render.batching.draw_queue import Blended, Queue
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import Planes
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_settings import ViewSettings
from ecsgl.render.views.view_uniforms import ViewUniforms

_FIXED = Camera2D()
_EVERYWHERE: Planes = [(0.0, 0.0, 0.0, 0.0, 1.0)]


def camera_state_2d(camera: Camera2D, size: tuple[int, int], pixel_ratio: float) -> CameraState:
    """The camera's position lies on a corner between pixels, so that whole units fill them."""
    turn, unit = math.radians(camera.rotation), camera.zoom * pixel_ratio
    right, up = Vec3(math.cos(turn), math.sin(turn), 0), Vec3(-math.sin(turn), math.cos(turn), 0)
    eye = Vec3(*camera.position, 0)
    if camera.snap:
        eye = (right * round(eye.dot(right) * unit) + up * round(eye.dot(up) * unit)) / unit
    left, bottom = -(size[0] // 2), -(size[1] // 2)
    extent = (left / unit, (left + size[0]) / unit, bottom / unit, (bottom + size[1]) / unit)
    return CameraState(eye, (right, up, Z), False, extent, size, 1.0, 2.0)


class View2D(RenderView):
    def __init__(self, parent: RenderView, settings: ViewSettings, space: str) -> None:
        self._parent, self._settings, self.space = parent, settings, space
        super().__init__(parent.services)
        self.zoom = self._derive(lambda: self._camera2d().zoom)
        self.slots = self._derive(lambda: self._visible.get()[0], same)  # Those in view.
        self._expanders = [make(self) for make in self.services.expanders]

    def trim(self) -> None:
        super().trim()
        for expander in self._expanders:
            expander.trim()

    def release(self) -> None:
        super().release()
        for expander in self._expanders:
            expander.release()

    def pixel_ratio(self) -> float:
        return self._settings.pixel_ratio.get()

    def _camera2d(self) -> Camera2D:
        return self._settings.camera2d.get() if self.space == "canvas" else _FIXED

    def _camera(self) -> CameraState:
        if self.space == "labels":
            return self._parent.camera.get()
        return camera_state_2d(self._camera2d(), self._settings.rect.get()[2:], self.pixel_ratio())

    def _layers(self) -> Layers | None:
        return self._parent.layers.get()

    def _state(self) -> State:
        return self._parent.state.get()._replace(mode="3d", plane=None)

    def _view_key(self) -> ViewKey:
        return ViewKey("3d", self._settings.picture.get())

    def _planes(self, margin: float) -> Planes:
        """Any z is drawn; and the HUD and labels are not where their spheres are."""
        return super()._planes(margin)[:4] if self.space == "canvas" else _EVERYWHERE

    def _nearness(self, blended: Blended) -> Floats:
        origins = self.scene.matrix.origins
        if self.space == "labels":
            return np.einsum("i,ni->n", self.camera.get().axes[2], origins[blended.slots])  # type: ignore[no-any-return]
        origins.signal.track_rows(blended.slots)
        return origins.raw[:, 2].take(blended.slots)

    def _queue(self) -> Queue:
        queue = super()._queue()
        for expander in self._expanders:
            queue = expander.expand(queue)
        return queue

    def _uniforms(self) -> ViewUniforms:
        return super()._uniforms()._replace(snap=self._camera2d().snap)
