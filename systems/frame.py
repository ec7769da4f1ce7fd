"""The order of a frame: detect, interpolate, transform, cull, prepare, queue, render, collect."""

from __future__ import annotations

from ecsgl.components.shader import fall_back
from ecsgl.core.errors import ShaderError
from ecsgl.systems.collect import CollectSystem
from ecsgl.systems.cull import CullSystem
from ecsgl.systems.detect import DetectSystem
from ecsgl.systems.interpolate import InterpolateSystem
from ecsgl.systems.merging import MERGED_OUTPUTS
from ecsgl.systems.planar_views import aim_overlays
from ecsgl.systems.prepare import PrepareSystem
from ecsgl.systems.queue import QueueSystem
from ecsgl.systems.render import RenderSystem
from ecsgl.systems.resources import Resources
from ecsgl.systems.scene import Scene
from ecsgl.systems.shadows import ShadowSystem
from ecsgl.systems.transform import TransformSystem
from ecsgl.systems.viewpoint import Canvas, Viewpoint
from ecsgl.world.world import World


class Frame:
    """Owns the systems. None is added to the world, which so stays free of GL."""

    def __init__(self, world: World, resources: Resources) -> None:
        self.device = device = resources.device
        self.scene = scene = Scene(world, device)
        self.resources = resources
        self._detect = DetectSystem(scene)
        self.interpolate = InterpolateSystem(scene)
        self._transform = TransformSystem(scene)
        self._cull = CullSystem(scene, device)
        self._prepare = PrepareSystem(scene, resources)
        self._queue = QueueSystem(scene, resources)
        self._render = RenderSystem(scene, device)
        self.views: list[Viewpoint] = []  # Of all windows.
        self._shadows = ShadowSystem(scene, device, self._cull, self.views)
        self._collect = CollectSystem(scene, resources)
        self._limits = device.limits
        scene.store.limits.append(self._limits)

    def update(self) -> None:
        """Bring the scene up to date with the world. No GL is called."""
        self._detect.process()
        self.interpolate.process()
        self._transform.process()

    def draw(self, canvases: list[Canvas], output: str = "color") -> None:
        """Bring windows up to date with the scene."""
        self.device.context.activate()
        try:
            with self.device.checked("draw"):
                self._draw(canvases, output)
        except ShaderError as error:
            if not fall_back(error):
                raise
            self.update()
            self.draw(canvases, output)
        finally:
            self._collect.process()

    def rest(self) -> None:
        """A frame in which no window needs drawing. A picture may be read next."""
        self.device.context.activate()
        self._shadows.plan([])  # A view that closed or fell asleep may have left maps.
        self._collect.process()

    def _draw(self, canvases: list[Canvas], output: str) -> None:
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

    def _overlays(self, views: list[Viewpoint]) -> list[Viewpoint]:
        """The 2D layers of views that have been culled, culled in their turn."""
        layers = [layer for view in views for layer in aim_overlays(self.scene, self.device, view)]
        if layers:
            self._cull.process(layers)
        return layers

    def collect(self, canvases: list[Canvas]) -> None:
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

    def start_afresh(self, canvases: list[Canvas]) -> None:
        """Free all that is on the GPU, given every window. The next frame builds what it needs.

        OpenGL reports a failure late and without its cause, and leaves its own state undefined.
        """
        self.device.context.activate()
        for view in self.views:
            view.release()
        for canvas in canvases:
            canvas.release()
        self._shadows.plan([])
        self.scene.release()
        self.resources.tidy(everything=True)

    def close(self) -> None:
        self.scene.store.limits.remove(self._limits)
        self._shadows.plan([])
        self.resources.vacate()
        self.scene.release()
        self._collect.process()
        self.resources.close()
