"""The names of keys and mouse buttons, and the raw events that carry them."""

from typing import Protocol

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


class Listener(Protocol):
    """Takes a window's raw input. Positions are in the window's units, from its top left."""

    def on_key(self, name: str, down: bool) -> None: ...
    def on_move(self, x: float, y: float) -> None: ...
    def on_jump(self, x: float, y: float) -> None: ...  # A new place, that is no motion.
    def on_resize(self) -> None: ...  # Only while the resize holds up the app's loop.
    def on_scroll(self, amount: float) -> None: ...
    def on_text(self, text: str) -> None: ...
    def on_drop(self, paths: list[str]) -> None: ...
