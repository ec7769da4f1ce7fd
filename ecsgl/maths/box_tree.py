"""A bounding volume hierarchy (BVH) of boxes, which many rays descend together.

Arrays have their count last, where numpy is quick. Boxes are (2, 3, n): low and high corners.
Many rays from one point, as a lidar's, skip the levels: see `ray_grid`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.ray_grid import overlaps
from ecsgl.maths.rows import A, Rows

_FAN = 4
_CHILDREN = np.arange(_FAN)
# In pairs of a ray and a node:
_AT_FIRST = 256  # So few are tested sooner than the levels above them are walked.
_IN_CACHE = 1 << 11
_AT_ONCE = 1 << 17  # This bounds the memory of a search.
_SORT = 4  # What sorting costs for each box.
# Rays from one point are binned instead, where that pays:
_BINNING = 1024  # What setting up bins costs, in rays that walk the tree.
_PROJECTED = 4  # So many boxes are projected in the time of one walk.
_DEEP = 48  # A walk is quicker than testing so many boxes.
_OUTWARDS = np.array([-1e-9, 1e-9])[:, None, None]  # So that flat boxes are hit.

Crossed = tuple[Rows, Rows, Floats]  # Rays, boxes, and how far along they enter at the soonest.


class Rays(NamedTuple):
    origins: Floats  # (3, n), or (3, 1) if all have the same.
    ways: Floats  # (3, n).

    def take(self, which: Rows) -> Rays:
        return Rays(pick(self.origins, which), self.ways.take(which, axis=1))


def shared(array: A) -> A:
    """Only the first along the last axis, if all are the same."""
    first: Any = array[..., :1]
    return first if array.shape[-1] == 1 or (array == first).all() else array


def pick(array: Floats, which: Rows) -> Floats:
    """`take` along the last axis, but a lone item is left to broadcast."""
    return array if array.shape[-1] == 1 else array.take(which, axis=-1)


def gaps(boxes: Floats, box: Floats) -> Floats:
    """How far each is from a (2, 3) box, on the axis where that is most. Overlaps are below 0."""
    low, high = box[..., None]
    found: Floats = np.maximum.reduce(np.maximum(boxes[0] - high, low - boxes[1]))
    return found


class BoxTree:
    """A balanced tree. A box with a NaN is never met, and may be given a place later."""

    def __init__(self, boxes: Floats) -> None:
        self.count, boxes = boxes.shape[2], _padded(boxes)
        self._order = _median_order(boxes[0] + boxes[1])
        self._place = np.empty_like(self._order)
        self._place[self._order] = np.arange(self.count)
        sizes = [-(-self.count // _FAN) or 1]
        while sizes[-1] > 1:
            sizes.append(-(-sizes[-1] // _FAN))
        # From the leaves up: the boxes of each node's children, and each node's girth.
        self._levels = [np.full((2, 3, _FAN, size), np.nan) for size in sizes]
        self._girths = [np.zeros(size) for size in sizes]
        self._fit(self._place, boxes)
        self._girths_built, self._wasted = [girths.copy() for girths in self._girths], 0
        self._swollen: int | None = 0

    def refit(self, items: Rows, boxes: Floats) -> None:
        """Move some boxes, and stretch the nodes above them."""
        self._fit(self._place[items], _padded(boxes))

    def crossed(self, rays: Rays, reach: Floats) -> Iterator[Crossed]:
        """The boxes that rays may meet within `reach`, which may shrink meanwhile."""
        if rays.origins.shape[1] == 1 and len(reach) > _BINNING + self.count // _PROJECTED:
            boxes = self._boxes() - rays.origins
            apart = np.maximum(np.maximum(boxes[0], -boxes[1]), 0)
            soonest = np.sqrt(_squares(apart) / _squares(rays.ways).max())
            boxes[..., soonest > reach.max()] = np.nan
            if found := overlaps(boxes, rays.ways, _DEEP * len(reach)):
                return ((which, met, soonest[met]) for which, met in found.pairs(_AT_ONCE))
        return self._walk(rays, reach)

    def within(self, box: Floats, most: int) -> Rows | None:
        """The boxes that overlap a (2, 3) one, or None if more than `most` seem to."""
        self._sort_if_worn(1)
        levels = self._levels[: 1 + sum(level.shape[3] > _AT_FIRST for level in self._levels)]
        nodes = np.arange(levels[-1].shape[3])
        for level in reversed(levels):
            met = gaps(level.take(nodes, axis=3).reshape(2, 3, -1), box) <= 0
            children, own = met.reshape(_FAN, -1).nonzero()
            if len(nodes := nodes[own] * _FAN + children) > most:
                return None
        return self._order[nodes]

    def _boxes(self) -> Floats:
        leaves = self._levels[0]
        places = self._place % _FAN * leaves.shape[3] + self._place // _FAN
        boxes: Floats = leaves.reshape(2, 3, -1).take(places, axis=2)
        return boxes

    def _walk(self, rays: Rays, reach: Floats) -> Iterator[Crossed]:
        self._sort_if_worn(count := len(reach))
        lines, levels = np.empty((6, count)), self._levels
        lines[:3] = rays.origins
        lines[3:] = 1 / np.where(abs(rays.ways) < 1e-200, 1e-200, rays.ways)  # 0 * infinity is NaN.
        depth = len(levels) - 1
        while depth and levels[depth - 1].shape[3] * count <= _AT_FIRST:
            depth -= 1
        nodes, which = np.divmod(np.arange(levels[depth].shape[3] * count), count or 1)
        waiting = [(depth, which, nodes)] if count else []
        while waiting:
            depth, which, nodes = waiting.pop()
            if len(which) > _AT_ONCE:
                waiting.append((depth, which[_AT_ONCE:], nodes[_AT_ONCE:]))
                which, nodes = which[:_AT_ONCE], nodes[:_AT_ONCE]
            while depth and len(which) * _FAN <= _AT_FIRST:  # Few pairs skip a level's test.
                depth -= 1
                children = (nodes[:, None] * _FAN + _CHILDREN).ravel()
                there = children < levels[depth].shape[3]
                which, nodes = which.repeat(_FAN)[there], children[there]
            which, nodes, enters = _descend(levels[depth], nodes, which, lines, reach)
            if len(which) and depth:
                waiting.append((depth - 1, which, nodes))
            elif len(which):
                yield which, self._order[nodes], enters

    def _fit(self, places: Rows, boxes: Floats) -> None:
        self._swollen = None
        for level, girths in zip(self._levels, self._girths, strict=True):
            nodes, touched = places // _FAN, np.zeros(len(girths), bool)
            level[:, :, places % _FAN, nodes], touched[nodes] = boxes, True
            lows, highs = level.take(places := touched.nonzero()[0], axis=3)
            boxes = np.array([np.fmin.reduce(lows, axis=1), np.fmax.reduce(highs, axis=1)])
            girths[places] = np.fmax(np.add.reduce(boxes[1] - boxes[0]), 0)

    def _sort_if_worn(self, rays: int) -> None:
        """Once the nodes that refits have swollen may have cost rays as much as sorting would."""
        if self._swollen is None:
            swollen = np.concatenate(self._girths) > 2 * np.concatenate(self._girths_built)
            self._swollen = int(np.count_nonzero(swollen))
        self._wasted += self._swollen * rays
        if self._wasted > _SORT * self.count + _IN_CACHE:
            vars(self).update(vars(BoxTree(self._boxes())))  # At once, in case of an interrupt.


def _descend(level: Floats, nodes: Rows, which: Rows, lines: Floats, reach: Floats) -> Crossed:
    """Each ray against the children of its node, by the slab test."""
    found = []
    for start in range(0, len(nodes), _IN_CACHE):
        own, rays = nodes[start : start + _IN_CACHE], which[start : start + _IN_CACHE]
        ends, line = level.take(own, axis=3), lines.take(rays, axis=1)[:, None]
        ends -= line[:3]
        ends *= line[3:]
        enters = np.maximum.reduce(np.minimum(ends[0], ends[1]), initial=0)
        leaves = np.minimum.reduce(np.maximum(ends[0], ends[1]))
        met = (enters <= np.minimum(leaves, reach[rays])).ravel().nonzero()[0]
        children = met // len(own)
        pairs = met - children * len(own)
        found.append((rays[pairs], own[pairs] * _FAN + children, enters.take(met)))
    which, nodes, enters = map(np.concatenate, zip(*found, strict=True)) if found[1:] else found[0]
    return which, nodes, enters


def _squares(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("in,in->n", vectors, vectors)
    return squares


def _padded(boxes: Floats) -> Floats:
    size = abs(boxes).max(axis=(0, 1))
    padded: Floats = boxes + np.where(size < 1e150, size, np.nan) * _OUTWARDS
    return padded


def _median_order(points: Floats) -> Rows:
    """An order in which each half, and each half of that, lies to one side. NaNs come last."""
    absent = np.isnan(points[0])
    there = (~absent).nonzero()[0]
    size = 1 << (len(there) - 1).bit_length()
    order, placed = np.arange(size), np.full((3, size), np.nan)
    placed[:, : len(there)] = points[:, there]
    while size > _FAN:
        groups = placed.take(order, axis=1).reshape(3, -1, size)
        sample = np.ascontiguousarray(groups[..., :: -(-size // 32)].swapaxes(1, 2))
        widths = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
        rows = np.arange(groups.shape[1])
        halves = groups[widths.argmax(axis=0), rows].argpartition(size // 2, axis=1)
        order, size = order.take(halves + size * rows[:, None]).ravel(), size // 2
    return np.concatenate([there[order[order < len(there)]], absent.nonzero()[0]])
