"""A view's part of a window: its settings and its passes, and what is derived from them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ecsgl.core.signals import Derived, Value, same, which_stale
from ecsgl.render.passes.context import PassServices
from ecsgl.render.passes.image import COLOR, RADIANCE
from ecsgl.render.passes.order import OUTPUTS, Plan, in_order, plan
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.render_view import RenderView, ViewServices
from ecsgl.render.views.shadow_view import ShadowMaps, ViewShadows
from ecsgl.render.views.view_settings import ViewSettings

if TYPE_CHECKING:
    from ecsgl.render.tiles.traits import ViewTile

_USUAL_PASSES = in_order((), ())


class Services(NamedTuple):
    views: ViewServices
    shadows: ShadowMaps
    passes: PassServices


class ViewTarget:
    def __init__(self) -> None:
        self.settings, self.passes = ViewSettings(), Value[tuple[Pass, ...]](_USUAL_PASSES)
        self.drawings = 0  # How often its colours have been drawn.

    @property
    def has_own_passes(self) -> bool:
        return self.passes.get() != _USUAL_PASSES or self.view.lens.get() is not None

    def reset(self, services: Services) -> None:
        self.view = CameraView(services.views, self.settings)
        self.shadows = ViewShadows(services.shadows, self.view)
        self.plans = {name: Derived(partial(self._plan, name)) for name in OUTPUTS}
        self.tile = Derived(self._tile, same)
        self.tile_key = Derived(lambda: (tile := self.tile.get()) and tile.key)

    def render_views(self, output: str) -> tuple[RenderView, ...]:
        """All that go into one of its images, but for the shadow maps that are up to date."""
        maps = self.shadows.maps.get() if output in (COLOR, RADIANCE) else ()
        stale = compress(maps, which_stale(map(attrgetter("depths"), maps)))
        return (*stale, self.view, *self.view.views_2d.get())

    def trim(self) -> None:
        """Let go of what its next picture will not need. Nothing is built."""
        if self.view.table.latest is not None:
            shadowed = self.shadows.maps.latest is not None
            for view in self.render_views(COLOR if shadowed else ""):
                view.trim()

    def rest(self) -> None:
        """A multiview draws it now, so it needs no batches or shadow maps of its own."""
        self.shadows.release()
        self.view.rest()

    def release(self) -> None:
        self.tile_key.release()
        self.tile.release()
        self.shadows.release()
        self.view.release()

    def _tile(self) -> ViewTile | None:
        from ecsgl.render.tiles.traits import tile_of

        return None if self.has_own_passes else tile_of(self.view)

    def _plan(self, output: str) -> Plan:
        passes: Sequence[Pass] = self.passes.get()
        if self.view.lens.get():
            from ecsgl.render.lens.remap import with_lens

            passes = with_lens(passes, labels=output != RADIANCE)
        whole = plan(passes, output)
        steps = tuple(step for step in whole.steps if not step[0]._is_idle(self.view))
        return whole._replace(steps=steps)
