"""Programs that draw one triangle over a whole view."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.snippets import Code, Declarations
from ecsgl.shaders.body import functions, parameters, sampler_code, uniform_parameters
from ecsgl.shaders.lights import LightKind, light_code
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import FIXED_ROWS, Source, assemble

_EFFECT = parameters(
    "inout vec4 color", "vec2 uv", "vec2 pixel = uv * view_size", "vec2 size = view_size"
)


class FullscreenKey(NamedTuple):
    kind: str  # Its fragment shader: "sky", "weighted" (which resolves OIT) or "effect".
    lights: tuple[LightKind, ...] = ()
    code: Code | None = None
    samplers: Declarations = ()

    def canonical(self) -> FullscreenKey:
        return self

    def source(self) -> Source:
        quoter, code = Quoter(), self.code or Code()
        samplers, sampled = sampler_code(self.samplers)
        given = [*uniform_parameters(code, "own_material"), *sampled]
        inserts = functions(code, quoter, _EFFECT, given, fragment=code.fragment)
        inserts["user_pixel_functions"] = samplers + inserts.pop("functions")
        inserts["lights"] = light_code(self.lights, quoter, sky=True)
        return assemble(["whole_view", self.kind], {"UNIFORMS_ROW": FIXED_ROWS}, inserts, quoter)
