"""Which boxes lie in the way of rays from one point, found as a rasteriser would.

The rays are binned by where they cross a plane, and each box covers a rectangle of the bins.
Arrays have their count last, and the rays' origin is at zero.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, ranges

_SIDE = 256  # At most, so that a bin's number has 16 bits, which sort by radix.
_STEEP = 0.4  # A plane takes the rays whose step towards it is this much of their longest.


class Overlaps(NamedTuple):
    """Runs of `rays`: one for each row of the bins under a box."""

    rays: Rows
    boxes: Rows
    starts: Rows
    counts: Rows

    def pairs(self, at_once: int) -> Iterator[tuple[Rows, Rows]]:
        """Rays and boxes, among which are all that meet."""
        ends = self.counts.cumsum()
        cuts = ends.searchsorted(np.arange(0, self.counts.sum(), at_once), "right").tolist()
        for run in (slice(*pair) for pair in pairwise([*dict.fromkeys(cuts), len(ends)])):
            places, owners = ranges(self.starts[run], self.counts[run])
            yield self.rays[places], self.boxes[run][owners]


def overlaps(boxes: Floats, ways: Floats, most: int) -> Overlaps | None:
    """None if there would be over `most` pairs, as when many boxes lie behind one another."""
    least, left = _STEEP * abs(ways).max(axis=0), np.ones(ways.shape[1], bool)
    if not 0 < least.min() <= least.max() < math.inf:
        return None
    found, done = [], 0
    while left[first := left.argmax()]:
        axis = abs(ways[:, first]).argmax()
        axes, sign = [axis - 2, axis - 1, axis], 1 if ways[axis, first] > 0 else -1
        rays = (left & (sign * ways[axis] >= least)).nonzero()[0]
        own, bounds = ways.take(rays, axis=1)[axes], _projected(sign * boxes[::sign, axes])
        if not (runs := _binned(bounds, own[:2] / own[2], most)):
            return None
        found.append((rays[runs.rays], runs.boxes, runs.starts + done, runs.counts))
        left[rays], done, most = False, done + len(rays), most - runs.counts.sum()
    return Overlaps(*map(np.concatenate, zip(*found, strict=True))) if most >= 0 else None


def _projected(boxes: Floats) -> Floats:
    """The (2, 2, n) bounds of boxes on the plane z = 1. Those behind the origin have NaN."""
    near = boxes[:, :2] / np.maximum(boxes[0, 2], 1e-300)
    far = boxes[:, :2] / np.where(boxes[1, 2] > 0, boxes[1, 2], np.nan)
    return np.array([np.minimum(near[0], far[0]), np.maximum(near[1], far[1])])


def _binned(bounds: Floats, points: Floats, most: int) -> Overlaps | None:
    """Points against rectangles. Both are rounded alike, so no pair slips between two bins."""
    side = min(_SIDE, 2 * math.isqrt(points.shape[1]))
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    scale = (side - 0.5) / np.maximum(high - low, 1e-9)
    inside = ((bounds[0] <= high) & (bounds[1] >= low)).all(axis=0).nonzero()[0]
    corners = ((bounds.take(inside, axis=2) - low) * scale).clip(0, side - 1)
    (left, bottom), (right, top) = corners.astype(np.intp)
    if (heights := top - bottom + 1).sum() > most:
        return None
    x, y = ((points - low) * scale).astype(np.uint16)
    bins, before = y * side + x, np.zeros(side * side + 1, np.intp)
    np.bincount(bins, minlength=side * side).cumsum(out=before[1:])
    rows = ranges(bottom, heights)[0] * side
    starts, ends = before[rows + np.array([left, right + 1]).repeat(heights, axis=1)]
    return Overlaps(bins.argsort(kind="stable"), inside.repeat(heights), starts, ends - starts)
