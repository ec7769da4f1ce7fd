"""Where a window's picture goes: nowhere but memory, or also to the desktop."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.backends.keys import Listener
from ecsgl.gpu.device import Device
from ecsgl.gpu.target import ColorTarget
from ecsgl.render.passes.image import COLOR
from ecsgl.render.window_targets import WindowTargets

Size = tuple[int, int]


class Offscreen:
    def __init__(self, size: Size, pixel_ratio: float) -> None:
        self.pixel_ratio = pixel_ratio
        self.minimized = self.close_requested = False
        self.resize(size)

    def resize(self, size: Size) -> None:
        self.pixel_size = (
            max(1, round(size[0] * self.pixel_ratio)),
            max(1, round(size[1] * self.pixel_ratio)),
        )

    def minimize(self, minimized: bool) -> None:
        self.minimized = minimized

    def set_title(self, title: str) -> None:
        """There is nowhere to show it."""

    def move_to(self, x: int, y: int) -> None:
        """There is nowhere to move to."""

    def set_fullscreen(self, fullscreen: bool) -> None:
        """There is no screen to fill."""

    def set_icon(self, rgba: NDArray[np.uint8] | None) -> None:
        """There is nowhere to show it."""

    def set_cursor(self, shape: Any) -> None:
        """There is no cursor."""

    def capture(self, captured: bool) -> tuple[float, float] | None:
        """Take the cursor, or let it go. Returns where it is, if there is one."""
        return None

    def poll(self) -> None:
        """Take on what the user has done to the window."""

    def show(self, targets: WindowTargets, *, wait: bool) -> bool:
        """True if a picture was handed to the screen."""
        return False

    def close(self) -> None:
        """It holds nothing."""


class Onscreen(Offscreen):
    def __init__(self, device: Device, size: Size, title: str, listener: Listener) -> None:
        from ecsgl.backends.desktop import DesktopWindow  # Headless programs never load glfw.
        from ecsgl.gpu.presenter import Presenter

        root: Any = device.context
        self._window = window = DesktopWindow(size, title, root, listener)
        self._listener, self._shown = listener, 0
        self._shown_size: Size | None = None
        try:
            self._presenter = Presenter(device, window)
            window.learn_scale(self._presenter.show_black)
        except BaseException:
            window.release()
            raise
        window.redraw = self._redraw
        self.pixel_size = size
        self.poll()

    def resize(self, size: Size) -> None:
        self._window.resize(size)
        self.poll()

    def minimize(self, minimized: bool) -> None:
        self._window.minimize(minimized)
        self.poll()

    def set_title(self, title: str) -> None:
        self._window.set_title(title)

    def move_to(self, x: int, y: int) -> None:
        self._window.move_to(x, y)

    def set_fullscreen(self, fullscreen: bool) -> None:
        self._window.set_fullscreen(fullscreen)
        self.poll()

    def set_icon(self, rgba: NDArray[np.uint8] | None) -> None:
        self._window.set_icon(rgba)

    def set_cursor(self, shape: Any) -> None:
        self._window.set_cursor(shape)

    def capture(self, captured: bool) -> tuple[float, float] | None:
        return self._window.capture(captured)

    def poll(self) -> None:
        window = self._window
        size = window.pixel_size
        self.minimized = window.minimized or 0 in size
        self.close_requested, self.pixel_ratio = window.close_requested, window.pixel_ratio
        if 0 not in size:  # A minimised window can still be read, at the size that it had.
            self.pixel_size = size

    def show(self, targets: WindowTargets, *, wait: bool) -> bool:
        sheet = output.sheet.latest if (output := targets.outputs.get(COLOR)) else None
        target = sheet and sheet.target
        fresh = targets.pictures != self._shown or self._window.damaged
        if not (fresh and isinstance(target, ColorTarget)):
            return False
        self._presenter.show(target.picture, wait=wait)
        self._shown, self._shown_size = targets.pictures, target.size
        return True

    def read_back(self, target: ColorTarget) -> NDArray[np.uint8]:
        """A picture as it would reach the screen, top row first."""
        pixels = np.frombuffer(self._presenter.read(target.picture), np.uint8)
        return pixels.reshape(*target.size[::-1], 4)[::-1]

    def _redraw(self) -> None:
        self.poll()
        if self._shown_size not in (None, self.pixel_size) and not self.minimized:
            self._listener.on_resize()

    def close(self) -> None:
        self._presenter.release()
        self._window.release()
