"""Windows, through glfw. A hidden root window owns the GPU's resources, and the rest share them."""

from __future__ import annotations

import sys
import threading
from typing import Any

import glfw

from ecsgl.backends.context import Context
from ecsgl.backends.keys import BUTTONS, KEYS, Listener
from ecsgl.core.errors import GraphicsError

_KEY_NAMES = {getattr(glfw, f"KEY_{name.upper()}"): name for name in KEYS}


def _failure(what: str) -> GraphicsError:
    _, description = glfw.get_error()
    return GraphicsError(f"{what} ({(description or b'no reason given').decode(errors='replace')})")


class DesktopContext(Context):
    api = "glfw"

    def __init__(
        self,
        size: tuple[int, int] = (1, 1),
        title: str = "ecsgl",
        root: DesktopContext | None = None,
    ) -> None:
        if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
            raise GraphicsError("macOS opens windows only on the main thread")  # It would abort.
        super().__init__()
        glfw.ERROR_REPORTING = "ignore"  # Failures are asked for, and raised with their context.
        if not glfw.init():
            raise _failure("glfw did not start")
        glfw.default_window_hints()
        for hint, value in {
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: True,
            glfw.VISIBLE: root is not None,
            glfw.SCALE_TO_MONITOR: True,
            glfw.DEPTH_BITS: 0,  # A window only ever receives a finished picture.
            glfw.STENCIL_BITS: 0,
        }.items():
            glfw.window_hint(hint, value)
        self._handle = glfw.create_window(*size, title, None, root and root.handle)
        if not self._handle:
            raise _failure("glfw made no window")
        self.activate()

    @property
    def handle(self) -> Any:
        """A fork shares the connection to the display, and one call there would break it."""
        self.check_caller()
        return self._handle

    def load_opengl_function(self, name: str) -> int:
        return int(glfw.get_proc_address(name) or 0)

    def _bind(self) -> None:
        glfw.make_context_current(self.handle)

    def _unbind(self) -> None:
        glfw.make_context_current(None)

    def _destroy(self) -> None:
        glfw.destroy_window(self.handle)

    def poll(self, timeout: float = 0) -> None:
        """Deliver the events of all windows, waiting up to `timeout` seconds for the first."""
        self.check_caller()
        if timeout > 0:
            glfw.wait_events_timeout(timeout)
        else:
            glfw.poll_events()

    @staticmethod
    def wake() -> None:
        """End a `poll` that is waiting. Any thread may call it."""
        glfw.post_empty_event()

    @property
    def refresh_rate(self) -> float:
        monitor = glfw.get_primary_monitor()
        return float((monitor and glfw.get_video_mode(monitor).refresh_rate) or 60)


class DesktopWindow(DesktopContext):
    """A visible window. Its size is in units, of which each is `pixel_ratio` pixels."""

    def __init__(
        self, size: tuple[int, int], title: str, root: DesktopContext, listener: Listener
    ) -> None:
        super().__init__(size, title, root)
        self.damaged = True  # The system has lost the picture, and needs it again.
        self._listener = listener
        self._interval: int | None = None
        glfw.set_key_callback(self.handle, self._on_key)
        glfw.set_mouse_button_callback(self.handle, self._on_button)
        glfw.set_cursor_pos_callback(self.handle, self._on_move)
        glfw.set_scroll_callback(self.handle, lambda _, __, amount: listener.on_scroll(amount))
        glfw.set_char_callback(self.handle, lambda _, code: listener.on_text(chr(code)))
        glfw.set_drop_callback(self.handle, lambda _, paths: listener.on_drop(paths))
        glfw.set_window_refresh_callback(self.handle, lambda _: setattr(self, "damaged", True))

    @property
    def pixel_size(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

    @property
    def pixel_ratio(self) -> float:
        return float(glfw.get_window_content_scale(self.handle)[0] or 1)

    @property
    def minimized(self) -> bool:
        return bool(glfw.get_window_attrib(self.handle, glfw.ICONIFIED))

    @property
    def close_requested(self) -> bool:
        return bool(glfw.window_should_close(self.handle))

    def resize(self, size: tuple[int, int]) -> None:
        scale = self._units_per_coordinate()
        glfw.set_window_size(self.handle, *(max(1, round(side / scale)) for side in size))

    def minimize(self, minimized: bool) -> None:
        (glfw.iconify_window if minimized else glfw.restore_window)(self.handle)

    def set_title(self, title: str) -> None:
        glfw.set_window_title(self.handle, title)

    def move_to(self, x: int, y: int) -> None:
        glfw.set_window_pos(self.handle, x, y)

    def capture(self, captured: bool) -> tuple[float, float]:
        """Hide the cursor and free it from the screen's edges, or undo that. Returns its place."""
        mode = glfw.CURSOR_DISABLED if captured else glfw.CURSOR_NORMAL
        glfw.set_input_mode(self.handle, glfw.CURSOR, mode)
        (x, y), scale = glfw.get_cursor_pos(self.handle), self._units_per_coordinate()
        return x * scale, y * scale

    def swap(self, *, wait: bool) -> None:
        """Show the picture. The context must be current."""
        if self._interval != wait:
            self._interval = int(wait)
            glfw.swap_interval(self._interval)
        glfw.swap_buffers(self.handle)
        self.damaged = False

    def _units_per_coordinate(self) -> float:
        """glfw's coordinates are units on macOS and Wayland, and pixels elsewhere."""
        width = glfw.get_window_size(self.handle)[0]
        return float(self.pixel_size[0] / width if width else 1) / self.pixel_ratio

    def _on_key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action != glfw.REPEAT and key in _KEY_NAMES:
            self._listener.on_key(_KEY_NAMES[key], action == glfw.PRESS)

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        if button < len(BUTTONS):
            self._listener.on_key(BUTTONS[button], action == glfw.PRESS)

    def _on_move(self, _: Any, x: float, y: float) -> None:
        scale = self._units_per_coordinate()
        self._listener.on_move(x * scale, y * scale)
