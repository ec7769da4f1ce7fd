"""A window's own passes, which draw over all of its views, and the picture that lies under them."""

from __future__ import annotations

from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, never
from ecsgl.gpu.target import ColorTarget
from ecsgl.render.passes.context import PassContext, Uses
from ecsgl.render.passes.image import COLOR, PassImage
from ecsgl.render.view_target import Services
from ecsgl.render.window_layout import Size, WindowLayout


class WindowPasses:
    """The views' picture is kept, so a change to a pass draws no view again."""

    def __init__(self, window: WindowLayout, services: Services) -> None:
        self._window, self._services, device = window, services, services.views.scene.device
        self._copies = Shared[Size, ColorTarget](
            lambda size: ColorTarget(device, size, 1), ColorTarget.release
        )
        self.drawn = Derived(self._draw, never)
        self._target: ColorTarget | None = None
        self.under: ColorTarget | None = None  # The views alone, while the passes cover them.

    def uncover(self) -> None:
        """Leave only the views in the picture, so that some may be drawn again."""
        if self._target and self.under:
            self._target.copy_from(self.under)
        self.forget()

    def forget(self) -> None:
        """All of the picture is to be drawn anew."""
        self.under = None
        self.drawn.invalidate()

    def cover(self, target: ColorTarget) -> None:
        self._target = target
        try:
            self.drawn.get()
        except BaseException:
            views, self.under = self.under, None
            if views:  # Its lease has ended, but nothing is freed before the frame does.
                target.copy_from(views)
            raise

    def _draw(self) -> None:
        passes, views, target = self._window.passes.get(), self._window.views.get(), self._target
        if not (passes and views and target):
            return
        (under := self._copies.lease(target.size)).copy_from(target)
        self.under, whole = under, (0, 0, *target.size)
        frame = PassContext(self._services.passes, views[0].shadows, target, hdr=False, rect=whole)
        frame.images[COLOR] = PassImage(target, whole)
        for one in passes:
            frame.run(Uses(one.name, (), (COLOR,), (), frozenset({COLOR}), False), one.draw)
