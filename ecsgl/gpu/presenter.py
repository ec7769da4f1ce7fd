"""Copies a finished picture from the root context to a window."""

from __future__ import annotations

from typing import TYPE_CHECKING

import moderngl

from ecsgl.gpu.device import Device, wrap

if TYPE_CHECKING:
    from ecsgl.backends.desktop import DesktopWindow


class Presenter:
    def __init__(self, device: Device, window: DesktopWindow) -> None:
        self._device, self._window = device, window
        self._gl = wrap(window)
        self._picture: moderngl.Texture | None = None
        self._source: moderngl.Framebuffer | None = None  # Contexts do not share framebuffers.

    def show(self, picture: moderngl.Texture, *, wait: bool) -> None:
        self._device.finish()  # Nothing less orders two contexts.
        self._window.activate()
        gl = self._gl
        if self._source is None or picture is not self._picture:
            if self._source is not None:
                self._source.release()
            shared = gl.external_texture(picture.glo, picture.size, 4, 0, "f1")
            self._picture, self._source = picture, gl.framebuffer(shared)
        gl.copy_framebuffer(gl.detect_framebuffer(0), self._source)
        gl.finish()  # The root context may now draw over the picture.
        self._window.swap(wait=wait)

    def close(self) -> None:
        self._gl.release()
