"""Render targets, and reading them back."""

from __future__ import annotations

import ctypes
import math
from functools import cached_property
from types import SimpleNamespace
from typing import Any, cast

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.gpu import raw, srgb_copy
from ecsgl.gpu.device import Device, R, Releasable
from ecsgl.gpu.readback.pool import ReadbackPool

Rect = tuple[int, int, int, int]  # x, y, width and height in pixels, from the top left.
_HAZE = 2**31  # Added to the face in the ids of a volume or particle that is under half opaque.

_NO_ENTITY = (ctypes.c_uint * 4)()
_NO_DEPTH = (ctypes.c_float * 4)(math.inf)


class Target:
    """A render target: framebuffers of one size and format."""

    framebuffer: moderngl.Framebuffer
    textures: Any = ()  # What can be sampled, after `resolve`.
    blends = False
    region: Rect | None = None  # If set, `begin` clears and lets draws reach only this.

    def __init__(self, device: Device, size: tuple[int, int], samples: int) -> None:
        self._device, self.size, self.samples = device, size, samples
        self._objects: list[Releasable] = []
        self._copies: dict[str, tuple[moderngl.Texture, moderngl.Framebuffer]] = {}
        self._stencils: dict[int, moderngl.Framebuffer] = {}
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

    def begin(self, rect: Rect | None, background: tuple[float, ...] | None) -> None:
        """Draw into a rectangle, or everything, from now on. With a background, clear it first."""
        framebuffer = self.framebuffer
        framebuffer.viewport = self._from_bottom(rect)
        framebuffer.scissor = self._from_bottom(self.region or rect)
        framebuffer.use()
        if background is not None:
            framebuffer.depth_mask = True
            self._clear(background)

    def resolve(self) -> None:
        """Make what was drawn since `begin` ready to be read."""

    def overwrite(self, rect: Rect | None) -> None:
        """Draw straight into a rectangle of what has been resolved, which is not cleared."""
        raise NotImplementedError

    def copy_depths(self, name: str) -> moderngl.Texture:
        """The depth buffer so far, in the texture that it keeps under this name."""
        if name not in self._copies:
            texture = self._depth_texture("", moderngl.NEAREST)
            self._copies[name] = texture, self._depth_framebuffer(texture)
        (texture, copy), whole, call = self._copies[name], (0, 0, *self.size), self._device.raw
        self.framebuffer.depth_mask = True
        self.framebuffer.use()
        call("BindFramebuffer", raw.DRAW_FRAMEBUFFER, copy.glo)
        call("BlitFramebuffer", *whole, *whole, raw.DEPTH_BUFFER_BIT, moderngl.NEAREST)
        self.framebuffer.use()
        return texture

    def stencil(self, drawn: moderngl.Framebuffer) -> moderngl.Framebuffer:
        """The colours of one of its framebuffers, with a spare depth buffer of floats."""
        if drawn.glo not in self._stencils:
            gl, colors = self._device.gl, drawn.color_attachments
            with self._device.checked("draw translucent lines"):
                depths = self._depth_buffer(colors[0].samples, floats=True)
                self._stencils[drawn.glo] = self._own(gl.framebuffer(colors, depths))
        return self._stencils[drawn.glo]

    def release(self) -> None:
        self._device.discard(*self._objects)

    def _own(self, gl_object: R) -> R:
        self._objects.append(self._device.keep(gl_object))
        return gl_object

    def _depth_buffer(self, samples: int, *, floats: bool = False) -> moderngl.Renderbuffer:
        device = self._device
        depth = self._own(device.gl.depth_renderbuffer(self.size, samples=samples))
        if floats or device.precise_depth:  # moderngl makes only 24-bit ones.
            device.raw("BindRenderbuffer", raw.RENDERBUFFER, depth.glo)
            storage = (raw.RENDERBUFFER, samples, raw.DEPTH_COMPONENT32F, *self.size)
            device.raw("RenderbufferStorageMultisample", *storage)
        return depth

    def _depth_texture(self, compare: str, filter: int) -> moderngl.Texture:
        device = self._device
        texture = self._own(device.gl.depth_texture(self.size))
        texture.compare_func, texture.filter = compare, (filter, filter)
        texture.repeat_x = texture.repeat_y = False
        if device.precise_depth:  # As `_depth_buffer`. Setting the filter has bound the texture.
            storage = (raw.DEPTH_COMPONENT32F, *self.size, 0, raw.DEPTH_COMPONENT, raw.FLOAT)
            device.raw("TexImage2D", raw.TEXTURE_2D, 0, *storage, None)
        return texture

    def _depth_framebuffer(self, depths: moderngl.Texture) -> moderngl.Framebuffer:
        gl = self._device.gl
        unread = [self._own(gl.renderbuffer(self.size, 1))] if self._device.needs_color else []
        return self._own(gl.framebuffer(unread, depths))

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
        shape, kind = (viewport[3], viewport[2], channels), "u1" if dtype == "f1" else dtype
        array: NDArray[Any] = np.empty(shape, kind)
        with self._device.checked("read the picture"):
            source.read_into(array, viewport, channels, attachment, dtype=dtype)
        return array[::-1]


