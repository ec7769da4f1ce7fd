"""The panels plugin: an app's panels, by window, and their part in each step."""

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from ecsgl import App, InputEvent, Window, World
from ecsgl.plugins.panels.board import Board
from ecsgl.plugins.panels.inspector import Inspector
from ecsgl.plugins.panels.panel import Panel
from ecsgl.toolkit import checks, errors

_ORDER = 100  # Among input handlers. Widgets are at 0.


class Panels:
    def __init__(self, app: App) -> None:
        self._app = app
        self._boards: dict[Window, Board] = {}
        self._dt: float | None = None  # Of the step since input was last taken, if there was one.
        self._then = time.monotonic()
        self._inspector_at: Window | None = None
        app.input.add_handler(self._handle, order=_ORDER)
        app.system(self._update, stage="pre_draw", keep_awake=False, name="ecsgl.plots")

    def add(self, title: str, position: Any, size: Any, window: Window | None) -> Panel:
        panel = Panel(title, position, size, self._attach)
        return self._enter(panel, checks.optional(checks.instance(Window))("window", window))

    def tune(self, target: Any, names: Sequence[str], ranges: Mapping[str, Any]) -> Panel:
        title = self._unused("Settings" if type(target) is dict else type(target).__name__)
        return self._enter(Panel(title, None, None, self._attach).tune(target, *names, **ranges))

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self._app)

    @property
    def inspecting(self) -> bool:
        return bool(self._inspector_at and not self._inspector_at.closed and self.inspector.shown)

    @inspecting.setter
    def inspecting(self, value: bool) -> None:
        inspector = self.inspector
        if not inspector.panel or inspector.panel.closed or self._inspector_at not in self._open():
            panel = Panel("Inspector##ecsgl", (-10, 10), (340, 1e4), self._attach)(inspector.show)
            panel.closable, self._inspector_at, inspector.panel = True, self._app.window, panel
            self._enter(panel)
        inspector.panel.shown = value

    def _unused(self, name: str) -> str:
        taken = {title for board in self._boards.values() for title in board.panels}
        titles = (f"{name} {number}" if number > 1 else name for number in itertools.count(1))
        return next(title for title in titles if title not in taken)

    def _enter(self, panel: Panel, window: Window | None = None) -> Panel:
        if (window := window or self._app.window) not in self._app.windows:
            raise errors.StateError("A panel needs a window of its app that is open and visible.")
        if window not in self._boards:
            self._boards[window] = Board(self._app, window)
        panels = self._boards[window].panels
        old, panels[panel.title] = panels.get(panel.title), panel
        if old:
            old.close()
        self._attach()
        return panel

    def _open(self) -> dict[Window, Board]:
        for window in [window for window in self._boards if window.closed]:
            for panel in self._boards.pop(window).panels.values():
                panel.closed = True
        return self._boards

    def _attach(self) -> None:
        for board in self._open().values():
            board.attach()
        if self._inspector_at:
            self.inspector.outline()

    def _handle(self, events: list[InputEvent]) -> bool | str:
        """The wall clock serves a notebook, which takes input without steps, and a desktop, where
        the last step's `dt` lacks the sleep before these events."""
        now, over = time.monotonic(), list[bool | str]()
        seconds = self._dt if self._dt is not None and self._app.headless else now - self._then
        self._then, self._dt = now, None
        if self.inspecting:
            self.inspector.measure(seconds)
        for board in list(self._open().values()):
            board.elapsed += seconds
            over.append(board.handle([event for event in events if not event.taken]))
        return next(filter(None, over), False)

    def _update(self, world: World, dt: float) -> None:
        self._dt = dt
        for board in list(self._open().values()):
            board.raise_error()
            for panel in list(board.panels.values()):
                panel.sample(self._app.time)
        if self._inspector_at:
            self.inspector.outline()
