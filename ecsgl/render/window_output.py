"""One image of one window, and the pictures of its views in it, which are drawn when stale."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, never
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import ColorTarget, Target
from ecsgl.imaging.colors import Color
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.order import OUTPUTS
from ecsgl.render.view_target import Services, ViewTarget
from ecsgl.render.window_layout import Size, WindowLayout

if TYPE_CHECKING:
    from ecsgl.render.tiles.multiview import Multiview
    from ecsgl.render.tiles.picture import TilesPicture
    from ecsgl.render.window_passes import WindowPasses

Pane: TypeAlias = "ViewTarget | Multiview"  # What has a picture: one view, or many tiles.


class Sheet(NamedTuple):
    target: Target
    places: dict[Pane, int]  # In the order of drawing.
    under: dict[ViewTarget, list[ViewTarget]]


class WindowOutput:
    """A picture that goes stale says so, and no other is looked at."""

    def __init__(self, window: WindowLayout, name: str, services: Services) -> None:
        self._window, self.name, self._services = window, name, services
        self.scene = services.views.scene
        self._targets = Shared(self._make_target, lambda target: target.release())
        self._tiles = Shared["Multiview", "TilesPicture"](
            self._make_tiles, lambda picture: picture.release()
        )
        self.sheet = Derived(self._make_sheet, never)
        self._pictures: dict[Pane, Derived[None]] = {}
        self._stale: dict[Pane, None] = {}
        self._cleared_to: Color | None = None
        self._painted = False
        self._over: WindowPasses | None = None

    @property
    def target(self) -> Target:
        return self.sheet.get().target

    def uncovered(self, target: Target) -> Target:
        """Where its target's views are, without what the window's passes draw over them."""
        return (self._over and self._over.under) or target

    @property
    def is_current(self) -> bool:
        return not (self._stale or self.sheet.stale or (self._over and self._over.drawn.stale))

    def stale_views(self) -> list[ViewTarget]:
        """Those that may need drawing, and are drawn by themselves."""
        self.sheet.get()
        return [pane for pane in self._stale if isinstance(pane, ViewTarget)]

    def render(self) -> None:
        sheet = self.sheet.get()
        self._services.shadows.arrange()
        panes = sorted(self._stale, key=sheet.places.__getitem__)
        if (over := self._over) and (
            any(self._pictures[pane].outdated() for pane in panes) or over.drawn.outdated()
        ):
            over.uncover()
            self._painted = True
        # One clear for many views is much the quickest.
        many = len(panes) == len(self._window.views.get()) > 1 and self._window.samples == 1
        if many and not sheet.under and all(self._pictures[pane].outdated() for pane in panes):
            self._cleared_to = self._clear(sheet.target)
        try:
            for pane in panes:
                (picture := self._pictures[pane]).get()
                if not picture.stale:
                    self._stale.pop(pane, None)
        except BaseException:
            if self._cleared_to is not None:
                self.sheet.invalidate()
            raise
        finally:
            self._cleared_to = None
        painted, self._painted = self._painted, False
        if painted and self.name == COLOR and isinstance(sheet.target, ColorTarget):
            if over:
                over.cover(sheet.target)
            self._window.pictures += 1
            self._stamp(sheet.target)

    def drop(self, pane: Pane) -> None:
        if picture := self._pictures.pop(pane, None):
            picture.release()
            del self._stale[pane]
            self.sheet.invalidate()

    def release(self) -> None:
        for pane in list(self._pictures):
            self.drop(pane)
        self.sheet.release()
        self._use_passes(False)

    def _make_sheet(self) -> Sheet:
        window = self._window
        size, (under, covered) = window.size.get(), window.overlaps.get()
        places = {pane: place for place, pane in enumerate(window.panes(self._services).get())}
        target = self._targets.lease(size)
        if not covered:
            self._clear(target)
        if self.name == COLOR:
            window.stamp.get()
            self._use_passes(bool(window.passes.get()))
        for pane in self._pictures.keys() - places.keys():
            self._pictures.pop(pane).release()
            del self._stale[pane]
        for pane in places.keys() - self._pictures.keys():
            draw = self._draw if isinstance(pane, ViewTarget) else self._draw_tiles
            note = partial(self._stale.__setitem__, pane, None)
            self._pictures[pane] = Derived(partial(draw, pane), never, note)  # type: ignore[arg-type]
            note()
        self._painted = True
        return Sheet(target, places, under)

    def _use_passes(self, wanted: bool) -> None:
        if wanted:
            from ecsgl.render.window_passes import WindowPasses

            self._over = self._over or WindowPasses(self._window, self._services)
            self._over.forget()
        elif self._over:
            self._over.drawn.release()
            self._over = None

    def _draw_tiles(self, view: Multiview) -> None:
        sheet, background, stats = self.sheet.get(), view.key.background, self.scene.device.stats
        alone = len(sheet.places) == 1 and background == self._window.margin.get()
        picture, whole = self._tiles.lease(view), (0, 0, *sheet.target.size)
        drawn = picture.draw(
            sheet.target, sheet, _premultiplied(background), whole if alone else None
        )
        if drawn.any():
            sheet.target.begin(None, None)
            sheet.target.resolve()
            self._painted = True
        if self.name == COLOR and (seen := view.seen.latest) and (every := view.candidates.latest):
            stats.drawn += (count := int(drawn[seen.tiles].sum()))
            stats.culled += int(drawn[every.tiles].sum()) - count

    def _draw(self, tile: ViewTarget) -> None:
        sheet, view, steps = self.sheet.get(), tile.view, tile.plans[self.name].get()
        for other in sheet.under.get(tile, ()):
            self._pictures[other].get()
        frame = PassContext(self._services.passes, tile.shadows, sheet.target, hdr=steps.hdr)
        background = tile.settings.background.get()
        if steps.hdr or background != self._cleared_to:
            frame.background = _premultiplied(background)
        # Fog fades into the background, so they must go through the passes together.
        if steps.late_background and view.fog.get() is None:
            frame.background, frame.backdrop = CLEAR, _premultiplied(background)
        self._painted = True
        for one, uses in steps.steps:
            frame.run(uses, one.draw)
            if one.adds_background:
                frame.backdrop = CLEAR
        if self.name == COLOR:
            tile.drawings += 1
            stats = view.scene.device.stats
            for part in (view, *view.views_2d.get()):
                if seen := part.visibility.latest:
                    stats.drawn += len(seen.slots)
                    stats.culled += seen.culled

    def _make_tiles(self, view: Multiview) -> TilesPicture:
        from ecsgl.render.tiles.picture import TilesPicture
        from ecsgl.render.tiles.shadow_maps import ShadowedMultiview
        from ecsgl.render.tiles.shadow_picture import ShadowedPicture

        writes = OUTPUTS[self.name].writes
        if writes.color and isinstance(view, ShadowedMultiview):
            return ShadowedPicture(view, writes)
        return TilesPicture(view, writes)

    def _make_target(self, size: Size) -> Target:
        return OUTPUTS[self.name].target(self.scene.device, size, self._window.samples)

    def _clear(self, target: Target) -> Color:
        target.begin(None, _premultiplied(background := self._window.margin.get()))
        target.resolve()
        return background

    def _stamp(self, target: ColorTarget) -> None:
        if stamp := self._window.stamp.get():
            (data, size), (width, height) = stamp, target.size
            rows = np.frombuffer(data, np.uint8).reshape(*size[::-1], 4)[-height:, :width].copy()
            target.picture.write(rows, (0, height - len(rows), *rows.shape[1::-1]))


@lru_cache(maxsize=16)
def _premultiplied(color: Color) -> tuple[float, ...]:
    return (*(channel * color.a for channel in color.linear()[:3]), color.a)
