"""The panels of one window: their input, their places, and the frames that build them."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from ecsgl import App, InputEvent, Window
from ecsgl.plugins.panels.context import PanelContext, imgui, implot
from ecsgl.plugins.panels.fields import Editor
from ecsgl.plugins.panels.lists import Lists, ListsPass
from ecsgl.plugins.panels.panel import Panel
from ecsgl.toolkit import errors

_MARGIN, _WIDTH, _NARROWEST = 10, 300, 80
_LEAST = 32  # ImGui makes no side of a window shorter.
_MOST_FRAMES = 5  # ImGui sizes things by the frame before, so a change takes a few to settle.
_INSTANT = 1e-6  # The seconds between two frames of one step. ImGui refuses 0.
# There, ImGui works the desktop's clipboard itself. Elsewhere it has its own, which is relayed.
_HAS_CLIPBOARD = sys.platform in ("win32", "darwin")
_NOWHERE = (-imgui.FLT_MAX, -imgui.FLT_MAX)
_BUTTONS = ("mouse_left", "mouse_right", "mouse_middle", "mouse_back", "mouse_forward")
_MODIFIERS = {"shift": "SHIFT", "control": "CTRL", "alt": "ALT", "super": "SUPER"}
_SPELLINGS = {
    r"^(left|right|up|down)$": r"\1_arrow",
    r"^kp_(\d)": r"keypad\1",
    "^kp_": "keypad_",
    "control": "ctrl",
}
_CURSORS = {
    imgui.MouseCursor.TEXT_INPUT: "text",
    imgui.MouseCursor.HAND: "hand",
    imgui.MouseCursor.RESIZE_ALL: "move",
    imgui.MouseCursor.RESIZE_EW: "resize_x",
    imgui.MouseCursor.RESIZE_NS: "resize_y",
    imgui.MouseCursor.NOT_ALLOWED: "forbidden",
}


class Board:
    def __init__(self, app: App, window: Window) -> None:
        self._input, self._window, self._context = app.input, window, PanelContext()
        self.panels: dict[str, Panel] = {}
        self.elapsed = 0.0  # Since the last frame.
        self.error: Exception | None = None  # Of a frame for input, until it is raised.
        self._ui = SimpleNamespace(**{k: v for k, v in vars(imgui).items() if k[0] != "_"})
        self._ui.plot, self._ui.edit = implot, Editor(self._ui).edit
        self._pass, self._added = ListsPass(self._refresh), False
        self._held: set[str] = set()
        self._mouse: tuple[float, ...] = _NOWHERE
        self._places: dict[str, _Place] = {}
        self._latest: tuple[Lists, list[object]] = Lists(), []  # With what else must settle.
        self._busy = self._moved = self._typing = False
        self._over: bool | str = False
        self._copied = ""

    def attach(self) -> None:
        """Have the window draw it for as long as there is anything to show."""
        self.panels = {title: one for title, one in self.panels.items() if not one.closed}
        wanted = any(panel.shown for panel in self.panels.values())
        if wanted != self._added and not self._window.closed:
            (self._window.add_pass if wanted else self._window.remove_pass)(self._pass)
            self._added = wanted
        self._latest = self._latest[0], []  # It must settle before it takes input.

    def raise_error(self) -> None:
        error, self.error = self.error, None
        if error:
            raise error

    def _refresh(self) -> None:
        if not self._busy:  # A panel may itself read the window.
            self.raise_error()
            with self._working():
                self._settle()
            self._pass.lists = self._latest[0]

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            self._busy = True
            with self._context.current():
                yield
        finally:
            self._busy = False

    # Input.

    def handle(self, events: list[InputEvent]) -> bool | str:
        """Returns what an input handler does."""
        if not self._added:
            self._let_go()
        elif events or self._input.captured:
            with self._working():
                for event in events:
                    self._feed(event)
                if self._input.captured or self._input.over_ui:
                    self._point(_NOWHERE)
                if self._moved:
                    self._react()
        return self._over

    def _let_go(self) -> None:
        """With nothing to show it takes no input, and so would miss releases."""
        if self._held or self._mouse != _NOWHERE:
            with self._context.current():
                self._point(_NOWHERE)
                for key in list(self._held):
                    self._press(key, False)
        self._over = self._typing = False

    def _feed(self, event: InputEvent) -> None:
        io, here = self._context.io, event.window is self._window
        if event.kind == "leave":
            self._point(self._mouse if self._held.intersection(_BUTTONS) else _NOWHERE)
        elif event.kind in ("move", "scroll") or event.key in _BUTTONS:
            self._point(tuple(event.position) if here and not self._input.captured else _NOWHERE)
        if event.kind in ("move", "leave") or event.key.startswith("pad"):
            return
        if self._moved or not self._latest[1]:  # ImGui must know what the mouse is over.
            self._react()
        by_mouse = event.kind == "scroll" or event.key in _BUTTONS
        if self._over if by_mouse else self._typing and not re.fullmatch(r"f\d+", event.key):
            event.take()
        if event.kind == "repeat":  # ImGui repeats keys by itself.
            return
        if event.kind == "scroll":
            io.add_mouse_wheel_event(0, event.notches)
        elif event.kind == "text":
            io.add_input_characters_utf8(event.text.encode(errors="replace").decode())
        else:
            self._press(event.key, event.kind == "press")
            if event.taken and not _HAS_CLIPBOARD:  # Emptied, so that any copy is seen.
                pastes = event.key in ("v", "insert") and event.modifiers
                self._copied = self._input.clipboard if pastes else ""
                imgui.set_clipboard_text(self._copied)
        self._react(settle=event.taken or bool(event.press and event.press.taken) or self._typing)

    def _point(self, position: tuple[float, ...]) -> None:
        if position != self._mouse:
            self._context.io.add_mouse_pos_event(*position)
            self._mouse, self._moved = position, True

    def _press(self, key: str, down: bool) -> None:
        io = self._context.io
        (self._held.add if down else self._held.discard)(key)
        if key in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS.index(key), down)
            return
        if (modifier := key.partition("_")[2]) in _MODIFIERS:
            either = not self._held.isdisjoint((f"left_{modifier}", f"right_{modifier}"))
            io.add_key_event(imgui.Key[f"MOD_{_MODIFIERS[modifier]}"], either)
        for ours, theirs in _SPELLINGS.items():
            key = re.sub(ours, theirs, key)
        if code := imgui.Key.__members__.get(f"KEY_{key.upper()}"):
            io.add_key_event(code, down)

    def _react(self, *, settle: bool = False) -> None:
        """An error waits, so that the rest of the step's input is not lost."""
        try:
            self._settle() if settle or not self._latest[1] else self._frame()
        except Exception as error:
            self.error = self.error or error

    # Frames.

    def _settle(self) -> None:
        for _ in range(_MOST_FRAMES):
            before = self._latest
            self._frame()
            if self._latest == before:
                break

    def _frame(self) -> None:
        io, window = self._context.io, self._window
        if window.closed:
            return
        io.display_size, io.display_framebuffer_scale = window.size, (window.pixel_ratio,) * 2
        io.delta_time, self.elapsed, self._moved = max(self.elapsed, _INSTANT), 0.0, False
        shapes: list[object] = []
        try:
            lists = self._context.frame(lambda: self._build(shapes))
        finally:
            self._over = io.want_capture_mouse and _CURSORS.get(imgui.get_mouse_cursor(), "arrow")
            self._typing = io.want_capture_keyboard or io.want_text_input
        self._latest = lists, [*shapes, io.metrics_active_windows, self._over, self._typing]
        if not _HAS_CLIPBOARD and (text := imgui.get_clipboard_text()) and text != self._copied:
            self._input.clipboard = self._copied = text

    def _build(self, shapes: list[object]) -> None:
        """Panels with no place of their own lie in columns from the left, clear of those that keep
        to the right. Those of the last column that there is room for share its height."""
        (width, height), x, y, right = self._window.size, _MARGIN, _MARGIN, 0.0
        shown = {
            panel: self._places.setdefault(panel.title, _Place())
            for panel in self.panels.values()
            if panel.shown
        }
        waiting = [one for one, place in shown.items() if not (one.position or place.dragged)]
        edge = _free_width(shown, width) - _MARGIN
        for panel, place in shown.items():
            wanted = place.wanted(panel)
            size = min(wanted[0], width - 2 * _MARGIN), min(wanted[1], height - 2 * _MARGIN)
            if panel.position:
                ends = zip(panel.position, size, (width, height), strict=True)
                at = tuple(own if own >= 0 else side - length + own for own, length, side in ends)
            elif panel in waiting:
                if y + size[1] > height - _MARGIN and right + size[0] <= edge and right:
                    x, y = round(right + _MARGIN), _MARGIN
                at, size = (x, y), (min(size[0], edge - x), size[1])
                waiting.remove(panel)
                later = [shown[one].wanted(one) for one in waiting]
                if any(max(right, x + size[0]) + other[0] > edge for other in later):
                    heights = [size[1], *(other[1] for other in later)]
                else:
                    heights = [size[1]]
                size = size[0], min(size[1], _share(height - y, heights))
            else:
                at = place.position
            place.prepare(at, size, (width, height), fitted=not panel.size)
            self._show(panel, place)
            if not (panel.position or place.dragged):
                y, right = round(y + place.size[1] + _MARGIN), max(right, x + place.size[0])
            shapes.append((place.position, place.size, place.height))

    def _show(self, panel: Panel, place: _Place) -> None:
        flags = imgui.WindowFlags.NO_FOCUS_ON_APPEARING
        opened, stays = imgui.begin(panel.title, panel.closable, flags)
        place.position, place.size = imgui.get_window_pos(), imgui.get_window_size()
        try:
            if opened:
                imgui.push_item_width(-0.36 * place.size[0])  # Room for ImGui's labels.
                panel.build(self._ui)
                imgui.pop_item_width()
                style = imgui.get_style()
                padding = style.window_padding[1] - style.item_spacing[1]
                place.height = imgui.get_cursor_pos_y() + padding
            imgui.end()
        except RuntimeError as error:
            if "Assertion failed" not in str(error):
                raise
            raise errors.StateError(
                f"The panel {panel.title!r} broke a rule of Dear ImGui, such as that each begin or "
                f"push has its end or pop: {str(error).partition('Assertion failed: ')[2]}"
            ) from error
        if not stays:
            panel.shown = False


