"""A multiview's shadow maps. Each cascade, or face of a cube, is a multiview of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from ecsgl.core.membership import among
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, merge
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.tiles.cameras import Cameras, Seen
from ecsgl.render.tiles.multiview import Multiview
from ecsgl.render.tiles.traits import TileKey, ViewTile
from ecsgl.render.views.render_view import ViewServices
from ecsgl.render.views.shadow_cascades import (
    MOST_CASCADES,
    STILL,
    Cascades,
    Casters,
    Frusta,
    StillMaps,
    eyes_of,
)
from ecsgl.render.views.shadow_view import ShadowMaps


class ShadowedMultiview(Multiview):
    def __init__(
        self,
        services: ViewServices,
        key: TileKey,
        tiles: Sequence[Derived[ViewTile | None]],
        budget: ShadowMaps,
    ) -> None:
        super().__init__(services, key, tiles)
        self.budget = budget
        self.twins = Derived(self._twins, same)
        self.beams = Derived(self._beams, same)
        self.still = Derived(self._still, same)  # By light, as are these:
        self.cascades = Derived(self._cascades, same)
        self._levels = Shared[tuple[int, int], ShadowLevel](
            partial(ShadowLevel, self, tiles), ShadowLevel.release
        )
        self.levels = Derived(self._lease_levels)  # Light by light, and the finest first.

    def release(self) -> None:
        self.budget.claim(self, 0)
        super().release()

    def _misfits(self) -> Rows:
        levels = [] if len(misfits := super()._misfits()) else self.levels.get()
        if len(owners := merge(*(level.misfits.get() for level in levels))):
            misfits = among(twins := self.twins.get(), twins[owners]).nonzero()[0]
        self.budget.claim(self, 0 if len(misfits) else sum(level.texels() for level in levels))
        return misfits

    def _twins(self) -> Rows:
        """For each tile, the first that shows the same entities. They share their still maps."""
        names = [None if links is None else links.tobytes() for links in self.layers.get()]
        firsts = dict(zip(reversed(names), reversed(range(self.count)), strict=True))
        return np.fromiter(map(firsts.__getitem__, names), np.intp)

    def _beams(self) -> tuple[Floats, ...]:
        """By light, with the tiles as the last axis."""
        beams = zip(*map(attrgetter("beams"), self.tiles.get()), strict=True)
        return tuple(np.moveaxis(np.array(own), 0, -1) for own in beams)

    def _still(self) -> tuple[StillMaps | None, ...]:
        scene, twins = self.scene, self.twins.get()
        tiles, slots = self.candidates.get() or (twins[:0], twins[:0])
        casts = scene.keys.casts[scene.keys.of[slots]] & (twins[tiles] == tiles)
        casters = Casters.of(scene, slots[casts], scene.bounds.spheres(slots[casts]), tiles[casts])
        found = list[StillMaps | None]()
        for key, axes in zip(self.key.shadows, self.beams.get(), strict=True):
            if key.radial or casters is None:
                found.append(None)
                continue
            _, spheres, starts, owners, _ = casters
            own = axes[..., owners].repeat(np.diff(starts, append=spheres.shape[1]), axis=2)
            local = np.einsum("ain,in->an", own, spheres[:3])
            # A tile with nothing that casts takes another scene's, and needs none of it.
            places = owners.searchsorted(twins).clip(max=len(starts) - 1)
            fitted = StillMaps.fit(key.side, key.softness, local, casters)
            own_maps = StillMaps._make(part[..., places] for part in fitted)
            needed = (owners[places] == twins) & axes.any(axis=(0, 1))
            found.append(own_maps._replace(halves=own_maps.halves * needed))
        return tuple(found)

    def _cascades(self) -> tuple[Cascades | None, ...]:
        if not any(stills := self.still.get()) or (seen := self.seen.get()) is None:
            return (None,) * len(stills)
        spheres = self.scene.bounds.spheres(seen.slots)
        with np.errstate(all="ignore"):
            sight = Frusta.of(self.scene, self.cameras(), seen.slots, spheres, seen.tiles)
        return tuple(
            still and Cascades.fit(key.side, key.softness, axes, still.halves, sight, MOST_CASCADES)
            for key, axes, still in zip(self.key.shadows, self.beams.get(), stills, strict=True)
        )

    def map_of(self, light: int, number: int) -> tuple[Floats, Floats]:
        """The halves and the middles of one of a sun's maps, counted from the nearest cascade."""
        follows = number < MOST_CASCADES
        if (maps := (self.cascades if follows else self.still).get()[light]) is None:
            return np.zeros(self.count), np.zeros((2, self.count))
        place = number if follows else number - MOST_CASCADES
        return maps.halves[place], maps.middles[place]

    def _lease_levels(self) -> list[ShadowLevel]:
        return [
            self._levels.lease((light, number))
            for light, key in enumerate(self.key.shadows)
            for number in range(key.radial or MOST_CASCADES + STILL)
            if key.radial or self.map_of(light, number)[0].any()
        ]


