"""A window's layout: its views, which of them overlap, and which are drawn together."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, Value, get_all, never
from ecsgl.imaging.colors import BLACK, Color
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.view_target import Services, ViewTarget

if TYPE_CHECKING:
    from ecsgl.render.tiles.multiview import Multiview
    from ecsgl.render.tiles.traits import TileKey

Size = tuple[int, int]
Tiling = tuple["TileKey", tuple[ViewTarget, ...]]
FEWEST_TILES = 8  # That are worth a multiview.


class WindowLayout:
    def __init__(self, samples: int, background: Color) -> None:
        self.samples, self.size, self.background = samples, Value[Size]((1, 1)), Value(background)
        self.views = Value[tuple[ViewTarget, ...]](())  # From the bottom up.
        self.passes = Value[tuple[Pass, ...]](())  # Its own, over all views.
        # RGBA that covers its top left corner, with its size. Its bottom row is first.
        self.stamp = Value[tuple[bytes, Size] | None](None)
        self.overlaps, self.opaque = Derived(self._overlaps, never), Derived(self._opaque)
        self.margin = Derived(self._margin)  # The colour of what no view covers.
        self.pictures = 0  # How often the colours have been drawn.
        self._panes: Derived[list[ViewTarget | Multiview]] | None = None
        self._multiviews: Shared[Tiling, Multiview] | None = None

    def panes(self, services: Services) -> Derived[list[ViewTarget | Multiview]]:
        """What draws it: multiviews, and the views that are in none."""
        if self._panes is None:
            self._multiviews = multiviews = Shared(
                partial(_multiview, services), lambda v: v.release()
            )
            self._panes = Derived(partial(self._find_panes, Derived(self._tilings), multiviews))
        return self._panes

    @property
    def is_tiled(self) -> bool:
        """Whether a multiview may hold something."""
        return bool(self._multiviews and self._multiviews.values)

    def _overlaps(self) -> tuple[dict[ViewTarget, list[ViewTarget]], bool]:
        """The earlier views that each overlaps, if any; and whether one view covers it all."""
        views = self.views.get()
        rects = [view.settings.rect.get() for view in views]
        under = {}
        if len(rects) > 1:
            x, y, width, height = np.array(rects).T
            starts = (x[:, None] < x + width) & (y[:, None] < y + height)
            pairs = np.tril(starts & starts.T, -1)
            for upper in pairs.any(axis=1).nonzero()[0]:
                under[views[upper]] = [views[lower] for lower in pairs[upper].nonzero()[0]]
        return under, (0, 0, *self.size.get()) in rects

    def _margin(self) -> Color:
        bars = any(view.settings.letterboxed.get() for view in self.views.get())
        return BLACK if bars else self.background.get()

    def _opaque(self) -> bool:
        backgrounds = (self.background, *(view.settings.background for view in self.views.get()))
        return all(one.get().a == 1 for one in backgrounds)

    def _tilings(self) -> list[Tiling]:
        views, alike = self.views.get(), defaultdict(list)
        if len(views) >= FEWEST_TILES and not self.overlaps.get()[0]:
            for view, key in zip(views, get_all([view.tile_key for view in views]), strict=True):
                alike[key].append(view)
        return [(key, tuple(own)) for key, own in alike.items() if key and len(own) >= FEWEST_TILES]

    def _find_panes(
        self, tilings: Derived[list[Tiling]], multiviews: Shared[Tiling, Multiview]
    ) -> list[ViewTarget | Multiview]:
        single, together = dict.fromkeys(self.views.get()), []
        for key, views in tilings.get():
            if found := _without_misfits(multiviews, key, views):
                together.append(found[0])
                for view in found[1]:
                    del single[view]
                    view.rest()
        return [*together, *single]


def _without_misfits(
    multiviews: Shared[Tiling, Multiview], key: TileKey, views: tuple[ViewTarget, ...]
) -> tuple[Multiview, tuple[ViewTarget, ...]] | None:
    """A first try names the tiles that see what no multiview can draw, and a second those whose
    shadow maps do."""
    for _ in range(3):
        if not len(misfits := (multiview := multiviews.lease((key, views))).misfits.get()):
            return multiview, views
        views = tuple(map(views.__getitem__, np.delete(np.arange(len(views)), misfits)))
        if len(views) < FEWEST_TILES:
            break
    return None


def _multiview(services: Services, tiling: Tiling) -> Multiview:
    from ecsgl.render.tiles.multiview import Multiview
    from ecsgl.render.tiles.shadow_maps import ShadowedMultiview

    key, tiles = tiling[0], [view.tile for view in tiling[1]]
    if key.shadows:
        return ShadowedMultiview(services.views, key, tiles, services.shadows)
    return Multiview(services.views, key, tiles)