class ColorTarget(Target):
    """sRGB with premultiplied alpha. `picture` holds it, after `resolve` if it is multisampled."""

    dtype, internal_format = "f1", cast(int | None, raw.SRGB8_ALPHA8)
    blends = True

    def _build(self, samples: int) -> None:
        self._depth = self._depth_buffer(samples)
        self.framebuffer, self._resolved = self._pair([(4, self.dtype, self.internal_format)])
        self.picture: Any = self._resolved.color_attachments[0]
        self.textures = (self.picture,)
        self._oit: tuple[moderngl.Framebuffer, moderngl.Framebuffer] | None = None

    def _pair(
        self, formats: list[tuple[int, str, int | None]]
    ) -> tuple[moderngl.Framebuffer, moderngl.Framebuffer]:
        """A framebuffer to draw in, and one to read: the same, without multisampling."""
        gl, samples = self._device.gl, self._depth.samples

        def textures(samples: int) -> list[Any]:
            return [
                self._own(
                    gl.texture(
                        self.size, channels, samples=samples, dtype=dtype, internal_format=kind
                    )
                )
                for channels, dtype, kind in formats
            ]

        plain = textures(0)
        for texture in plain:
            texture.repeat_x = texture.repeat_y = False
        drawn = self._own(gl.framebuffer(textures(samples) if samples else plain, self._depth))
        return drawn, self._own(gl.framebuffer(plain)) if samples else drawn

    def _clear(self, background: tuple[float, ...]) -> None:
        red, green, blue, alpha = background
        self.framebuffer.clear(red, green, blue, alpha, depth=0.0)

    def resolve(self) -> None:
        self._resolve(self.framebuffer, self._resolved)

    def _resolve(self, drawn: moderngl.Framebuffer, plain: moderngl.Framebuffer) -> None:
        if plain is not drawn:
            # Only this rectangle: Mesa lets samples stray past it, where nothing clears them.
            plain.scissor = self.framebuffer.scissor
            plain.use()  # A blit obeys the scissor of whatever is in use.
            source: Any = drawn.color_attachments[0]
            if source.dtype == "f1" and not srgb_copy.blits_srgb(self._device):
                plain.viewport = plain.scissor
                self._srgb_copy.draw(source)
            else:
                self._device.gl.copy_framebuffer(plain, drawn)

    def overwrite(self, rect: Rect | None) -> None:
        self._resolved.viewport = self._resolved.scissor = self._from_bottom(rect)
        self._resolved.use()

    def begin_oit(self) -> None:
        """Draw into the accumulation images of OIT, behind the same depths."""
        self._oit = self._oit or self._pair([(4, "f2", None), (1, "f2", None)])
        sums = self._oit[0]
        sums.viewport = sums.scissor = self.framebuffer.scissor
        sums.depth_mask = False
        sums.use()
        sums.clear(0, 0, 0, 1)

    def end_oit(self) -> tuple[Any, ...]:
        """The textures of accumulated colour, and of weight."""
        assert self._oit is not None
        self._resolve(*self._oit)
        self.framebuffer.use()
        return tuple(self._oit[1].color_attachments)

    def copy_from(self, other: ColorTarget) -> None:
        """Make `picture` equal that of another of its size."""
        self.overwrite(None)
        if srgb_copy.blits_srgb(self._device):
            call, whole = self._device.raw, (0, 0, *self.size)
            call("BindFramebuffer", raw.READ_FRAMEBUFFER, other._resolved.glo)
            call("ReadBuffer", raw.COLOR_ATTACHMENT0)
            call("BlitFramebuffer", *whole, *whole, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
        else:
            self._srgb_copy.draw(other.picture)
        self.framebuffer.use()

    def copy_to(self, other: moderngl.Framebuffer, rect: Rect) -> None:
        """Copy a rectangle of `picture`, with its top row first."""
        x, y, width, height = self._from_bottom(rect)
        other.use()
        if srgb_copy.blits_srgb(self._device):
            call, corners = self._device.raw, (x, y + height, x + width, y, 0, 0, width, height)
            call("BindFramebuffer", raw.READ_FRAMEBUFFER, self._resolved.glo)
            call("ReadBuffer", raw.COLOR_ATTACHMENT0)  # Reading depths leaves it at none.
            call("BlitFramebuffer", *corners, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
        else:
            self._srgb_copy.draw(self.picture, (x, y + height - 1, -1))
        self.framebuffer.use()

    @cached_property
    def _srgb_copy(self) -> srgb_copy.SrgbCopy:
        copy = srgb_copy.SrgbCopy.lease(self._device)
        self._own(SimpleNamespace(release=copy.release))  # The device frees an object only once.
        return copy

    @cached_property
    def readback_pool(self) -> ReadbackPool:
        """For arrays of its size, with four bytes a pixel."""
        return ReadbackPool(4 * self.size[0] * self.size[1])

    def read_depth_buffer(self) -> NDArray[np.float32]:
        return self._read_whole(self.framebuffer, -1, 1, "f4")[..., 0]

    def read(self, rect: Rect | None = None) -> NDArray[np.uint8]:
        if rect is None:
            return self._read_whole(self._resolved, 0, 4, "f1")
        return self._read(self._resolved, rect, 0, 4, "f1").copy()

    def read_strips(self, count: int) -> NDArray[np.uint8]:
        """As `read`, cut into upright strips of equal width, with each below the one before."""
        return self._read_whole(self._resolved, 0, 4, "f1", count)

    def read_into(self, buffer: moderngl.Buffer) -> None:
        """Have the GPU copy `picture`, bottom row first. This does not wait for it."""
        self._resolved.read_into(buffer, (0, 0, *self.size), 4)

    def _read_whole(
        self,
        source: moderngl.Framebuffer,
        attachment: int,
        channels: int,
        dtype: str,
        strips: int = 1,
    ) -> NDArray[Any]:
        """As `_read`, but in C order and on spare memory."""
        device, width, height = self._device, self.size[0] // strips, self.size[1]
        shape, kind = (strips, height, width, channels), "u1" if dtype == "f1" else dtype
        array = self.readback_pool.empty(shape, kind)
        if device.reads_upright:
            device.raw("PixelStorei", raw.PACK_INVERT, 1)
        try:
            with device.checked("read the picture"):
                for index, strip in enumerate(array):
                    rect = index * width, 0, width, height
                    source.read_into(strip, rect, channels, attachment, dtype=dtype)
        finally:
            if device.reads_upright:
                device.raw("PixelStorei", raw.PACK_INVERT, 0)
        if not device.reads_upright:
            flipped, array = array[:, ::-1], self.readback_pool.empty(shape, kind)
            array[...] = flipped
        return array.reshape(-1, width, channels)


class FloatTarget(ColorTarget):
    """HDR colour, for post-processing to work on."""

    dtype, internal_format = "f2", None

    def read_radiance(self) -> NDArray[np.float32]:
        """Additive light may have added up to infinity, which is held to the largest half float."""
        return self._read(self._resolved, None, 0, 4, "f4")[..., :3].clip(None, 65504)


class ImageTarget(Target):
    """One texture of any format, with no depths."""

    blends = True

    def __init__(self, device: Device, size: tuple[int, int], channels: int, dtype: str) -> None:
        self._format = channels, dtype
        super().__init__(device, size, 1)

    def _build(self, samples: int) -> None:
        gl, (channels, dtype) = self._device.gl, self._format
        self.textures = (texture,) = (self._own(gl.texture(self.size, channels, dtype=dtype)),)
        texture.repeat_x = texture.repeat_y = False
        self.framebuffer = self._own(gl.framebuffer(texture))

    def overwrite(self, rect: Rect | None) -> None:
        self.begin(rect, None)

    def _clear(self, background: tuple[float, ...]) -> None:
        self.framebuffer.clear(*background[:4])  # type: ignore[arg-type]


class DepthTarget(Target):
    """Depths alone, which shaders read."""

    def _build(self, samples: int) -> None:
        self.textures = (depths,) = (self._depth_texture("", moderngl.NEAREST),)
        self.framebuffer = self._depth_framebuffer(depths)

    def _clear(self, background: tuple[float, ...]) -> None:
        self.framebuffer.clear(depth=0.0)


class ShadowTarget(DepthTarget):
    """Depths alone, which shaders compare with their own."""

    def _build(self, samples: int) -> None:
        self.depths = self._depth_texture(">=", moderngl.LINEAR)
        self.framebuffer = self._depth_framebuffer(self.depths)


class ShadowAtlas(ShadowTarget):
    """Square shadow maps, whose places count from the bottom left.

    A vertex is rounded after its viewport's corner is added, so a map drawn in place would cover
    other texels at another place. Each is drawn at the origin, of a spare target if need be.
    """

    _spare: ShadowTarget | None = None

    def begin(self, rect: Rect | None, background: tuple[float, ...] | None) -> None:
        assert rect is not None
        self._place = x, y, side, _ = rect
        if (x or y) and (self._spare is None or self._spare.size[0] < side):
            self._drop_spare()
            self._spare = ShadowTarget(self._device, (side, side), 1)
        drawn = self._spare if self._spare and (x or y) else self
        Target.begin(drawn, (0, drawn.size[1] - side, side, side), background)

    def resolve(self) -> None:
        x, y, side, _ = self._place
        if self._spare and (x or y):
            self.framebuffer.scissor = self._place
            self.framebuffer.use()
            self._device.raw("BindFramebuffer", raw.READ_FRAMEBUFFER, self._spare.framebuffer.glo)
            corners = (0, 0, side, side, x, y, x + side, y + side)
            self._device.raw("BlitFramebuffer", *corners, raw.DEPTH_BUFFER_BIT, moderngl.NEAREST)

    def release(self) -> None:
        self._drop_spare()
        super().release()

    def _drop_spare(self) -> None:
        if self._spare is not None:
            self._spare.release()
        self._spare = None


class IdTarget(Target):
    """Entity, face, slot and instance, and depth, at the centre of each pixel."""

    formats: tuple[tuple[int, str], ...] = ((4, "u4"), (1, "f4"))

    def _build(self, samples: int) -> None:
        gl = self._device.gl
        self.textures = textures = [
            self._own(gl.texture(self.size, count, dtype=dtype)) for count, dtype in self.formats
        ]
        for texture in textures:
            texture.filter = moderngl.NEAREST, moderngl.NEAREST
            texture.repeat_x = texture.repeat_y = False
        self.framebuffer = self._own(gl.framebuffer(textures, self._depth_buffer(0)))

    def _clear(self, background: tuple[float, ...]) -> None:
        self.framebuffer.clear(depth=0.0)
        self._device.raw("ClearBufferuiv", raw.COLOR, 0, _NO_ENTITY)
        self._device.raw("ClearBufferfv", raw.COLOR, 1, _NO_DEPTH)

    def begin(self, rect: Rect | None, background: tuple[float, ...] | None) -> None:
        self._mask(geometry=True)
        super().begin(rect, background)

    def overwrite(self, rect: Rect | None) -> None:
        Target.begin(self, rect, None)
        self._mask(geometry=False)  # What is 2D has no depth or normal, and leaves the scene's.

    def _mask(self, *, geometry: bool) -> None:
        masks: Any = ((True,) * 4, *[(geometry,) * 4] * (len(self.formats) - 1))
        self.framebuffer.color_mask = masks

    def read_ids(
        self, rect: Rect | None = None, channels: int = 4, *, haze: bool = True
    ) -> NDArray[np.uint32]:
        """Without `haze`, a pixel is empty if it has only a haze."""
        ids = self._read(self.framebuffer, rect, 0, channels, "u4")
        if self._device.name == "NOOP":  # Mesa's driver for profiling gives any bits.
            ids.fill(0)
        if channels > 1 and (faint := ids[..., 1] >= _HAZE).any():
            ids[faint] = ids[faint] - np.array([0, _HAZE, 0, 0], np.uint32) if haze else 0
        return ids

    def read_depth(self, rect: Rect | None = None) -> NDArray[np.float32]:
        return self._read(self.framebuffer, rect, 1, 1, "f4")[..., 0]


class NormalTarget(IdTarget):
    formats = (*IdTarget.formats, (4, "f4"))

    def read_normals(self) -> NDArray[np.float32]:
        return self._read(self.framebuffer, None, 2, 4, "f4")[..., :3]
