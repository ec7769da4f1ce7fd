"""Choosing between X11 and Wayland."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_VARIANT = "PYGLFW_LIBRARY_VARIANT"


@contextmanager
def glfw_build() -> Iterator[None]:
    """Import glfw in the block. It has a build for each, and itself goes by XDG_SESSION_TYPE alone,
    which containers, ssh and a start from a console leave unset or wrong."""
    if _VARIANT in os.environ:
        yield
        return
    os.environ[_VARIANT] = "wayland" if _prefers_wayland() else "x11"
    try:
        yield
    finally:
        del os.environ[_VARIANT]  # A child process may have another display.


def _prefers_wayland() -> bool:
    name = os.environ.get("WAYLAND_DISPLAY")
    if not (name and os.environ.get("DISPLAY")):
        return bool(name)
    live = Path(os.environ.get("XDG_RUNTIME_DIR", ""), name).is_socket()
    return live and os.environ.get("XDG_SESSION_TYPE") == "wayland"


def settings() -> str:
    """The variables that choose a display, to end a message with."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", _VARIANT)
    found = " and ".join(f"{name}={os.environ[name]}" for name in names if os.environ.get(name))
    return found and f", with {found}"
