"""Copies a finished picture from the root context to a window."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.srgb_copy import SrgbCopy, blits_srgb

if TYPE_CHECKING:
    from ecsgl.backends.desktop import DesktopWindow


class Presenter:
    """It calls GL itself, since moderngl cannot change what a framebuffer has attached."""

    def __init__(self, device: Device, window: DesktopWindow) -> None:
        self._device, self._window, self._call = device, window, raw.Raw(window)
        self._copy = None if blits_srgb(device) else SrgbCopy(self._call, 0)
        window.activate()
        source = (ctypes.c_uint * 1)()  # Contexts do not share framebuffers. It goes with this one.
        self._call("GenFramebuffers", 1, source)
        self._source = source[0]

    def show(self, picture: moderngl.Texture, *, wait: bool) -> None:
        self._window.show(lambda: self.copy(picture), wait=wait)

    def show_black(self) -> None:
        self._window.show(lambda: self._call("Clear", raw.COLOR_BUFFER_BIT), wait=False)

    def copy(self, picture: moderngl.Texture) -> None:
        """Put it in the back buffer. FRAMEBUFFER_SRGB is off there, so GL encodes nothing."""
        call, whole = self._call, (0, 0, *picture.size)
        self._device.finish()  # Nothing less orders two contexts.
        self._window.activate()
        # What another context drew is sure to be seen only in a texture that is bound afresh.
        if self._copy:
            call("Viewport", *whole)
            self._copy.draw(picture, encode=True)
        else:
            call("BindFramebuffer", raw.READ_FRAMEBUFFER, self._source)
            self._attach(picture.glo)
            call("BlitFramebuffer", *whole, *whole, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
            self._attach(0)
        call("Finish")  # The root context may now draw over the picture, or free it.

    def read(self, size: tuple[int, int]) -> bytes:
        """The back buffer's RGBA, bottom row first."""
        self._window.activate()
        pixels = (ctypes.c_ubyte * (4 * size[0] * size[1]))()
        self._call("BindFramebuffer", raw.READ_FRAMEBUFFER, 0)
        self._call("ReadPixels", 0, 0, *size, raw.RGBA, raw.UNSIGNED_BYTE, pixels)
        return bytes(pixels)

    def release(self) -> None:
        """Contexts share their programs, so this one's would outlive it."""
        if self._copy:
            self._window.activate()
            self._copy.release()

    def _attach(self, texture: int) -> None:
        place = raw.READ_FRAMEBUFFER, raw.COLOR_ATTACHMENT0
        self._call("FramebufferTexture2D", *place, raw.TEXTURE_2D, texture, 0)
