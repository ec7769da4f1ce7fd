"""Nested transparency: which shapes lie inside others, which their depths cannot tell."""

from __future__ import annotations

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.scene.render_world import RenderWorld

_MOST_PAIRS = 2**16  # To test in one view. In a crowd, only the largest can hold others.


def nested(scene: RenderWorld, slots: Rows, fullness: Floats) -> tuple[Rows, Rows]:
    """Pairs of places in `slots`: an outer shape, and one inside it.

    `fullness` is that of each one's batch.
    """
    spheres = scene.bounds.spheres(slots)
    centres, radii = spheres[:3].T, spheres[3]
    large = ((fullness > 0) & (radii > radii.min())).nonzero()[0]
    if not len(large):
        return NO_ROWS, NO_ROWS
    large = large[
        np.lexsort((scene.entities(slots[large]), -radii[large]))[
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
        inside &= np.linalg.norm(place, axis=1) < fullness[outer]
    return outer[inside], inner[inside]


def _half_axes(scene: RenderWorld, slots: Rows) -> Floats:
    """Columns from the centre of each one's box to three of its sides, in the world."""
    boxes = scene.bounds.boxes(slots)
    axes: Floats = scene.matrix.bases[slots] * (boxes[:, None, 1] - boxes[:, None, 0]) / 2
    return axes
