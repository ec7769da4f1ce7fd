"""Sorting by y: which entity with a `YSort` each 2D entity goes with."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld


def find_leaders(scene: RenderWorld, slots: Rows) -> tuple[Rows, Floats]:
    """For each slot: it or its nearest ancestor with a `YSort`, or -1; and the offset."""
    sorts = scene.assets["y_sort"]
    scene.restructured.track_rows(slots)
    leaders, offsets = np.full(len(slots), -1), np.zeros(len(slots))
    for rows, above in scene.transforms.hierarchy.ancestry(slots) if len(sorts) else ():
        found = (sorts.of[above] != 0) & (leaders[rows] < 0)
        leaders[rows[found]] = above[found]
    own = map(sorts.components.__getitem__, sorts.of[leaders[leaders >= 0]].tolist())
    offsets[leaders >= 0] = np.fromiter(map(attrgetter("offset"), own), float)
    return leaders, offsets


def rises_of(offsets: Floats, matrices: Floats) -> Floats:
    """The offsets of some leaders, each scaled as its own Y is by its matrix in the world."""
    rises: Floats = offsets * np.linalg.norm(matrices[..., 1], axis=1)
    return rises
