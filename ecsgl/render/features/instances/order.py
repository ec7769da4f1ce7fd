"""The order of blended rows: back to front for each view, as a list of row numbers on the GPU."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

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
        self._slots = Derived(self._find_slots, same)
        self._words = [Derived(partial(self._list, mixed=mixed), never) for mixed in (False, True)]
        self._back = Derived(lambda: np.array(view.camera.get().axes[2]), same)
        self._orders = Shared[int, _Sorting](self._sorting, _Sorting.release)

    def bind(self, *, whole: bool) -> None:
        """Only if the `whole` queue is to be drawn may one emitter draw another's particles."""
        if len(words := self._words[whole and self.pooled].get()):
            device = self._view.scene.device
            self._stream.write(words)
            if self._texture is None:
                self._texture = device.keep(BufferView(device, self._stream.buffer, raw.R32I))
            self._view.services.renderer.bind_texture(self.name, self._texture)

    def release(self) -> None:
        for words in self._words:
            words.release()
        self._slots.release()
        self._back.release()
        self._view.scene.device.discard(self._texture)
        self._stream.release()

    def _sort(self, slots: Rows, *, mixed: bool) -> tuple[Rows, Rows, list[Order]]:
        """The slots, how many words each has, and all those in order."""
        orders = get_all([self._orders.lease(slot).order for slot in slots.tolist()])
        return slots, np.fromiter(map(len, orders), np.intp), orders

    def _sorting(self, slot: int) -> _Sorting:
        """Other edits than of positions, and moves that turn nothing, leave it as it is."""

        def inputs() -> tuple[InstanceRows, object, Floats]:
            rows = self._view.scene.component("instances", slot).part
            edition = rows.fact("edition", object, of="positions")
            way = self._back.get() @ self._view.scene.matrix.bases[slot]  # Towards the eye.
            return rows, edition, (way / abs(way).max().clip(1e-300)).astype(np.float32)

        return _Sorting(inputs)

    def _find_slots(self) -> Rows:
        table, groups = self._view.table.get(), self._view.groups.get()
        numbers = self._view.batches.get()
        places = (table.batches["flags"].take(numbers) & SORTS_ROWS).nonzero()[0].tolist()
        own = [i for i in places if (table[numbers[i]].key.instances is POOLED) == self.pooled]
        return np.sort(np.concatenate([NO_ROWS, *map(groups.slots, own)]))

    def _list(self, *, mixed: bool) -> Order:
        if not len(slots := self._slots.get()):
            return np.zeros(0, np.uint32)
        with np.errstate(all="ignore"):  # A row with a NaN may go anywhere.
            slots, counts, orders = self._sort(slots, mixed=mixed)
        starts = np.zeros(slots.max() + 1, np.uint32)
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
