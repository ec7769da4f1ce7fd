"""2D views: the 2D world, the labels and the HUD of a camera's view are each a render view."""

from __future__ import annotations

import numpy as np

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.core.signals import same
from ecsgl.gpu.stream import Stream
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, merge
from ecsgl.render.batching.batch_table import READS_DEPTHS
from ecsgl.render.batching.draw_queue import Blended, Queue
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.views.camera_2d import Pose2D
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import Planes
from ecsgl.render.views.culling import Visibility
from ecsgl.render.views.render_view import RenderView, Sorter
from ecsgl.render.views.view_settings import ViewSettings
from ecsgl.render.views.view_uniforms import ViewUniforms

_EVERYWHERE: Planes = [(0.0, 0.0, 0.0, 0.0, 1.0)]


class View2D(RenderView):
    def __init__(self, parent: RenderView, settings: ViewSettings, space: str) -> None:
        self.parent, self.settings, self.space = parent, settings, space
        super().__init__(parent.services)
        self.zoom = self._derive(self._zoom)
        self.slots = self._derive(lambda: self._visible.get()[0], same)  # Those in view.
        self._expanders = [make(self) for make in self.services.hooks.expanders]
        self._sorter: Sorter | None = None

    def bind(self, *, timed: bool, hdr: bool, **blocks: Stream) -> None:
        super().bind(timed=timed, hdr=hdr, **blocks)
        if self._sorter:
            self._sorter.bind()

    def trim(self) -> None:
        super().trim()
        for expander in self._expanders:
            expander.trim()

    def release(self) -> None:
        super().release()
        for expander in self._expanders:
            expander.release()
        if self._sorter:
            self._sorter.release()

    def pixel_ratio(self) -> float:
        if self.space == "labels":
            return self.parent.pixel_ratio()
        return self.settings.pixel_ratio.get()

    def _zoom(self) -> float:
        return self.settings.camera2d.pose().zoom if self.space == "canvas" else 1.0

    def _camera(self) -> CameraState:
        if self.space == "canvas":
            return self.settings.camera_state_2d()
        if self.space == "labels":
            return self.parent.camera.get()
        return Pose2D().state(self.settings.rect.get()[2:], self.pixel_ratio())

    def _layers(self) -> Layers | None:
        return self.parent.layers.get()

    def _state(self) -> State:
        return self.parent.state.get()._replace(mode="3d", plane=None)

    def _view_key(self) -> ViewKey:
        return ViewKey("3d", self.settings.picture.get())

    def _planes(self, margin: float) -> Planes:
        """Any z is drawn; and the HUD and labels are not where their spheres are."""
        return super()._planes(margin)[:4] if self.space == "canvas" else _EVERYWHERE

    def _visibility(self) -> Visibility:
        """Nor is what has a `Parallax`."""
        seen = super()._visibility()
        if self.space != "canvas" or not len(own := self.scene.drifting.within(self.layers.get())):
            return seen
        slots, levels = merge(seen.slots, own), None
        if seen.levels is not None:
            levels = np.zeros(len(slots), np.intp)
            levels[slots.searchsorted(seen.slots)] = seen.levels
        culled = seen.culled + len(seen.slots) - len(slots)
        return seen._replace(slots=slots, levels=levels, culled=culled)

    def _in_order(self, blended: Blended, nearness: Floats) -> tuple[Rows, Rows]:
        if not self._sorter and (make := self.services.hooks.sorter):
            self._sorter = make(self)
        own = self._sorter.in_order(blended, nearness) if self._sorter else None
        return own or super()._in_order(blended, nearness)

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
        if self.space == "labels" and self.queue.get().flags & READS_DEPTHS:
            return super()._uniforms()._replace(projection=self.parent.uniforms.get().projection)
        snap = self.space == "canvas" and self.settings.camera2d.get().snap
        window = self.settings.window_rect() if self.space == "hud" else (0, 0, 0, 0)
        rects = *self.settings.whole_rect(), *window
        return super()._uniforms()._replace(snap=snap, hud_rects=rects)
