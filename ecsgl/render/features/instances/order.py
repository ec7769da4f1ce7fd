"""The order of blended rows: back to front for each view, as a list of row numbers on the GPU."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.instances import POOLED, InstanceRows
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, get_all, never, same, untracked
from ecsgl.gpu import raw
from ecsgl.gpu.buffer_textures import BufferView
from ecsgl.gpu.stream import Stream
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.batching.batch_table import SORTS_ROWS
from ecsgl.render.views.render_view import RenderView

Order = NDArray[np.uint32]


class RowOrder:
    """A word for each slot says where its rows are listed. The rows themselves never move."""

    name, pooled = "row_order", False  # Its sampler, and whether its rows are particles.

    def __init__(self, view: RenderView) -> None:
        self._view, self._stream = view, Stream(view.scene.device)
        self._texture: BufferView | None = None
        self._slots, self._words = Derived(self._find_slots, same), Derived(self._list, never)
        self._back = Derived(lambda: view.camera.get().axes[2])
        self._orders = Shared[int, _Sorting](self._sorting, _Sorting.release)

    def bind(self) -> None:
        if len(words := self._words.get()):
            device = self._view.scene.device
            self._stream.write(words)
            if self._texture is None:
                self._texture = device.keep(BufferView(device, self._stream.buffer, raw.R32I))
            self._view.services.renderer.bind_texture(self.name, self._texture)

    def release(self) -> None:
        for node in (self._words, self._slots, self._back):
            node.release()
        self._view.scene.device.discard(self._texture)
        self._stream.release()

    def _sort(self, slots: Rows) -> tuple[Rows, list[Order]]:
        """How many rows each slot has, and all their numbers in order."""
        orders = get_all([self._orders.lease(slot).order for slot in slots.tolist()])
        return np.fromiter(map(len, orders), np.intp), orders

    def _headings(self, slots: Rows) -> Floats:
        """In each slot's own space, the way in which rows come nearer."""
        ways = np.einsum("i,nij->nj", self._back.get(), self._view.scene.matrix.bases[slots])
        return (ways / abs(ways).max(axis=1, keepdims=True).clip(1e-300)).astype(np.float32)  # type: ignore[no-any-return]

    def _sorting(self, slot: int) -> _Sorting:
        """Other edits than of positions, and moves that turn nothing, leave it as it is."""

        def inputs() -> tuple[InstanceRows, object, Floats]:
            rows = self._view.scene.component("instances", slot).part
            edition = rows.fact("edition", object, of="positions")
            return rows, edition, self._headings(np.array([slot]))[0]

        return _Sorting(inputs)

    def _find_slots(self) -> Rows:
        table, groups = self._view.table.get(), self._view.groups.get()
        numbers = self._view.batches.get()
        places = (table.batches["flags"].take(numbers) & SORTS_ROWS).nonzero()[0].tolist()
        own = [i for i in places if (table[numbers[i]].key.instances is POOLED) == self.pooled]
        return np.sort(np.concatenate([NO_ROWS, *map(groups.slots, own)]))

    def _list(self) -> Order:
        if not len(slots := self._slots.get()):
            return np.zeros(0, np.uint32)
        with np.errstate(all="ignore"):  # A row with a NaN may go anywhere.
            counts, orders = self._sort(slots)
        starts = np.zeros(slots[-1] + 1, np.uint32)
        starts[slots] = len(starts) + counts.cumsum() - counts
        return np.concatenate([starts, *orders])


def ascending(depths: Floats) -> Order:
    """A stable `argsort` of 32-bit floats. Sorting them with their places is ten times as quick."""
    bits = (depths + np.float32(0)).view(np.int32)  # -0 becomes 0.
    pairs = np.empty((len(bits), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = np.arange(len(bits), dtype=np.int32), bits ^ (bits >> 31 & 2**31 - 1)
    pairs.view(np.int64).ravel().sort()
    return pairs[:, 0].astype(np.uint32)


class _Sorting:
    """Of one entity's rows, for one view."""

    def __init__(self, inputs: Callable[[], tuple[InstanceRows, object, Floats]]) -> None:
        self._inputs, self.order = Derived(inputs, same), Derived(self._sort, never)

    def release(self) -> None:
        self.order.release()
        self._inputs.release()

    def _sort(self) -> Order:
        rows, _, heading = self._inputs.get()
        with untracked(), np.errstate(all="ignore"):
            return ascending(rows.encode("positions", rows.arrays["positions"]) @ heading)
