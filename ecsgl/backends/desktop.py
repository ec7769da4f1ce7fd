"""Windows, through glfw. A hidden root window owns the GPU's resources, and the rest share them."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from ecsgl.backends.context import Context
from ecsgl.backends.displays import glfw_build
from ecsgl.backends.keys import BUTTONS, CURSORS, KEYS, Listener, PadState
from ecsgl.core.errors import GraphicsError

with glfw_build():
    import glfw

# There, a poll does not return while a window's edge is dragged.
RESIZING_BLOCKS = sys.platform in ("win32", "darwin")

_KEY_NAMES = {getattr(glfw, f"KEY_{name.upper()}"): name for name in KEYS}
_SHAPES = ("ARROW", "IBEAM", "POINTING_HAND", "CROSSHAIR", "RESIZE_ALL", "RESIZE_EW", "RESIZE_NS")
_CURSOR_SHAPES = dict(zip(CURSORS, (*_SHAPES, "NOT_ALLOWED"), strict=True))
_polling: DesktopContext | None = None  # glfw has one queue of events, for all apps.
_raised: list[BaseException] = []  # In callbacks, from which no error can pass through glfw.
_warped: set[DesktopWindow] = set()  # Their cursors' moves are the system's until a poll has ended.


def _failure(what: str) -> GraphicsError:
    _, description = glfw.get_error()
    return GraphicsError(f"{what} ({(description or b'no reason given').decode(errors='replace')})")


def _image(rgba: Any) -> tuple[int, int, Any]:
    return rgba.shape[1], len(rgba), rgba.tolist()


class DesktopContext(Context):
    api = "glfw"

    _unoffered = ""  # What was copied last. Wayland offers it back only after a round trip.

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
        self._wayland = glfw.get_platform() == glfw.PLATFORM_WAYLAND
        if root and glfw.get_platform() == glfw.PLATFORM_X11:
            size = round(size[0] * root.pixel_ratio), round(size[1] * root.pixel_ratio)
        glfw.default_window_hints()
        for hint, value in {
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: True,
            glfw.VISIBLE: root is not None,
            # On X11 this rounds sizes down, and a side of 0 ends the process.
            glfw.SCALE_TO_MONITOR: sys.platform == "win32",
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
        global _polling
        self.check_caller()
        if _polling:  # glfw forbids it in a callback.
            return
        usual = sys.unraisablehook

        def keep(lost: Any) -> None:  # Ctrl-C strikes in whichever callback comes next.
            if isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
                _raised.append(lost.exc_value)
            else:
                usual(lost)

        try:
            _polling, sys.unraisablehook = self, keep
            if timeout > 0:
                glfw.wait_events_timeout(timeout)
            else:
                glfw.poll_events()
        finally:
            _polling, sys.unraisablehook = None, usual
        while _warped:
            _warped.pop().report_cursor()
        if _raised:
            raise _raised.pop(0)

    @staticmethod
    def wake() -> None:
        """End a `poll` that is waiting. Any thread may call it."""
        glfw.post_empty_event()

    def gamepads(self) -> dict[int, PadState]:
        """Those that are plugged in, and whose layout glfw knows."""
        self.check_caller()
        found = {}
        for device in filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_LAST + 1)):
            if state := glfw.get_gamepad_state(device):
                left_x, left_y, right_x, right_y, *triggers = state.axes
                # A trigger rests at -1, but glfw leaves one that the gamepad lacks at 0.
                pulls = [(one + 1) / 2 if one else 0.0 for one in triggers]
                axes = left_x, -left_y, right_x, -right_y, *pulls
                name = glfw.get_gamepad_name(device) or "Gamepad"
                found[device] = PadState(name, tuple(map(bool, state.buttons)), axes)
        return found

    @property
    def clipboard(self) -> str:
        self.check_caller()
        if (text := glfw.get_clipboard_string(None)) is None:
            return self._unoffered
        self._unoffered = ""
        return str(text.decode(errors="replace"))

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self.check_caller()
        self._unoffered = text.encode(errors="replace").decode()  # No surrogates.
        glfw.set_clipboard_string(None, self._unoffered)

    @property
    def pixel_ratio(self) -> float:
        """At least 1: with fewer pixels than units, thin lines and small text would break up."""
        return max(1.0, float(glfw.get_window_content_scale(self.handle)[0]))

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
        self.redraw: Callable[[], None] | None = None  # Called while a resize holds up the poll.
        self._root, self._listener = root, listener
        self._interval: int | None = None
        self._due = 0.0
        self._entering = False
        self._cursor: Any = None
        self._windowed = (0, 0, *size)  # Its place and size, to go back to from a whole screen.
        glfw.set_cursor_enter_callback(self.handle, self._on_enter)
        glfw.set_window_focus_callback(self.handle, self._on_focus)
        glfw.set_key_callback(self.handle, self._on_key)
        glfw.set_mouse_button_callback(self.handle, self._on_button)
        glfw.set_cursor_pos_callback(self.handle, self._on_move)
        glfw.set_scroll_callback(self.handle, lambda _, __, amount: listener.on_scroll(amount))
        glfw.set_char_callback(self.handle, lambda _, code: listener.on_text(chr(code)))
        glfw.set_drop_callback(self.handle, lambda _, paths: listener.on_drop(paths))
        glfw.set_window_refresh_callback(self.handle, self._on_refresh)

    @property
    def pixel_size(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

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

    def set_fullscreen(self, fullscreen: bool) -> None:
        """On the screen that its middle is nearest to, in the mode that this has."""
        handle, self._interval = self.handle, None  # Some drivers forget the interval.
        if not fullscreen:
            glfw.set_window_monitor(handle, None, *self._windowed, glfw.DONT_CARE)
            return
        (x, y), (w, h) = glfw.get_window_pos(handle), glfw.get_window_size(handle)
        self._windowed = x, y, w, h

        def distance(monitor: Any) -> int:
            (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
            across, down = x + w // 2 - left, y + h // 2 - top
            return int(max(0, -across, across - size.width) + max(0, -down, down - size.height))

        if monitor := min(glfw.get_monitors(), key=distance, default=None):
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(handle, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def set_icon(self, rgba: Any) -> None:
        glfw.set_window_icon(
            self.handle, int(rgba is not None), [] if rgba is None else [_image(rgba)]
        )

    def set_cursor(self, shape: Any) -> None:
        """A name, or RGBA pixels and their hot spot."""
        handle, old = self.handle, self._cursor
        if isinstance(shape, str):
            self._cursor = glfw.create_standard_cursor(
                getattr(glfw, f"{_CURSOR_SHAPES[shape]}_CURSOR")
            )
        else:
            self._cursor = glfw.create_cursor(_image(shape[0]), *shape[1])
        glfw.set_cursor(handle, self._cursor)  # One that the system lacks is the arrow.
        if old:
            glfw.destroy_cursor(old)

    def capture(self, captured: bool) -> tuple[float, float]:
        """Hide the cursor and free it from the screen's edges, or undo that. Returns its place."""
        mode = glfw.CURSOR_DISABLED if captured else glfw.CURSOR_NORMAL
        _warped.add(self)
        glfw.set_input_mode(self.handle, glfw.CURSOR, mode)
        return self._in_units(*glfw.get_cursor_pos(self.handle))

    def report_cursor(self) -> None:
        self._entering = False
        self._listener.on_jump(*self._in_units(*glfw.get_cursor_pos(self.handle)))

    def learn_scale(self, show: Callable[[], None]) -> None:
        """Wayland tells a window its scale only once `show` has put it on a screen."""
        scales = [glfw.get_monitor_content_scale(one)[0] for one in glfw.get_monitors()]
        if self._wayland and max(scales, default=1) > self.pixel_ratio == 1:
            show()
            # If 1 may be right, no word may ever come.
            deadline = time.monotonic() + (0.1 if 1 in scales else 2)
            while self.pixel_ratio == 1 and time.monotonic() < deadline:
                self.poll(0.01)
            self.damaged = True

    def show(self, draw: Callable[[], None], *, wait: bool) -> None:
        """Put on the screen what `draw` leaves in the back buffer."""
        self.activate()
        # On Wayland, a swap that waits for the screen never returns while the window is hidden.
        # Nothing tears there, so the clock can set the pace.
        if self._interval != (interval := int(wait and not self._wayland)):
            self._interval = interval
            glfw.swap_interval(interval)
        draw()  # Only now: a new interval may bring new buffers.
        if wait and self._wayland:
            now = time.perf_counter()
            self._due = max(self._due + 1 / self.refresh_rate, now)
            time.sleep(self._due - now)
        glfw.swap_buffers(self.handle)
        self.damaged = False

    def _destroy(self) -> None:
        _warped.discard(self)
        if self._cursor:
            glfw.destroy_cursor(self._cursor)
        super()._destroy()

    @property
    def _captured(self) -> bool:
        return bool(glfw.get_input_mode(self.handle, glfw.CURSOR) == glfw.CURSOR_DISABLED)

    def _in_units(self, x: float, y: float) -> tuple[float, float]:
        scale = self._units_per_coordinate()
        return x * scale, y * scale

    def _units_per_coordinate(self) -> float:
        """glfw's coordinates are units on macOS and Wayland, and pixels elsewhere."""
        width = glfw.get_window_size(self.handle)[0]
        return float(self.pixel_size[0] / width if width else 1) / self.pixel_ratio

    def _on_key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if (name := _KEY_NAMES.get(key)) and action == glfw.REPEAT:
            self._listener.on_repeat(name)
        elif name:
            self._listener.on_key(name, action == glfw.PRESS)

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        if button < len(BUTTONS):
            self._listener.on_key(BUTTONS[button], action == glfw.PRESS)

    def _on_move(self, _: Any, x: float, y: float) -> None:
        jumped, self._entering = self._entering or self in _warped, False
        (self._listener.on_jump if jumped else self._listener.on_move)(*self._in_units(x, y))

    def _on_enter(self, handle: Any, entered: int) -> None:
        if self._captured:
            _warped.add(self)
        # During a drag, the cursor is followed outside the window too.
        dragging = any(glfw.get_mouse_button(handle, button) for button in range(len(BUTTONS)))
        self._entering = bool(entered) and not dragging
        if not (entered or dragging):
            self._listener.on_leave()

    def _on_focus(self, _: Any, focused: int) -> None:
        if self._captured:  # glfw lets the cursor go, and takes it again.
            _warped.add(self)

    def _on_refresh(self, _: Any) -> None:
        self.damaged = True
        # Only in its own app's poll: elsewhere, a frame may be under way.
        if RESIZING_BLOCKS and _polling is self._root and not _raised and (redraw := self.redraw):
            try:
                self.redraw = None  # It may cause a refresh itself.
                redraw()
            except BaseException as error:
                _raised.append(error)
            finally:
                self.redraw = redraw
