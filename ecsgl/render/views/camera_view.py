"""The render view of a camera entity: the 3D scene with its lights and fog, and the 2D views."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import same
from ecsgl.gpu.resources.program import SHADOW_CUTOFF
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.table import TableStream
from ecsgl.render.batching.batch import DrawBatch
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.views import view_2d
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.lighting import Lighting, fog_of, lighting_of
from ecsgl.render.views.render_view import RenderView, ViewServices
from ecsgl.render.views.view_settings import ViewSettings
from ecsgl.render.views.view_uniforms import ViewUniforms

if TYPE_CHECKING:
    from ecsgl.maths.lens import Lens


class CameraView(RenderView):
    def __init__(self, services: ViewServices, settings: ViewSettings) -> None:
        super().__init__(services)
        self.settings = settings
        self.lens = self._derive(self._lens)  # None unless its camera distorts.
        self._datum = self._derive(lambda: self.camera.get().datum)
        self.lighting = self._derive(self._lighting, same)
        self.casters = self._derive(lambda: self.lighting.get().casters, same)
        self._light_key = self._derive(lambda: self.lighting.get()[:2])
        self.fog = self._derive(lambda: fog_of(self.scene, self.layers.get()))
        self._spaces: Shared[str, view_2d.View2D] = Shared(
            lambda space: view_2d.View2D(self, settings, space), lambda view: view.release()
        )
        self.views_2d = self._derive(self._views_2d)  # Of the spaces in use, from the bottom up.
        self._lights, self._cells = Stream(self.scene.device), TableStream(self.scene.device)

    @property
    def has_sky(self) -> bool:
        return any(map(attrgetter("sky"), self.table.get().view_key.lights))

    def shadow_cutoff(self) -> float:
        return SHADOW_CUTOFF

    def pixel_ratio(self) -> float:
        lens = self.lens.get()
        return self.settings.pixel_ratio.get() * (lens.scale if lens else 1)

    def bind(self, *, timed: bool, hdr: bool, **blocks: Stream) -> None:
        self._lights.write((lighting := self.lighting.get()).block)
        super().bind(timed=timed, hdr=hdr, Lights=self._lights, **blocks)
        if lighting.cells is not None:
            self.services.renderer.bind_texture("light_table", self._cells.write(lighting.cells))

    def batch_of(self, slot: int) -> DrawBatch | None:
        views_2d = (view.batch_of(slot) for view in self.views_2d.get())
        return super().batch_of(slot) or next(filter(None, views_2d), None)

    def release(self) -> None:
        super().release()
        self._lights.release()
        self._cells.release()

    def _component(self, role: str) -> Any:
        return self.scene.component(role, self.scene.store.slot_of[self.settings.tag.entity])

    def whole_camera(self) -> CameraState:
        """That of all of the view, though only a tile of it may be drawn, and with no lens."""
        slot = self.scene.store.slot_of[self.settings.tag.entity]
        camera, size = self.scene.component("camera", slot), self.settings.whole_rect()[2:]
        state = CameraState.of(camera, self.scene.matrix, slot, size)
        if self.settings.enlarged.get() == 1:
            return state
        return state._replace(extent=camera.extent(self.settings.own_size()))

    def _camera(self) -> CameraState:
        camera = self.settings.cropped(self.whole_camera())
        if lens := self.lens.get():
            return camera._replace(extent=lens.source_extent, size=lens.source_size)
        return camera

    def _lens(self) -> Lens | None:
        if not (camera := self._component("camera")).distorts:
            return None
        from ecsgl.maths.lens import lens_of

        size = self.settings.rect.get()[2:]
        if not all(size):
            return None
        extent = camera.extent(self.settings.own_size())
        return lens_of(camera.distortion, extent, size, self.scene.device.max_size)

    def _layers(self) -> Layers | None:
        return self._component("layers")  # type: ignore[no-any-return]

    def _state(self) -> State:
        return self._component("state").batch_key  # type: ignore[no-any-return]

    def _view_key(self) -> ViewKey:
        mode, picture = self.state.get().mode, self.settings.picture.get()
        fog, occluded = self.fog.get() is not None, self.settings.occluded.get()
        return ViewKey(mode, picture, *self._light_key.get(), fog=fog, occluded=occluded)

    def _lighting(self) -> Lighting:
        return lighting_of(self.scene, self.layers.get(), self._datum.get(), self.camera.get)

    def _views_2d(self) -> tuple[view_2d.View2D, ...]:
        return tuple(map(self._spaces.lease, self.scene.keys.spaces_2d.get()))

    def _uniforms(self) -> ViewUniforms:
        uniforms = super()._uniforms()
        if self.has_sky:
            uniforms = uniforms._replace(rays=self.camera.get().rays)
        if (fog := self.fog.get()) is not None:
            uniforms = uniforms._replace(fog=fog.numbers(self.settings.background.get()))
        return uniforms
