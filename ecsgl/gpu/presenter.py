"""Copies a finished picture from the root context to a window."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
        with self._borrowed(picture) as draw:
            self._window.show(draw, wait=wait)

    def show_black(self) -> None:
        self._window.show(lambda: self._call("Clear", raw.COLOR_BUFFER_BIT), wait=False)

    def read(self, picture: moderngl.Texture) -> bytes:
        """Its RGBA as the back buffer gets it, bottom row first."""
        pixels = (ctypes.c_ubyte * (4 * picture.width * picture.height))()
        with self._borrowed(picture) as draw:
            draw()
            self._call("BindFramebuffer", raw.READ_FRAMEBUFFER, 0)
            self._call("ReadPixels", 0, 0, *picture.size, raw.RGBA, raw.UNSIGNED_BYTE, pixels)
        return bytes(pixels)

    @contextmanager
    def _borrowed(self, picture: moderngl.Texture) -> Iterator[Callable[[], None]]:
        """Make the window's context current, with a function that copies the picture there.

        Fences order the two contexts on the GPU, so the CPU waits for neither.
        """
        device, copied = self._device, []

        def draw() -> None:
            self.copy(picture)
            copied.append(_fence(self._call))  # Before the swap, which may wait for the screen.

        device.context.activate()
        drawn = _fence(device.raw)
        self._window.activate()
        _follow(self._call, drawn)
        try:
            yield draw
        finally:
            device.context.activate()
            for fence in copied:  # Only then may it draw over the picture, or free it.
                _follow(device.raw, fence)

    def copy(self, picture: moderngl.Texture) -> None:
        """Put it in the back buffer. FRAMEBUFFER_SRGB is off there, so GL encodes nothing."""
        call, whole = self._call, (0, 0, *picture.size)
        # What another context drew is sure to be seen only in a texture that is bound afresh.
        if self._copy:
            call("Viewport", *whole)
            self._copy.draw(picture, encode=True)
        else:
            call("BindFramebuffer", raw.READ_FRAMEBUFFER, self._source)
            self._attach(picture.glo)
            call("BlitFramebuffer", *whole, *whole, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
            self._attach(0)

    def release(self) -> None:
        """Contexts share their programs, so this one's would outlive it."""
        if self._copy:
            self._window.activate()
            self._copy.release()

    def _attach(self, texture: int) -> None:
        place = raw.READ_FRAMEBUFFER, raw.COLOR_ATTACHMENT0
        self._call("FramebufferTexture2D", *place, raw.TEXTURE_2D, texture, 0)


def _fence(call: raw.Raw) -> ctypes.c_void_p:
    fence = call("FenceSync", raw.SYNC_GPU_COMMANDS_COMPLETE, 0, returns=ctypes.c_void_p)
    call("Flush")  # Or another context might wait for one that never reaches the GPU.
    return ctypes.c_void_p(fence)


def _follow(call: raw.Raw, fence: ctypes.c_void_p) -> None:
    """Have the current context's later commands run after a fence, and free that."""
    call("WaitSync", fence, 0, raw.TIMEOUT_IGNORED)
    call("DeleteSync", fence)
