"""The order of blended particles: those of all emitters in view are sorted at once."""

from __future__ import annotations

import numpy as np

from ecsgl.maths.rows import Rows, ranges
from ecsgl.render.features.instances.order import Order, RowOrder, ascending
from ecsgl.render.features.particles.table import ParticleTable


class ParticleOrder(RowOrder):
    name, pooled = "particle_order", True

    def _sort(self, slots: Rows) -> tuple[Rows, list[Order]]:
        counts, positions = self._view.scene.table(ParticleTable).particles_of(slots)
        rows, owners = ranges(0, counts)
        order = ascending(np.einsum("ni,ni->n", positions, self._headings(slots).repeat(counts, 0)))
        owners = owners.astype(np.min_scalar_type(len(slots))).take(order)  # These sort by radix.
        return counts, [rows.take(order.take(owners.argsort(kind="stable"))).astype(np.uint32)]
