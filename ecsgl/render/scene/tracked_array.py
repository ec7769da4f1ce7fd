"""Arrays by slot whose readers are recorded, row by row."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.signals import RowSignal
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, grown


class TrackedArray:
    """Indexing it gives a copy, and makes those rows a dependency. `raw` is for its writer."""

    def __init__(self, raw: NDArray[Any]) -> None:
        self.raw, self.signal = raw, RowSignal()

    def __getitem__(self, slots: Any) -> NDArray[Any]:
        if isinstance(slots, np.ndarray):
            self.signal.track_rows(slots)
        else:
            self.signal.track_row(slots)
        rows: NDArray[Any] = self.raw.take(slots, axis=0)
        return rows

    def reserve(self, capacity: int) -> None:
        self.raw = grown(self.raw, capacity)

    def write(self, slots: Rows, values: NDArray[Any]) -> Rows:
        """For one number a row. Returns the slots that it changed."""
        changed: Rows = slots[self.raw[slots] != values]
        self.raw[slots] = values
        self.signal.notify_rows(changed)
        return changed


class TrackedMatrices:
    """World matrices, in two halves, since most that moves does not turn."""

    def __init__(self) -> None:
        self.bases, self.origins = TrackedArray(np.zeros((0, 3, 3))), TrackedArray(np.zeros((0, 3)))

    def __getitem__(self, slots: Any) -> Floats:
        """(..., 3, 4), for a slot or an array of them."""
        return np.concatenate([self.bases[slots], self.origins[slots][..., None]], axis=-1)
