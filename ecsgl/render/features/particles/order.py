"""The order of blended particles: those of all emitters in view are sorted at once.

A particle's words are its emitter's slot and its row. So the emitters of a batch can share theirs
out: the first to be drawn takes the farthest, whoever's they are, and plumes mingle.
"""

from __future__ import annotations

import numpy as np

from ecsgl.maths.rows import Rows, distinct, ranges
from ecsgl.render.features.instances.order import Order, RowOrder, ascending
from ecsgl.render.features.particles.table import ParticleTable


class ParticleOrder(RowOrder):
    name, pooled = "particle_order", True

    def _sort(self, slots: Rows, *, mixed: bool) -> tuple[Rows, Rows, list[Order]]:
        slots, pools = self._in_turn(slots) if mixed else (slots, np.arange(len(slots)))
        scene, back = self._view.scene, self._back.get()
        counts, positions = scene.table(ParticleTable).particles_of(slots)
        ways, origins = back @ scene.matrix.bases[slots], scene.matrix.origins[slots] @ back
        depths = np.einsum("ni,ni->n", positions, ways.astype(np.float32).repeat(counts, 0))
        depths += (origins - np.fmax.reduce(origins)).astype(np.float32).repeat(counts)
        order, pools = ascending(depths), pools.astype(np.min_scalar_type(pools[-1]))
        order = order.take(pools.repeat(counts).take(order).argsort(kind="stable"))  # By radix.
        words = np.empty((len(order), 2), np.uint32)
        words[:, 0], words[:, 1] = slots.repeat(counts), ranges(0, counts)[0]
        return slots, 2 * counts, [words.take(order, axis=0).ravel()]

    def _in_turn(self, slots: Rows) -> tuple[Rows, Rows]:
        """The slots batch by batch, as they are drawn, and an ascending number for each batch."""
        view = self._view
        groups, entries, table = view.groups.get(), view.queue.get().entries, view.table.get()
        turns, batches = np.zeros((2, groups.order.max() + 1), np.intp)
        turns[entries[entries >= 0]] = (entries >= 0).nonzero()[0]
        batches[groups.order] = view.batches.get().repeat(np.diff(groups.starts))
        specs = (spec for one in distinct(batches[slots]).tolist() for spec in table[one].specs)
        if any(spec.inputs.pivot for spec in specs):  # A uniform places each emitter.
            return slots, np.arange(len(slots))
        slots = slots[np.lexsort((turns[slots], batches[slots]))]
        return slots, batches[slots]
