"""The program key of spheres and tubes, which are ray-cast in quads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ecsgl.render.features.lines.key import QUADS
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class ImpostorKey(FeatureKey):
    rounded: bool = True  # Whether it is lit by its own normals, and not by the mesh's.
    stamped: bool = False  # As in `LinesKey`.

    @property
    def blocks(self) -> tuple[str, ...]:
        return ("world_size",)

    def canonical(self, key: ProgramKey) -> Self:
        return replace(self, stamped=self.stamped and key.writes.color)

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        lines = key.vertex.corners > 1
        shader.triangles = 2 * QUADS[key.vertex.corners]
        shader.define(impostor=True, lines=lines, rounded=self.rounded, rests=False)
        shader.define(stamped=self.stamped)
        shader.vary("vec3 offset", "flat vec4 capsule", "flat float width")
        shader.vary("flat vec3 axis", "float share", when=lines)
        shader.use(__file__, "sizes", "coverage", "impostors")
        if self.stamped:
            shader.vary("flat int stamp")
            shader.use(__file__, "stamping")
