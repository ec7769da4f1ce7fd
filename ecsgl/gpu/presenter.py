"""Copies a finished picture from the root context to a window."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device

if TYPE_CHECKING:
    from ecsgl.backends.desktop import DesktopWindow


class Presenter:
    """It calls GL itself, since moderngl cannot change what a framebuffer has attached."""

    def __init__(self, device: Device, window: DesktopWindow) -> None:
        self._device, self._window, self._call = device, window, raw.Raw(window)
        window.activate()
        source = (ctypes.c_uint * 1)()  # Contexts do not share framebuffers. It goes with this one.
        self._call("GenFramebuffers", 1, source)
        self._call("BindFramebuffer", raw.READ_FRAMEBUFFER, source[0])

    def show(self, picture: moderngl.Texture, *, wait: bool) -> None:
        call, whole = self._call, (0, 0, *picture.size)
        self._device.finish()  # Nothing less orders two contexts.
        self._window.activate()
        # What another context drew is sure to be seen only in a texture that is attached afresh.
        self._attach(picture.glo)
        # FRAMEBUFFER_SRGB is off in this context, so the bytes are copied as they are.
        call("BlitFramebuffer", *whole, *whole, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
        self._attach(0)
        call("Finish")  # The root context may now draw over the picture, or free it.
        self._window.swap(wait=wait)

    def _attach(self, texture: int) -> None:
        place = raw.READ_FRAMEBUFFER, raw.COLOR_ATTACHMENT0
        self._call("FramebufferTexture2D", *place, raw.TEXTURE_2D, texture, 0)
