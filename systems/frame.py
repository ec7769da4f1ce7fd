"""The order of a frame: extract, cull, prepare, queue, render, collect."""

from __future__ import annotations

from ecsgl.components.material.shader import fall_back, reload_saved
from ecsgl.core.errors import EcsglError, ShaderError
from ecsgl.core.interrupts import tearing
from ecsgl.gpu.resources.program import Program
from ecsgl.render.batching.static_batching import MERGED_OUTPUTS
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView, WindowTargets
from ecsgl.render.views.shadow_view import ShadowSystem
from ecsgl.render.views.view_2d import aim_overlays
from ecsgl.systems.collect import CollectSystem
from ecsgl.systems.cull import CullSystem
from ecsgl.systems.extract import ExtractSystem
from ecsgl.systems.prepare import PrepareSystem
from ecsgl.systems.queue import QueueSystem
from ecsgl.systems.render import RenderSystem
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World


class Frame:
    """Owns the systems. None is added to the world, which so stays free of GL."""

    def __init__(self, world: World, transforms: DrawnTransforms, resources: Resources) -> None:
        self.device, self.resources = resources.device, resources
        self.scene = scene = RenderWorld(world, transforms, self.device)
        self.views: list[RenderView] = []  # Of all windows.
        self.canvases: list[WindowTargets] = []
        self._make_systems()
        self._limits = self.device.limits
        scene.store.limits.append(self._limits)

    def _make_systems(self) -> None:
        scene, resources, device = self.scene, self.resources, self.device
        self._detect = ExtractSystem(scene)
        self._cull = CullSystem(scene, device)
        self._prepare = PrepareSystem(scene, resources)
        self._queue = QueueSystem(scene, resources)
        self._render = RenderSystem(scene, device)
        self._shadows = ShadowSystem(scene, device, self._cull, self.views)
        self._collect = CollectSystem(scene, resources)

    def tear(self) -> None:
        self.scene.tear()

    def mend(self) -> None:
        if self.scene.torn:
            self.start_afresh()

    @tearing
    def update(self) -> None:
        """Bring the scene up to date with the world. Nothing is drawn or uploaded."""
        reload_saved()
        self.scene.matrix.update()
        self.mend()
        self._detect.process()

    @tearing
    def draw(self, canvases: list[WindowTargets], output: str = "color") -> None:
        """Bring windows up to date with the scene."""
        self.device.context.activate()
        try:
            with self.device.checked("draw"):
                self._draw(canvases, output)
        except EcsglError as error:
            self._collect.process()
            if not (isinstance(error, ShaderError) and fall_back(error)):
                raise
            self.update()
            self.draw(canvases, output)
        else:
            self._collect.process()

    @tearing
    def rest(self) -> None:
        """A frame in which no window needs drawing. A picture may be read next."""
        self.device.context.activate()
        self.mend()
        self._shadows.plan([])  # A view that closed or fell asleep may have left maps.
        self._collect.process()

    def _draw(self, canvases: list[WindowTargets], output: str) -> None:
        views = [view for canvas in canvases for view in canvas.views]
        self._cull.process(views)
        if output == "color" and (maps := self._shadows.plan(views)):
            # A shadow map is a view from a light, and takes the same steps first.
            self._cull.process(maps)
            self._prepare.process(maps)
            self._queue.process(maps, "shadow")
            self._shadows.process(views, self._render)
        views += self._overlays(views)
        self._prepare.process(views)
        self._queue.process(views, output)
        self._render.process(canvases, output)

    def _overlays(self, views: list[RenderView]) -> list[RenderView]:
        """The 2D layers of views that have been culled, culled in their turn."""
        layers = [layer for view in views for layer in aim_overlays(self.scene, self.device, view)]
        if layers:
            self._cull.process(layers)
        return layers

    @tearing
    def collect(self, canvases: list[WindowTargets]) -> None:
        """Free all that the windows do not need for their next pictures."""
        views = [view for canvas in canvases for view in canvas.views]
        self._cull.process(views)
        maps = self._shadows.plan(views)
        self._cull.process(maps)
        self._prepare.process(views + maps + self._overlays(views), build=False)
        for view in views + maps:
            if view.draw_list.runs.keys().isdisjoint(MERGED_OUTPUTS):
                view.merges.release()
        self._collect.process(everything=True)

    @tearing
    def start_afresh(self) -> None:
        """From any state, drop all that was derived from the world. The next frame builds it again.

        Programs stay, as idle entries: they are whole or absent, and slow to make.
        """
        self.device.reset()
        programs = self.resources.cache.reset(lambda value: isinstance(value, Program))
        for program in programs:
            program.values.clear()
        self.device.discard_all(but=[program.gl for program in programs])
        self.scene.reset()
        self._make_systems()
        for view in self.views:
            view.reset(self.device)
        for canvas in self.canvases:
            canvas.reset()
        self.resources.tidy()

    @tearing
    def tidy(self, *, everything: bool = False) -> None:
        self.mend()
        self.resources.tidy(everything=everything)

    @tearing
    def drop_view(self, view: RenderView) -> None:
        self.mend()
        if view in self.views:
            view.release()
            self.views.remove(view)

    def close(self) -> None:
        self.mend()
        self.scene.store.limits.remove(self._limits)
        self._shadows.plan([])
        self.resources.vacate()
        self.scene.release()
        self._collect.process()
        self.resources.close()
