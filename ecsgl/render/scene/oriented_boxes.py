"""Entities' boxes as they lie in the world, for those of which a sphere says too little."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, never
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows
from ecsgl.render.scene.bounds import Bounds
from ecsgl.render.scene.tracked_array import TrackedMatrices


class Oriented(NamedTuple):
    """The entities are the last axis."""

    low: Floats  # In their own spaces, as `Bounds.outer_boxes` has them.
    high: Floats
    origins: Floats
    inverses: Floats  # Of their bases.
    flat: Mask


class OrientedBoxes:
    """They are mostly floors and walls, so they are kept for as long as they are asked for."""

    def __init__(self, bounds: Bounds, matrix: TrackedMatrices) -> None:
        self._bounds, self._matrix = bounds, matrix
        self._kept = Shared[bytes, Derived[Oriented]](
            lambda slots: Derived(partial(self._find, np.frombuffer(slots, np.intp)), never),
            Derived.release,
        )

    def of(self, slots: Rows) -> Oriented:
        return self._kept.lease(slots.astype(np.intp).tobytes()).get()

    def _find(self, slots: Rows) -> Oriented:
        low, high = self._bounds.outer_boxes(slots).transpose(1, 2, 0)
        bases = self._matrix.bases[slots].transpose(2, 1, 0)
        with np.errstate(all="ignore"):
            a, b = bases[[1, 2, 0]], bases[[2, 0, 1]]
            inverses = a[:, [1, 2, 0]] * b[:, [2, 0, 1]] - a[:, [2, 0, 1]] * b[:, [1, 2, 0]]
            inverses /= (inverses[0] * bases[0]).sum(axis=0)
            sides = (high - low) * np.sqrt((bases * bases).sum(axis=1))
        flat = sides.min(axis=0) < 2e-3 * sides.max(axis=0)
        return Oriented(low, high, self._matrix.origins[slots].T, inverses, flat)
