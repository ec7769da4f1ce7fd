"""The order of a frame: extract, cull, prepare, queue, render, collect."""

from __future__ import annotations

from ecsgl.components.material.shader import fall_back, reload_saved
from ecsgl.core.errors import EcsglError, ShaderError
from ecsgl.core.interrupts import tearing
from ecsgl.core.signals import Value
from ecsgl.gpu.resources.program import Program
from ecsgl.render.features.registry import Features
from ecsgl.render.passes.context import PassServices
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.view_target import Services, ViewTarget
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.shadow_view import ShadowMaps
from ecsgl.render.window_output import WindowOutput
from ecsgl.render.window_targets import WindowTargets
from ecsgl.systems.collect import CollectSystem
from ecsgl.systems.cull import CullSystem
from ecsgl.systems.extract import ExtractSystem
from ecsgl.systems.prepare import PrepareSystem
from ecsgl.systems.queue import QueueSystem
from ecsgl.systems.render import RenderSystem
from ecsgl.world.schedule import timed
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World


class Frame:
    """Owns the systems. None is added to the world, which so stays free of GL."""

    def __init__(self, world: World, transforms: DrawnTransforms, resources: Resources) -> None:
        self.world, self.transforms = world, transforms
        self.device, self.resources, self.time = resources.device, resources, Value(0.0)
        self.windows: list[WindowTargets] = []
        self._views: list[ViewTarget] = []  # Of all windows.
        self.drawing = False
        self._cull, self._prepare = CullSystem(), PrepareSystem()
        self._queue, self._render = QueueSystem(), RenderSystem()
        self._start()
        self._limits = self.device.limits
        world.store.limits.append(self._limits)

    def tear(self) -> None:
        self._generation = -1

    def mend(self) -> None:
        """Start afresh if work on the render world, or on the world itself, was cut short."""
        if self._generation != self.world.store.generation:
            self.start_afresh()

    @tearing
    def update(self) -> None:
        """Bring the render world up to date with the world. Nothing is drawn or uploaded."""
        reload_saved()
        self.transforms.update()
        self.mend()
        timed(self.device.stats.steps, "extract", self._extract.process)

    @tearing
    def measure(self) -> None:
        """Bring the bounds up to date too, after which each stale picture is known to be so."""
        self.scene.refresh_bounds()
        self.services.views.tables.retire_stale()

    def outputs(self, windows: list[WindowTargets], name: str) -> list[WindowOutput]:
        return [window.output(name, self.services) for window in windows]

    @tearing
    def draw(self, windows: list[WindowTargets], name: str) -> None:
        """Bring one image of some windows up to date with the render world, once measured."""
        self.device.context.activate()
        # Drawing one view may need the pixels of another. Only the outermost frame may collect.
        nested, self.drawing = self.drawing, True
        try:
            self._draw(self.outputs(windows, name), name)
        except EcsglError as error:
            if not (isinstance(error, ShaderError) and fall_back(error)):
                self._finish(nested=nested)
                raise
            self.update()
            self.measure()
            self.draw(windows, name)
        finally:
            self.drawing = nested
        self._finish(nested=nested)

    def _finish(self, *, nested: bool) -> None:
        if not nested:
            timed(self.device.stats.steps, "collect", self._collect.process)

    def _draw(self, outputs: list[WindowOutput], name: str) -> None:
        if not (outputs := [output for output in outputs if not output.is_current]):
            return
        seconds = self.device.stats.steps
        views: list[RenderView] = []
        self.services.views.renderer.start()
        with self.device.checked("draw"):
            timed(seconds, "cull", self._cull.process, outputs, views)
            timed(seconds, "prepare", self._prepare.process, views)
            timed(seconds, "queue", self._queue.process, views)
            timed(seconds, "render", self._render.process, outputs)
            self.device.gl.screen.use()  # So that no other code's GL calls reach a picture.

    @tearing
    def collect(self, windows: list[WindowTargets] | None = None) -> None:
        """Free what is over the limits; or all that some windows' next pictures will not need."""
        self.device.context.activate()
        self.mend()
        if windows is not None:
            self.measure()
            for window in windows:
                window.trim()
        self._collect.process(everything=windows is not None)

    @tearing
    def start_afresh(self) -> None:
        """From any state, drop all that was derived from the world. The next frame builds it again.

        Programs stay, as idle entries: they are whole or absent, and slow to make.
        """
        self.device.context.activate()
        self.device.reset_state()
        programs = self.resources.cache.reset(lambda value: isinstance(value, Program))
        for program in programs:
            program.values.clear()
        self.device.discard_all(but=[program.gl for program in programs])
        self._start()
        self.resources.tidy()

    @tearing
    def add_view(self, view: ViewTarget) -> None:
        self.mend()
        view.reset(self.services)
        self._views.append(view)
        self._list_views()

    @tearing
    def drop_view(self, view: ViewTarget) -> None:
        self.mend()
        if view in self._views:
            self._views.remove(view)
            self._list_views()
            self.rest_view(view)

    @tearing
    def rest_view(self, view: ViewTarget) -> None:
        """Give up all that it holds, until it is next drawn."""
        for window in self.windows:
            window.drop(view)
        view.release()

    def release(self) -> None:
        """Give up all that it has on the GPU. What is in the cache becomes idle."""
        self.device.context.activate()
        self.world.store.limits.remove(self._limits)
        for window in self.windows:
            window.release()
        for view in self._views:
            view.release()
        self._collect.release_unused()
        self.scene.release()
        self.device.empty_trash()

    def close(self) -> None:
        self.mend()
        self.release()
        self.resources.tidy()
        self.resources.close()

    def _start(self) -> None:
        generation, self._generation = self.world.store.generation, -1
        self.scene = RenderWorld(self.world, self.transforms, self.device, self.time)
        views = (features := Features(self.scene, self.resources)).services()
        self.services = Services(views, ShadowMaps(views), PassServices(views))
        self._extract = ExtractSystem(self.scene, features)
        self._collect = CollectSystem(self.services)
        for view in self._views:
            view.reset(self.services)
        for window in self.windows:
            window.forget()
        self._list_views()
        self._generation = generation

    def _list_views(self) -> None:
        self.services.shadows.users.set(tuple(view.shadows for view in self._views))
