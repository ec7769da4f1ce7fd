"""Keys and the mouse, as systems see them."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import add
from pathlib import Path

from ecsgl.backends.keys import BUTTONS, EITHER, KEYS
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, StateError, brief, suggest
from ecsgl.core.files import PathLike, as_path
from ecsgl.maths.vectors import Vec2
from ecsgl.windows.window import Hit, View, Window

_NAMES = {**{name: (name,) for name in (*KEYS, *BUTTONS)}, **EITHER}
_CLICK_SLACK = 4  # A button that moves further while it is down drags, and does not click.


@dataclass(frozen=True)
class Clicked:
    """A mouse button went down and up in a view, without dragging.

    `position` counts from the top left of `window`, and lies in `view`. `button` is a key's name.
    """

    window: Window
    view: View
    position: Vec2
    button: str

    @property
    def hit(self) -> Hit | None:
        """What is there. Asking draws the ids, if they are stale."""
        return self.window.pick(*self.position)


@dataclass(frozen=True)
class FilesDropped:
    """Files or folders were dragged onto a window.

    `paths` are theirs, and `window` is the one that took them.
    """

    window: Window
    paths: tuple[Path, ...]


@dataclass(eq=False, repr=False)
class Gesture:
    """A mouse button from press to release."""

    button: str
    window: Window
    start: Vec2
    travel: float = 0


@dataclass(eq=False, repr=False)
class Happened:
    """What came in during some time."""

    pressed: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    motion: Vec2 = Vec2(0, 0)  # noqa: RUF009
    scroll: float = 0
    text: str = ""
    drags: list[tuple[Gesture, Vec2]] = field(default_factory=list)
    clicks: list[Gesture] = field(default_factory=list)
    drops: list[FilesDropped] = field(default_factory=list)

    def absorb(self, later: Happened) -> None:
        self.pressed |= later.pressed
        self.released |= later.released
        self.motion = Vec2.of(map(add, self.motion, later.motion))
        self.scroll += later.scroll
        self.text += later.text


class Input:
    """Keys are names such as "space", "a", "left", "shift" and "mouse_left".

    Each press and release is seen by one step, and by one fixed tick, however short the tap was.
    `window` is the one that the mouse is in.
    """

    __slots__ = (
        *("_captor", "_coming", "_cursor", "_for_tick", "_gestures", "_held", "_mouse", "_now"),
        *("frame", "window"),
    )

    def __init__(self) -> None:
        self.window: Window | None = None  # The one that the mouse was last in.
        self.frame = self._now = Happened()  # This step's, and that of the step or tick under way.
        self._coming, self._for_tick = Happened(), Happened()
        self._held: dict[str, Window | None] = {}
        self._gestures: dict[str, Gesture] = {}
        self._mouse = self._cursor = Vec2(0, 0)  # They part while the mouse is captured.
        self._captor: Window | None = None

    def held(self, key: str) -> bool:
        """Whether a key or button is down: "a", "space", "mouse_left"..."""
        return not self._held.keys().isdisjoint(_keys(key))

    def pressed(self, key: str) -> bool:
        """Whether it went down since the step before this one."""
        return not self._now.pressed.isdisjoint(_keys(key))

    def released(self, key: str) -> bool:
        """Whether it came up since the last step, or tick."""
        return not self._now.released.isdisjoint(_keys(key))

    @property
    def mouse(self) -> Vec2:
        """Where the mouse is in `window`, from its top left."""
        return self._mouse

    @property
    def mouse_delta(self) -> Vec2:
        """How far the mouse has moved since the last step, or tick."""
        return self._now.motion

    @property
    def scroll(self) -> float:
        """Notches of the wheel since the step before this one; away from you is positive."""
        return self._now.scroll

    @property
    def text(self) -> str:
        """What was typed since the step before this one, by the user's own keyboard layout."""
        return self._now.text

    @property
    def captured(self) -> bool:
        """A captured mouse is hidden, and gives `mouse_delta` without end. Escape frees it."""
        return self._captor is not None

    @captured.setter
    def captured(self, value: bool) -> None:
        if checks.flag("input.captured", value) == self.captured:
            return
        if (window := self._captor or self.window) is None:
            raise StateError("No window is open to capture the mouse. Call app.add_window().")
        self._captor = window if value else None
        self._gestures.clear()
        if value:  # The way to the button that captures it must not turn a camera.
            for happened in (self.frame, self._now, self._coming, self._for_tick):
                happened.motion = Vec2(0, 0)
        cursor = None if window.closed else window.surface.capture(self.captured)
        self._cursor = Vec2(*(cursor or self._mouse))

    def press(self, key: str) -> None:
        """Inject a press, for the next step to see."""
        self.on_key(_keys(key)[0], True)

    def release(self, key: str) -> None:
        """Inject the release of a key or button."""
        for name in _keys(key):
            self.on_key(name, False)

    def move(self, x: float, y: float, window: Window | None = None) -> None:
        """Inject a move of the mouse to a position."""
        position = Vec2(checks.finite("x", x), checks.finite("y", y))
        if window in (None, self.window):
            delta = position - self._cursor
            self._coming.motion += delta
            for gesture in self._gestures.values():
                gesture.travel += delta.length
                self._coming.drags.append((gesture, delta))
        self.on_jump(position, window)

    def on_jump(self, position: Vec2, window: Window | None) -> None:
        if not self.captured:
            self._mouse, self.window = position, window or self.window
        if window in (None, self.window):
            self._cursor = position

    def move_by(self, dx: float, dy: float) -> None:
        """Inject a move of the mouse from where it is."""
        self.move(*self._cursor + Vec2(checks.finite("dx", dx), checks.finite("dy", dy)))

    def type(self, text: str) -> None:
        """Inject typed text. It presses no key."""
        self._coming.text += checks.text("The text to type", text)

    def scroll_by(self, notches: float) -> None:
        """Inject a turn of the wheel."""
        self._coming.scroll += checks.finite("The notches to scroll by", notches)

    def drop(self, *paths: PathLike, window: Window | None = None) -> None:
        """Inject a drop of files."""
        if window := window or self.window:
            self._coming.drops.append(FilesDropped(window, tuple(map(as_path, paths))))

    def on_key(self, name: str, down: bool, window: Window | None = None) -> None:
        if down == (name in self._held):
            return
        if down:
            self._held[name] = window
            self._coming.pressed.add(name)
            if name == "escape":
                self.captured = False
            if name in BUTTONS and self.window is not None and not self.captured:
                self._gestures[name] = Gesture(name, self.window, self._mouse)
        else:
            del self._held[name]
            self._coming.released.add(name)
            gesture = self._gestures.pop(name, None)
            if gesture and gesture.travel <= _CLICK_SLACK:
                self._coming.clicks.append(gesture)

    def forget(self, window: Window, instead: Window | None) -> None:
        """A window has closed, and will report no more releases."""
        for name in [name for name, source in self._held.items() if source is window]:
            self.on_key(name, False)
        if self._captor is window:
            self.captured = False
        if self.window is window:
            self.window = instead

    def begin_step(self) -> None:
        self.frame = self._now = self._coming
        self._coming = Happened()

    def keep_for_tick(self) -> None:
        self._for_tick.absorb(self.frame)

    def begin_tick(self) -> None:
        self._now, self._for_tick = self._for_tick, Happened()

    def end_ticks(self) -> None:
        self._now = self.frame


class WindowListener:
    """Passes one window's raw events on."""

    def __init__(self, input: Input, window: Window) -> None:
        self._input, self._window = input, window

    def on_key(self, name: str, down: bool) -> None:
        self._input.on_key(name, down, self._window)

    def on_move(self, x: float, y: float) -> None:
        self._input.move(x, y, self._window)

    def on_jump(self, x: float, y: float) -> None:
        self._input.on_jump(Vec2(x, y), self._window)

    def on_resize(self) -> None:
        """Show the world as it stands, at the new size. No system runs."""
        window = self._window
        window.drawn()
        window.surface.show(window.targets, wait=False)

    def on_scroll(self, amount: float) -> None:
        self._input.scroll_by(amount)

    def on_text(self, text: str) -> None:
        self._input.type(text)

    def on_drop(self, paths: list[str]) -> None:
        self._input.drop(*paths, window=self._window)


def _keys(name: str) -> tuple[str, ...]:
    keys = _NAMES.get(name.lower()) if isinstance(name, str) else None
    if keys is None:
        hint = suggest(name, _NAMES) or ' Keys are names such as "space", "a" and "mouse_left".'
        raise BadValueError(f"There is no key {brief(name)}.{hint}")
    return keys
