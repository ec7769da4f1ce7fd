"""Drawing a multiview with shadows: its stale maps into an atlas, and then the tiles."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, same
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import Rect, ShadowTarget
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Mask, Rows
from ecsgl.render.tiles.picture import TilesPicture
from ecsgl.render.tiles.shadow_maps import ShadowedMultiview, ShadowLevel
from ecsgl.render.views.shadow_view import map_rows
from ecsgl.shaders.key import DEPTH_PASS, PassKey


class LevelPicture(TilesPicture):
    """Its maps have a band of the atlas."""

    def __init__(self, level: ShadowLevel) -> None:
        super().__init__(level, DEPTH_PASS)
        self.level = level
        self.cells = Derived(self._cells, same)
        self._layout: object = None
        self._rects: Rows = NO_ROWS

    def draw_band(self, atlas: ShadowTarget, band: Rect, side: int) -> Mask:
        """Returns the tiles whose maps it drew."""
        level = self.level
        y, x = np.divmod(self.cells.get()[1], band[2] // side)
        corners = np.array([x * side, band[1] + y * side, 0 * x + side, 0 * x + side])
        self._rects = (corners * level.drawn.get()).T
        if (atlas, band) != self._layout:
            self._layout = atlas, band
        drawn: Mask = self.draw(atlas, self._layout, CLEAR, band)[level.owners.get()]
        return drawn & (level.halves.get() > 0)

    def rows(self, atlas: ShadowTarget) -> Floats:
        """Five for each tile, as shadows.glsl reads them."""
        level, culled = self.level, self.level.culling.get()
        assert culled is not None
        columns, eyes = culled[1][:, :16].reshape(-1, 4, 4), culled[1][:, 24:27]
        x, y, side, _ = self._rects.T
        place = x, atlas.size[1] - y - side, side, 2 * level.halves.get() / side.clip(1)
        return map_rows(self._device, columns, eyes, place).take(level.owners.get(), axis=0)

    def release(self) -> None:
        self.cells.release()
        super().release()

    def _cells(self) -> tuple[int, Rows]:
        """How many it needs, and each tile's. If most may have a map, none moves for another's."""
        drawn, may = self.level.drawn.get(), self.level.owners.get() == np.arange(self.level.count)
        room = 1 << int(drawn.sum() - 1).bit_length()
        return min(room, int(may.sum())), (may if may.sum() <= room else drawn).cumsum() - 1

    def _tiles(self) -> tuple[Rows, Floats, Mask]:
        return self._rects, np.zeros((self.level.count, 0)), np.zeros(self.level.count, bool)


class ShadowedPicture(TilesPicture):
    def __init__(self, view: ShadowedMultiview, writes: PassKey) -> None:
        super().__init__(view, writes)
        self._shadowed = view
        self._levels = Shared(LevelPicture, LevelPicture.release)
        self._atlas: ShadowTarget | None = None

    def release(self) -> None:
        self._drop_atlas()
        super().release()

    def _tiles(self) -> tuple[Rows, Floats, Mask]:
        (rects, lights, stale), view = super()._tiles(), self._shadowed
        pictures = list(map(self._levels.lease, view.levels.get()))
        atlas, bands = self._arrange(pictures)
        shadows, tiles = view.key.shadows, np.arange(view.count)
        maps = 2 * len(shadows)  # Where they begin.
        rows = np.zeros((view.count, maps + 5 * len(pictures), 4), np.float32)
        for light, (key, cascades) in enumerate(zip(shadows, view.cascades.get(), strict=True)):
            rows[:, 2 * light, 2] = key.softness
            rows[:, 2 * light + 1] = cascades.ladder.T if cascades else 0
        for place, (picture, band) in enumerate(zip(pictures, bands, strict=True)):
            stale |= picture.draw_band(atlas, *band)
            heads, having = rows[:, 2 * picture.level.light], tiles[picture.level.halves.get() > 0]
            heads[heads[:, 1] == 0, 0] = maps + 5 * place  # Until its light has a map.
            firsts = (heads[having, 0] + 5 * heads[having, 1]).astype(np.intp)
            rows[having[:, None], firsts[:, None] + np.arange(5)] = picture.rows(atlas)[having]
            heads[having, 1] += 1
        return rects, np.hstack([lights, rows[:, ::-1].reshape(view.count, -1)]), stale

    def _arrange(self, pictures: list[LevelPicture]) -> tuple[ShadowTarget, list[tuple[Rect, int]]]:
        """The atlas, and each level's band in it with the side of its maps."""
        shrink, longest = self._shadowed.budget.shrink(), self._device.max_size
        while True:
            maps = [(max(1, one.level.side // shrink), one.cells.get()[0]) for one in pictures]
            area = sum(side**2 * count for side, count in maps)
            # A band's last row may be part empty, so it is as narrow as the longest atlas allows.
            least = max([2 * area // longest, *(side for side, _ in maps), 1])
            width = min(1 << (least - 1).bit_length(), longest)
            bands, height = list[tuple[Rect, int]](), 0
            for side, count in maps:
                bands.append(((0, height, width, tall := side * -(-count * side // width)), side))
                height += tall
            if height <= longest:
                break
            shrink *= 2
        if self._atlas is None or self._atlas.size != (width, height or 1):
            self._drop_atlas()
            self._atlas = ShadowTarget(self._device, (width, height or 1), 1)
        return self._atlas, bands

    def _drop_atlas(self) -> None:
        atlas, self._atlas = self._atlas, None
        if atlas is not None:
            atlas.release()

    @contextmanager
    def _bound(self, *, timed: bool, hdr: bool) -> Iterator[None]:
        assert self._atlas is not None
        self._view.services.renderer.bind_texture("shadow_atlas", self._atlas.depths)
        with super()._bound(timed=timed, hdr=hdr):
            yield
