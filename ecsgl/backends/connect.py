"""Choosing how to get a context, and saying what was tried if no way works."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

from ecsgl.backends.context import Context
from ecsgl.backends.headless import MAX_DEVICES, USES_EGL, HeadlessContext, NoSuchDeviceError
from ecsgl.core.errors import GraphicsError

WINDOW = "glfw window"


def has_display() -> bool:
    return not USES_EGL or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _desktop() -> Context:
    if not has_display():
        raise GraphicsError("there is no display (DISPLAY and WAYLAND_DISPLAY are not set)")
    try:
        from ecsgl.backends.desktop import DesktopContext
    except ImportError as error:
        raise GraphicsError(str(error)) from None
    return DesktopContext()


def attempts(headless: bool | None) -> Iterator[tuple[str, Context | GraphicsError]]:
    """Try each way in turn, best first. The caller owns the contexts."""

    def attempt(make: Callable[[], Context]) -> Context | GraphicsError:
        try:
            return make()
        except GraphicsError as error:
            return error

    if not headless:
        yield WINDOW, attempt(_desktop)
    if headless is False:
        return
    failures = set()
    for device in range(MAX_DEVICES if USES_EGL else 1):
        result = attempt(partial(HeadlessContext, device))
        if device and isinstance(result, NoSuchDeviceError):
            break
        if str(result) not in failures:  # A missing library fails every device alike.
            yield f"EGL device {device}" if USES_EGL else "offscreen context", result
        if isinstance(result, GraphicsError):
            failures.add(str(result))
    if headless:
        yield f"hidden {WINDOW}", attempt(_desktop)


def connect(headless: bool | None) -> tuple[Context, bool]:
    """A current context, and whether windows are to be opened with it."""
    failures = []
    for way, result in attempts(headless):
        if isinstance(result, Context):
            return result, way == WINDOW
        failures.append(f"{way}: {result}")
    advice = "Pass headless=True to draw without a window. " if headless is False else ""
    raise GraphicsError(
        f"No OpenGL 3.3 context could be made. Tried {'; '.join(failures)}. {advice}{remedy()}"
    )


def remedy() -> str:
    if not sys.platform.startswith("linux"):
        return "Install or update the driver of your graphics card."
    return (
        "Install your GPU's driver, or Mesa: apt-get install libegl1 libgl1 libgl1-mesa-dri "
        "(Fedora: dnf install mesa-libEGL mesa-libGL mesa-dri-drivers)."
    )
