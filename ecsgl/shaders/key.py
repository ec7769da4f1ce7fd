"""Everything that decides the text of a program, and nothing else."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class LightKind:
    """Lights that share their GLSL. Each field of each light takes one vec4 of the light block."""

    name: str
    glsl: str
    fields: tuple[tuple[str, int], ...]  # Name, and number of floats.
    capacity: int

    UNROLLED = 4  # Up to this many, the count is part of the key. Beyond, it is a uniform.

    @classmethod
    def capacity_for(cls, count: int) -> int:
        return count if count <= cls.UNROLLED else 1 << (count - 1).bit_length()

    @property
    def size(self) -> int:
        """In vec4s: the count, then the lights."""
        return 1 + self.capacity * len(self.fields)


@dataclass(frozen=True)
class ProgramKey:
    output: str = "color"  # Or "ids": entity, face and depth.
    corners: int = 3  # Of a face: 1 for points, 2 for lines, 3 or 4.
    lit: bool = False
    double_sided: bool = False
    blended: bool = False
    vertex_colors: bool = False
    color_map: bool = False
    lights: tuple[LightKind, ...] = ()

    def canonical(self) -> ProgramKey:
        """The key without the options that make no difference, so that more draws share it."""
        shaded = self.output == "color"
        lit = self.lit and shaded
        colored = shaded or self.blended  # What is wholly transparent has no id.
        return replace(
            self,
            corners=min(self.corners, 3) if shaded else self.corners,
            lit=lit,
            lights=self.lights if lit else (),
            double_sided=self.double_sided and lit and self.corners >= 3,
            vertex_colors=self.vertex_colors and colored,
            color_map=self.color_map and colored,
        )
