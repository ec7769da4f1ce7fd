"""The program key of points and lines, and of surfaces that are drawn as lines."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

QUADS = {1: 1, 2: 1, 3: 3, 4: 2}  # For a point, a segment, a triangle, and half of a quad.


@dataclass(frozen=True)
class LinesKey(FeatureKey):
    stroke: str = ""  # If it is a surface: "wireframe", "edges" or "outline".
    mirrored: bool = False  # Whether an outline's faces wind the other way.
    large_points: bool = False
    round_points: bool = False
    in_world: bool = False  # Whether its size is in the world's units.
    rests: bool = False  # Whether it is lifted onto the surfaces that it lies in.
    stamped: bool = False  # Whether its lines are blended once at each pixel.

    @property
    def blocks(self) -> tuple[str, ...]:
        return (self.stroke, *["world_size"] * self.in_world)

    def canonical(self, key: ProgramKey) -> Self:
        return replace(self, stamped=self.stamped and key.writes.color)

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        lines = key.vertex.corners > 1
        if quads := lines or self.large_points or self.in_world:  # Core OpenGL has no wide lines.
            shader.triangles = 2 * QUADS[key.vertex.corners]
        shader.define(
            lines=lines,
            edges=self.stroke == "edges",
            outline=self.stroke == "outline",
            mirrored=self.mirrored,
            round=self.round_points,
            rests=self.rests,
            stamped=self.stamped,
        )
        shader.vary("flat float width", when=quads or self.round_points)
        shader.use(__file__, *["sizes"] * self.in_world, *["coverage"] * self.round_points)
        shader.use(__file__, "ground", "quads" if quads else "points")
        if self.rests and quads:
            shader.use(__file__, "resting")
        if self.stamped:
            shader.vary("flat int stamp")
            shader.use(__file__, "stamping")