def _free_width(panels: Iterable[Panel], width: float) -> float:
    """What those that keep to the right leave of a window; all of it, if that is too little."""
    lefts = [
        width + one.position[0] - (one.size[0] if one.size else _WIDTH)
        for one in panels
        if one.position and one.position[0] < 0
    ]
    return min((left for left in lefts if left >= _WIDTH / 2), default=width)


def _share(room: float, heights: list[float]) -> float:
    """The height to cut the tallest down to, so that all fit, each with a margin."""
    for done, height in enumerate(sorted(heights)):
        if (share := room // (len(heights) - done) - _MARGIN) < height:
            return share
        room -= height + _MARGIN
    return max(heights)


class _Place:
    """A panel keeps to the place and the size that it is given, until the user changes them."""

    def __init__(self) -> None:
        self.position: Any = None
        self.size: Any = None
        self.height = 0.0  # That its content needs.
        self._given: tuple[Any, Any] = None, None
        self._within: Any = None

    @property
    def dragged(self) -> bool:
        return bool(self.position != self._given[0])

    def wanted(self, panel: Panel) -> tuple[float, ...]:
        return panel.size or (_WIDTH, self.height)

    def prepare(self, position: Any, size: Any, within: Any, *, fitted: bool) -> None:
        """It stays `within` a window's size. If it is `fitted`, only its width is free."""
        least, (last_position, last_size) = (_NARROWEST if fitted else _LEAST, _LEAST), self._given
        size, resized = tuple(map(max, map(round, size), least)), within != self._within
        if last_size and self.size[0] != last_size[0]:
            taken = tuple(map(min, self.size, within))
            if resized and taken != self.size:
                imgui.set_next_window_size(taken)
        elif (taken := size) != last_size:
            imgui.set_next_window_size(last_size := size)
        sides = zip(self.position if self.dragged else position, taken, within, strict=True)
        position = tuple(round(max(min(at, side - length), 0)) for at, length, side in sides)
        if not self.dragged and position != last_position:
            imgui.set_next_window_pos(last_position := position)
        elif self.dragged and resized:
            imgui.set_next_window_pos(position)
        if fitted:
            height = size[1] if self.height else 1e4  # Until it is measured, none may be clipped.
            imgui.set_next_window_size_constraints((_NARROWEST, height), (1e5, height))
        self._given, self._within = (last_position, last_size), within
