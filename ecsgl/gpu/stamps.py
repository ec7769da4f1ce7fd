"""Blending each pixel of a translucent line once, however many of its segments cover it."""

from __future__ import annotations

import ctypes

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Draw
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import ColorTarget

_MOST = 2**21  # As in stamping.glsl.
_NONE = (ctypes.c_float * 1)()


class Stamps:
    """A spare depth buffer serves as a stencil, which only pictures with such lines pay for.

    Each instance writes a higher number than the last, and passes only where the buffer has a
    lower one. Its shader tests the real depths, in a copy.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self.reset()

    def reset(self) -> None:
        """Have the next draw clear the buffer."""
        self._used = _MOST

    def draw(self, target: ColorTarget, draw: Draw, slots: Stream, first: int, count: int) -> None:
        gl, framebuffer = self._device.gl, target.stencil
        framebuffer.viewport = framebuffer.scissor = target.framebuffer.scissor
        framebuffer.use()
        try:
            gl.depth_func = ">"
            step = 1 if draw.singly else count
            for place in range(first, first + count, step):
                instances = (draw.rows or 1) * step
                if self._used + instances >= _MOST:
                    self._device.raw("ClearBufferfv", raw.DEPTH, 0, _NONE)
                    self._used = 0
                if stamp := draw.program.members.get("first_stamp"):
                    stamp.value = self._used + 1
                draw.render(slots, place, step)
                self._used += instances
        finally:
            gl.depth_func = ">="
            target.framebuffer.use()
