"""Fat boxes: what quads are culled by. One that is outgrown gains room to spare, so that a bar
that fills, or a number that counts, seldom has the bounds and the views look at it again."""

from __future__ import annotations

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, grown

_OUTWARD = np.array([[-1], [-1], [1], [1]], np.float32)
_LOOSEST = 32  # Times the size of its quad.


class FatBoxes:
    def __init__(self) -> None:
        # A column a slot: how far it reaches left, down, right and up. NaN until it is fitted.
        self._reach: Floats = np.zeros((4, 0), np.float32)

    def reset(self, slots: Rows, capacity: int) -> None:
        """Their next fit is exact."""
        self._reach = np.ascontiguousarray(grown(self._reach.T, capacity, np.nan).T)
        self._reach[:, slots] = np.nan

    def fit(self, slots: Rows, edges: Floats) -> Rows:
        """`edges` are left, bottom, right and top. Returns the slots whose boxes have changed."""
        old, new = self._reach[:, as_index(slots)], np.multiply(edges.T, _OUTWARD, order="C")
        spare, sizes = old - new, np.maximum(new[0] + new[2], new[1] + new[3])
        fits = (spare >= 0) & (spare <= _LOOSEST * sizes)
        if np.count_nonzero(fits) == fits.size:
            return NO_ROWS
        own: Rows = (~fits.all(axis=0)).nonzero()[0]
        self._reach[:, slots[own]] = new[:, own] + np.where(np.isnan(old[0, own]), 0, sizes[own])
        return slots[own]

    def of(self, slots: Rows) -> Floats:
        """(n, 2, 3). One that was never fitted is a point."""
        boxes, reach = np.zeros((len(slots), 2, 3)), self._reach.take(slots, axis=1, mode="clip")
        boxes[..., :2] = np.where(np.isnan(reach), 0, reach * _OUTWARD).T.reshape(-1, 2, 2)
        return boxes
