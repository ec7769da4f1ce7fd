"""Nested transparency: which shapes lie inside others, which their depths cannot tell."""

from __future__ import annotations

import numpy as np

from ecsgl.components.mesh.geometry import Geometry, triangles
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.scene.render_world import RenderWorld

_MOST_PAIRS = 2**16  # To test in one view. In a crowd, only the largest can hold others.
_SAMPLE = np.arange(2048) * 0.6180339887 % 1  # Of a large mesh's faces. No stride matches its rows.


def has_inside(geometries: list[Geometry], box: Box | None) -> bool:
    """Whether surfaces wrap around some room, as a ball or a bowl does, and a sheet does not."""
    if box is None or not (box[1] > box[0]).all():
        return False
    room, area, facing, size = 0.0, 0.0, np.zeros(3), box[1] - box[0]
    for geometry in (one for one in geometries if one.corners > 2 and one.faces):
        faces, count = geometry.arrays["faces"], geometry.faces
        faces = faces[(_SAMPLE * count).astype(int)] if count > len(_SAMPLE) else faces
        a, b, c = (geometry.points[triangles(faces).T] - box[0] - size / 2) / size.max()
        normals = np.cross(b - a, c - a) * (count / len(faces) / 2)
        room += abs(np.einsum("ni,ni->n", a, normals)).sum() / 3
        area, facing = area + np.linalg.norm(normals, axis=1).sum(), facing + normals.sum(axis=0)
    # A closed surface's normals cancel. A bowl's add up to half its area, and a sheet's to all.
    return bool(room > 0.05 * (size / size.max()).prod() and np.linalg.norm(facing) < 0.7 * area)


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
