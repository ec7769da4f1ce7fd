"""The few calls and constants of OpenGL that moderngl does not offer."""

import ctypes
from typing import Any

from ecsgl.backends.context import Context

COLOR, DEPTH, FLOAT, TEXTURE_2D = 0x1800, 0x1801, 0x1406, 0x0DE1
DRAW_FRAMEBUFFER, DEPTH_BUFFER_BIT, DEPTH_COMPONENT = 0x8CA9, 0x0100, 0x1902
READ_FRAMEBUFFER, COLOR_BUFFER_BIT, COLOR_ATTACHMENT0 = 0x8CA8, 0x4000, 0x8CE0
TEXTURE0, TEXTURE_BUFFER, RGBA32UI, R32I = 0x84C0, 0x8C2A, 0x8D70, 0x8235
TEXTURE_2D_ARRAY, RGBA, UNSIGNED_BYTE = 0x8C1A, 0x1908, 0x1401
UNSIGNED_INT, LINK_STATUS = 0x1405, 0x8B82
PACK_INVERT = 0x8758
TEXTURE_MAX_LEVEL = 0x813D
TEXTURE_WRAPS = (0x2802, 0x2803, 0x8072)
WRAP_MODES = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
LOWER_LEFT, ZERO_TO_ONE = 0x8CA1, 0x935F
RENDERBUFFER, DEPTH_COMPONENT32F = 0x8D41, 0x8CAC
PRIMITIVE_RESTART = 0x8F9D
DRIVER_NAMES = (0x1F00, 0x1F01, 0x1F02)  # Vendor, renderer and version.
SRGB8_ALPHA8, FRAMEBUFFER_SRGB = 0x8C43, 0x8DB9
SYNC_GPU_COMMANDS_COMPLETE, TIMEOUT_IGNORED = 0x9117, ctypes.c_uint64(-1)

_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)  # Windows calls GL by stdcall.
_TYPES: dict[type, Any] = {int: ctypes.c_int, bool: ctypes.c_int, float: ctypes.c_double}
_TYPES[ctypes.c_uint64] = ctypes.c_uint64


class Raw:
    """Calls `gl<name>` with numbers, or with ctypes arrays where it takes pointers."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._functions: dict[str, Any] = {}

    def __call__(self, name: str, *arguments: Any, returns: Any = None) -> Any:
        function = self._functions.get(name) or self.function(name, arguments, returns)
        return function(*arguments)

    def function(self, name: str, arguments: tuple[Any, ...], returns: Any = None) -> Any:
        """For arguments of these types."""
        types = [_TYPES.get(type(argument), ctypes.c_void_p) for argument in arguments]
        address = self._context.load_opengl_function(f"gl{name}")
        return self._functions.setdefault(name, _PROTOTYPE(returns, *types)(address))
