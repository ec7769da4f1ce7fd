"""The crop table: for each entity, the rectangle of its own space that it may show in.

A row is that one's centre, and the inverse of its half size. So zeros crop nothing.
"""

from __future__ import annotations

import numpy as np

from ecsgl.components.two_d.crop import Crop
from ecsgl.core.membership import among
from ecsgl.core.signals import Value
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Mask, Rows, merge
from ecsgl.render.scene.batch_keys import SPACES
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SlotChanges

_FAR = 1e18


class Crops:
    def __init__(self, scene: RenderWorld) -> None:
        self._scene = scene
        self.table = GpuTable(scene.device, texels=1, needed=scene.store.end)
        self.spaces = Value(frozenset[str]())  # Those that have ever had any.
        self._written: list[DirtyReader] = []
        self._cropped = NO_ROWS

    def update(self, changes: SlotChanges) -> None:
        scene = self._scene
        if (crops := scene.store.tables.get(Crop)) is None:
            return
        if not self._written:
            self._written = [marks.reader() for marks in crops.written]
            slots = np.arange(scene.store.end())
        else:
            edited = merge(*(reader.take() for reader in self._written))
            slots = merge(scene.transforms.hierarchy.with_descendants(edited), changes.restructured)
        slots = merge(slots, changes.moved[among(changes.moved, self._cropped)])
        if not len(slots):
            return
        rows = self._rows(slots, *crops.arrays)
        cropped = slots[rows.any(axis=1)]
        self._cropped = merge(self._cropped[~among(self._cropped, slots)], cropped)
        scene.gpu.shape.notify_rows(self.table.write(slots, rows))
        numbers = np.unique(scene.keys.space[scene.keys.of.raw[cropped]]).tolist()
        self.spaces.set(self.spaces.get().union(map(SPACES.__getitem__, numbers)))

    def _rows(self, slots: Rows, sizes: Floats, offsets: Floats, backdrops: Mask) -> Floats:
        transforms = self._scene.transforms
        low, high = np.full((len(slots), 2), -_FAR), np.full((len(slots), 2), _FAR)
        for level, (rows, owners) in enumerate(transforms.hierarchy.ancestry(slots)):
            has = sizes[owners].any(axis=1) & ~(backdrops[slots[rows]] & (level == 1))
            rows, owners = rows[has], owners[has]
            own, outer = transforms[slots[rows]][:, :2], transforms[owners][:, :2]
            (a, b), (c, d) = own[..., :2].transpose(1, 2, 0)
            inverse = (np.array([(d, -b), (-c, a)]) / (a * d - b * c)).transpose(2, 0, 1)
            centre = outer[..., 3] + np.einsum("nij,nj->ni", outer[..., :2], offsets[owners])
            centre = np.einsum("nij,nj->ni", inverse, centre - own[..., 3])
            half = np.where(sizes[owners] > 0, sizes[owners] / 2, _FAR)
            turn = abs(inverse @ outer[..., :2])
            reach = np.einsum("nij,nj->ni", np.where(turn > 1e-9, turn, 0), half)
            low[rows], high[rows] = (
                np.fmax(low[rows], centre - reach),
                np.fmin(high[rows], centre + reach),
            )
        half = (high - low) / 2
        bounded, centre = half < _FAR / 1e6, np.where(half > 0, low + half, 1e9)
        values: Floats = np.hstack([centre * bounded, bounded / half.clip(1e-9)])
        return values.astype(np.float32)
