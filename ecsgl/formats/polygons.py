"""Cutting polygons into triangles."""

import numpy as np

from ecsgl.ecs.parts import Array
from ecsgl.formats.meshes.corners import face_areas
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import ranges


def triangulate(positions: Floats, vertices: Array, sizes: Array) -> Array:
    """Triangles, as places in `vertices`, which lists the corners of all polygons end to end.

    A polygon of n corners gives n - 2 triangles, in the polygons' order and wound as it is.
    """
    if (sizes == 3).all():
        return np.arange(len(vertices)).reshape(-1, 3)
    starts, counts = sizes.cumsum() - sizes, np.maximum(sizes - 2, 0)
    nth, owners = ranges(0, counts)
    triangles: Array = starts[owners, None] + nth[:, None] * (0, 1, 1) + (0, 1, 2)

    # A fan is right unless one of its triangles faces against the polygon as a whole.
    areas = face_areas(positions, vertices[triangles])
    normals = np.column_stack([np.bincount(owners, area, len(sizes)) for area in areas.T])
    folded = np.einsum("ij,ij->i", areas + 1e-7 * normals[owners], normals[owners]) < 0
    firsts = counts.cumsum() - counts
    for polygon in np.unique(owners[folded]):
        start, first = starts[polygon], firsts[polygon]
        outline = positions[vertices[start : start + sizes[polygon]]]
        triangles[first : first + counts[polygon]] = start + _ears(outline, normals[polygon])
    return triangles


def _ears(outline: Floats, normal: Array) -> Array:
    """The triangles of a concave polygon. Those that would have no area stay degenerate."""
    from mapbox_earcut import triangulate_float64

    axis = int(abs(normal).argmax())
    across = [(axis + 1) % 3, (axis + 2) % 3]
    flat = outline[:, across if normal[axis] > 0 else across[::-1]]  # Anticlockwise, as earcut's.
    ears = triangulate_float64(flat.astype(float, order="C"), np.array([len(flat)], np.uint32))
    triangles = np.zeros((len(flat) - 2, 3), np.intp)
    triangles.flat[: len(ears)] = ears
    return triangles