class ShadowLevel(Multiview):
    """One of a light's maps, for each tile that needs it and cannot use its twin's."""

    def __init__(
        self,
        viewer: ShadowedMultiview,
        tiles: Sequence[Derived[ViewTile | None]],
        name: tuple[int, int],
    ) -> None:
        self._viewer = viewer
        self.light, self._number = name
        self.side, _, radial = viewer.key.shadows[self.light]
        key = viewer.key._replace(
            view_key=ViewKey(
                viewer.key.state.mode, None, casting="radial" if radial else "parallel"
            ),
            size=(self.side, self.side),
            pixel_ratio=1.0,
            fog=None,
            perspective=bool(radial),
            near=None,
            far=None,
        )
        super().__init__(viewer.services, key, tiles)
        self.halves = Derived(self._halves, same)  # Of each map's width. 0 if a tile needs none.
        self.owners = Derived(self._owners, same)  # The tile whose map each tile would use.
        self.drawn = Derived(self._drawn, same)  # Whether each has a map of its own.

    def texels(self) -> int:
        return int(self.drawn.get().sum()) * self.side**2

    def cameras(self) -> Cameras:
        viewer, number = self._viewer, self._number
        beams, extents = viewer.beams.get()[self.light], self.halves.get() * [[-1], [1], [-1], [1]]
        if self.key.perspective:
            axes, eyes = beams[number, :3], beams[number, 3]
        else:
            still = viewer.still.get()[self.light]
            assert still is not None
            axes, eyes = beams, eyes_of(viewer.map_of(self.light, number)[1], still.back, beams)
        # Those that are not needed stay the same, and so are never stale.
        eyes, axes = (np.where(self.drawn.get(), part, 0) for part in (eyes, axes))
        extents = np.where(self.drawn.get(), extents, [[-1], [1], [-1], [1]])
        return Cameras._make([eyes, axes, self.key.perspective, extents, self.key.size, None, None])

    def _halves(self) -> Floats:
        if self.key.perspective:
            return self._viewer.beams.get()[self.light][self._number, 4, 0]  # type: ignore[no-any-return]
        return self._viewer.map_of(self.light, self._number)[0]

    def _owners(self) -> Rows:
        still = self.key.perspective or self._number >= MOST_CASCADES
        return self._viewer.twins.get() if still else np.arange(self.count)

    def _drawn(self) -> Any:
        return (self.halves.get() > 0) & (self.owners.get() == np.arange(self.count))

    def _candidates(self) -> Seen | None:
        if (pairs := self._viewer.candidates.get()) is None:
            return None
        own = self.drawn.get()[pairs.tiles]
        if self._number == MOST_CASCADES + 1 and (still := self._viewer.still.get()[self.light]):
            ground = still.ground[pairs.tiles]
            own &= (ground < 0) | (ground == pairs.slots)
        return Seen(pairs.tiles[own], pairs.slots[own])
