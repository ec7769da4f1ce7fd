"""A table of cameras: frustum culling and view uniforms for many tiles at once.

The rules are those of a single view, which keeps its own in plain Python, for speed. A test holds
the two equal.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ecsgl.maths.datum import ORIGIN, Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.views.camera_state import CameraState


class Cameras(CameraState):
    """Each number of its eye, axes and extent is an array, by tile. None is far from the origin."""

    __slots__ = ()

    @property
    def datum(self) -> Datum:
        return ORIGIN

    @staticmethod
    def rounded(numbers: Any) -> Any:
        return np.array(numbers, np.float32)


class Seen(NamedTuple):
    """Pairs of a tile and a slot, by ascending tile."""

    tiles: Rows
    slots: Rows


def axes_of(bases: Floats) -> Floats:
    """(3, 3, n): right, up and back, as `frame_of` gives them."""
    up, back = bases[..., 1].T, bases[..., 2].T
    right = _cross(up, back)
    width, length = _length(right), _length(back)
    right, back = right / width, back / length
    sound = (width > 1e-9 * length * _length(up)) & (width < np.inf)
    return np.where(sound, [right, _cross(back, right), back], np.eye(3)[..., None])


def cull(
    cameras: Any, pairs: Seen, spheres: Floats, margin: float, least_near: float
) -> tuple[Seen, Floats, Floats]:
    """The pairs within `margin` pixels of their frusta, and each tile's near and far planes."""
    count = cameras.eye.shape[1]
    sizes = np.bincount(pairs.tiles, minlength=count)
    slack = margin * (cameras.extent[3] - cameras.extent[2]) / cameras.size[1]
    edges = cameras.extent * [[-1], [1], [-1], [1]] + slack
    slants = np.hypot(1, edges) if cameras.perspective else np.ones_like(edges)
    own = np.concatenate([cameras.eye, cameras.axes.reshape(9, -1), edges, slants], dtype="f4")
    own = own.repeat(sizes, axis=1)
    offsets = spheres[:3].astype("f4") - own[:3]
    x, y, z = np.einsum("ain,in->an", own[3:12].reshape(3, 3, -1), offsets)
    radii = spheres[3].astype("f4") + 1e-6 * abs(own[:3]).sum(axis=0)
    room = own[12:16] * -z if cameras.perspective else own[12:16]
    inside = (room + radii * own[16:] + [x, -x, y, -y] >= 0).all(axis=0) & (z < radii)
    if cameras.far:
        inside &= -z - radii <= cameras.far
    seen = pairs if inside.all() else Seen(pairs.tiles[inside], pairs.slots[inside])
    nearest, farthest = np.full(count, np.inf, "f4"), np.zeros(count, "f4")
    if not (cameras.near and cameras.far):
        depths, radii = -z[inside], radii[inside]
        np.minimum.at(
            nearest, seen.tiles, np.maximum(depths - radii, (depths + radii) * least_near)
        )
        np.maximum.at(farthest, seen.tiles, depths + radii)
    return seen, *_near_and_far(cameras, nearest.astype(float), farthest.astype(float))


def _near_and_far(cameras: CameraState, nearest: Floats, farthest: Floats) -> tuple[Floats, Floats]:
    """As `clip_planes` has them for one view."""
    nearest, farthest = np.where(farthest > 0, [nearest, farthest], [[1], [2]])
    slack = 0.01 * farthest
    near = 0.9 * nearest if cameras.perspective else np.maximum(0, nearest - slack)
    if cameras.near:
        near = np.full_like(near, cameras.near)
    if cameras.far is None:
        return near, np.maximum(farthest + slack, 1.01 * near)
    return near if cameras.near else np.minimum(near, cameras.far / 2), 0 * slack + cameras.far


def _cross(a: Floats, b: Floats) -> Floats:
    product: Floats = a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]
    return product


def _length(vectors: Floats) -> Floats:
    length: Floats = np.sqrt((vectors * vectors).sum(axis=0))
    return length
