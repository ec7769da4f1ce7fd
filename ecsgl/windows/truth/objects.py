"""Objects: what instance segmentation tells apart, and their numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld

FIRST_ROW = 2**31  # The number of the first row of any `Instances`.


class ObjectKeys:
    """Each has a key, from 1: an entity's is its slot plus 1, and all the rows come after those.

    By slot, `firsts` has its key or its first row's, and `by_row` whether it has rows.
    """

    def __init__(self, scene: RenderWorld) -> None:
        store, links = scene.store, scene.assets["instances"]
        self._entities, self._first_row = store.entity_at, store.capacity + 1
        self.firsts, self.by_row = np.arange(store.capacity) + 1, np.zeros(store.capacity, bool)
        if len(marks := scene.assets["instance_root"]):
            drawn = scene.keys.of.raw.nonzero()[0]
            for rows, above in reversed(list(scene.transforms.hierarchy.ancestry(drawn))):
                marked = marks.of[above] != 0
                self.firsts[drawn[rows[marked]]] = above[marked] + 1
        # An emitter is one object, since its particles have no lasting rows.
        counts = np.array([len(one) if one and not one.feed else 0 for one in links.components])
        slots = counts[links.of].nonzero()[0]
        self._repeated = slots = slots[self._entities[slots].argsort()]
        counts = counts[links.of[slots]]
        self.firsts[slots], self.by_row[slots] = self._first_row + counts.cumsum() - counts, True
        self.end = self._first_row + int(counts.sum())

    def keys(self, ids: NDArray[np.uint32]) -> Rows:
        """Of pixels of the id pass; 0 where they are empty."""
        keys: Rows = self.firsts.take(slots := ids[..., 2])
        if len(self._repeated):
            keys += self.by_row.take(slots) * (np.maximum(ids[..., 3], 1) - 1)
        keys *= ids[..., 0] != 0
        return keys

    def numbers(self, keys: Rows) -> NDArray[np.uint32]:
        """As `read("instance")` gives them."""
        own = np.append(0, self._entities).take(keys, mode="clip")
        if len(self._repeated):
            own = np.where(keys < self._first_row, own, keys + (FIRST_ROW - self._first_row))
        return own.astype(np.uint32)

    def sources(self, keys: Rows) -> tuple[Rows, Any]:
        """Each one's slot, and its row or None."""
        slots, rows = keys - 1, np.full(len(keys), None)
        own = keys >= self._first_row
        places = self.firsts[self._repeated].searchsorted(keys[own], "right") - 1
        slots[own] = self._repeated[places]
        rows[own] = (keys[own] - self.firsts[slots[own]]).tolist()
        return slots, rows
