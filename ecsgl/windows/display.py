"""All the windows of one app, on one device and one set of GPU resources."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ecsgl.core.interrupts import tearing
from ecsgl.imaging.colors import Color
from ecsgl.systems.frame import Frame
from ecsgl.windows.closing import close_all
from ecsgl.windows.drawing import Drawing
from ecsgl.windows.inputs import events
from ecsgl.windows.inputs.input import Input, WindowListener
from ecsgl.windows.surface import Offscreen, Onscreen, Size
from ecsgl.windows.window import Window
from ecsgl.world.bridge import esper_bridge

if TYPE_CHECKING:
    from ecsgl.windows.recording import Recording


class Display:
    def __init__(self, frame: Frame, *, windowed: bool, samples: int, background: Color) -> None:
        self.frame, self.windowed = frame, windowed
        self.samples, self.background = samples, background
        self.windows: list[Window] = []
        self.recordings: list[Recording] = []
        self.drawing = Drawing(frame)
        root: Any = frame.device.context
        self._desktop = root if windowed else None
        self.input = Input(self._desktop)
        self.period = 1 / root.refresh_rate if windowed else 0.0

    @property
    def visible(self) -> list[Window]:
        return [window for window in self.windows if window.visible]

    def pace(self, *, shown: bool) -> float:
        """A step's least time: short of a refresh, so that a swap which waits sets the pace."""
        return self.period * (0.9 * any(one.vsync for one in self.visible) if shown else 1)

    @property
    def filmed_step(self) -> float | None:
        """While recording, time goes by the video's clock, however long a frame takes to make."""
        return 1 / self.recordings[0].fps if self.recordings else None

    def add_window(self, size: Any, title: str, pixel_ratio: float, *, visible: bool) -> Window:
        self.frame.device.context.activate()
        window = Window(self, size, title, pixel_ratio, visible=visible)
        try:
            self.windows.append(window)
            self.frame.windows.append(window.targets)
            window.add_view()
            self.input.window = self.input.window or next(iter(self.visible), None)
        except BaseException:
            window.close()
            raise
        return window

    def open_screen(self, window: Window, size: Size, title: str) -> Offscreen | None:
        listener = WindowListener(self.input, window)
        return Onscreen(self.frame.device, size, title, listener) if self.windowed else None

    def widget(self, window: Window, step: Callable[[float], object] | None) -> Any:
        from ecsgl.windows.live import LiveView

        return LiveView(window, step, WindowListener(self.input, window), self._take_input)

    def _take_input(self) -> None:
        """All that a step would do without systems."""
        self.poll()
        with esper_bridge.current(self.frame.world.name):
            self.frame.world.store.events.deliver()

    def tear(self) -> None:
        self.frame.tear()

    @tearing
    def drop_window(self, window: Window) -> None:
        self.frame.mend()
        window.targets.release()
        self.frame.windows = [one for one in self.frame.windows if one is not window.targets]
        self.windows = [other for other in self.windows if other is not window]
        self.input.forget(window, next(iter(self.visible), None))
        self.frame.collect()
        close_all([one for one in self.recordings if one.window is window])

    def poll(self, dt: float = 0) -> None:
        """Take in what the user has done, and let the mouse move the cameras."""
        if self._desktop:
            self._desktop.poll()
            for window in list(self.windows):
                window.surface.poll()
                if window.surface.close_requested:
                    window.close()
        self.drawing.lay_out()
        with esper_bridge.current(self.frame.world.name):
            self.input.begin_step(dt)
        happened, hovered = self.input.frame, self.input.window
        if happened.drags or happened.scroll:
            self.drawing.settle()
        for gesture, delta in happened.drags:
            if view := gesture.window.view_at(*gesture.start):
                view.controller.drag(gesture.button, delta)
        if happened.scroll and hovered and (view := hovered.view_at(*self.input.mouse)):
            view.controller.zoom(happened.scroll, self.input.mouse)
        for click in happened.clicks:
            if view := click.window.view_at(*click.start):
                self.frame.world.emit(events.Clicked(click.window, view, click.start, click.button))
        for event in happened.posted:
            self.frame.world.emit(event)

    def wait(self, seconds: float, *, wake: bool) -> None:
        """Use no CPU for a while; with `wake`, only until something happens."""
        if wake and self._desktop:
            events = self.frame.world.store.events
            events.wake = self._desktop.wake  # Another thread may edit an asset meanwhile.
            try:
                # A gamepad sends no events, and has to be looked at.
                self._desktop.poll(min(seconds, self.period) if self.input.has_pads else seconds)
            finally:
                events.wake = None
        elif seconds > 0:
            time.sleep(seconds)

    def present(self) -> bool:
        """Draw and show each window that is out of date. True if any reached the screen."""
        self.drawing.rest_minimized(self.windows)
        windows = [window for window in self.windows if window.visible and not window.minimized]
        self.drawing.refine(windows)
        self.drawing.draw(windows)
        shown = waited = False
        for window in windows:  # Only one waits for the screen, or each would take a refresh.
            if window.surface.show(window.targets, wait=window.vsync and not waited):
                shown, waited = True, waited or window.vsync
        for recording in list(self.recordings):
            recording.capture()
        return shown

    def close(self) -> None:
        close_all([*self.windows, self.frame])
