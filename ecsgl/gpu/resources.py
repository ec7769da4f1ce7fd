"""The GPU's copies of parts, which follow their edits in place, and samplers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import moderngl
import numpy as np

from ecsgl.core import pixels
from ecsgl.core.parts import Array, Part, Region
from ecsgl.gpu import raw
from ecsgl.gpu.device import Device


class Resource(ABC):
    """Something that the cache holds."""

    size = 0  # In bytes.

    @abstractmethod
    def release(self) -> None: ...


class Mirror(Resource):
    """A copy of a part. It holds no reference to it, so that a part's death can free it."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.source: object = None  # For the owner's weak reference to the part.
        self._revision: int | None = None

    def sync(self, part: Part) -> bool:
        """Upload what has changed since the last call. False if nothing has."""
        arrays = part.for_gpu()
        if self._revision == part.revision:
            return False
        known, self._revision = self._revision, None  # After a failure, start afresh.
        changes = dict.fromkeys(arrays) if known is None else part.changes_since(known)
        with self.device.checked(f"upload the {part.kind}"):
            self._apply(part, arrays, changes)
        self._revision = part.revision
        return True

    @abstractmethod
    def _apply(
        self, part: Part, arrays: dict[str, Array], changes: dict[str, list[Region] | None]
    ) -> None: ...


class VertexArrays(Mirror):
    """A buffer for each array of a part."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.buffers: dict[str, moderngl.Buffer] = {}
        self.formats: dict[str, str] = {}

    def _apply(
        self, part: Part, arrays: dict[str, Array], changes: dict[str, list[Region] | None]
    ) -> None:
        for name in self.buffers.keys() - arrays.keys():
            self.device.discard(self.buffers.pop(name))
        for name in changes.keys() & arrays.keys():
            for region in changes[name] or [()]:
                rows = np.ascontiguousarray(part.encode(name, arrays[name][region]))
                if region:
                    self.buffers[name].write(rows, region[0].start * rows[0].nbytes)
                else:
                    self._replace(name, rows)
                self.device.stats.uploaded_bytes += rows.nbytes
        self.size = sum(buffer.size for buffer in self.buffers.values())

    def _replace(self, name: str, rows: Array) -> None:
        self.formats[name] = f"{rows[0].size}{rows.dtype.kind}4"
        if name in self.buffers:
            self.buffers[name].orphan(rows.nbytes)
            self.buffers[name].write(rows)
        else:
            self.buffers[name] = self.device.keep(self.device.gl.buffer(rows))

    def release(self) -> None:
        self.device.discard(*self.buffers.values())


class ColorImage(Mirror):
    """Pixels as an sRGB texture with mipmaps."""

    def __init__(self, device: Device, *, premultiply: bool) -> None:
        super().__init__(device)
        self._premultiply = premultiply
        self.texture: Any = None

    def _apply(
        self, part: Part, arrays: dict[str, Array], changes: dict[str, list[Region] | None]
    ) -> None:
        source, device = arrays["pixels"], self.device
        height, width = source.shape[:2]
        if self.texture is None or self.texture.size != (width, height):
            device.check_size("A Texture", (width, height))
            texture = device.gl.texture((width, height), 4, internal_format=raw.SRGB8_ALPHA8)
            device.discard(self.texture)
            self.texture = device.keep(texture)
            levels = range(max(width, height).bit_length())
            self.size = sum(4 * max(1, width >> k) * max(1, height >> k) for k in levels)
        for rows, columns in changes["pixels"] or [(slice(0, height), slice(0, width))]:
            rgba = pixels.to_rgba8(source[rows, columns])
            rgba = pixels.premultiplied(rgba) if self._premultiply else np.ascontiguousarray(rgba)
            self.texture.write(rgba, (columns.start, rows.start, rgba.shape[1], rgba.shape[0]))
            device.stats.uploaded_bytes += rgba.nbytes
        self.texture.build_mipmaps()

    def release(self) -> None:
        self.device.discard(self.texture)


class VolumeImage(Mirror):
    """Voxels as a 3D texture of floats, whose width runs along k."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.texture: Any = None

    def _apply(
        self, part: Part, arrays: dict[str, Array], changes: dict[str, list[Region] | None]
    ) -> None:
        voxels, device = arrays["values"], self.device
        if changes["values"] is None:
            device.check_size("A Volume", voxels.shape, device.info["GL_MAX_3D_TEXTURE_SIZE"])
        for region in changes["values"] or [tuple(slice(0, side) for side in voxels.shape)]:
            block = part.encode("values", voxels[region])
            form = (voxels.shape[::-1], f"f{block.itemsize}")
            if self.texture is None or (self.texture.size, self.texture.dtype) != form:
                texture = device.keep(device.gl.texture3d(form[0], 1, dtype=form[1]))
                device.discard(self.texture)
                self.texture, self.size = texture, voxels.size * block.itemsize
                texture.build_mipmaps(0, 0)  # One level is all it has, whatever a sampler wants.
            self.texture.write(block, (*(axis.start for axis in region[::-1]), *block.shape[::-1]))
            device.stats.uploaded_bytes += block.nbytes

    def release(self) -> None:
        self.device.discard(self.texture)


class Sampler(Resource):
    """A nearest sampler uses no mipmaps: it only ever gives colours that are in the image."""

    def __init__(self, device: Device, filter: str, wrap: str) -> None:
        self._device = device
        smooth = filter == "linear"
        sampler: Any = device.gl.sampler()
        self.sampler = device.keep(sampler)
        self.sampler.filter = (
            (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR) if smooth else (moderngl.NEAREST,) * 2
        )
        if smooth and not device.software and device.gl.max_anisotropy > 1:
            self.sampler.anisotropy = min(8.0, device.gl.max_anisotropy)
        for axis in raw.TEXTURE_WRAPS:
            device.raw("SamplerParameteri", self.sampler._glo, axis, raw.WRAP_MODES[wrap])

    def release(self) -> None:
        self._device.discard(self.sampler)
