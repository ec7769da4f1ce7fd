"""The program key of 2D draws."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

# The first three are rows of the quad table, in any mix. Each of the others is a mesh, but for
# the last two: tiles may be animated, and sprites may be the cells of a tile map.
_KINDS = ("sprites", "boxes", "texts", "glyphs", "shape", "tiles", "animated", "cells")


@dataclass(frozen=True)
class Key2D(FeatureKey):
    space: str  # "canvas", "parallax", "labels" or "hud".
    kinds: frozenset[str]  # Of `_KINDS`. A plain mesh has none.
    atlas: bool  # Whether its image is in the atlas.
    smooth: bool  # Whether none of its images has the nearest filter.
    direct: bool  # Whether it is only tinted, and blended as it is stored.
    sliced: bool  # Whether its sprites may have nine-slice borders.
    cropped: bool  # Whether its entities may lie under a `Crop`.
    srgb: bool  # Whether it blends sRGB values, where the renderer allows that.

    def canonical(self, key: ProgramKey) -> Self:
        shading, vertex = key.shading, key.vertex
        shaded = shading.code or shading.maps or shading.layout or vertex.colors
        plain = vertex.filled and not (shaded or any(one.recolors for one in key.features))
        color = key.writes.color
        return replace(self, direct=self.direct and color and plain, srgb=self.srgb and color)

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        deformed = any(one.deforms for one in key.features) or (key.code and key.code.vertex.text)
        kinds = self.kinds
        quads, mixed = not kinds.isdisjoint(_KINDS[:3]), not kinds.isdisjoint(_KINDS[1:3])
        rigid = (quads or "tiles" in kinds) and not deformed
        shader.define(
            hud=self.space == "hud",
            label=self.space == "labels",
            parallax=self.space == "parallax",
            atlas=self.atlas,
            smooth=self.smooth,
            direct=self.direct,
            sliced=self.sliced,
            srgb=self.srgb,
            has_slopes=rigid,
            quads=quads,
            mixed=mixed,
            **{name: name in kinds for name in _KINDS},
        )
        shader.use(__file__, "footprint", "vertex", "srgb")
        if self.cropped:
            shader.vary("vec4 crop")
            shader.use(__file__, "crop")
        if kinds:
            shader.vary("vec2 spot", "flat vec2 c")
            shader.vary("flat vec4 a", when="tiles" not in kinds)
            shader.vary("flat vec4 b", "float cover", when="shape" in kinds)
            shader.vary("flat vec3 figure", when=mixed)
            shader.vary("flat float texel", when=self.atlas)
            shader.vary("flat vec4 slopes", "flat vec3 grid", when=rigid)
            shader.vary("flat vec3 mixing", when=not self.direct)
            shader.vary("vec2 middle", "flat vec4 stretch", when=self.sliced)
            shader.use(__file__, "pixel")
        if self.direct:
            shader.use(__file__, "image")
