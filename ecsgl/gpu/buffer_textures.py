"""Buffer textures, which moderngl lacks: of tables, and of the arrays that a shader pulls."""

from __future__ import annotations

import ctypes

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.state import SCRATCH_UNIT


class BufferView:
    """A buffer as shaders read it, in texels of some format."""

    def __init__(self, device: Device, buffer: moderngl.Buffer, format: int) -> None:
        self._raw, self._name = device.raw, (ctypes.c_uint * 1)()
        self._bound, self.buffer = device.tables_bound, buffer
        self._raw("GenTextures", 1, self._name)
        self.use(SCRATCH_UNIT)
        self._raw("TexBuffer", raw.TEXTURE_BUFFER, format, buffer.glo)

    def use(self, unit: int) -> None:
        if self._bound.get(unit) is not self._name:
            self._raw("ActiveTexture", raw.TEXTURE0 + unit)
            self._raw("BindTexture", raw.TEXTURE_BUFFER, self._name[0])
            self._bound[unit] = self._name

    def release(self) -> None:
        self._raw("DeleteTextures", 1, self._name)


class BufferTexture(BufferView):
    """With a buffer of its own, whose texels are four words."""

    def __init__(self, device: Device, size: int) -> None:
        super().__init__(device, device.gl.buffer(reserve=size, dynamic=True), raw.RGBA32UI)

    def release(self) -> None:
        super().release()
        self.buffer.release()
