"""The order of a 2D view that has cells, or entities that are sorted by y."""

from __future__ import annotations

import numpy as np

from ecsgl.core.membership import among
from ecsgl.core.signals import Derived, same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.draw_queue import Blended
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.tile_maps.cells import FIRST_ENTRY, ViewCells
from ecsgl.render.features.tile_maps.draws import split_by_y_sort
from ecsgl.render.scene.y_sort import find_leaders, rises_of
from ecsgl.render.views.view_2d import View2D


class Order2D:
    """By z; then by y, with each `YSort` and its descendants as one; then by their own z."""

    def __init__(self, view: View2D) -> None:
        self._scene, self._slots, self._cells = view.scene, view.slots, ViewCells(view, view.slots)
        self._leaders = Derived(lambda: find_leaders(view.scene, view.slots.get()), same)

    def bind(self) -> None:
        self._cells.bind()

    def release(self) -> None:
        self._leaders.release()
        self._cells.release()

    def in_order(self, blended: Blended, nearness: Floats) -> tuple[Rows, Rows] | None:
        """Entries and their batches; None if z alone decides."""
        scene, maps, (leaders, offsets) = self._scene, self._cells.maps.get(), self._leaders.get()
        if not (len(maps) or (leaders >= 0).any()):
            return None
        slots, batches = blended
        places = self._slots.get().searchsorted(slots)
        led, leaders = leaders[places] >= 0, leaders[places]
        origins = scene.matrix.origins[leaders[led]]
        depths, heights = nearness.copy(), np.full(len(slots), np.inf)
        if (offsets := offsets[places[led]]).any():
            offsets = rises_of(offsets, scene.matrix.bases[leaders[led]])
        depths[led], heights[led] = origins[:, 2], origins[:, 1] + offsets
        entities = scene.entities(slots)
        families = np.where(led, scene.store.entity_at[leaders], entities)
        # Each map gives way to its cells, which stay in their order unless it is sorted itself.
        owners, feet = self._cells.places.get()
        by_slot = slots.argsort()
        own = by_slot[slots.searchsorted(owners, sorter=by_slot).clip(max=len(slots) - 1)]
        cells = (slots[own] == owners).nonzero()[0]
        plain, own, owners = (~among(slots, maps)).nonzero()[0], own[cells], owners[cells]
        items, rises = np.concatenate([plain, own]), np.zeros(len(own))
        if len(loose := (leaders[own] == owners).nonzero()[0]):
            bases = scene.matrix.bases[maps][maps.searchsorted(owners[loose]), 1, :2]
            rises[loose] = np.einsum("ni,ni->n", bases, feet[cells[loose]])
        heights = np.concatenate([heights[plain], heights[own] + rises])
        order = np.lexsort(
            (entities[items], nearness[items], families[items], -heights, depths[items])
        )
        return np.concatenate([slots[plain], FIRST_ENTRY + cells])[order], batches[items[order]]


ORDER_2D = Feature(splitters=(split_by_y_sort,), sorter=Order2D)
