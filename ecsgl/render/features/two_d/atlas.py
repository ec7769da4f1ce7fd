"""Small images in one array of textures, so that what shows any of them is drawn together."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.core.memory.refcounts import Interner
from ecsgl.core.signals import untracked
from ecsgl.ecs.parts import Array, Part
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.images import single_level
from ecsgl.gpu.resources.resource import Changes, PartCopy
from ecsgl.gpu.table import GpuTable
from ecsgl.imaging import pixels
from ecsgl.maths.packing import Packer, Place, pack

LARGEST = 1024  # Along a side. A larger image has a texture of its own.
_LEAST_SIDE, _MOST_SIDE = 256, 2048
# Linear light in 16 bits. sRGB would take half the room, but a software rasteriser decodes it
# slowly, and 8 bits times a faint alpha leave few levels.
_TEXEL_BYTES = 8


class Atlas:
    """Shaders find a cell's place by its number in `places`, so packing afresh changes no draw.

    Cells need no gap between them, since shaders keep their samples inside one.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self.places = GpuTable(device, texels=1, of="sprite images and glyphs")
        self.texture: Any = None
        self._packer = Packer(0, 0)
        self._cells: Interner[Cell] = Interner()
        self._area = self._most = 0  # The bytes in cells: now, and at most since it was packed.

    @property
    def bytes(self) -> int:
        return _TEXEL_BYTES * self._packer.side**2 * self._packer.pages

    def add(self, cell: Cell) -> None:
        """Find room for a cell, and upload it."""
        cell.number = self._cells.hold(cell)
        self._area += cell.size
        self._most = max(self._most, self._area)
        place = self._packer.place(*cell.shape)
        if place is None:
            self._repack()
        else:
            self._put(cell, place)

    def remove(self, cell: Cell) -> None:
        if cell.number:
            self._cells.release(cell.number)
            self._area, cell.number = self._area - cell.size, 0

    def upload(self) -> None:
        """A program may name its texture while no cell is in view."""
        self.places.upload()
        if self.texture is None:
            self._allocate(1, 1)

    def tidy(self) -> None:
        """Give back memory once most of it is unused."""
        if self._area < self._most / 4 and (self._packer.side > _LEAST_SIDE or not self._area):
            self._device.context.activate()
            with self._device.checked("shrink the atlas of sprites"):
                self._repack()

    def write(self, cell: Cell, values: Array, x: int = 0, y: int = 0) -> None:
        rgba = pixels.linear16(pixels.to_rgba8(values))
        height, width = rgba.shape[:2]
        self.texture.write(
            rgba, (cell.place.x + x, cell.place.y + y, cell.place.page, width, height, 1)
        )
        self._device.stats.uploaded_bytes += rgba.nbytes

    def _put(self, cell: Cell, place: Place) -> None:
        cell.place = place
        row = np.array([(*place, 1 / self._packer.side)], np.float32)
        self.places.write(np.array([cell.number]), row)
        # A cell whose source has died or been resized is idle, and is never shown as it is.
        with untracked():
            if (image := cell.image()) is not None and image.size == cell.shape:
                self.write(cell, image.pixels)

    def _allocate(self, side: int, pages: int) -> None:
        device = self._device
        self.texture = device.keep(device.gl.texture_array((side, side, pages), 4, dtype="nu2"))
        single_level(device, self.texture)

    def _repack(self) -> None:
        device, cells = self._device, list(self._cells.numbers)
        device.discard(self.texture)
        self.texture, self._packer, self._most = None, Packer(0, 0), self._area
        if not cells:
            return
        most = min(_MOST_SIDE, device.max_size)
        packer, places = pack([cell.shape for cell in cells], _LEAST_SIDE, most)
        self._allocate(packer.side, packer.pages)
        self._packer = packer
        for cell, place in zip(cells, places, strict=True):
            self._put(cell, place)

    def release(self) -> None:
        self._device.discard(self.texture)
        self.texture, self._packer, self._most = None, Packer(0, 0), 0
        self.places.release()


class Cell(PartCopy):
    """An image's range in the atlas. It uploads the `image` again whenever it has to move."""

    def __init__(self, device: Device, atlas: Atlas, image: Callable[[], Image | None]) -> None:
        super().__init__(device)
        self._atlas, self.image = atlas, image
        self.number, self.shape, self.place = 0, (0, 0), Place(0, 0, 0)

    def _apply(self, part: Part, arrays: dict[str, Array], changes: Changes) -> None:
        values, regions = arrays["pixels"], changes["pixels"]
        if (values.shape[1], values.shape[0]) != self.shape:
            self._atlas.remove(self)
            self.shape = values.shape[1], values.shape[0]
            self.size = _TEXEL_BYTES * self.shape[0] * self.shape[1]
            self._atlas.add(self)
            return
        for rows, columns in regions or [(slice(0, None), slice(0, None))]:
            self._atlas.write(self, values[rows, columns], columns.start, rows.start)

    def release(self) -> None:
        self._atlas.remove(self)
