"""Copies sRGB pictures by drawing them, where a blit cannot be trusted.

Before OpenGL 4.4, the specifications disagree on whether a blit decodes and encodes sRGB, so it may
come out dark or pale, or average samples in the wrong space. Sampling and drawing have one meaning.
"""

from __future__ import annotations

import ctypes
from weakref import WeakKeyDictionary

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.state import SCRATCH_UNIT

_VERTEX_SHADER, _FRAGMENT_SHADER, _TEXTURE_2D_MULTISAMPLE = 0x8B31, 0x8B30, 0x9100
_TESTS = (0x0BE2, 0x0B71, 0x0B44)  # Blending, depth and culling.
_VERTEX = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""
_FRAGMENT = """
#if SAMPLES > 1
uniform sampler2DMS source;
#else
uniform sampler2D source;
#endif
uniform ivec3 origin;  // The first column and row, and the step from row to row.
out vec4 color;
void main() {
    ivec2 texel = origin.xy + ivec2(gl_FragCoord.xy) * ivec2(1, origin.z);
    color = vec4(0);
    for (int i = 0; i < SAMPLES; i++) color += texelFetch(source, texel, i) / float(SAMPLES);
#if ENCODE
    vec3 curve = 1.055 * pow(color.rgb, vec3(1.0 / 2.4)) - 0.055;
    color.rgb = mix(12.92 * color.rgb, curve, step(0.0031308, color.rgb));
#endif
}
"""


def blits_srgb(device: Device) -> bool:
    return device.gl.version_code >= 440


class SrgbCopy:
    """Draws in one context. Its objects are made on first use, and end with its last user."""

    def __init__(self, call: raw.Raw, unit: int) -> None:
        self._call, self._unit, self._users = call, unit, 1
        self._programs: dict[str, int] = {}
        self._no_vertices = (ctypes.c_uint * 1)()

    @staticmethod
    def lease(device: Device) -> SrgbCopy:
        """The one that a device's targets share, so that a resize compiles nothing."""
        if device in _shared:
            _shared[device]._users += 1
        else:
            _shared[device] = SrgbCopy(device.raw, SCRATCH_UNIT)
        return _shared[device]

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            while self._programs:
                self._call("DeleteProgram", self._programs.popitem()[1])
            self._call("DeleteVertexArrays", 1, self._no_vertices)
            self._no_vertices[0] = 0

    def draw(
        self,
        source: moderngl.Texture,
        origin: tuple[int, int, int] = (0, 0, 1),
        *,
        encode: bool = False,
    ) -> None:
        """Fill the viewport with the mean of each texel's samples. A window needs `encode`."""
        call, kind = self._call, _TEXTURE_2D_MULTISAMPLE if source.samples else raw.TEXTURE_2D
        defines = f"#define SAMPLES {source.samples or 1}\n#define ENCODE {int(encode)}"
        if defines not in self._programs:
            self._programs[defines] = self._link(f"#version 330 core\n{defines}{_FRAGMENT}")
        program = self._programs[defines]
        call("UseProgram", program)
        call("Uniform1i", self._uniform(program, b"source"), self._unit)
        call("Uniform3i", self._uniform(program, b"origin"), *origin)
        call("ActiveTexture", raw.TEXTURE0 + self._unit)
        call("BindTexture", kind, source.glo)
        if not self._no_vertices[0]:
            call("GenVertexArrays", 1, self._no_vertices)
        call("BindVertexArray", self._no_vertices[0])
        enabled = [test for test in _TESTS if call("IsEnabled", test, returns=ctypes.c_bool)]
        for test in enabled:
            call("Disable", test)
        call("DrawArrays", moderngl.TRIANGLES, 0, 3)
        for test in enabled:
            call("Enable", test)
        call("BindTexture", kind, 0)  # Or it would outlive its release.

    def _uniform(self, program: int, name: bytes) -> int:
        return int(self._call("GetUniformLocation", program, name, returns=ctypes.c_int))

    def _link(self, fragment: str) -> int:
        """Not through moderngl, which knows only the root context."""
        call = self._call
        program: int = call("CreateProgram", returns=ctypes.c_uint)
        for kind, source in (_VERTEX_SHADER, _VERTEX), (_FRAGMENT_SHADER, fragment):
            shader = call("CreateShader", kind, returns=ctypes.c_uint)
            call("ShaderSource", shader, 1, (ctypes.c_char_p * 1)(source.encode()), None)
            call("CompileShader", shader)
            call("AttachShader", program, shader)
            call("DeleteShader", shader)
        call("LinkProgram", program)
        return program


_shared: WeakKeyDictionary[Device, SrgbCopy] = WeakKeyDictionary()
