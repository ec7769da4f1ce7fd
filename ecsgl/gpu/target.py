"""The framebuffers that a window is drawn into, and reading them back."""

from __future__ import annotations

import ctypes
import math
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device, R, Releasable

Rect = tuple[int, int, int, int]  # x, y, width and height in pixels, from the top left.

_NO_ENTITY = (ctypes.c_uint * 4)()
_NO_DEPTH = (ctypes.c_float * 4)(math.inf)


class Target:
    """Framebuffers of one size for one output."""

    framebuffer: moderngl.Framebuffer

    def __init__(self, device: Device, size: tuple[int, int], samples: int) -> None:
        self._device, self.size = device, size
        self._objects: list[Releasable] = []
        self._depths: tuple[moderngl.Texture, moderngl.Framebuffer] | None = None
        device.check_size("The picture", size)
        try:
            with device.checked("make a picture of {}x{} pixels".format(*size)):
                self._build(samples if samples > 1 else 0)
        except BaseException:
            self.release()
            raise

    def _build(self, samples: int) -> None:
        raise NotImplementedError

    def _clear(self, background: tuple[float, ...]) -> None:
        raise NotImplementedError

    def begin(self, rect: Rect | None, background: tuple[float, ...]) -> None:
        """Clear a rectangle, or everything, and draw into it from now on."""
        framebuffer = self.framebuffer
        framebuffer.viewport = framebuffer.scissor = self._from_bottom(rect)
        framebuffer.depth_mask = True
        framebuffer.use()
        self._clear(background)

    def resolve(self) -> None:
        """Make what was drawn since `begin` ready to be read."""

    def copy_depths(self) -> moderngl.Texture:
        """The depth buffer so far, as a texture that a shader can read."""
        device = self._device
        if self._depths is None:
            texture = self._own(device.gl.depth_texture(self.size))
            texture.compare_func, texture.filter = "", (moderngl.NEAREST, moderngl.NEAREST)
            if device.precise_depth:  # A blit needs equal formats. Setting the filter bound it.
                storage = (raw.DEPTH_COMPONENT32F, *self.size, 0, raw.DEPTH_COMPONENT, raw.FLOAT)
                device.raw("TexImage2D", raw.TEXTURE_2D, 0, *storage, None)
            self._depths = texture, self._own(device.gl.framebuffer(depth_attachment=texture))
        texture, copy = self._depths
        self.framebuffer.depth_mask = True
        device.raw("BindFramebuffer", raw.DRAW_FRAMEBUFFER, copy.glo)
        whole = (0, 0, *self.size)
        device.raw("BlitFramebuffer", *whole, *whole, raw.DEPTH_BUFFER_BIT, moderngl.NEAREST)
        self.framebuffer.use()
        return texture

    def release(self) -> None:
        self._device.discard(*self._objects)

    def _own(self, gl_object: R) -> R:
        self._objects.append(self._device.keep(gl_object))
        return gl_object

    def _depth_buffer(self, samples: int) -> moderngl.Renderbuffer:
        device = self._device
        depth = self._own(device.gl.depth_renderbuffer(self.size, samples=samples))
        if device.precise_depth:  # moderngl makes only 24-bit ones.
            device.raw("BindRenderbuffer", raw.RENDERBUFFER, depth.glo)
            storage = (raw.RENDERBUFFER, samples, raw.DEPTH_COMPONENT32F, *self.size)
            device.raw("RenderbufferStorageMultisample", *storage)
        return depth

    def _from_bottom(self, rect: Rect | None) -> Rect:
        x, y, width, height = rect or (0, 0, *self.size)
        return x, self.size[1] - y - height, width, height

    def _read(
        self,
        source: moderngl.Framebuffer,
        rect: Rect | None,
        attachment: int,
        channels: int,
        dtype: str,
    ) -> NDArray[Any]:
        viewport = self._from_bottom(rect)
        array = np.empty((viewport[3], viewport[2], channels), "u1" if dtype == "f1" else dtype)
        with self._device.checked("read the picture"):
            source.read_into(array, viewport, channels, attachment, dtype=dtype)
        return array[::-1].copy()


class ColorTarget(Target):
    """sRGB with premultiplied alpha. `picture` holds it, after `resolve` if it is multisampled."""

    def _build(self, samples: int) -> None:
        gl = self._device.gl

        def color(samples: int) -> moderngl.Texture:
            kind = raw.SRGB8_ALPHA8
            return self._own(gl.texture(self.size, 4, samples=samples, internal_format=kind))

        self.picture = color(0)
        drawn = color(samples) if samples else self.picture
        self.framebuffer = self._own(gl.framebuffer(drawn, self._depth_buffer(samples)))
        self._resolved = self._own(gl.framebuffer(self.picture)) if samples else self.framebuffer

    def _clear(self, background: tuple[float, ...]) -> None:
        red, green, blue, alpha = background
        self.framebuffer.clear(red, green, blue, alpha, depth=0.0)

    def resolve(self) -> None:
        if self._resolved is not self.framebuffer:
            # Only this rectangle: Mesa lets samples stray past it, where nothing clears them.
            self._resolved.scissor = self.framebuffer.scissor
            self._resolved.use()  # A blit obeys the scissor of whatever is in use.
            self._device.gl.copy_framebuffer(self._resolved, self.framebuffer)

    def read(self) -> NDArray[np.uint8]:
        return self._read(self._resolved, None, 0, 4, "f1")


class IdTarget(Target):
    """Entity, face and depth at the centre of each pixel."""

    def _build(self, samples: int) -> None:
        gl = self._device.gl
        ids = self._own(gl.texture(self.size, 2, dtype="u4"))
        depth = self._own(gl.texture(self.size, 1, dtype="f4"))
        self.framebuffer = self._own(gl.framebuffer([ids, depth], self._depth_buffer(0)))

    def _clear(self, background: tuple[float, ...]) -> None:
        self.framebuffer.clear(depth=0.0)
        self._device.raw("ClearBufferuiv", raw.COLOR, 0, _NO_ENTITY)
        self._device.raw("ClearBufferfv", raw.COLOR, 1, _NO_DEPTH)

    def read_ids(self, rect: Rect | None = None) -> NDArray[np.uint32]:
        return self._read(self.framebuffer, rect, 0, 2, "u4")

    def read_depth(self, rect: Rect | None = None) -> NDArray[np.float32]:
        return self._read(self.framebuffer, rect, 1, 1, "f4")[..., 0]
