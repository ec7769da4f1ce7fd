"""Contexts that need no display."""

from __future__ import annotations

import os
import sys
from typing import Any

import glcontext

from ecsgl.backends.context import Context
from ecsgl.core.errors import GraphicsError

USES_EGL = sys.platform.startswith("linux")
MAX_DEVICES = 32


class NoSuchDeviceError(GraphicsError):
    pass


class HeadlessContext(Context):
    """EGL on one device on Linux, and the platform's own offscreen context elsewhere."""

    api = "headless"

    def __init__(self, device: int = 0) -> None:
        super().__init__()
        try:
            self._native = _create(device)
        except Exception as error:  # glcontext raises nothing more specific.
            absent = "requested device index" in str(error)
            raise (NoSuchDeviceError if absent else GraphicsError)(str(error)) from None
        self.activate()

    def load_opengl_function(self, name: str) -> int:
        return int(self._native.load_opengl_function(name))

    def _bind(self) -> None:
        self._native.__enter__()

    def _unbind(self) -> None:
        self._native.__exit__(None, None, None)

    def _destroy(self) -> None:
        self._native.release()


def _create(device: int) -> Any:
    if not USES_EGL:
        return glcontext.default_backend()(mode="standalone", glversion=330)
    # glcontext's own wrapper of this imports half the standard library to search for libraries.
    from glcontext import egl

    library = (
        os.environ.get("GLCONTEXT_LINUX_LIBEGL") or "libEGL.so.1"
    )  # It has GL's functions too.
    device = int(os.environ.get("GLCONTEXT_DEVICE_INDEX") or device)
    return egl.create_context(
        mode="standalone", glversion=330, device_index=device, libgl=library, libegl=library
    )
