"""ImGui's draw lists as plain data, and the pass that draws them over a window."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ecsgl import Pass
from ecsgl.toolkit import Setting, checks

_FRAMEBUFFER_SRGB = 0x8DB9
_VERTEX = """#version 330
    uniform sampler2D atlas;
    uniform vec2 size;
    uniform float ratio;
    in vec2 position, uv;
    in vec4 tint;
    out vec2 at;
    out vec4 paint;
    void main() {
        vec2 pixel = position * ratio;
        // Glyphs keep to whole rows of pixels, so that they are sharp at any ratio. Only their
        // corners lie between the atlas's rows: shapes and lines sample the middle of one.
        if (abs(fract(uv.y * textureSize(atlas, 0).y) - 0.5) > 0.25)
            pixel.y = floor(pixel.y + 0.51);
        at = uv;
        paint = tint;
        gl_Position = vec4((2.0 * pixel / size - 1.0) * vec2(1, -1), 0, 1);
    }"""
_FRAGMENT = """#version 330
    uniform sampler2D atlas;
    in vec2 at;
    in vec4 paint;
    out vec4 color;
    void main() {
        color = paint * texture(atlas, at);
        color.rgb *= color.a;
    }"""


@dataclass(frozen=True, eq=False)
class FontAtlas:
    """ImGui's glyphs as they were at one time, in RGBA."""

    size: tuple[int, int]
    pixels: bytes


class Command(NamedTuple):
    atlas: FontAtlas
    clip: tuple[float, float, float, float]  # Left, top, right and bottom, in units.
    first: int
    length: int


class Lists(NamedTuple):
    """One frame. Equal ones look the same, so they are drawn only once."""

    vertices: bytes = b""
    indices: bytes = b""
    commands: tuple[Command, ...] = ()
    ratio: float = 1


class ListsPass(Pass):
    name, modifies = "ecsgl.panels", ("color",)
    lists = Setting(checks.instance(Lists), Lists(), "lists")

    def __init__(self, refresh: Callable[[], None]) -> None:
        self._refresh = refresh

    def refresh(self) -> None:
        self._refresh()

    def draw(self, frame: Any) -> None:
        lists, gl, (width, height) = self.lists, frame.gl, frame.size
        program = frame.keep("program", lambda: gl.program(_VERTEX, _FRAGMENT))
        vertices = frame.keep("vertices", lambda: gl.buffer(reserve=20, dynamic=True))
        indices = frame.keep("indices", lambda: gl.buffer(reserve=4, dynamic=True))
        layout = [(vertices, "2f 2f 4f1", "position", "uv", "tint")]
        triangles = frame.keep("triangles", lambda: gl.vertex_array(program, layout, indices))
        if not lists.commands:
            return
        for buffer, data in ((vertices, lists.vertices), (indices, lists.indices)):
            buffer.orphan(len(data))
            buffer.write(data)
        textures = {
            atlas: frame.keep(atlas, partial(gl.texture, atlas.size, 4, atlas.pixels))
            for atlas in {command.atlas for command in lists.commands}
        }
        frame.draw_into(frame.modify("color"), blend=True)
        gl.disable_direct(_FRAMEBUFFER_SRGB)  # ImGui's colours are sRGB, and made to blend so.
        program["size"], program["ratio"] = frame.size, lists.ratio
        for atlas, clip, first, length in lists.commands:
            left, top, right, bottom = (
                round(min(max(edge * lists.ratio, 0), most))
                for edge, most in zip(clip, (width, height) * 2, strict=True)
            )
            if left < right and top < bottom:
                gl.scissor = left, height - bottom, right - left, bottom - top
                textures[atlas].use(0)
                triangles.render(vertices=length, first=first)
