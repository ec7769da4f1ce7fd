"""Keys, the mouse and gamepads, as systems see them, and the handlers that come before those."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any, TypeVar

from ecsgl.backends.keys import BUTTONS, EITHER, MODIFIERS, keys_named
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, StateError, brief
from ecsgl.core.files import PathLike, as_path
from ecsgl.maths.vectors import Vec2
from ecsgl.windows.inputs import events
from ecsgl.windows.inputs.gamepads import AXIS_KEYS, Gamepads, find_axis
from ecsgl.windows.window import Window

if TYPE_CHECKING:
    from ecsgl.windows.inputs.events import Gesture, InputEvent

Handler = Callable[[list["InputEvent"]], object]
H = TypeVar("H", bound=Handler)

_MODIFIER_OF = {key: name for name in MODIFIERS for key in EITHER[name]}
_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.06  # Seconds, for keys that no desktop repeats.
_CLICK_SLACK = 4  # A button that moves further while it is down drags, and does not click.
_as_window = checks.optional(checks.instance(Window))


@dataclass(eq=False, repr=False)
class Happened:
    """What came in during some time."""

    events: list[InputEvent] = field(default_factory=list)
    pressed: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    motion: Vec2 = Vec2(0, 0)  # noqa: RUF009
    scroll: float = 0
    text: str = ""
    drags: list[tuple[Gesture, Vec2]] = field(default_factory=list)
    clicks: list[Gesture] = field(default_factory=list)
    posted: list[object] = field(default_factory=list)  # Events for the world.

    def sum_up(self) -> None:
        """All that no handler has taken."""
        keys = {"press": self.pressed, "repeat": self.repeated, "release": self.released}
        for event in self.events:
            if not (event.taken or (event.press and event.press.taken)):
                keys.get(event.kind, set()).add(event.key)
                self.scroll += event.notches
                self.text += event.text
        self.drags = [drag for drag in self.drags if not drag[0].press.taken]
        self.clicks = [click for click in self.clicks if not click.press.taken]

    def absorb(self, later: Happened) -> None:
        self.pressed |= later.pressed
        self.repeated |= later.repeated
        self.released |= later.released
        self.motion = Vec2.of(map(add, self.motion, later.motion))
        self.scroll += later.scroll
        self.text += later.text


class Input:
    """Keys are names such as "space", "a", "left", "shift", "mouse_left" and "pad_a".

    Each press and release is seen by one step, and by one fixed tick, however short the tap was.
    `window` is the one that the mouse is in.
    """

    __slots__ = (
        *("_captor", "_coming", "_cursor", "_for_tick", "_gestures", "_held", "_mouse", "_now"),
        *("_clipboard", "_desktop", "_handlers", "_over_ui", "_pads", "_pointed", "_repeating"),
        *("frame", "window"),
    )

    def __init__(self, desktop: Any = None) -> None:
        self._desktop = desktop
        self.window: Window | None = None  # The one that the mouse was last in.
        self.frame = self._now = Happened()  # This step's, and that of the step or tick under way.
        self._coming, self._for_tick = Happened(), Happened()
        self._held: dict[str, tuple[InputEvent, Window | None]] = {}  # A press, and its source.
        self._gestures: dict[str, Gesture] = {}
        self._mouse = self._cursor = Vec2(0, 0)  # They part while the mouse is captured.
        self._captor: Window | None = None
        self._pads = Gamepads(self.on_key, self._post)
        self._handlers: list[tuple[float, Handler]] = []  # From the bottom up.
        self._pointed: Window | None = None  # The one whose cursor a handler has chosen.
        self._repeating: tuple[str, float] | None = None  # A key, and the time until it repeats.
        self._over_ui, self._clipboard = False, ""

    def held(self, key: str) -> bool:
        """Whether a key or button is down: "a", "space", "mouse_left", "pad_a"..."""
        keys = self._held.keys() & self._keys(key)
        return bool(keys) and not all(map(self._is_taken, keys))

    def pressed(self, key: str, *, repeat: bool = False) -> bool:
        """Whether it went down since the last step, or tick; with `repeat`, or has repeated."""
        keys, now = self._keys(key), self._now
        return not (now.pressed | now.repeated if repeat else now.pressed).isdisjoint(keys)

    def released(self, key: str) -> bool:
        """Whether it came up since the last step, or tick."""
        return not self._now.released.isdisjoint(self._keys(key))

    def axis(self, name: str) -> float:
        """A stick from -1 to 1, with up positive, as "left_x"; or a trigger from 0 to 1.

        It is that of the gamepad which is pushed furthest. "pad2_left_x" names one.
        """
        (pads, axis), self._pads.wanted = find_axis(name), True
        keys = [key for key, _ in AXIS_KEYS.get(axis, ())]
        values = (
            value
            for pad in pads
            if (value := self._pads.value(pad, axis))
            and not any(self._is_taken(f"pad{pad}_{key}") for key in keys)
        )
        return max(values, key=abs, default=0.0)

    @property
    def dead_zone(self) -> float:
        """How far a stick or a trigger moves before its axis leaves 0."""
        return self._pads.dead_zone

    @dead_zone.setter
    def dead_zone(self, value: float) -> None:
        self._pads.dead_zone = checks.number(0, 0.5)("input.dead_zone", value)

    @property
    def gamepads(self) -> dict[int, str]:
        """The names of those that are plugged in, by their numbers."""
        if not self._pads.wanted:
            self._pads.wanted = True
            self._poll_pads()
        return dict(self._pads.names)

    @property
    def has_pads(self) -> bool:
        return bool(self._pads.names)

    @property
    def over_ui(self) -> bool:
        """Whether the mouse is over a widget or a panel, or is dragging one."""
        return self._over_ui

    @property
    def clipboard(self) -> str:
        """The desktop's text, to read and assign. A headless app has a clipboard of its own."""
        return self._desktop.clipboard if self._desktop else self._clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._clipboard = checks.text("input.clipboard", text)
        if self._desktop:
            self._desktop.clipboard = text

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
        """Notches of the wheel since the last step, or tick; away from you is positive."""
        return self._now.scroll

    @property
    def text(self) -> str:
        """What was typed since the last step, or tick, by the user's own keyboard layout."""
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

    def add_handler(self, handler: H, /, *, order: float = 0) -> H:
        """Have `handler(events)` called as each step begins, with its `InputEvent`s in order.

        Handlers of a higher `order` lie above, and come first; widgets are at 0. One gets what
        those above it have not taken, and `over_ui` tells it whether they have the mouse. While it
        has the mouse itself, it returns True, or the name of the cursor to show.
        """
        checks.function_name("input handler", handler, "events")
        entry = checks.finite("order", order), handler
        self._handlers = sorted([*self._handlers, entry], key=itemgetter(0))
        return handler

    def remove_handler(self, handler: Handler, /) -> None:
        """Undo `add_handler`."""
        others = [entry for entry in self._handlers if entry[1] != handler]
        if len(others) == len(self._handlers):
            raise BadValueError(f"{brief(handler)} is not among this app's input handlers.")
        self._handlers = others

    def press(self, key: str) -> None:
        """Inject a press, for the next step to see."""
        self.on_key(keys_named(key)[0], True)

    def release(self, key: str) -> None:
        """Inject the release of a key or button."""
        for name in keys_named(key):
            self.on_key(name, False)

    def set_axis(self, name: str, value: float) -> None:
        """Inject the place of a stick or a trigger: of gamepad 1, unless it names another."""
        pads, axis = find_axis(name)
        check = checks.number(0 if axis.endswith("trigger") else -1, 1)
        self._pads.set(pads[0], axis, check(f"The axis {name}", value))

    def plug(self, name: str = "Gamepad") -> int:
        """Inject the arrival of a gamepad. Returns its number."""
        return self._pads.connect(checks.text("The name of a gamepad", name))

    def unplug(self, number: int) -> None:
        """Inject the loss of a gamepad, which lets go of its buttons and sticks."""
        self._pads.disconnect(checks.whole()("The number of a gamepad", number))

    def move(self, x: float, y: float, window: Window | None = None) -> None:
        """Inject a move of the mouse to a position."""
        position = Vec2(checks.finite("x", x), checks.finite("y", y))
        if _as_window("window", window) in (None, self.window):
            delta = position - self._cursor
            self._coming.motion += delta
            for gesture in self._gestures.values():
                gesture.travel += delta.length
                self._coming.drags.append((gesture, delta))
        self.on_jump(position, window)

    def on_jump(self, position: Vec2, window: Window | None) -> None:
        if not self.captured:
            self._mouse, self.window = position, window or self.window
            self._record("move")
        if window in (None, self.window):
            self._cursor = position

    def move_by(self, dx: float, dy: float) -> None:
        """Inject a move of the mouse from where it is."""
        self.move(*self._cursor + Vec2(checks.finite("dx", dx), checks.finite("dy", dy)))

    def type(self, text: str) -> None:
        """Inject typed text. It presses no key."""
        self._record("text", text=checks.text("The text to type", text))

    def scroll_by(self, notches: float) -> None:
        """Inject a turn of the wheel."""
        self._record("scroll", notches=checks.finite("The notches to scroll by", notches))

    def drop(self, *paths: PathLike, window: Window | None = None) -> None:
        """Inject a drop of files."""
        if window := _as_window("window", window) or self.window:
            self._post(events.FilesDropped(window, tuple(map(as_path, paths))))

    def on_key(self, name: str, down: bool, window: Window | None = None) -> None:
        if down == (name in self._held):
            return
        if down:
            self._held[name] = (press := self._record("press", key=name)), window
            if name == "escape":
                self.captured = False
            if name not in BUTTONS:
                self._repeating = None if window and self._desktop else (name, _REPEAT_DELAY)
            elif self.window is not None and not self.captured:
                self._gestures[name] = events.Gesture(press, name, self.window, self._mouse)
        else:
            self._record("release", key=name, press=self._held.pop(name)[0])
            gesture = self._gestures.pop(name, None)
            if gesture and gesture.travel <= _CLICK_SLACK:
                self._coming.clicks.append(gesture)

    def on_repeat(self, name: str) -> None:
        if name in self._held:
            self._record("repeat", key=name, press=self._held[name][0])

    def on_leave(self, window: Window) -> None:
        if window is self.window:
            self._record("leave")

    def forget(self, window: Window, instead: Window | None) -> None:
        """A window has closed, and will report no more releases."""
        for name in [name for name, (_, source) in self._held.items() if source is window]:
            self.on_key(name, False)
        if self._captor is window:
            self.captured = False
        if self.window is window:
            self.window = instead

    def begin_step(self, dt: float) -> None:
        if self._pads.wanted:
            self._poll_pads()
        if self._repeating:
            self._repeat(*self._repeating, dt)
        happened = self.frame = self._now = self._coming
        self._coming = Happened()
        try:
            if self._handlers or self._over_ui:
                self._hand_out(happened.events)
        finally:
            if happened.events:
                happened.sum_up()

    def keep_for_tick(self) -> None:
        self._for_tick.absorb(self.frame)

    def begin_tick(self) -> None:
        self._now, self._for_tick = self._for_tick, Happened()

    def end_ticks(self) -> None:
        self._now = self.frame

    def _keys(self, name: str) -> tuple[str, ...]:
        keys = keys_named(name)
        self._pads.wanted |= keys[0][:3] == "pad"
        return keys

    def _is_taken(self, name: str) -> bool:
        return name in self._held and self._held[name][0].taken

    def _record(self, kind: str, **facts: Any) -> InputEvent:
        modifiers = frozenset(filter(None, map(_MODIFIER_OF.get, self._held)))
        event = events.InputEvent(kind, self.window, self._mouse, modifiers, **facts)
        self._coming.events.append(event)
        return event

    def _post(self, event: object) -> None:
        self._coming.posted.append(event)

    def _poll_pads(self) -> None:
        if self._desktop:
            self._pads.update(self._desktop.gamepads())

    def _repeat(self, name: str, wait: float, dt: float) -> None:
        if (wait := wait - dt) <= 0 and not any(e.key == name for e in self._coming.events):
            self.on_repeat(name)
            wait = max(wait + _REPEAT_PERIOD, 0)
        self._repeating = (name, wait) if name in self._held else None

    def _hand_out(self, events: list[InputEvent]) -> None:
        if self.captured:  # The mouse is then nowhere, and all the game's.
            events = [e for e in events if not (e.notches or (e.key in BUTTONS and not e.press))]
        self._over_ui, cursor = False, None
        for _, handler in reversed(self._handlers):
            over = handler([event for event in events if not event.taken])
            if over and not (self._over_ui or self.captured):
                self._over_ui, cursor = True, over if isinstance(over, str) else None
        if self._pointed and self._pointed is not self.window:
            self._pointed.lend_cursor(None)
        if window := self.window:
            self._pointed = window
            window.lend_cursor(cursor)


class WindowListener:
    """Passes one window's raw events on."""

    def __init__(self, input: Input, window: Window) -> None:
        self._input, self._window = input, window

    def on_key(self, name: str, down: bool) -> None:
        self._input.on_key(name, down, self._window)

    def on_repeat(self, name: str) -> None:
        self._input.on_repeat(name)

    def on_leave(self) -> None:
        self._input.on_leave(self._window)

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
