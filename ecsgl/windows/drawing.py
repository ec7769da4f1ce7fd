"""Drawing windows: linked views settle, and views that textures show go first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ecsgl.core.errors import DriverError, GpuMemoryError, StateError
from ecsgl.core.interrupts import tearing
from ecsgl.core.signals import untracked
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.order import PlacedPass
from ecsgl.systems.frame import Frame
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.schedule import timed

if TYPE_CHECKING:
    from ecsgl.windows.refining import Refiner
    from ecsgl.windows.truth.history import History
    from ecsgl.windows.views.host import ViewHost
    from ecsgl.windows.views.linking import ViewLink
    from ecsgl.windows.views.render_texture import RenderTextureSource

T = TypeVar("T")


class Drawing:
    """What all the views of an app share."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.links: dict[ViewLink, None] = {}
        self.textures: dict[RenderTextureSource, None] = {}
        self.passes: tuple[PlacedPass, ...] = ()  # Those of every view.
        self.refiners: dict[Any, Refiner] = {}  # By view.
        self.lay_out: Callable[[], None] = lambda: None  # The schedule's last stage.
        self.steps = 0  # How many have begun.
        self.first_step = 1  # The one with no picture before it: 0, if one is read before any step.
        self.history: History | None = None  # From the first read of flow.
        self._drawing, self._under_way = False, set[tuple[object, str]]()
        self._circular: list[RenderTextureSource] = []  # Those that would never be done.

    def tear(self) -> None:
        self.frame.tear()

    def settle(self) -> None:
        for link in list(self.links):
            link.settle()

    def remember(self) -> None:
        """The scene as it is now is what the next step's flow counts from."""
        if self.history:
            self._update([])
            self.history.record(self.steps)

    def refine(self, windows: Sequence[ViewHost]) -> None:
        """One more drawing each. Views that show each other would start each other again."""
        circular = [source.view for source in self._circular]
        for view, refiner in self.refiners.items():
            if view.window in windows and view.tile not in circular:
                refiner.advance()

    @tearing
    def draw(self, windows: Sequence[ViewHost], output: str = COLOR) -> None:
        if self._drawing:  # A frame needs a view's pixels. Only the outermost may start afresh.
            with untracked():
                self._draw(windows, output)
            return
        if output == COLOR:
            self._refresh_passes(windows)
        self.lay_out()
        self.first_step = min(self.first_step, self.steps)
        self.retried(lambda: self._draw_outermost(windows, output))

    def retried(self, work: Callable[[], T], tries: int = 2) -> T:
        """If the GPU runs out of memory, try once more with nothing else on it."""
        try:
            return work()
        except DriverError as error:
            self.start_afresh()
            if tries == 1 or not isinstance(error, GpuMemoryError):
                raise
        return self.retried(work, tries - 1)

    def start_afresh(self) -> None:
        """OpenGL reports a failure late and without its cause, and leaves its state undefined."""
        self.frame.start_afresh()
        self.frame.collect([])

    @tearing
    def collect(self, windows: Sequence[ViewHost]) -> None:
        """Free all that the awake windows do not need for their next pictures."""
        self._update(windows := self.rest_minimized(windows))
        try:
            self.frame.collect([window.targets for window in windows])
        except DriverError:  # Packing the atlas takes memory too. This frees more still.
            self.start_afresh()

    def rest_minimized(self, windows: Sequence[ViewHost]) -> list[ViewHost]:
        """A minimised window holds nothing in the cache, unless a texture shows it.

        Returns the others.
        """
        shown = {source.window for source in self._shown()}
        asleep = [window for window in windows if window.minimized and window not in shown]
        for window in asleep:
            for view in window.targets.views.get():
                self.frame.rest_view(view)
        return [window for window in windows if window not in asleep]

    def _draw_outermost(self, windows: Sequence[ViewHost], output: str) -> None:
        try:
            self._drawing = True
            self._draw_textures()
            self._draw(windows, output)
        finally:
            self._drawing = False

    def _refresh_passes(self, windows: Sequence[ViewHost]) -> None:
        for one in [one for window in windows for one in window.targets.passes.get()]:
            with esper_bridge.current(self.frame.world.name):
                timed(self.frame.device.stats.systems, one.name, one.refresh)

    def _shown(self) -> list[RenderTextureSource]:
        return [source for source in self.textures if source.texture.watched]

    def _draw_textures(self) -> None:
        """Once for each link in the longest chain of them.

        Views that show each other would never be done, so they go round a fixed number of times,
        from blank pictures. Then what they show does not depend on what came before.
        """
        if not (sources := self._shown()):
            self._circular = []
            return

        def go_round(times: int) -> list[RenderTextureSource]:
            """Returns those that were drawn in the last round."""
            drawn = [one for one in sources if self._refresh(one)]
            return go_round(times - 1) if drawn and times > 1 else drawn

        if go_round(1 if self._circular else len(sources) + 1):
            self._circular = sources
            for source in sources:
                source.blank()
            self._circular = go_round(len(sources) + 1)
            for source in sources:
                self._draw([source.window], COLOR)
            for source in sources:
                source.rest()

    def _refresh(self, source: RenderTextureSource) -> bool:
        self._draw([source.window], COLOR)
        return source.refresh()

    def _draw(self, windows: Sequence[ViewHost], name: str) -> None:
        if not self._under_way.isdisjoint(pictures := [(one, name) for one in windows]):
            raise StateError(
                "A view's picture is needed to draw that same view, as by a pass that calls read() "
                "or an Environment that shows it. Take a pass's images from its frame; keep an "
                "entity out of the view with Layers, or give it texture.copy()."
            )
        try:
            self._under_way.update(pictures)
            self._run(windows, name)
        finally:
            self._under_way.difference_update(pictures)

    def _run(self, windows: Sequence[ViewHost], name: str) -> None:
        frame, targets, moved = self.frame, [window.targets for window in windows], False
        self._update(windows)
        frame.measure()
        for window, output in zip(windows, frame.outputs(targets, name), strict=True):
            if not output.is_current:
                moved |= window.steer()
        if moved:
            self._update(windows)
            frame.measure()
        for refiner in self.refiners.values():
            refiner.check()
        frame.draw(targets, name)

    def _update(self, windows: Sequence[ViewHost]) -> None:
        for window in windows:
            window.lay_out()
        self.settle()
        self.frame.update()
