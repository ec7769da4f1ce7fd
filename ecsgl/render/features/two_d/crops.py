"""The crop table: for each entity, a map from its own space to -1 to 1 across what it may show in.

A row has the two rows of that matrix, and of a second for crops at another angle than the nearest.
So zeros crop nothing.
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
        self.table = GpuTable(scene.device, texels=4, needed=scene.store.end)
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
        low, high = np.full((2 * len(slots), 2), -_FAR), np.full((2 * len(slots), 2), _FAR)
        frames = np.full(len(low), -1)  # For each box, the nearest crop, whose space it is in.
        for level, (rows, owners) in enumerate(transforms.hierarchy.ancestry(slots)):
            has = sizes[owners].any(axis=1) & ~(backdrops[slots[rows]] & (level == 1))
            rows, owners = 2 * rows[has], owners[has]
            if len(outer := (frames[rows] >= 0).nonzero()[0]):
                turn, _ = _relative(transforms[owners[outer]], transforms[frames[rows[outer]]])
                rows[outer] += np.count_nonzero(abs(turn) > 1e-9, axis=(1, 2)) > 2
            frames[rows] = np.where(frames[rows] < 0, owners, frames[rows])
            turn, centre = _relative(transforms[owners], transforms[frames[rows]])
            centre += np.einsum("nij,nj->ni", turn, offsets[owners])
            half = np.where(sizes[owners] > 0, sizes[owners] / 2, _FAR)
            reach = np.einsum("nij,nj->ni", np.where(abs(turn) > 1e-9, abs(turn), 0), half)
            low[rows], high[rows] = (
                np.fmax(low[rows], centre - reach),
                np.fmin(high[rows], centre + reach),
            )
        rows, values = (frames >= 0).nonzero()[0], np.zeros((len(frames), 2, 4))
        half = (high - low)[rows] / 2
        turn, shift = _relative(transforms[slots[rows // 2]], transforms[frames[rows]])
        values[rows, :, :2] = turn
        values[rows, :, 2] = shift - np.where(half > 0, low[rows] + half, 1e9)
        values[rows] *= ((half < _FAR / 1e6) / half.clip(1e-9))[..., None]
        return np.nan_to_num(values).reshape(-1, 16).astype(np.float32)


def _relative(inner: Floats, outer: Floats) -> tuple[Floats, Floats]:
    """The 2D matrices and shifts from the spaces of some world matrices to those of others."""
    (a, b), (c, d) = outer[:, :2, :2].transpose(1, 2, 0)
    inverse = (np.array([(d, -b), (-c, a)]) / (a * d - b * c)).transpose(2, 0, 1)
    return inverse @ inner[:, :2, :2], np.einsum("nij,nj->ni", inverse, (inner - outer)[:, :2, 3])
