"""Makes the real driver's allocations, uploads and compiles fail, and counts its objects."""

import ctypes
import functools
from collections import Counter

import moderngl
import numpy as np

from ecsgl.gpu.raw import Raw
from tests.support import device_of

MAKERS = ("buffer", "texture", "texture3d", "texture_array", "depth_texture", "depth_renderbuffer")
MAKERS += ("framebuffer", "vertex_array", "sampler", "program")
IMAGES = (moderngl.Texture, moderngl.Texture3D, moderngl.TextureArray)
CALLS = [
    *((moderngl.Context, name) for name in MAKERS),
    *((kind, "write") for kind in (moderngl.Buffer, *IMAGES)),
    *((kind, "build_mipmaps") for kind in IMAGES),
    (moderngl.Buffer, "orphan"),
]
RAW_CALLS = ("TexImage2D", "TexImage3D", "RenderbufferStorageMultisample", "TexBuffer")
KINDS = ("Buffer", "Texture", "Renderbuffer", "Framebuffer", "VertexArray", "Sampler")
KINDS += ("Program", "Shader")
DELETE_STATUS = 0x8B80


class Faults:
    """A call fails as moderngl's do: it raises, or it only leaves GL_OUT_OF_MEMORY in `error`.

    New buffers and textures hold noise, as they may on any driver but Mesa.
    """

    def __init__(self, monkeypatch):
        self.calls = []  # Their names, since `arm`.
        self.spoiled = []  # Objects that were handed out although their allocation had failed.
        self._errors, self._busy, self._top = [], False, 0
        self.arm(())
        for kind, name in CALLS:
            monkeypatch.setattr(kind, name, self._wrap(getattr(kind, name), kind, name))
        raw, error = Raw.__call__, moderngl.Context.error.fget
        silent = {name: self._wrap(raw, Raw, name) for name in RAW_CALLS}
        monkeypatch.setattr(Raw, "__call__", lambda *a, **k: silent.get(a[1], raw)(*a, **k))
        late = property(lambda gl: self._errors.pop() if self._errors else error(gl))
        monkeypatch.setattr(moderngl.Context, "error", late)

    def arm(self, numbers, *, raising=False):
        """Fail the calls with these numbers, counted from now."""
        self.calls, self._numbers, self._raising = [], numbers, raising

    def census(self, app):
        """How many objects of each kind the driver itself says that it has."""
        device = device_of(app)
        device.context.activate()
        deleted = (ctypes.c_int * 1)()

        def exists(kind, name):
            found = device.raw(f"Is{kind}", name, returns=ctypes.c_bool)
            if found and kind in ("Program", "Shader"):  # The last one used outlives its deletion.
                device.raw(f"Get{kind}iv", name, DELETE_STATUS, deleted)
                return not deleted[0]
            return found

        return Counter(
            kind for kind in KINDS for name in range(1, self._top + 8) if exists(kind, name)
        )

    def _wrap(self, real, kind, name):
        @functools.wraps(real)
        def call(*arguments, **options):
            if self._busy:
                return real(*arguments, **options)
            fails = len(self.calls) in self._numbers
            self.calls.append(f"{kind.__name__}.{name}")
            if fails and self._raising and kind is not Raw:
                raise moderngl.Error("an injected fault")
            self._errors += ["GL_OUT_OF_MEMORY"] * (fails and not self._errors)
            if fails and name not in (*MAKERS, "orphan"):
                return None
            self._busy = True
            try:
                made = real(*arguments, **options)
                if name == "orphan" or (name in MAKERS[:4] and "data" not in options):
                    self._fill(made or arguments[0], given=name == "buffer" and arguments[1:])
            finally:
                self._busy = False
            self._top = max(self._top, getattr(made, "glo", 0))
            self.spoiled += [made or arguments[0]] * fails
            return made

        return call

    @staticmethod
    def _fill(made, *, given):
        if not (given or getattr(made, "samples", 0)):
            texel = (
                1 if isinstance(made, moderngl.Buffer) else made.components * int(made.dtype[-1])
            )
            made.write(np.full(np.prod(made.size) * texel, 0x3B, np.uint8))
