"""The GPU's copies of images."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.ecs.parts import Array, Part
from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.resource import Changes, PartCopy, Resource
from ecsgl.gpu.state import SCRATCH_UNIT
from ecsgl.imaging import pixels


class FlatImage(PartCopy):
    """Pixels as a 2D texture, with mipmaps unless they are integers.

    The usage says how they are read: as an sRGB "color", perhaps "premultiplied"; as "linear"
    RGBA; or channel for channel, as "float" or "integer".
    """

    def __init__(self, device: Device, usage: str) -> None:
        super().__init__(device)
        self._usage = usage
        self.texture: Any = None

    def _apply(self, part: Part, arrays: dict[str, Array], changes: Changes) -> None:
        source = arrays["pixels"]
        height, width = source.shape[:2]
        self.device.check_size("A Texture", (width, height))
        for rows, columns in changes["pixels"] or [(slice(0, height), slice(0, width))]:
            block = np.ascontiguousarray(self._encode(source[rows, columns]))
            kind = block.dtype.kind if self._usage == "integer" else "f"
            self._allocate((width, height), block.shape[2], f"{kind}{block.itemsize}")
            self.texture.write(block, (columns.start, rows.start, block.shape[1], block.shape[0]))
            self.device.stats.uploaded_bytes += block.nbytes
        if self._usage != "integer":
            self.texture.build_mipmaps()

    def _encode(self, values: Array) -> Array:
        if self._usage == "integer" or (self._usage == "float" and values.dtype in ("u1", "f4")):
            return np.atleast_3d(values)
        if self._usage == "float":
            return np.atleast_3d(values).astype(np.float32) / pixels.full_scale(values)
        rgba = pixels.to_rgba8(values)
        return pixels.premultiplied(rgba) if self._usage == "premultiplied" else rgba

    def _allocate(self, size: tuple[int, int], channels: int, dtype: str) -> None:
        old, device = self.texture, self.device
        if old is not None and (old.size, old.components, old.dtype) == (size, channels, dtype):
            return
        kind = raw.SRGB8_ALPHA8 if self._usage in ("color", "premultiplied") else None
        self.texture = device.keep(
            device.gl.texture(size, channels, dtype=dtype, internal_format=kind)
        )
        device.discard(old)
        levels = range(1 if self._usage == "integer" else max(size).bit_length())
        texels = sum(max(1, size[0] >> level) * max(1, size[1] >> level) for level in levels)
        self.size = texels * channels * int(dtype[1])

    def release(self) -> None:
        self.device.discard(self.texture)


class RenderTextureImage(FlatImage):
    """A copy of what a view has drawn, turned so that its top row is first."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, "premultiplied")

    def _apply(self, part: Any, arrays: dict[str, Array], changes: Changes) -> None:
        place = part.source.locate()
        self._allocate(place[1][2:] if place else (1, 1), 4, "f1")
        copy = self.device.keep(self.device.gl.framebuffer(self.texture))
        self.device.discard(copy)
        if place:
            place[0].copy_to(copy, place[1])
        else:
            copy.clear(0, 0, 0, 1)
        self.texture.build_mipmaps()


class ImageStack(Resource):
    """Images as the layers of an array texture, each enlarged to the widest and the tallest."""

    def __init__(self, device: Device, layers: list[Array], usage: str, crisp: bool) -> None:
        from PIL import Image

        height, width = np.max([layer.shape[:2] for layer in layers], axis=0).tolist()
        device.check_size("A Texture", size := (width, height))
        method = Image.Resampling.NEAREST if crisp else Image.Resampling.BILINEAR
        # As CMYK, since Pillow would weigh the other channels by a fourth that it took for alpha.
        images = (
            Image.frombytes("CMYK", one.shape[1::-1], pixels.to_rgba8(one).tobytes())
            for one in layers
        )
        data, count = b"".join(one.resize(size, method).tobytes() for one in images), len(layers)
        self._device, self.size = device, len(data) * 4 // 3
        if usage == "color":
            self.texture = srgb_array(device, (*size, count))
        else:
            self.texture = device.keep(device.gl.texture_array((*size, count), 4))
        self.texture.write(data)
        self.texture.build_mipmaps()
        device.stats.uploaded_bytes += len(data)

    def release(self) -> None:
        self._device.discard(self.texture)


def single_level(device: Device, array: Any) -> None:
    """Bind an array of textures, and have it sampled without mipmaps until some are built."""
    array.use(SCRATCH_UNIT)
    device.raw("TexParameteri", raw.TEXTURE_2D_ARRAY, raw.TEXTURE_MAX_LEVEL, 0)


def srgb_array(device: Device, size: tuple[int, ...]) -> Any:
    """An array of sRGB textures, which moderngl cannot make. It is counted by the device."""
    texture = device.keep(device.gl.texture_array((size[0], size[1], size[2]), 4))
    single_level(device, texture)
    storage = (raw.SRGB8_ALPHA8, *size, 0, raw.RGBA, raw.UNSIGNED_BYTE, None)
    device.raw("TexImage3D", raw.TEXTURE_2D_ARRAY, 0, *storage)
    return texture
