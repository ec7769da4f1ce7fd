"""All the windows of one app, on one device and one set of GPU resources."""

from __future__ import annotations

import time
from typing import Any

from ecsgl.core.colors import Color
from ecsgl.systems.frame import Frame
from ecsgl.windows.input import Input
from ecsgl.windows.picking import Clicked
from ecsgl.windows.window import Window


class Display:
    def __init__(self, frame: Frame, *, windowed: bool, samples: int, background: Color) -> None:
        self.frame, self.windowed = frame, windowed
        self.samples, self.background = samples, background
        self.input = Input()
        self.windows: list[Window] = []
        root: Any = frame.device.context
        self._desktop = root if windowed else None
        self.period = 1 / root.refresh_rate if windowed else 0.0

    def add_window(self, size: Any, title: str, pixel_ratio: float) -> Window:
        self.windows.append(window := Window(self, size, title, pixel_ratio))
        self.input.window = self.input.window or window
        return window

    def drop_window(self, window: Window) -> None:
        self.windows.remove(window)
        self.input.forget(window, next(iter(self.windows), None))
        self.frame.resources.tidy()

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
                view.pilot.drag(gesture.button, delta)
        if happened.scroll and hovered and (view := hovered.view_at(*self.input.mouse)):
            view.pilot.zoom(happened.scroll)
        for click in happened.clicks:
            if view := click.window.view_at(*click.start):
                self.frame.scene.world.emit(Clicked(click.window, view, click.start, click.button))

    def wait(self, seconds: float, *, wake: bool) -> None:
        """Use no CPU for a while; with `wake`, only until the user does something."""
        if wake and self._desktop:
            self._desktop.poll(seconds)
        elif seconds > 0:
            time.sleep(seconds)

    def draw(self, windows: list[Window], output: str = "color") -> None:
        self._update(windows)
        moved = False
        for view in (view for window in windows for view in window.views):
            if view.pilot.steer():
                view.settle()
                moved = True
        if moved:
            self.frame.update()
        self.frame.draw([window.canvas for window in windows], output)

    def present(self) -> bool:
        """Draw and show each window that is out of date. True if any reached the screen."""
        windows = self._unminimized()
        self.draw(windows)
        shown = False
        for window in windows:  # Only one waits for the screen, or each would take a refresh.
            shown |= window.surface.show(window.canvas, wait=not shown)
        return shown

    def collect(self) -> None:
        windows = self._unminimized()
        self._update(windows)
        self.frame.collect([window.canvas for window in windows])

    def close(self) -> None:
        for window in list(self.windows):
            window.close()
        self.frame.close()
        self.frame.device.close()

    def _update(self, windows: list[Window]) -> None:
        for window in windows:
            window.lay_out()
            for view in window.views:
                view.settle()
        self.frame.update()

    def _unminimized(self) -> list[Window]:
        for window in self.windows:
            for view in window.canvas.views if window.minimized else ():
                view.clear()
        return [window for window in self.windows if not window.minimized]
