"""moderngl's wrappers of contexts, each of which passes from a closed context to the next.

moderngl never frees a wrapper: 30 kB of function addresses and names of extensions. Those belong to
the driver, so a new context of that driver can use them. Nothing in OpenGL itself is handed on.
"""

import ctypes
from collections import defaultdict
from collections.abc import Hashable

import moderngl

from ecsgl.backends.context import Context
from ecsgl.gpu import raw

_idle: defaultdict[Hashable, list[moderngl.Context]] = defaultdict(list)  # By driver.


def borrow(context: Context) -> moderngl.Context:
    context.activate()
    try:
        gl = _idle[_driver(context)].pop()
    except IndexError:
        moderngl.init_context(context)
        gl = moderngl.get_context()
        gl.disable_direct(raw.PRIMITIVE_RESTART)  # So a context is alike with either wrapper.
    return gl


def give_back(context: Context, gl: moderngl.Context) -> None:
    """Call it before the context is released, and once all its objects are."""
    context.activate()
    gl.screen.use()  # It remembers the framebuffer in use, and only this one is in every context.
    _idle[_driver(context)].append(gl)


def _driver(context: Context) -> Hashable:
    """The library that is loaded, and what it says that it is."""
    call = raw.Raw(context)
    names = (call("GetString", name, returns=ctypes.c_char_p) for name in raw.DRIVER_NAMES)
    return context.load_opengl_function("glGetString"), *names
