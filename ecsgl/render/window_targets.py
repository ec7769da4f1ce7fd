"""A window's render targets: an image for each output that has been asked for."""

from __future__ import annotations

from ecsgl.imaging.colors import Color
from ecsgl.render.view_target import Services, ViewTarget
from ecsgl.render.window_layout import WindowLayout
from ecsgl.render.window_output import WindowOutput


class WindowTargets(WindowLayout):
    def __init__(self, samples: int, background: Color) -> None:
        super().__init__(samples, background)
        self.outputs: dict[str, WindowOutput] = {}

    def output(self, name: str, services: Services) -> WindowOutput:
        if name not in self.outputs:
            self.outputs[name] = WindowOutput(self, name, services)
        return self.outputs[name]

    def drop(self, view: ViewTarget) -> None:
        """Let go of all that was drawn for a view."""
        if self.is_tiled:
            self.release()
        for output in self.outputs.values():
            output.drop(view)

    def trim(self) -> None:
        """Let go of what its next pictures will not need. Nothing is built."""
        if self.is_tiled and self._panes is not None and self._panes.stale:
            self.release()
        for view in self.views.get():
            view.trim()

    def forget(self) -> None:
        """All that it has on the GPU has gone."""
        self.outputs, self._panes, self._multiviews = {}, None, None

    def release(self) -> None:
        while self.outputs:
            self.outputs.popitem()[1].release()
        if self._panes is not None:
            self._panes.release()
