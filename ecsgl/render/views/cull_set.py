"""The spheres that views are culled against, and four ways to find those in a frustum.

All give the same answer. Testing every sphere suits small or restless scenes; one box settles a
scene that is wholly in view; a still camera tests only what moved; and a moving camera in a large,
quiet scene tests whole chunks first.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.linalg import Floats, z_codes
from ecsgl.maths.rows import Rows, as_index
from ecsgl.render.scene.bounds import Bounds

Mask = NDArray[np.bool_]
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
    """What a view found among some candidates, kept for as long as its camera is still."""

    candidates: CullSet
    planes: Planes
    serial: int
    inside: Mask
    visible: Rows


class CullSet:
    """`spheres` has rows of x, y, z, radius and 1, so that one product tests them."""

    def __init__(self, slots: Rows, bounds: Bounds) -> None:
        self.slots, self._bounds = slots, bounds
        self._spheres: Floats | None = None
        self._chunks: _Chunks | None = None
        self._serial = self._quiet = 0
        self._box: tuple[list[float], list[float]] | None = None  # Around the centres.
        self._seen_whole = True  # By the latest view. If not, the box is not worth finding.
        self._reload()

    @property
    def spheres(self) -> Floats:
        """Not made while one box settles every view."""
        if self._spheres is None:
            spheres = np.empty((5, len(self.slots)), np.float32)
            spheres[:4], spheres[4] = self.spheres_of(self.slots), 1
            self._spheres = spheres
        return self._spheres

    def sync(self) -> None:
        if self._serial == self._bounds.serial:
            return
        if self._spheres is None or (places := self._moved_since(self._serial)) is None:
            self._reload()
            return
        self.spheres[:4, places] = self._bounds.spheres[:, self.slots[places]]
        self._serial, self._box = self._bounds.serial, None
        if self._chunks is not None and not self._chunks.follow(places, self.spheres[:, places]):
            self._chunks, self._quiet = None, 0

    def find(
        self, planes: Planes, last: VisibilityCache | None
    ) -> tuple[Rows, VisibilityCache | None]:
        """The slots inside the planes, and what to remember for the next time."""
        if len(self.slots) < LARGE:
            if self._wholly_inside(planes):
                return self.slots, None
            return self._chosen(margins(planes, self.spheres) >= 0), None
        if last and (last.candidates, last.planes) == (self, planes):
            places = self._moved_since(last.serial)
            if places is not None:
                now = margins(planes, self.spheres[:, places]) >= 0
                if (last.inside[places] != now).any():
                    last.inside[places] = now
                    last.visible = self._chosen(last.inside)
                last.serial = self._serial
                return last.visible, last
        whole = self._wholly_inside(planes)
        inside = np.ones(len(self.slots), bool) if whole else self._inside(planes)
        visible = self._chosen(inside)
        return visible, VisibilityCache(self, planes, self._serial, inside, visible)

    def spheres_of(self, visible: Rows) -> Floats:
        """Four rows, for some of the slots."""
        index, source = as_index(visible), self._bounds.spheres
        if isinstance(index, slice):
            return source[:, index]
        return source.take(index, axis=1)

    def _wholly_inside(self, planes: Planes) -> bool:
        if not (self._seen_whole and len(self.slots)):
            return not len(self.slots)
        if self._box is None:
            spheres = self.spheres_of(self.slots)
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
            self._chunks = _Chunks(self.spheres)
        inside = self._chunks.inside(planes) if self._chunks else None
        return margins(planes, self.spheres) >= 0 if inside is None else inside

    def _chosen(self, inside: Mask) -> Rows:
        self._seen_whole = bool(inside.all())
        return self.slots if self._seen_whole else self.slots[inside.nonzero()[0]]

    def _moved_since(self, serial: int) -> Rows | None:
        """Places among the slots. None if they are too many to be worth singling out."""
        moved = self._bounds.changed_since(serial, most=len(self.slots) // 8)
        if moved is None or len(self.slots) < LARGE:
            return None
        places = self.slots.searchsorted(moved).clip(max=len(self.slots) - 1)
        return places.compress(self.slots[places] == moved)

    def _reload(self) -> None:
        self._serial, self._chunks, self._quiet = self._bounds.serial, None, 0
        self._spheres = self._box = None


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
