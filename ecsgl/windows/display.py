"""All the windows of one app, on one device and one set of GPU resources."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from ecsgl.core.errors import DriverError, GpuMemoryError
from ecsgl.core.interrupts import tearing
from ecsgl.imaging.colors import Color
from ecsgl.systems.frame import Frame
from ecsgl.windows.closing import close_all
from ecsgl.windows.input import Input
from ecsgl.windows.views.picking import Clicked
from ecsgl.windows.views.render_texture import RenderTextureSource
from ecsgl.windows.window import Window

if TYPE_CHECKING:
    from ecsgl.windows.recording import Recording


class Display:
    def __init__(self, frame: Frame, *, windowed: bool, samples: int, background: Color) -> None:
        self.frame, self.windowed = frame, windowed
        self.samples, self.background = samples, background
        self.input = Input()
        self.windows: list[Window] = []
        self.recordings: list[Recording] = []
        self._drawing = self._circular = False
        root: Any = frame.device.context
        self._desktop = root if windowed else None
        self.period = 1 / root.refresh_rate if windowed else 0.0

    @property
    def visible(self) -> list[Window]:
        return [window for window in self.windows if window.visible]

    @property
    def filmed_step(self) -> float | None:
        """While recording, time goes by the video's clock, however long a frame takes to make."""
        return 1 / self.recordings[0].fps if self.recordings else None

    def add_window(self, size: Any, title: str, pixel_ratio: float, *, visible: bool) -> Window:
        self.frame.device.context.activate()
        window = Window(self, size, title, pixel_ratio, visible=visible)
        try:
            self.windows.append(window)
            self.frame.canvases.append(window.canvas)
            window.add_view()
            self.input.window = self.input.window or next(iter(self.visible), None)
        except BaseException:
            window.close()
            raise
        return window

    def tear(self) -> None:
        self.frame.tear()

    @tearing
    def drop_window(self, window: Window) -> None:
        self.frame.mend()
        window.canvas.release()
        self.frame.canvases = [one for one in self.frame.canvases if one is not window.canvas]
        self.windows = [other for other in self.windows if other is not window]
        self.input.forget(window, next(iter(self.visible), None))
        self.frame.rest()
        close_all([one for one in self.recordings if one.window is window])

    def poll(self) -> None:
        """Take in what the user has done, and let the mouse move the cameras."""
        if self._desktop:
            self._desktop.poll()
            for window in list(self.windows):
                window.surface.poll()
                if window.surface.close_requested:
                    window.close()
        self.input.begin_step()
        happened, hovered = self.input.frame, self.input.window
        for gesture, delta in happened.drags:
            if view := gesture.window.view_at(*gesture.start):
                view.controller.drag(gesture.button, delta)
        if happened.scroll and hovered and (view := hovered.view_at(*self.input.mouse)):
            view.controller.zoom(happened.scroll)
        for click in happened.clicks:
            if view := click.window.view_at(*click.start):
                self.frame.scene.world.emit(Clicked(click.window, view, click.start, click.button))
        for drop in happened.drops:
            self.frame.scene.world.emit(drop)

    def wait(self, seconds: float, *, wake: bool) -> None:
        """Use no CPU for a while; with `wake`, only until something happens."""
        if wake and self._desktop:
            events = self.frame.scene.store.events
            events.wake = self._desktop.wake  # Another thread may edit an asset meanwhile.
            try:
                self._desktop.poll(seconds)
            finally:
                events.wake = None
        elif seconds > 0:
            time.sleep(seconds)

    @tearing
    def draw(self, windows: list[Window], output: str = "color") -> None:
        """If the GPU runs out of memory, try once more with nothing else on it."""
        if self._drawing:  # A frame needs a view's pixels. Only the outermost may start afresh.
            self._draw(windows, output)
            return
        for last in (False, True):
            self._drawing = True
            try:
                self._draw_mirrored(windows, output)
                return
            except DriverError as error:
                self._start_afresh()
                if last or not isinstance(error, GpuMemoryError):
                    raise
            finally:
                self._drawing = False

    def _start_afresh(self) -> None:
        """OpenGL reports a failure late and without its cause, and leaves its state undefined."""
        self.frame.start_afresh()
        self.frame.tidy(everything=True)

    def _draw_mirrored(self, windows: list[Window], output: str) -> None:
        """Views that textures show come first: once for each link in the longest chain of them.

        Views that show each other would never be done, so they go round a fixed number of times,
        from blank pictures. Then what they show does not depend on what came before.
        """
        mirrorings = self._mirrorings()

        def go_round(times: int) -> bool:
            return all(any([self._refresh(one) for one in mirrorings]) for _ in range(times))  # noqa: C419

        if go_round(1 if self._circular else len(mirrorings) + 1):
            self._circular = True
            for mirroring in mirrorings:
                mirroring.blank()
            self._circular = go_round(len(mirrorings) + 1)
            for mirroring in mirrorings:
                self._draw([mirroring.view.window], "color")
            for mirroring in mirrorings:
                mirroring.rest()
        self._draw(windows, output)

    def _refresh(self, mirroring: RenderTextureSource) -> bool:
        self._draw([mirroring.view.window], "color")
        return mirroring.refresh()

    def _mirrorings(self) -> list[RenderTextureSource]:
        every = (view.mirroring for window in self.windows for view in window.views)
        return [mirroring for mirroring in every if mirroring and mirroring.texture.watched]

    def _draw(self, windows: list[Window], output: str) -> None:
        self._update(windows)
        if not (windows := [window for window in windows if output not in window.canvas.current]):
            self.frame.rest()
            return
        moved = False
        for window in windows:
            for view in window.views:
                if view.controller.steer():
                    view.settle()
                    moved = True
        if moved:
            self.frame.update()
        self.frame.draw([window.canvas for window in windows], output)
        for window in windows:
            window.canvas.animated = any(view.animated for view in window.canvas.views)
            window.canvas.current[output] = self._inputs(window)

    def _inputs(self, window: Window) -> object:
        """While these stay the same, a window needs none of a frame's steps."""
        canvas, scene = window.canvas, self.frame.scene
        settings = [(view, view.settings) for view in canvas.views]
        world = scene.epochs.anything, scene.epochs.numbers, canvas.animated and scene.time
        own = canvas.size, canvas.background, canvas.stamp is not None and canvas.stamp.tobytes()
        return world, own, settings, self.frame.resources.cache.budget

    def present(self) -> bool:
        """Draw and show each window that is out of date. True if any reached the screen."""
        windows = [window for window in self._awake() if window.visible and not window.minimized]
        self.draw(windows)
        shown = False
        for window in windows:  # Only one waits for the screen, or each would take a refresh.
            shown |= window.surface.show(window.canvas, wait=not shown)
        for recording in list(self.recordings):
            recording.capture()
        return shown

    @tearing
    def collect(self) -> None:
        windows = self._awake()
        self._update(windows)
        try:
            self.frame.collect([window.canvas for window in windows])
        except DriverError:  # Packing the atlas takes memory too. This frees more still.
            self._start_afresh()

    def close(self) -> None:
        close_all([*self.windows, self.frame])

    def _update(self, windows: list[Window]) -> None:
        for window in windows:
            window.lay_out()
            for view in window.views:
                view.settle()
        self.frame.update()
        for window in windows:
            # Outputs share their views' lenses and batches, so old inputs that return are new.
            inputs, current = self._inputs(window), window.canvas.current
            window.canvas.current = {key: own for key, own in current.items() if own == inputs}

    @tearing
    def _awake(self) -> list[Window]:
        """A minimised window holds nothing in the cache, unless a texture shows it."""
        self.frame.mend()
        shown = {mirroring.view.window for mirroring in self._mirrorings()}
        asleep = [window for window in self.windows if window.minimized and window not in shown]
        for window in asleep:
            window.canvas.current.clear()
            for view in window.canvas.views:
                view.clear()
        return [window for window in self.windows if window not in asleep]
