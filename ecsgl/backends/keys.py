"""The names of keys, buttons and axes, and the raw events that carry them."""

from itertools import chain
from typing import NamedTuple, Protocol

from ecsgl.core.errors import BadValueError, brief, suggest

# glfw's own names, in lower case. They stand for places on a US keyboard.
KEYS = (
    *"abcdefghijklmnopqrstuvwxyz",
    *"0123456789",
    *(f"f{number}" for number in range(1, 26)),
    *(f"kp_{name}" for name in range(10)),
    *(f"kp_{name}" for name in ("decimal", "divide", "multiply", "subtract", "add", "enter")),
    *(
        f"{side}_{key}"
        for side in ("left", "right")
        for key in ("shift", "control", "alt", "super")
    ),
    *("left", "right", "up", "down", "page_up", "page_down", "home", "end", "insert", "delete"),
    *("space", "escape", "enter", "tab", "backspace", "menu", "pause", "print_screen"),
    *("caps_lock", "scroll_lock", "num_lock", "apostrophe", "comma", "minus", "period", "slash"),
    *("semicolon", "equal", "left_bracket", "right_bracket", "backslash", "grave_accent"),
)
BUTTONS = ("mouse_left", "mouse_right", "mouse_middle", "mouse_back", "mouse_forward")

# Names that stand for either of two keys.
EITHER: dict[str, tuple[str, ...]] = {
    name: (f"left_{key}", f"right_{key}")
    for key in ("shift", "control", "alt", "super")
    for name in ((key, "ctrl") if key == "control" else (key,))
}

MODIFIERS = ("shift", "ctrl", "alt", "super")

# A gamepad's, in glfw's order. The buttons stand for places on an Xbox controller.
PADS = range(1, 9)
PAD_BUTTONS = (
    *("a", "b", "x", "y", "left_bumper", "right_bumper", "back", "start", "guide"),
    *("left_thumb", "right_thumb", "up", "right", "down", "left"),
)
AXES = ("left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger")
_PAD_KEYS = (*PAD_BUTTONS, *AXES[4:], *(f"stick_{way}" for way in PAD_BUTTONS[-4:]))
_ANY_PAD = {f"pad_{key}": tuple(f"pad{pad}_{key}" for pad in PADS) for key in _PAD_KEYS}
_NAMES = {name: (name,) for name in chain(KEYS, BUTTONS, *_ANY_PAD.values())} | EITHER | _ANY_PAD

CURSORS = ("arrow", "text", "hand", "crosshair", "move", "resize_x", "resize_y", "forbidden")


def keys_named(name: str) -> tuple[str, ...]:
    keys = _NAMES.get(name.lower()) if isinstance(name, str) else None
    if keys is None:
        hint = suggest(name, _NAMES) or ' Keys are names such as "space", "a" and "mouse_left".'
        raise BadValueError(f"There is no key {brief(name)}.{hint}")
    return keys


class PadState(NamedTuple):
    name: str
    buttons: tuple[bool, ...]
    axes: tuple[float, ...]  # Up is positive, and triggers run from 0 to 1.


class Listener(Protocol):
    """Takes a window's raw input. Positions are in the window's units, from its top left."""

    def on_key(self, name: str, down: bool) -> None: ...
    def on_repeat(self, name: str) -> None: ...
    def on_leave(self) -> None: ...
    def on_move(self, x: float, y: float) -> None: ...
    def on_jump(self, x: float, y: float) -> None: ...  # A new place, that is no motion.
    def on_resize(self) -> None: ...  # Only while the resize holds up the app's loop.
    def on_scroll(self, amount: float) -> None: ...
    def on_text(self, text: str) -> None: ...
    def on_drop(self, paths: list[str]) -> None: ...
