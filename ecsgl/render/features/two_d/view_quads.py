"""What a 2D view holds for the quads that it sees: their images, and rows for their glyphs."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.membership import among
from ecsgl.core.signals import Derived, same
from ecsgl.maths.rows import NO_ROWS, Rows, ranges
from ecsgl.render.batching.draw_queue import Queue, expanded
from ecsgl.render.features.two_d.quads import CRISP, SPRITE, TEXT, Quads
from ecsgl.render.features.two_d.text_scales import text_scales
from ecsgl.render.views.view_2d import View2D

# A column for each text in view: what its rows were written for, and where they are.
_SLOT, _REVISION, _SCALE, _START, _COUNT, _ROOM = range(6)


class ViewQuads:
    """Python runs for each image and glyph that no view had, and for no entity."""

    def __init__(self, view: View2D) -> None:
        self._view, self._quads = view, view.scene.table(Quads)
        self._links = Derived(self._find_links, same)
        self._texts = Derived(self._find_texts, same)
        self._scales = Derived(lambda: text_scales(view, self._texts.get()), same)
        self._images, self._glyphs = Derived(self._show_images), Derived(self._show_glyphs, same)
        self._held_images = self._held_glyphs = NO_ROWS
        self._runs, self._generation = np.zeros((6, 0), np.int64), -1
        self._owners = self._numbers = NO_ROWS  # The slot and the lease of each glyph.

    def expand(self, queue: Queue) -> Queue:
        """A text's entry becomes the complements of its glyphs' rows."""
        self._images.get()
        slots, starts, counts = self._glyphs.get()
        if not len(slots):
            return queue
        places = np.full(len(self._quads.kinds.raw) + 1, -1)  # The last is for tile maps' cells.
        places[slots] = np.arange(len(slots))
        places = places.take(queue.entries, mode="clip")
        firsts = np.where(places < 0, queue.entries, (-starts - counts).take(places))
        return expanded(queue, firsts, np.append(counts, 1).take(places))

    def trim(self) -> None:
        """Let go of what has left the view, or has been edited."""
        if self._images.stale:
            numbers = self._quads.images.numbers(self._links.get().tolist(), lease=False)
            self._hold_images(np.intersect1d(numbers, self._held_images))
        if self._glyphs.stale:
            slots = self._runs[_SLOT]
            current = self._runs[_REVISION] == self._quads.revisions.raw[slots]
            self._let_go(current & among(slots, self._texts.get()))

    def release(self) -> None:
        for node in (self._glyphs, self._images, self._scales, self._texts, self._links):
            node.release()
        self._hold_images(NO_ROWS)
        self._let_go(np.zeros(self._runs.shape[1], bool))

    def _seen(self, *kinds: int) -> Rows:
        """The slots in view, of some consecutive kinds."""
        if self._quads.in_use[self._view.space].get().isdisjoint(kinds):
            return NO_ROWS
        own = self._quads.kinds[slots := self._view.slots.get()]
        return slots.compress((own >= kinds[0]) & (own <= kinds[-1]))

    def _find_links(self) -> Rows:
        scene = self._view.scene
        scene.restructured.track_rows(slots := self._seen(SPRITE, CRISP))
        return np.bincount(scene.assets["sprite"].of.take(slots)).nonzero()[0]

    def _find_texts(self) -> Rows:
        return self._seen(TEXT)

    def _show_images(self) -> None:
        self._quads.textures_changed.track_rows(links := self._links.get())
        self._hold_images(self._quads.images.numbers(links.tolist()))

    def _hold_images(self, numbers: Rows) -> None:
        self._quads.images.swap(self._held_images, numbers)
        self._held_images = numbers

    def _show_glyphs(self) -> tuple[Rows, Rows, Rows]:
        """Returns the texts' slots, and the start and the length of each one's run of rows."""
        rows, slots, old = self._quads.glyph_rows, self._texts.get(), self._runs
        if not (len(slots) or old.size):
            return NO_ROWS, NO_ROWS, NO_ROWS
        if self._generation != rows.generation.get():
            self._generation, old[_REVISION], old[_ROOM] = rows.generation.get(), 0, 0
        if not same(old[_SLOT], slots):
            self._keep(among(old[_SLOT], slots))
            runs = np.zeros((6, len(slots)), np.int64)
            runs[_SLOT], runs[:, slots.searchsorted(self._runs[_SLOT])] = slots, self._runs
            self._runs = runs
        runs, revisions, scales = self._runs, self._quads.revisions[slots], self._scales.get()
        bits = scales.view(np.int64)
        if len(stale := ((runs[_REVISION] != revisions) | (runs[_SCALE] != bits)).nonzero()[0]):
            own = runs.take(stale, axis=1)
            own[_REVISION], own[_SCALE] = revisions.take(stale), bits.take(stale)
            self._write(own)
            runs[:, stale] = own
        self._hold_glyphs()
        return slots, runs[_START].copy(), runs[_COUNT].copy()

    def _write(self, runs: Rows) -> None:
        """Rewrite some texts' rows, where they are if they fit."""
        quads, rows, (slots, _, scales, starts, counts, rooms) = (
            self._quads,
            self._quads.glyph_rows,
            runs,
        )
        owners, numbers, edges, cells = quads.glyphs.place(*quads.blocks(slots), scales.view(float))
        counts[:] = np.bincount(owners, minlength=len(slots))
        if len(grew := (counts > rooms).nonzero()[0]):
            rows.free(rooms[grew])
            rooms[grew] = counts[grew] + counts[grew] // 4 + 1
            starts[grew] = rows.take(rooms[grew])
        places = ranges(0, counts)[0]
        values, holders = np.empty((len(owners), 8), np.float32), slots.take(owners)
        values[:, :4], values[:, 4], values[:, 5] = (
            edges,
            cells[:, 0],
            4096 * cells[:, 1] + cells[:, 2],
        )
        values[:, 6], values[:, 7] = holders, places
        # From the last to the first, since their complements must ascend.
        targets = (starts + counts - 1).take(owners) - places
        order = targets.argsort(kind="stable")
        rows.table.write(targets.take(order), values.take(order, axis=0))
        kept = ~among(self._owners, slots)
        self._owners = np.concatenate([self._owners[kept], holders])
        self._numbers = np.concatenate([self._numbers[kept], numbers])

    def _keep(self, stays: NDArray[np.bool_]) -> None:
        """Give up the other runs, and their glyphs."""
        if self._generation == self._quads.glyph_rows.generation.get():
            self._quads.glyph_rows.free(self._runs[_ROOM, ~stays])
        self._runs = self._runs.compress(stays, axis=1)
        kept = among(self._owners, self._runs[_SLOT])
        self._owners, self._numbers = self._owners[kept], self._numbers[kept]

    def _let_go(self, stays: NDArray[np.bool_]) -> None:
        self._keep(stays)
        self._glyphs.invalidate()
        self._hold_glyphs()

    def _hold_glyphs(self) -> None:
        held = np.bincount(self._numbers).nonzero()[0]
        self._quads.glyphs.leases.swap(self._held_glyphs, held)
        self._held_glyphs = held
