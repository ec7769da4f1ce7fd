"""Each sprite's rectangle, and the part of its image that it shows, in a table on the GPU.

A row is 12 floats: left, bottom, right and top in the entity's space; the same edges in the
image's pixels; and the number of the image's link.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, cast

import numpy as np

from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, gather, grown, merge
from ecsgl.world.store import Store


class Sprites:
    def __init__(self, device: Device, store: Store) -> None:
        self._store, self._links = store, store.links["sprite"]
        self.table = GpuTable(device, texels=3, needed=store.end)
        self.shown: dict[int, tuple[int, bool]] = {}  # By link: its cell, and whether it is crisp.
        self.images = GpuTable(device, texels=1)  # The same, on the GPU.
        self._boxes = np.zeros((0, 2, 3), np.float32)  # By slot.
        self._sizes = np.zeros((1, 2))  # By link.

    @cached_property
    def _written(self) -> list[DirtyReader]:
        """Not before the first sprite, since a table has a row for every entity."""
        tables = self._store.table(Sprite), self._store.table(cast(Any, Flipbook))
        return [marks.reader() for table in tables for marks in table.written]

    def show(self, images: dict[int, tuple[int, bool]]) -> None:
        self.shown |= images
        rows = [(*image, 0, 0) for image in images.values()]
        self.images.write(np.array(list(images), np.intp), np.array(rows, np.float32))

    def resized(self, links: Rows) -> Rows:
        """Look again at some textures. Returns the slots of those that have another size."""
        self._sizes = grown(self._sizes, len(self._links.components))
        textures = map(self._links.components.__getitem__, links.tolist())
        sizes = np.array([texture.size if texture else (0, 0) for texture in textures])
        changed = links[(self._sizes[links] != sizes).any(axis=1)]
        self._sizes[links] = sizes
        return distinct(self._links.users_of(changed.tolist()))

    def update(self, restructured: Rows) -> Rows:
        """Returns the slots whose sprites have changed."""
        if not len(self._links):
            return NO_ROWS
        slots = merge(restructured, *(reader.take() for reader in self._written))
        if not len(slots := slots[self._links.of[slots] != 0]):
            return NO_ROWS
        size, anchor, flip_x, flip_y, region, sheet, frame = (
            gather(a, slots) for a in self._store.table(Sprite).arrays
        )
        links = self._links.of[slots]
        whole = self._sizes[links]
        corner = np.minimum(region[:, :2], whole)
        cell = np.minimum(np.where(region[:, 2:] > 0, region[:, 2:], whole), whole - corner) / sheet
        row, column = np.divmod(self._frames(slots, frame, sheet.prod(axis=1)), sheet[:, 0])
        corner += cell * np.column_stack([column, row])
        scale = np.nan_to_num(size / cell)
        size = cell * np.where(scale > 0, scale, np.where(scale[:, ::-1] > 0, scale[:, ::-1], 1))
        low = -anchor * size
        first, last = corner + cell * (0, 1), corner + cell * (1, 0)  # Images run downwards.
        flips = np.column_stack([flip_x, flip_y])
        rows = np.zeros((len(slots), 12), np.float32)
        rows[:, :9] = np.column_stack(
            [low, low + size, np.where(flips, last, first), np.where(flips, first, last), links]
        )
        self._boxes = grown(self._boxes, self._store.capacity)
        self._boxes[slots, :, :2] = rows[:, :4].reshape(-1, 2, 2)
        return self.table.write(slots, rows)

    def fill_boxes(self, slots: Rows, boxes: Floats) -> None:
        """Overwrite the boxes of those slots that have sprites."""
        if len(self._links):
            own = self._links.of[slots] != 0
            boxes[own] = self._boxes[slots[own]]

    def _frames(self, slots: Rows, frames: Floats, total: Floats) -> Floats:
        """A flipbook's frame counts from the sprite's own."""
        books = self._store.table(cast(Any, Flipbook))
        first, count, fps, loop, time = (gather(array, slots) for array in books.arrays)
        count = np.maximum(np.where(count > 0, count, total - first), 1)
        passed = np.nan_to_num(np.floor(time * fps + 1e-6))
        within = np.where(loop, passed % count, passed.clip(0, count - 1))
        shown: Floats = (frames + first + within) % total
        return shown

    def release(self) -> None:
        self.table.release()
        self.images.release()
