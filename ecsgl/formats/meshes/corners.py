"""From what the corners of faces carry to what vertices carry, with hard edges kept hard."""

import numpy as np

from ecsgl.ecs.parts import Array

CREASE = 40  # Degrees. Faces that meet at more than this have a hard edge between them.
_CREASED_AREA = 0.25  # Creases on less of a surface than this are the noise of a scan.
_MOST_NEIGHBOURS = 32


def split(vertices: Array, *keys: Array) -> tuple[Array, Array]:
    """One vertex for all corners that agree in `vertices` and in every key.

    It gives a corner that stands for each new vertex, and each corner's new vertex. Those that are
    in use keep their order, and the copies that seams need follow them.
    """
    chosen = np.full(vertices.max() + 1, -1)
    chosen[vertices[::-1]] = np.arange(len(vertices))[::-1]
    differs = np.zeros(len(vertices), bool)
    for key in keys:
        differs |= key[chosen][vertices] != key
    used, rest = chosen >= 0, np.flatnonzero(differs)
    new = (used.cumsum() - 1)[vertices]
    rows = np.stack([key[rest] for key in (*keys, vertices)])
    order = np.lexsort(rows)
    firsts = np.diff(rows[:, order], prepend=-1).any(axis=0)
    new[rest[order]] = used.sum() + firsts.cumsum() - 1
    return np.concatenate([chosen[used], rest[order[firsts]]]), new


def face_areas(positions: Array, triangles: Array) -> Array:
    """For each triangle, its normal times twice its area."""
    a, b, c = (positions.take(corner, axis=0).astype(float, copy=False) for corner in triangles.T)
    areas: Array = np.cross(b - a, c - a)
    return areas


def shared_normals(areas: Array, groups: Array) -> Array:
    """A normal for each number in `groups`, which has one for each corner of each triangle."""
    return _unit(np.column_stack([np.bincount(groups, area.repeat(3)) for area in areas.T]))


def creased_normals(areas: Array, vertices: Array) -> tuple[Array, Array]:
    """Normals, and which of them each corner of each triangle has. Those of vertices come first.

    A scan, whose few creases are noise, is smooth all over, and so keeps its vertices.
    """
    smooth, sizes = shared_normals(areas, vertices), np.linalg.norm(areas, axis=1)
    facing = _unit(areas).astype(np.float32)
    around = smooth.astype(np.float32).take(vertices, axis=0).reshape(-1, 3, 3)
    bent = np.einsum("tcx,tx->tc", around, facing) < np.cos(np.radians(CREASE / 2))
    suspects = np.zeros(len(smooth), bool)
    suspects[vertices[(bent & (sizes[:, None] > 0)).ravel()]] = True
    corners = np.flatnonzero(suspects[vertices])
    corners = corners[vertices[corners].argsort(kind="stable")]

    # Each corner meets the others at its vertex, which now lie beside it.
    at, faces = vertices[corners], corners // 3
    sums, hard = areas[faces], np.zeros(len(corners), bool)
    first = np.arange(len(corners))
    for gap in range(1, _MOST_NEIGHBOURS):
        first = first[first + gap < len(corners)]
        first = first[at[first] == at[first + gap]]
        one, other = faces[first], faces[first + gap]
        soft = np.einsum("ix,ix->i", facing[one], facing[other]) > np.cos(np.radians(CREASE))
        sums[first[soft]] += areas[other[soft]]
        sums[first[soft] + gap] += areas[one[soft]]
        apart = first[~soft & (sizes[one] > 0) & (sizes[other] > 0)]
        hard[apart] = hard[apart + gap] = True
    if sizes[np.unique(faces[hard])].sum() <= _CREASED_AREA * sizes.sum():
        return smooth, vertices
    own, numbers = np.unique(_unit(sums[hard]).round(6) + 0.0, axis=0, return_inverse=True)
    index = vertices.copy()
    index[corners[hard]] = len(smooth) + numbers
    return np.concatenate([smooth, own]), index


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), (0, 0, 1))
