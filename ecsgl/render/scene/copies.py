"""The copies of entities that are drawn many times: how far they spread, and how large they are."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, grown

# Each is (7,): the box around the copies' origins in the entity's own space, then their largest
# scale. Where there is no copy to draw, the box is NaN.
Spreads = Floats


class Copies:
    """Features write it, and tell the bounds which slots they have reshaped."""

    def __init__(self) -> None:
        self._repeated, self._spreads = np.zeros(0, bool), np.zeros((0, 7))  # By slot.
        # By slot: how to find the whole spread, where only that of a sample has been set.
        self.unmeasured: dict[int, Callable[[], Spreads]] = {}

    def set(self, slots: Rows, spreads: Spreads) -> None:
        size = slots.max(initial=-1) + 1
        self._spreads, self._repeated = grown(self._spreads, size), grown(self._repeated, size)
        self._spreads[slots], self._repeated[slots] = spreads, True

    def drop(self, slots: Rows) -> Rows:
        """Have them drawn once. Returns those that were not."""
        slots = slots[self.among(slots)]
        self._repeated[slots] = False
        for slot in self.unmeasured.keys() & slots.tolist():
            del self.unmeasured[slot]
        return slots

    def among(self, slots: Rows) -> Rows:
        """The places of those that are repeated."""
        if not (size := len(self._repeated)):
            return NO_ROWS
        return (self._repeated.take(slots, mode="clip") & (slots < size)).nonzero()[0]

    def largest(self, slots: Rows) -> Floats:
        """The greatest scale among the copies of each."""
        return self._spreads[slots, 6]  # type: ignore[no-any-return]

    def sampled(self, slots: Rows) -> Rows:
        """The places of those that are not measured whole."""
        return np.isin(slots, list(self.unmeasured)).nonzero()[0] if self.unmeasured else NO_ROWS

    def widen(self, slots: Rows, boxes: Floats, *, whole: bool = False) -> Floats:
        """Overwrite boxes with ones that hold their copies; with `whole`, more than a sample."""
        if len(places := self.among(slots)):
            spreads = self._spreads.take(own := slots.take(places), axis=0)
            for place in self.sampled(own).tolist() if whole else ():
                spreads[place] = self.unmeasured[own[place]]()
            # Entities go last, since numpy is slow on short rows.
            index, ends = as_index(places), spreads.T[:6].copy()
            corners = np.maximum(*np.abs(boxes[index].transpose(1, 2, 0), order="C"))
            reach = spreads[:, 6] * np.sqrt(np.einsum("in,in->n", corners, corners))
            reach += 1e-6 * abs(ends).max(axis=0)  # Culling rounds to 32 bits.
            ends[:3] -= reach
            ends[3:] += reach
            boxes[index] = ends.T.reshape(-1, 2, 3)
        return boxes
