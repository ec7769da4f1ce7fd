"""The program key of 2D draws."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

_VARYINGS = {
    "sprite": ("flat vec4 a",),
    "glyphs": ("flat vec4 a",),
    "shape": ("flat vec4 a", "flat vec4 b", "float cover"),
    "tiles": (),
}


@dataclass(frozen=True)
class Key2D(FeatureKey):
    space: str  # "canvas", "labels" or "hud".
    kind: str  # "sprite", "glyphs", "shape" or "tiles", unless it is a plain mesh.
    atlas: bool  # Whether its image is in the atlas.
    smooth: bool  # Whether none of its images has the nearest filter.
    direct: bool  # Whether it is an image that is only tinted, and blended as it is stored.

    def canonical(self, key: ProgramKey) -> Self:
        shading, vertex = key.shading, key.vertex
        shaded = shading.code or shading.maps or shading.layout or vertex.colors
        plain = vertex.filled and not (shaded or any(one.recolors for one in key.features))
        return replace(self, direct=self.direct and key.writes.color and plain)

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        deformed = any(one.deforms for one in key.features) or (key.code and key.code.vertex.text)
        rigid_image = self.kind in ("sprite", "tiles") and not deformed
        shader.define(
            hud=self.space == "hud",
            label=self.space == "labels",
            atlas=self.atlas,
            smooth=self.smooth,
            direct=self.direct,
            has_slopes=rigid_image,
            **{name: self.kind == name for name in _VARYINGS},
        )
        shader.use(__file__, "footprint", "vertex")
        if self.kind:
            shader.vary("vec2 spot", "flat vec2 c", *_VARYINGS[self.kind])
            shader.vary("flat float texel", when=self.atlas)
            shader.vary("flat vec4 slopes", "flat vec3 grid", when=rigid_image)
            shader.vary("flat vec3 mixing", when=not self.direct)
            shader.use(__file__, "pixel")
        if self.direct:
            shader.use(__file__, "image")
