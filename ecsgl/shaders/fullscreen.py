"""Full-screen programs, which draw one triangle over a whole image."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.snippets import Code, Declarations
from ecsgl.components.material.uniforms import glsl_type
from ecsgl.shaders.body import Parameter, functions, parameters, sampler_code
from ecsgl.shaders.lights import LightKind, light_code
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import Source, assemble, template

_EFFECT = parameters(
    "inout vec4 color", "vec2 uv", "vec2 pixel = uv * image_size", "vec2 size = image_size"
)
# By the kind of image: the type of its sampler, and the type and the value that a snippet gets.
_READS = {
    "color": ("sampler2D", "vec4", "{}"),
    "depth": ("sampler2D", "float", "depth_from_({}.r)"),
    "ids": ("usampler2D", "uvec4", "{}"),
    "normals": ("sampler2D", "vec3", "{}.xyz"),
}


class FullscreenKey(NamedTuple):
    kind: str  # Its fragment shader: "sky", "oit", "backdrop" or "effect".
    lights: tuple[LightKind, ...] = ()
    code: Code | None = None
    samplers: Declarations = ()
    images: Declarations = ()  # The names and kinds of those that other passes made.
    tiled: bool = False  # A sky in each tile of a multiview.

    def canonical(self) -> FullscreenKey:
        return self

    def source(self) -> Source:
        quoter, code = Quoter(), self.code or Code()
        declared, given = sampler_code(self.samplers)
        for name, type in code.uniforms:
            declared += f"uniform {glsl_type(type)} user_{name};\n"
            given.append(Parameter(glsl_type(type), name, f"user_{name}"))
        inserts = functions(code, quoter, _EFFECT, given, fragment=code.fragment)
        inserts["user_pixel_functions"] = declared + inserts.pop("functions")
        inserts["images"] = "".join(_reader(*image) for image in self.images)
        inserts["lights"] = light_code(self.lights, quoter, sky=True)
        defines = {"HAS_PICTURE": ("picture", "color") in self.images, "TILED": self.tiled}
        vertex = "sky_tiles" if self.tiled else "fullscreen"
        return assemble([vertex, self.kind], defines, inserts, quoter)


class FilesKey(NamedTuple):
    """A feature's own program, from files in `glsl/` beside its `module`."""

    module: str
    fragment: str
    vertex: str = ""  # Without one, it draws over a whole image.
    code: None = None

    def canonical(self) -> FilesKey:
        return self

    def source(self) -> Source:
        files = {name: template(self.module, name) for name in (self.vertex, self.fragment) if name}
        return assemble([self.vertex or "fullscreen", self.fragment], {}, files, Quoter())


def _reader(name: str, kind: str) -> str:
    sampler, type, value = _READS[kind]
    texel = value.format(f"textureLod(image_{name}, from_bottom_(uv), 0.0)")
    return (
        f"uniform {sampler} image_{name};\nuniform vec2 {name}_size;\n"
        f"{type} {name}(vec2 uv) {{ return {texel}; }}\n"
    )
