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
class LayerKey:
    source: str  # "values", "volume" or "texture".
    lookup: str = ""  # Its palette: "ramp", "labels" or "grid".
    local: bool = False  # Whether a volume is sampled in the mesh's own space.

    @property
    def labels_corners(self) -> bool:
        """Whether a pixel takes the value of its nearest corner, since labels cannot be mixed."""
        return (self.source, self.lookup) == ("values", "labels")


@dataclass(frozen=True)
class ProgramKey:
    output: str = "color"  # Or "ids": entity, face and depth.
    corners: int = 3  # Of a face: 1 for points, 2 for lines, 3 or 4.
    stroke: str = ""  # A surface drawn as lines: "wireframe", "edges" or "outline".
    mirrored: bool = False
    large_points: bool = False
    lit: bool = False
    flat: bool = False
    double_sided: bool = False
    blended: bool = False
    vertex_colors: bool = False
    color_map: bool = False
    premultiplied: bool = False  # Whether the colour map is.
    layers: tuple[LayerKey, ...] = ()
    volume: str = ""  # "section", "composite" or "maximum". The volume is then the first layer.
    own_material: bool = False  # The draw names a material, in place of each entity's.
    layout: tuple[tuple[str, int], ...] = ()  # The material's blocks of numbers, and their sizes.
    lights: tuple[LightKind, ...] = ()

    @property
    def ray_cast(self) -> bool:
        return self.volume in ("composite", "maximum")

    @property
    def expands(self) -> bool:
        """Whether it needs a geometry shader. Core OpenGL has no wide lines."""
        labels = any(layer.labels_corners for layer in self.layers)
        return bool(self.stroke) or self.corners == 2 or self.large_points or labels

    def canonical(self) -> ProgramKey:
        """The key without the options that make no difference, so that more draws share it."""
        shaded, surface = self.output == "color", self.corners >= 3
        lit = self.lit and shaded
        # What is wholly transparent has no id.
        colored = shaded or self.blended or bool(self.volume)
        flat = self.flat and lit and surface and not self.stroke
        used = {"clip", self.stroke}
        last = max((i for i, (name, _) in enumerate(self.layout) if name in used), default=-1)
        return replace(
            self,
            corners=min(self.corners, 3) if shaded and not self.stroke else self.corners,
            mirrored=self.mirrored and self.stroke == "outline",
            large_points=self.large_points and self.corners == 1,
            lit=lit,
            lights=self.lights if lit else (),
            flat=flat,
            double_sided=self.double_sided and lit and surface and not (flat or self.stroke),
            vertex_colors=self.vertex_colors and colored,
            color_map=self.color_map and colored,
            premultiplied=self.premultiplied and self.color_map and colored,
            layers=self.layers if shaded or self.volume else (),
            layout=self.layout[: last + 1],
        )
