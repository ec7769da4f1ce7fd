"""Rapier's shapes, around points in metres. A 2D shape is a prism, or else round."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.plugins.physics.poses import Floats
from ecsgl.plugins.physics.space import DEPTH, rapier
from ecsgl.toolkit import errors

_Shape, _Flags = rapier.SharedShape, rapier.TriMeshFlags
_SMOOTH = _Flags.FIX_INTERNAL_EDGES_TWO_SIDED | _Flags.DELETE_DEGENERATE_TRIANGLES


class SubShape(NamedTuple):
    """One of the shapes of a collider."""

    shape: Any
    pose: Any = rapier.Isometry3()
    one_way: bool = False


def make(shape: str, points: Floats, faces: NDArray[Any], planar: bool, up: int) -> list[SubShape]:
    if not np.isfinite(points).all():
        raise errors.BadValueError("is fitted to points that are not finite. Give it a size.")
    if planar:
        points = points * (1, 1, 0)
    low, high = points.min(axis=0), points.max(axis=0)
    half, middle = (high - low) / 2, rapier.Isometry3(tuple((low + high) / 2))
    if shape == "box":
        return [SubShape(_Shape.cuboid(half[0], half[1], DEPTH if planar else half[2]), middle)]
    if shape == "sphere":
        return [SubShape(_Shape.ball(half.max()), middle)]
    if shape == "capsule":
        along = up if half[up] >= 0.5 * half.max() else int(half.argmax())
        across = np.delete(half[:2] if planar else half, along)
        radius = min(across.mean(), half[along])
        end = np.eye(3)[along] * (half[along] - radius)
        return [SubShape(_Shape.capsule(tuple(-end), tuple(end), radius), middle)]
    if shape == "hull":
        return hull(points, planar) or make("box", points, faces, planar, up)
    if not len(faces):
        raise errors.BadValueError(f"has the shape {shape!r}, but no triangles. Try 'hull'.")
    if planar:
        return [part for corners in points[faces] for part in hull(corners, planar)]
    if field := _height_field(points, faces, up):
        return [field]
    if shape == "heightfield":
        raise errors.BadValueError(
            "has the shape 'heightfield', but its mesh is no even, level grid with all cells cut "
            "alike, as Mesh.plane(size, segments) is. Try 'mesh'."
        )
    return [SubShape(_Shape.trimesh(points.astype(np.float32), faces.astype(np.uint32), _SMOOTH))]


def hull(points: Floats, planar: bool) -> list[SubShape]:
    """None if the points are in a line."""
    if np.linalg.matrix_rank((points - points[0])[:, : 2 if planar else 3], 1e-6) < 2:
        return []
    if planar:
        points = np.vstack([points * (1, 1, 0) + (0, 0, z) for z in (-DEPTH, DEPTH)])
    return [SubShape(_Shape.convex_hull(points.astype(np.float32)))]


def is_convex(points: Floats, faces: NDArray[Any]) -> bool:
    """Whether triangles enclose all of their hull, which is not flat."""
    if not np.isfinite(points).all() or np.linalg.matrix_rank(points - points[0], 1e-6) < 3:
        return False
    enclosed = abs(np.linalg.det((points - points.mean(axis=0))[faces]).sum()) / 6
    return bool(enclosed > 0.99 * hull(points, planar=False)[0].shape.mass_properties(1).mass)


def _height_field(points: Floats, faces: NDArray[Any], up: int) -> SubShape | None:
    """One with the same triangles, if there is one. Its Y is up, and its Z runs down the rows."""
    x, y, z = (points if up == 1 else points[:, [0, 2, 1]] * (1, 1, -1)).T
    cells, steps = [], []
    for along in (z, x):
        if not (span := np.ptp(along)):
            return None
        count = np.count_nonzero(np.diff(np.sort(along)) > 1e-5 * span)
        steps.append(place := (along - along.min()) * count / span)
        cells.append(count)
        if abs(place - place.round()).max() > 0.01:
            return None
    rows, columns = np.rint(steps).astype(int)
    if len(faces) != 2 * cells[0] * cells[1]:
        return None
    heights = np.full(np.add(cells, 1), np.nan)
    heights[rows, columns] = y
    edges = [index[faces] - index[np.roll(faces, 1, axis=1)] for index in (rows, columns)]
    slant = (edges[0] * edges[1]).sum(axis=1)  # Of each triangle's diagonal.
    if np.isnan(heights).any() or np.ptp(slant) or (heights[rows, columns] != y).any():
        return None
    size, turn = (np.ptp(x), 1.0, np.ptp(z)), rapier.Rotation3()
    if slant[0] > 0:  # Rapier cuts cells the other way, so the grid is given a quarter turn.
        heights, size = np.rot90(heights, -1), size[::-1]
        turn = rapier.Rotation3.from_axis_angle((0, 1, 0), np.pi / 2)
    pose = rapier.Isometry3(((x.min() + x.max()) / 2, 0.0, (z.min() + z.max()) / 2), turn)
    if up != 1:
        pose = rapier.Isometry3.from_rotation((np.pi / 2, 0, 0)) * pose
    return SubShape(_Shape.heightfield(heights, size), pose)
