"""Where each entity is in the world."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import grown


class Matrices:
    """By slot. The two halves lie apart, since most that moves does not turn."""

    def __init__(self) -> None:
        self.bases = np.zeros((0, 3, 3))
        self.origins = np.zeros((0, 3))

    def reserve(self, capacity: int) -> None:
        self.bases = grown(self.bases, capacity, np.eye(3))
        self.origins = grown(self.origins, capacity)

    def __getitem__(self, slots: Any) -> Floats:
        """A copy of whole (..., 3, 4) matrices, for a slot or an array of them."""
        bases, origins = self.bases.take(slots, axis=0), self.origins.take(slots, axis=0)
        return np.concatenate([bases, origins[..., None]], axis=-1)
