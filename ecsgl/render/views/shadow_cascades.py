"""A sun's maps: still ones around all that casts, and cascades by distance from the eye.

All of it works on several scenes at once, which are the last axis. Sizes come from a fixed ladder
and centres from a grid of texels, so that no edge crawls.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, run_starts
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.shadow_cameras import border

STILL, MOST_CASCADES = 2, 8
_FADE = 0.25  # The last part of a cascade's span, in which the next takes over. As in shadows.glsl.
_DEEPEST = 2000  # The farthest distance that has a cascade, over the nearest.
_GRID = 8  # Steps in half a cascade. They are long, so that it is seldom redrawn.


class Casters(NamedTuple):
    """Those with a size, in a run for each scene that has any."""

    slots: Rows
    spheres: Floats
    starts: Rows
    scenes: Rows  # Of the runs.
    ground: Rows  # The places of those that are the largest of their scenes, and flat.

    @classmethod
    def of(cls, scene: RenderWorld, slots: Rows, spheres: Floats, scenes: Rows) -> Self | None:
        if not (sound := np.isfinite(spheres).all(axis=0) & (spheres[3] > 0)).all():
            slots, spheres, scenes = slots[sound], spheres.compress(sound, 1), scenes[sound]
        if not len(slots):
            return None
        owners = scenes[starts := run_starts(scenes)]
        most = np.empty(owners[-1] + 1)
        most[owners] = np.maximum.reduceat(spheres[3], starts)
        largest = (spheres[3] == most.take(scenes)).nonzero()[0]
        largest = largest[run_starts(scenes[largest])]
        flat = scene.oriented_boxes.of(slots[largest]).flat
        return cls(slots, spheres, starts, owners, largest[flat])


class StillMaps(NamedTuple):
    """One of all but the ground, if that is much smaller, and one of all that casts."""

    halves: Floats  # Half the width of each map. 0 for one that is not needed.
    middles: Floats  # Across the light.
    back: Floats  # Where their eyes are, along the light.
    # If there are both maps, the slot of the ground, or else -1. The second then holds only that:
    # its blur would carry the shadows of the rest beyond the first.
    ground: Rows

    @classmethod
    def fit(cls, side: int, softness: float, local: Floats, casters: Casters) -> Self:
        """`local` has the casters' centres in the light's own axes."""
        lows, highs, starts = local - casters.spheres[3], local + casters.spheres[3], casters.starts

        def extent(lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
            low, high = np.minimum.reduceat(lows, starts, 1), np.maximum.reduceat(highs, starts, 1)
            half = _rung((high - low).max(axis=0) / 2 / _usable(side, softness))
            return _snapped((low + high) / 2, 2 * half / side), half

        with np.errstate(all="ignore"):  # A scene with nothing but its ground has NaN for the rest.
            centre, inner = middle, whole = extent(lows[:2], highs[:2])
            if len(casters.ground):
                lows[:2, casters.ground], highs[:2, casters.ground] = np.inf, -np.inf
                centre, inner = extent(lows[:2], highs[:2])
        reach = np.ceil(np.maximum.reduceat(highs[2], starts) / whole) + 2  # Shaders lift vertices.
        halves = np.array([np.where(inner < whole / 2, inner, 0), whole])
        ground = np.full(len(starts), -1)
        ground[starts.searchsorted(casters.ground, "right") - 1] = casters.slots[casters.ground]
        ground[halves[0] == 0] = -1
        return cls(halves, np.array([centre, middle]), whole * reach, ground)


class Frusta(NamedTuple):
    """Cameras, and the distances between which each sees something. With perspective those are
    from the eye, so that turning changes none; without, they are along the view axis."""

    eye: Floats
    ahead: Floats
    perspective: bool
    corner: Floats  # From the axis to the farthest corner of the picture, at distance 1.
    pixel: Floats  # At distance 1.
    near: Floats
    far: Floats

    @classmethod
    def of(
        cls, scene: RenderWorld, cameras: CameraState, slots: Rows, spheres: Floats, viewers: Rows
    ) -> Self:
        """`viewers` has the camera that sees each of the slots, and ascends."""
        eye, axes = np.reshape(cameras.eye, (3, -1)), np.reshape(cameras.axes, (3, 3, -1))
        extent, perspective = np.reshape(cameras.extent, (4, -1)), cameras.perspective
        edges = np.maximum(abs(extent[::2]), abs(extent[1::2]))
        corner, own = np.hypot(*edges), viewers if eye.shape[1] > 1 else slice(None)
        depths, radii = ((eye[:, own] - spheres[:3]) * axes[2][:, own]).sum(axis=0), spheres[3]
        nears, fars = depths - radii, depths + radii
        # A sphere says little of a floor or a wall that fills the picture.
        large = (radii > corner[own] * (depths if perspective else 1) / 2).nonzero()[0]
        if len(large):
            lens = (part[..., viewers[large]] for part in (eye, axes, edges))
            first, last = _crossing(scene, slots[large], *lens, perspective=perspective)
            first, last = np.fmax(first, nears[large]), np.fmin(last, fars[large])
            if perspective:  # From inside a room or a valley, it is anyone's guess.
                first = np.where(first > 0, first, np.minimum(radii[large] / 8, last))
            nears[large], fars[large] = np.where(first <= last, [first, last], np.nan)
        near, far = np.full(len(corner), np.inf), np.zeros(len(corner))
        if len(starts := run_starts(viewers)):
            near[viewers[starts]] = np.fmin.reduceat(nears, starts)
            far[viewers[starts]] = np.fmax.reduceat(fars, starts)
        near, far = np.maximum(near, cameras.near or 0), np.minimum(far, cameras.far or np.inf)
        far *= np.hypot(1, corner) if perspective else 1
        pixel = (extent[3] - extent[2]) / cameras.size[1]
        return cls(eye, -axes[2], perspective, corner, pixel, near, far)


class Cascades(NamedTuple):
    """From the nearest. Where each begins and how fine it is follow from the lens alone. What the
    view sees decides only which are needed, so none appears or vanishes under a pixel."""

    halves: Floats  # As in `StillMaps`.
    middles: Floats
    ladder: Floats  # Where the first ends, its span, the growth of spans, and their count.

    @classmethod
    def fit(
        cls, side: int, softness: float, axes: Floats, still: Floats, sight: Frusta, most: int
    ) -> Self:
        """Only those that improve on the still maps, whose `halves` these are."""
        finest = np.where(still[0] > 0, *still)
        cosine = 1 / np.hypot(1, sight.corner) if sight.perspective else 1
        width, near = sight.corner * cosine, sight.near
        if sight.perspective:
            near = np.maximum(near, np.minimum(sight.far, finest / width) / _DEEPEST)
        # A cascade is about as deep as the view is wide there, which wastes the fewest texels.
        span = width * (2 + 1.5 * width * sight.perspective)
        rungs = np.arange(-2, most + 1)[:, None]
        with np.errstate(all="ignore"):
            while True:
                growth = 1 + span * sight.perspective
                if sight.perspective:
                    ends = growth ** (np.floor(np.log(near) / np.log(growth)) + 1 + rungs)
                else:
                    ends = span * (np.floor(near / span) + 1 + rungs)
                spans = ends[1:] - ends[:-1]
                starts, ends = (ends[1:] - _FADE * spans)[:-1], ends[2:]
                centres, radii = _around(starts, ends, width, cosine, sight.perspective)
                halves = _rung(radii / (_usable(side, softness) - 0.5 / _GRID))
                pixels = sight.pixel * (starts if sight.perspective else 1)
                needed = (starts < sight.far) & (1.5 * halves < finest)
                needed &= pixels * side < 2 * finest
                if not needed[most].any():
                    break
                span = span * (1 + needed[most])  # A long lens looks deep into the scene.
            halves = np.where(needed, halves, 0)[:most]
            eye, ahead = ((axes[:2] * one).sum(axis=1) for one in (sight.eye, sight.ahead))
            middles = _snapped(eye + ahead * centres[:most, None], halves[:, None] / _GRID)
            middles = np.where(halves[:, None] > 0, middles, 0)
        ladder = np.array([ends[0], spans[1], growth, needed.sum(axis=0)])
        return cls(halves, middles, np.where(needed[0], ladder, 0))


def eyes_of(middle: Floats, back: Floats, axes: Floats) -> Floats:
    eyes: Floats = axes[0] * middle[0] + axes[1] * middle[1] + axes[2] * back
    return eyes


def _around(
    starts: Floats, ends: Floats, width: Floats, cosine: Any, perspective: bool
) -> tuple[Floats, Floats]:
    """The least spheres around what a lens sees between two distances: how far ahead, how large."""
    centres = np.minimum((starts + ends) / (2 * cosine), ends * cosine)
    rims = (
        np.hypot(centres - way * cosine, width * (way if perspective else 1))
        for way in (starts, ends)
    )
    return centres, np.maximum(*rims)


def _crossing(
    scene: RenderWorld, slots: Rows, eye: Floats, axes: Floats, edges: Floats, *, perspective: bool
) -> tuple[Floats, Floats]:
    """The depths between which each frustum may meet an entity's box. NaN if that has none."""
    low, high, origins, inverses, _ = scene.oriented_boxes.of(slots)
    with np.errstate(all="ignore"):
        ways = np.concatenate([axes, [eye - origins]])
        right, up, back, start = np.einsum("ijn,kjn->kin", inverses, ways)
        spread = abs(right) * edges[0] + abs(up) * edges[1]
        widens, wide = (spread, 0) if perspective else (0, spread)
        # For each face of the box: depth * rate >= gap.
        rates = np.concatenate([widens - back, widens + back]) + 0.0
        depths = np.concatenate([low - start - wide, start - high - wide]) / rates
    return (
        np.where(rates < 0, -np.inf, depths).max(axis=0),
        np.where(rates >= 0, np.inf, depths).min(axis=0),
    )


def _usable(side: int, softness: float) -> float:
    """The part of a map's width that is not for the filter."""
    return max(0.25, 1 - 2 * (border(softness) + 1) / side)


def _rung(half: Floats) -> Floats:
    return 2 ** (np.ceil(4 * np.log2(half)) / 4)  # type: ignore[no-any-return]


def _snapped(place: Floats, grid: Floats) -> Floats:
    return np.round(place / grid) * grid
