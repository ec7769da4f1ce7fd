"""Frustum culling: the bounding spheres that views with the same layers are tested against.

There are four ways, which give the same answer. Testing every sphere suits small or restless
scenes; one box settles a scene that is wholly in view; a still camera tests only what moved; and a
moving camera in a large, quiet scene tests chunks of neighbours first.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.maths.linalg import Floats, z_codes
from ecsgl.maths.rows import NO_ROWS, Mask, Rows
from ecsgl.render.scene.bounds import Bounds

Planes = list[tuple[float, ...]]

LARGE = 16384  # Below this many spheres, testing them all is the quickest.
_BLOCK = 8192  # Larger products wake BLAS's threads, which then spin on the cores that draw.
_CHUNK = 64
_PATIENCE = 3  # Quiet frames before chunks are worth making.


def margins(planes: Planes, spheres: Floats) -> Floats:
    """How far each sphere reaches inside all the planes. NaN for one with a NaN in it."""
    matrix = np.array(planes, np.float32)
    if spheres.shape[1] <= _BLOCK:
        least: Floats = np.minimum.reduce(matrix @ spheres)
        return least
    least = np.empty(spheres.shape[1], spheres.dtype)
    for start in range(0, len(least), _BLOCK):
        block = slice(start, start + _BLOCK)
        np.minimum.reduce(matrix @ spheres[:, block], out=least[block])
    return least


@dataclass(eq=False, repr=False)
class VisibilityCache:
    """What a view found in a large set, kept for as long as its camera is still."""

    planes: Planes
    moved: DirtyReader
    inside: Mask
    visible: Rows


class CullSet:
    """Some slots that never change. `_spheres` has rows of x, y, z, radius and 1, so that one
    product tests them."""

    def __init__(self, slots: Rows, bounds: Bounds) -> None:
        self.slots, self._bounds = slots, bounds
        self.unbounded = self.unforeseen = NO_ROWS  # As `Bounds` has them.
        self._made: Floats | None = None
        self._moved = bounds.dirty.reader() if len(slots) >= LARGE else None
        self._caches: WeakKeyDictionary[object, VisibilityCache] = WeakKeyDictionary()
        self._chunks: _Chunks | None = None
        self._quiet = 0
        self._box: tuple[list[float], list[float]] | None = None  # Around the centres.
        self._seen_whole = True  # By the latest view. If not, the box is not worth finding.

    def sync(self) -> Self:
        """Catch up with the bounds, and depend on them."""
        bounds = self._bounds
        self.unbounded, self.unforeseen = (
            bounds.unbounded(self.slots),
            bounds.unforeseen(self.slots),
        )
        self._box, places = None, self._places(self._moved)
        if self._made is None or places is None:
            self._made, self._chunks, self._quiet = None, None, 0
        elif len(places):
            self._made[:4, places] = bounds.spheres(self.slots[places])
            with np.errstate(all="ignore"):
                if self._chunks and not self._chunks.follow(places, self._made[:, places]):
                    self._chunks, self._quiet = None, 0
        return self

    def find(self, planes: Planes, view: object) -> Rows:
        """The slots inside the planes."""
        if self._moved is None:
            whole = self._wholly_inside(planes)
            return self.slots if whole else self._chosen(margins(planes, self._spheres) >= 0)
        last = self._caches.get(view)
        if last and last.planes == planes and (places := self._places(last.moved)) is not None:
            now = margins(planes, self._spheres[:, places]) >= 0
            if (last.inside[places] != now).any():
                last.inside[places] = now
                last.visible = self._chosen(last.inside)
            return last.visible
        whole = self._wholly_inside(planes)
        inside = np.ones(len(self.slots), bool) if whole else self._inside(planes)
        visible = self._chosen(inside)
        self._caches[view] = VisibilityCache(planes, self._bounds.dirty.reader(), inside, visible)
        return visible

    @property
    def _spheres(self) -> Floats:
        """Not made while one box settles every view."""
        if self._made is None:
            self._made = spheres = np.empty((5, len(self.slots)), np.float32)
            spheres[:4], spheres[4] = self._bounds.ascending_spheres(self.slots), 1
        return self._made

    def _wholly_inside(self, planes: Planes) -> bool:
        if not (self._seen_whole and len(self.slots)):
            return not len(self.slots)
        if self._box is None:
            spheres = self._bounds.ascending_spheres(self.slots)
            self._box = spheres.min(axis=1).tolist(), spheres.max(axis=1).tolist()
        (x0, y0, z0, radius), (x1, y1, z1, _) = self._box
        for x, y, z, _, reach in planes:  # At the corner that is least inside. NaN fails.
            reach += x * (x0 if x > 0 else x1) + y * (y0 if y > 0 else y1)
            if not reach + z * (z0 if z > 0 else z1) + 0 * radius >= 0:
                return False
        return True

    def _inside(self, planes: Planes) -> Mask:
        self._quiet += 1
        if self._chunks is None and self._quiet > _PATIENCE:
            self._chunks = _Chunks(self._spheres)
        inside = self._chunks.inside(planes) if self._chunks else None
        return margins(planes, self._spheres) >= 0 if inside is None else inside

    def _chosen(self, inside: Mask) -> Rows:
        self._seen_whole = bool(inside.all())
        return self.slots if self._seen_whole else self.slots[inside.nonzero()[0]]

    def _places(self, reader: DirtyReader | None) -> Rows | None:
        """Of the slots that have moved. None if they are too many to be worth singling out."""
        if reader is None or len(moved := reader.take()) > len(self.slots) // 8:
            return None
        places = self.slots.searchsorted(moved).clip(max=len(self.slots) - 1)
        return places.compress(self.slots[places] == moved)


class _Chunks:
    """The spheres again, with neighbours together, and a sphere around each `_CHUNK` of them."""

    def __init__(self, spheres: Floats) -> None:
        count = spheres.shape[1]
        order = _neighbourly(spheres[:3])
        self._place = np.empty(count, np.intp)
        self._place[order] = np.arange(count)
        self._order = np.pad(order, (0, -count % _CHUNK), "edge").reshape(-1, _CHUNK)
        self._members = members = spheres.take(self._order, axis=1)
        members[:, -1, count % _CHUNK or _CHUNK :] = np.nan
        self._around = np.ones((5, len(self._order)), np.float32)
        lows, highs = np.fmin.reduce(members[:3], 2), np.fmax.reduce(members[:3], 2)
        self._around[:3] = np.nan_to_num(lows / 2 + highs / 2)
        self._around[3] = np.fmax.reduce(_reach(self._around[..., None], members), 1, initial=0)
        self._moves = 0

    def follow(self, places: Rows, spheres: Floats) -> bool:
        """Stretch the chunks over spheres that moved. False once they are worth making afresh."""
        chunks, within = np.divmod(self._place[places], _CHUNK)
        self._members[:, chunks, within] = spheres
        np.fmax.at(self._around[3], chunks, _reach(self._around[:, chunks], spheres))
        self._moves += len(places)
        return self._moves < len(self._place)

    def inside(self, planes: Planes) -> Mask | None:
        """None if so many chunks are in view that they are no help."""
        hit = (~(margins(planes, self._around) < 0)).nonzero()[0]
        if 3 * len(hit) > len(self._order):
            return None
        kept = margins(planes, self._members.take(hit, axis=1).reshape(5, -1)) >= 0
        inside = np.zeros(len(self._place), bool)
        inside[self._order[hit].ravel()[kept]] = True
        return inside


def _reach(around: Floats, spheres: Floats) -> Floats:
    """The radii that hold some spheres, with room for rounding."""
    slack = 1e-5 * abs(spheres[:3]).max(axis=0)
    reach: Floats = 1.001 * (np.linalg.norm(spheres[:3] - around[:3], axis=0) + spheres[3]) + slack
    return reach


def _neighbourly(points: Floats) -> Rows:
    """Over the bulk of the points, so that a few far ones cannot crowd the rest into one cell."""
    points = np.nan_to_num(points)
    low, high = np.quantile(points[:, :: len(points[0]) // 1024 or 1], (0.01, 0.99), axis=1)
    return z_codes(points - low[:, None], (high - low).max()).argsort()
