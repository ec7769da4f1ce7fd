"""A window's render targets, and which of its views are stale in each."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ecsgl.core.refcounts import Shared
from ecsgl.core.signals import Derived, Value, never
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.target import ColorTarget, Rect, Target
from ecsgl.imaging.colors import Color
from ecsgl.render.passes.context import PassContext, PassServices
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.order import OUTPUTS, Plan, in_order, plan
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.render_view import RenderView, ViewServices
from ecsgl.render.views.shadow_view import ShadowMaps, ViewShadows
from ecsgl.render.views.view_settings import ViewSettings

Size = tuple[int, int]
_USUAL_PASSES = in_order((), ())


class Services(NamedTuple):
    views: ViewServices
    shadows: ShadowMaps
    passes: PassServices


class ViewTarget:
    """A view's part of a window: its settings and its passes, and what is derived from them."""

    def __init__(self) -> None:
        self.settings, self.passes = ViewSettings(), Value[tuple[Pass, ...]](_USUAL_PASSES)
        self.drawings = 0  # How often its colours have been drawn.

    @property
    def has_own_passes(self) -> bool:
        return self.passes.get() != _USUAL_PASSES

    def reset(self, services: Services) -> None:
        self.view = CameraView(services.views, self.settings)
        self.shadows = ViewShadows(services.shadows, self.view)
        self.plans = {name: Derived(partial(self._plan, name)) for name in OUTPUTS}

    def render_views(self, output: str) -> tuple[RenderView, ...]:
        """All that go into one of its images."""
        maps = self.shadows.maps.get() if output == COLOR else ()
        return (*maps, self.view, *self.view.views_2d.get())

    def trim(self) -> None:
        """Let go of what its next picture will not need. Nothing is built."""
        if self.view.table.latest is not None:
            for view in self.render_views(COLOR):
                view.trim()

    def release(self) -> None:
        self.shadows.release()
        self.view.release()

    def _plan(self, output: str) -> Plan:
        return plan(self.passes.get(), output)


class WindowTargets:
    def __init__(self, samples: int, background: Color) -> None:
        self.samples, self.size, self.background = samples, Value[Size]((1, 1)), Value(background)
        self.views = Value[tuple[ViewTarget, ...]](())  # From the bottom up.
        # RGBA that covers its top left corner, with its size. Its bottom row is first.
        self.stamp = Value[tuple[bytes, Size] | None](None)
        self.outputs: dict[str, WindowOutput] = {}
        self.opaque = Derived(self._is_opaque)
        self.pictures = 0  # How often the colours have been drawn.

    def output(self, name: str, services: Services) -> WindowOutput:
        if name not in self.outputs:
            self.outputs[name] = WindowOutput(self, name, services)
        return self.outputs[name]

    def drop(self, view: ViewTarget) -> None:
        for output in self.outputs.values():
            output.drop(view)

    def release(self) -> None:
        while self.outputs:
            self.outputs.popitem()[1].release()

    def _is_opaque(self) -> bool:
        backgrounds = (self.background, *(view.settings.background for view in self.views.get()))
        return all(one.get().a == 1 for one in backgrounds)


class Layout(NamedTuple):
    target: Target
    places: dict[ViewTarget, int]  # In the order of drawing.
    under: dict[ViewTarget, list[ViewTarget]]  # For each view that overlaps earlier ones.


class WindowOutput:
    """One image of one window. A picture that goes stale puts its view in `stale`."""

    def __init__(self, window: WindowTargets, name: str, services: Services) -> None:
        self.window, self.name, self._services = window, name, services
        self.scene = services.views.scene
        self._targets = Shared(self._make_target, lambda target: target.release())
        self.layout = Derived(self._lay_out, never)
        self.pictures: dict[ViewTarget, Derived[None]] = {}
        self._stale: dict[ViewTarget, None] = {}
        self._cleared_to: Color | None = None
        self._painted = False

    @property
    def target(self) -> Target:
        return self.layout.get().target

    @property
    def is_current(self) -> bool:
        return not (self._stale or self.layout.stale)

    def stale_views(self) -> list[ViewTarget]:
        """Those that may need drawing, from the bottom up."""
        if self.layout.stale:
            return list(self.window.views.get())
        return sorted(self._stale, key=self.layout.get().places.__getitem__)

    def render(self) -> None:
        layout, window = self.layout.get(), self.window
        views = self.stale_views()
        # One clear for many tiles is much the quickest.
        many = len(views) == len(layout.places) > 1 and window.samples == 1 and not layout.under
        if many and all(self.pictures[view].outdated() for view in views):
            self._cleared_to = self._clear(layout.target)
        try:
            for view in views:
                (picture := self.pictures[view]).get()
                if not picture.stale:
                    self._stale.pop(view, None)
        except BaseException:
            if self._cleared_to is not None:
                self.layout.invalidate()
            raise
        finally:
            self._cleared_to = None
        if self._painted and isinstance(layout.target, ColorTarget):
            window.pictures += 1
            self._stamp(layout.target)
        self._painted = False

    def drop(self, view: ViewTarget) -> None:
        if picture := self.pictures.pop(view, None):
            picture.release()
            del self._stale[view]
            self.layout.invalidate()

    def release(self) -> None:
        for view in list(self.pictures):
            self.drop(view)
        self.layout.release()

    def _lay_out(self) -> Layout:
        window = self.window
        size, views = window.size.get(), window.views.get()
        target, rects = self._targets.lease(size), [view.settings.rect.get() for view in views]
        if (0, 0, *size) not in rects:
            self._clear(target)
        if self.name == COLOR:
            window.stamp.get()
        for view in views:
            if view not in self.pictures:
                note = partial(self._stale.__setitem__, view, None)
                self.pictures[view] = Derived(partial(self._draw, view), never, note)
                note()
        self._painted = True
        under = {views[upper]: [views[i] for i in own] for upper, own in _overlaps(rects).items()}
        return Layout(target, {view: place for place, view in enumerate(views)}, under)

    def _draw(self, tile: ViewTarget) -> None:
        layout, view, steps = self.layout.get(), tile.view, tile.plans[self.name].get()
        for other in layout.under.get(tile, ()):
            self.pictures[other].get()
        frame = PassContext(self._services.passes, tile.shadows, layout.target, hdr=steps.hdr)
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

    def _make_target(self, size: Size) -> Target:
        return OUTPUTS[self.name](self.scene.device, size, self.window.samples)

    def _clear(self, target: Target) -> Color:
        target.begin(None, _premultiplied(background := self.window.background.get()))
        target.resolve()
        return background

    def _stamp(self, target: ColorTarget) -> None:
        if stamp := self.window.stamp.get():
            (data, size), (width, height) = stamp, target.size
            rows = np.frombuffer(data, np.uint8).reshape(*size[::-1], 4)[-height:, :width].copy()
            target.picture.write(rows, (0, height - len(rows), *rows.shape[1::-1]))


def _overlaps(rects: list[Rect]) -> dict[int, list[int]]:
    """For each rectangle that overlaps earlier ones, those."""
    if len(rects) < 2:
        return {}
    x, y, width, height = np.array(rects).T
    starts = (x[:, None] < x + width) & (y[:, None] < y + height)
    pairs = np.tril(starts & starts.T, -1)
    return {upper: pairs[upper].nonzero()[0].tolist() for upper in pairs.any(axis=1).nonzero()[0]}


@lru_cache(maxsize=16)
def _premultiplied(color: Color) -> tuple[float, ...]:
    return (*(channel * color.a for channel in color.linear()[:3]), color.a)
