"""Blending each pixel of a translucent line once, however many of its segments cover it."""

from __future__ import annotations

import ctypes

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Draw
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import Target

# A stamp is four steps of a depth's bits, which count from the least normal float up to 1.
_LEAST, _END = 0x00800000 // 4, 0x3F800000 // 4
MOST = _END - _LEAST
_NONE = (ctypes.c_float * 1)()


class Stamps:
    """A spare depth buffer serves as a stencil, which only pictures with such lines pay for.

    Each instance writes a higher number than the last, and passes only where the buffer has a
    lower one. In 3D, its shader tests the real depths, in a copy.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self.reset()

    def reset(self) -> None:
        """Have the next draw clear the buffer."""
        self._used = MOST

    def draw(self, target: Target, draw: Draw, slots: Stream, first: int, count: int) -> None:
        gl, each = self._device.gl, draw.pipeline.stamps * (draw.rows or 1)
        framebuffer = target.stencil(drawn := gl.fbo)
        framebuffer.viewport, framebuffer.scissor = drawn.viewport, drawn.scissor
        framebuffer.use()
        try:
            gl.depth_func = ">"
            gl.enable(moderngl.DEPTH_TEST)
            step = 1 if draw.singly else max(1, (MOST - 1) // each)
            for place in range(first, first + count, step):
                entities = min(step, first + count - place)
                if self._used + each * entities >= MOST:
                    self._device.raw("ClearBufferfv", raw.DEPTH, 0, _NONE)
                    self._used = 0
                if stamp := draw.program.members.get("first_stamp"):
                    stamp.value = _LEAST + self._used
                draw.render(slots, place, entities)
                self._used += each * entities
        finally:
            gl.depth_func = ">="
            if not draw.pipeline.depth_test:
                gl.disable(moderngl.DEPTH_TEST)
            drawn.use()
