"""A window as a Jupyter widget. Importing this needs the extra `notebook`."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any

from IPython import get_ipython
from jupyter_rfb import RemoteFrameBuffer

from ecsgl.backends.keys import BUTTONS, KEYS
from ecsgl.windows.inputs.input import WindowListener
from ecsgl.windows.window import Window

PERIOD = 1 / 30  # The least time between steps, in seconds.
LONGEST_STEP = 0.25
PIXELS_PER_NOTCH = 100
QUALITY, LOSSLESS = 80, 100
REST = 0.25  # A picture that lasts this many seconds is sent again, without loss.
BORDER = 1  # The widget's own, which counts in its size.

# A browser's names for keys, where they are not ecsgl's in another case.
_KEY_NAMES = {
    **{f"Arrow{side}": side.lower() for side in ("Left", "Right", "Up", "Down")},
    "Shift": "left_shift",
    "Control": "left_control",
    "Alt": "left_alt",
    "Meta": "left_super",
    " ": "space",
    "'": "apostrophe",
    ",": "comma",
    "-": "minus",
    ".": "period",
    "/": "slash",
    ";": "semicolon",
    "=": "equal",
    "[": "left_bracket",
    "]": "right_bracket",
    "\\": "backslash",
    "`": "grave_accent",
}


class LiveView(RemoteFrameBuffer):  # type: ignore[misc]
    """Sends a window's pictures to the browser, and the browser's input to the window.

    A kernel may take a widget's messages on another thread, so all work on the app is handed to
    the event loop of the cell that made the widget.
    """

    def __init__(
        self,
        window: Window,
        step: Callable[[float], object] | None,
        listener: WindowListener,
        take_input: Callable[[], None],
    ) -> None:
        self._window, self._step = window, step
        self._listener, self._take_input = listener, take_input
        self._loop = asyncio.get_running_loop()
        self._stepped = time.perf_counter()
        self._sent: int | None = None  # The window's count of pictures, at the last one sent.
        self._resting: asyncio.TimerHandle | None = None
        self._hooks: Any = get_ipython().events
        self._hooks.register("post_execute", self._after_cell)
        super().__init__()
        self._fit_window()

    def handle_event(self, event: dict[str, Any]) -> None:
        self._on_own_thread(self._take, event)

    def get_frame(self) -> None:
        """Called when the widget is in sight and the browser is ready. The frame follows."""
        self._on_own_thread(self._draw)

    def close(self) -> None:
        """Take the widget away. The window stays open."""
        if self._hooks is not None:
            self._hooks.unregister("post_execute", self._after_cell)
            self._hooks = None
            super().close()

    def _after_cell(self) -> None:
        self._on_own_thread(self.request_draw)

    def _on_own_thread(self, work: Callable[..., None], *arguments: Any) -> None:
        def guarded() -> None:
            if self._window.closed:
                self.close()
            elif self._hooks is not None:
                with self._output_context:  # It shows an error under the cell.
                    work(*arguments)

        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(guarded)

    def _take(self, event: dict[str, Any]) -> None:
        kind, listener = event["type"], self._listener
        if kind == "resize":
            size = round(event["width"]), round(event["height"])
            if min(size) > 0:
                self._window.size = self._size = size
            self._sent = None  # A view that has just appeared has no picture.
        elif kind in ("pointer_move", "pointer_down", "pointer_up", "wheel"):
            listener.on_move(event["x"], event["y"])
            if kind == "wheel":
                listener.on_scroll(-event["dy"] / PIXELS_PER_NOTCH)
            elif kind != "pointer_move" and 1 <= event["button"] <= len(BUTTONS):
                listener.on_key(BUTTONS[event["button"] - 1], kind == "pointer_down")
        elif kind in ("key_down", "key_up") and (name := _key_name(event["key"])) in KEYS:
            listener.on_key(name, kind == "key_down")
        elif kind == "char" and event["data"] and not event["is_composing"]:
            listener.on_text(event["data"])
        self.request_draw()

    def _draw(self) -> None:
        window = self._window
        if self._step is None:
            self._take_input()
        else:
            self._advance()
        if window.closed:
            return
        if window.size != self._size:
            self._fit_window()
        picture = window.read()
        if window.targets.pictures != self._sent:
            self._sent = window.targets.pictures
            self._ship(picture, QUALITY)
            self._resting = self._loop.call_later(REST, self._ship, picture, LOSSLESS)

    def _ship(self, picture: Any, quality: int) -> None:
        """jupyter_rfb calls off its own lossless copy at any request, even an idle one."""
        if self._resting is not None:
            self._resting.cancel()
        self.quality = quality
        self.send_frame(picture)

    def _fit_window(self) -> None:
        self._size = self._window.size
        self.css_width, self.css_height = (f"{side + 2 * BORDER}px" for side in self._size)

    def _advance(self) -> None:
        """A step that raises is not taken again, or its traceback would fill the page."""
        now, step = time.perf_counter(), self._step
        if step is not None and now - self._stepped >= PERIOD:
            dt, self._stepped, self._step = min(now - self._stepped, LONGEST_STEP), now, None
            step(dt)
            self._step = step
        self._loop.call_later(self._stepped + PERIOD - time.perf_counter(), self.request_draw)


def _key_name(key: str) -> str:
    return _KEY_NAMES.get(key) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
