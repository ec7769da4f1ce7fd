"""A bounding volume hierarchy (BVH) of boxes, which many rays descend together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.maths.linalg import Floats, z_codes
from ecsgl.maths.rows import Rows

_FAN = 8
_AT_ONCE = 1 << 14  # Pairs of a ray and a node, which bounds the memory of a search.


class BoxTree:
    """Boxes in Morton order, and on each level above, a box around every `_FAN` of them."""

    def __init__(self, boxes: Floats) -> None:
        """`boxes` is (n, 2, 3), and finite."""
        self._order = _morton(boxes.sum(axis=1)).argsort(kind="stable")
        slack = 1e-9 * np.abs(boxes).max(axis=(1, 2))[:, None, None]  # So that flat ones are hit.
        level = (boxes + slack * [[-1], [1]] + [[-1e-300], [1e-300]])[self._order]
        self._levels = [level]
        while len(level) > _FAN:
            starts = np.arange(0, len(level), _FAN)
            lows = np.minimum.reduceat(level[:, 0], starts)
            level = np.stack([lows, np.maximum.reduceat(level[:, 1], starts)], axis=1)
            self._levels.append(level)

    def crossed(
        self, origins: Floats, directions: Floats, reach: Floats
    ) -> Iterator[tuple[Rows, Rows]]:
        """Rays, and the boxes that they meet within `reach`, which may shrink meanwhile."""
        with np.errstate(all="ignore"):
            slopes = 1 / directions
        waiting = [(len(self._levels), np.arange(len(origins)), np.zeros(len(origins), np.intp))]
        while waiting:
            depth, rays, nodes = waiting.pop()
            if len(rays) > _AT_ONCE:
                waiting.append((depth, rays[_AT_ONCE:], nodes[_AT_ONCE:]))
                rays, nodes = rays[:_AT_ONCE], nodes[:_AT_ONCE]
            if not depth:
                yield rays, self._order[nodes]
                continue
            level = self._levels[depth - 1]
            rays, nodes = rays.repeat(_FAN), (nodes[:, None] * _FAN + np.arange(_FAN)).ravel()
            rays, nodes = rays[nodes < len(level)], nodes[nodes < len(level)]
            with np.errstate(all="ignore"):
                ends = (level[nodes] - origins[rays, None]) * slopes[rays, None]
            near, far = np.fmin(ends[:, 0], ends[:, 1]).T, np.fmax(ends[:, 0], ends[:, 1]).T
            enters = np.maximum(np.maximum(near[0], near[1]), near[2].clip(0))
            met = enters <= np.minimum(np.minimum(far[0], far[1]), np.minimum(far[2], reach[rays]))
            if met.any():
                waiting.append((depth - 1, rays[met], nodes[met]))


def _morton(points: Floats) -> Rows:
    if not len(points):
        return np.zeros(0, np.intp)
    return z_codes((points - points.min(axis=0)).T, float(np.ptp(points)))
