"""One context with its limits, and the one place where GL objects are freed."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol, TypeVar

import moderngl
import numpy as np

from ecsgl.backends.context import Context
from ecsgl.core.errors import BadTypeError, DriverError, GpuMemoryError, brief
from ecsgl.core.limits import Limits
from ecsgl.core.stats import Stats
from ecsgl.gpu import raw, wrappers
from ecsgl.gpu.state import default_state, no_samplers

_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render", "noop")


class Releasable(Protocol):
    def release(self) -> None: ...


R = TypeVar("R", bound=Releasable)


def releasable(label: str, value: R) -> R:
    if not callable(getattr(value, "release", None)):
        raise BadTypeError(f"{label} must be one moderngl object, not {brief(value)}.")
    return value


def _take_errors(gl: moderngl.Context) -> list[str]:
    """A driver may hold several at once, and one that has lost its GPU may never run out."""
    return list(islice(iter(lambda: gl.error, "GL_NO_ERROR"), 8))


def _keep_heap() -> None:
    """A software driver allocates megabytes for each large draw. glibc gives those back to the
    kernel, to be faulted in again in each frame, until it has seen a larger block freed."""
    np.empty(31 << 20, np.uint8)  # Never touched, and just under the most that glibc heeds.


class Device:
    """Keeps count of its GL objects. `discard` may be called at any time, in any context."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.gl = gl = wrappers.borrow(context)
        self.raw = raw.Raw(context)
        self.stats = Stats()
        self._objects: dict[int, Releasable] = {}  # By id.
        self.tables_bound: dict[int, object] = {}  # By texture unit.
        self.pipeline: Any = None  # The pipeline state that was last set.
        self._trash: list[Releasable] = []
        self._checking = self._starved = False
        self.info: dict[str, Any] = gl.info
        _take_errors(gl)  # moderngl asks for a screen and for limits that a context may lack.
        self.name: str = self.info["GL_RENDERER"]
        self.software = any(word in self.name.lower() for word in _SOFTWARE)
        if self.software:
            _keep_heap()
        self.max_size: int = min(
            self.info["GL_MAX_TEXTURE_SIZE"],
            self.info["GL_MAX_RENDERBUFFER_SIZE"],
            *self.info["GL_MAX_VIEWPORT_DIMS"],
        )
        self.max_samples: int = min(gl.max_samples, self.info["GL_MAX_COLOR_TEXTURE_SAMPLES"])
        self.max_texels: int = self.info["GL_MAX_TEXTURE_BUFFER_SIZE"]  # In a table.
        # Depth runs from 1 at the near plane to 0, which a float holds well at every distance,
        # but only if the driver can be told not to pass it through -1 to 1 on the way.
        self.precise_depth = gl.version_code >= 450 or "GL_ARB_clip_control" in gl.extensions
        # Plain 3.3 refuses a framebuffer whose read buffer is missing, as moderngl would leave it.
        self.needs_color = gl.version_code < 410 and "GL_ARB_ES2_compatibility" not in gl.extensions
        self.reads_upright = "GL_MESA_pack_invert" in gl.extensions  # Which saves a copy.
        self._defaults = default_state(gl, self.raw, self.precise_depth, self.reads_upright)
        self._no_samplers = no_samplers(self.raw)
        self.reset_state()

    @property
    def objects(self) -> int:
        return len(self._objects)

    def reset_state(self) -> None:
        """Undo what other code, or a call that was cut short, has left in the context."""
        self._starved = self._ran_out() and self._checking
        self.tables_bound.clear()
        self.pipeline = None
        self._defaults()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Around a user's GL calls. Draws then go where they did before, in the default state."""
        framebuffer = self.gl.fbo
        kept = framebuffer.viewport, framebuffer.scissor, framebuffer.color_mask
        self._no_samplers()
        try:
            yield
        finally:
            self.reset_state()
            framebuffer.viewport, framebuffer.scissor, framebuffer.color_mask = kept
            framebuffer.use()

    def keep(self, gl_object: R) -> R:
        """Count an object that was just made. `discard` is its end."""
        self._objects[id(gl_object)] = gl_object
        return gl_object

    def discard(self, *gl_objects: Releasable | None) -> None:
        self._trash += [gl_object for gl_object in gl_objects if gl_object is not None]

    def discard_all(self, but: Iterable[Releasable] = ()) -> None:
        """Even those whose owners were lost, when something was cut short."""
        kept, self._checking, self._starved = set(map(id, but)), False, False
        self._trash = [one for key, one in self._objects.items() if key not in kept]

    def empty_trash(self) -> None:
        if self._trash:
            self.context.activate()
            self.gl.screen.use()  # moderngl binds the last one in use again, even if it is freed.
            while self._trash:
                if gl_object := self._objects.pop(id(self._trash.pop()), None):
                    gl_object.release()

    @contextmanager
    def checked(self, what: str) -> Iterator[None]:
        """Raise what the driver reports, which moderngl mostly leaves in `ctx.error`.

        Asking stalls a driver that has a thread of its own, so only the outermost block asks.
        """
        nested, self._checking = self._checking, True
        try:
            yield
        except moderngl.Error as error:
            self.free_abandoned()  # It may be a user's own call, and a compile.
            raise self._failure(what, str(error)) from error
        except Exception:
            if not nested and self._ran_out():  # What was uploaded before it is not to be trusted.
                self.check(what)
            raise
        finally:
            self._checking = nested
        if not nested:
            self.check(what)

    def check(self, what: str) -> None:
        if (code := self.gl.error) != "GL_NO_ERROR" or self._starved:
            raise self._failure(what, code)

    def free_abandoned(self) -> None:
        """moderngl neither frees nor names the program and the shaders of a compile that fails."""
        call, linked = self.raw, (ctypes.c_int * 1)()
        # A driver numbers them upwards, perhaps filling gaps first, so they lie below a new name.
        for name in range(1, call("CreateProgram", returns=ctypes.c_uint) + 1):
            if call("IsShader", name, returns=ctypes.c_bool):
                call("DeleteShader", name)  # One that is attached lasts as long as its program.
            elif call("IsProgram", name, returns=ctypes.c_bool):
                call("GetProgramiv", name, raw.LINK_STATUS, linked)
                if not linked[0]:
                    call("DeleteProgram", name)

    def _ran_out(self) -> bool:
        """Take the driver's errors. A want of memory is remembered until it is raised."""
        self._starved |= "GL_OUT_OF_MEMORY" in _take_errors(self.gl)
        return self._starved

    def _failure(self, what: str, reason: str) -> DriverError:
        starved, self._starved = self._ran_out(), False
        if starved or reason == "GL_OUT_OF_MEMORY":
            return GpuMemoryError(
                f"{self.name} has too little memory to {what}. "
                "Show less at once, or use smaller textures, windows or shadow maps."
            )
        return DriverError(f"{self.name} could not {what}: {reason}")

    @property
    def limits(self) -> Limits:
        return Limits(self.name, self.max_size, self.info["GL_MAX_3D_TEXTURE_SIZE"])

    def check_size(self, what: str, size: tuple[int, ...]) -> None:
        self.limits.check(what, size)

    def nearest_samples(self, wanted: int) -> int:
        """moderngl takes only powers of two."""
        return 1 << min((wanted - 1).bit_length(), max(self.max_samples, 1).bit_length() - 1)

    def finish(self) -> None:
        self.context.activate()
        self.gl.finish()

    def close(self) -> None:
        self.empty_trash()
        wrappers.give_back(self.context, self.gl)
        del self.gl  # It may be another app's from now on.
        self.context.release()
