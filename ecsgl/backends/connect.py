"""Choosing how to get a context, and saying what was tried if no way works."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

from ecsgl.backends.context import Context
from ecsgl.backends.displays import settings
from ecsgl.backends.headless import MAX_DEVICES, USES_EGL, HeadlessContext, NoSuchDeviceError
from ecsgl.backends.kernel import in_kernel
from ecsgl.core.errors import BadValueError, GraphicsError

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
    try:
        return DesktopContext()
    except GraphicsError as error:
        raise GraphicsError(f"{error}{settings()}") from None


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


def connect(headless: bool | None, device: int | None = None) -> tuple[Context, bool]:
    """A current context, and whether windows are to be opened with it."""
    if device is not None:
        if headless is False:
            raise BadValueError(
                f"device={device} needs a headless app: the desktop chooses a window's GPU."
            )
        return _on_device(device), False
    if headless is None and in_kernel():
        headless = True
    failures: list[str] = []
    for way, result in attempts(headless):
        if isinstance(result, Context):
            if headless is None and way != WINDOW and has_display():
                reason = f"No window could open, so this app is headless. {failures[0]}"
                warnings.warn(reason, stacklevel=5)  # The line that makes the App.
            return result, way == WINDOW
        failures.append(f"{way}: {result}")
    advice = "Pass headless=True to draw without a window. " if headless is False else ""
    raise GraphicsError(
        f"No OpenGL 3.3 context could be made. Tried {'; '.join(failures)}. {advice}{remedy()}"
    )


def _on_device(device: int) -> Context:
    """That device or an error, never another one."""
    if device and not USES_EGL:
        raise BadValueError(f"device={device}: only Linux can choose a GPU. Leave device out.")
    forced = os.environ.get("GLCONTEXT_DEVICE_INDEX", str(device))
    if forced != str(device):
        raise BadValueError(
            f"device={device}, but GLCONTEXT_DEVICE_INDEX={forced} would override it. Set only one."
        )
    try:
        return HeadlessContext(min(device, MAX_DEVICES))  # The library takes only a C int.
    except NoSuchDeviceError as error:
        found = str(error).rpartition("but ")[2]
        raise BadValueError(
            f"There is no device {device}: EGL {found}, numbered from 0. `ecsgl doctor` lists them."
        ) from None
    except GraphicsError as error:
        raise GraphicsError(
            f"Device {device} made no OpenGL 3.3 context: {error}. {remedy()}"
        ) from None


def remedy() -> str:
    if not sys.platform.startswith("linux"):
        return "Install or update the driver of your graphics card."
    return (
        "Install your GPU's driver, or Mesa: apt-get install libegl1 libgl1 libgl1-mesa-dri "
        "(Fedora: dnf install mesa-libEGL mesa-libGL mesa-dri-drivers)."
    )
