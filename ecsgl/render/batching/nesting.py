"""Which translucent shapes lie inside others, which their centres' depths cannot tell."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.geometry import Geometry
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.batching.batch import DrawBatch
from ecsgl.render.scene.render_world import RenderWorld

_MOST_PAIRS = 2**16  # To test in one view. In a crowd, only the largest can hold others.


def reach_of(batch: DrawBatch) -> float:
    """How far it reaches from its box's centre, where the sides are at 1: a ball leaves the
    corners empty. It is 0 for what has no inside."""
    if not any(spec.solid for spec in batch.recipes):
        return 0
    if len(batch.pieces) > 1 or not batch.recipes[0].rigid:
        return 2
    geometry = batch.pieces[0].mesh.geometry
    return geometry.fact("reach", lambda: _reach(geometry), of="positions")


def _reach(geometry: Geometry) -> float:
    box = geometry.bounds
    if box is None or not (box[1] > box[0]).all():
        return 0
    places = (geometry.points - (box[0] + box[1]) / 2) * (2 / (box[1] - box[0]))
    return float(np.einsum("ni,ni->n", places, places).max() ** 0.5)


def nested(scene: RenderWorld, slots: Rows, reach: NDArray[np.float32]) -> tuple[Rows, Rows]:
    """Pairs of places in `slots`: an outer shape, and one inside it.

    `reach` is each one's `reach_of`.
    """
    centres, radii = scene.bounds.spheres[:3, slots].T, scene.bounds.spheres[3, slots]
    large = ((reach > 0) & (radii > radii.min())).nonzero()[0]
    if not len(large):
        return NO_ROWS, NO_ROWS
    large = large[
        np.lexsort((scene.store.entity_at[slots[large]], -radii[large]))[
            : max(4, _MOST_PAIRS // len(slots))
        ]
    ]
    gaps = sum(np.subtract.outer(axis[large], axis).astype(float) ** 2 for axis in centres.T)
    around = radii[large, None].astype(float)
    outer, inner = ((gaps < around**2) & (radii < around)).nonzero()
    outer = large[outer]
    # In the outer one's box, from -1 to 1: the inner one's centre, and its least half width.
    axes, own = _half_axes(scene, slots[outer]), _half_axes(scene, slots[inner])
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(axes, axis=1)
        place = np.einsum("ni,nij->nj", centres[inner] - centres[outer], axes) / lengths**2
        girth = np.linalg.norm(own, axis=1).min(axis=1, keepdims=True) / lengths
        inside = (abs(place) + girth < 1.001).all(axis=1)
        inside &= np.linalg.norm(place, axis=1) < reach[outer]
    return outer[inside], inner[inside]


def _half_axes(scene: RenderWorld, slots: Rows) -> Floats:
    """Columns from the centre of each one's box to three of its sides, in the world."""
    boxes = scene.bounds.boxes_of(slots)
    return scene.matrix.bases[slots] * (boxes[:, None, 1] - boxes[:, None, 0]) / 2
