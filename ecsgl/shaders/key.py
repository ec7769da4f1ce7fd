"""Everything that decides the text of a program, and nothing else."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.snippets import Code, Declarations, Snippet
from ecsgl.render.features.volumes.layer_key import LayerKey
from ecsgl.shaders.lights import LightKind
from ecsgl.shaders.source import Source


class ProgramKey(NamedTuple):
    """For drawing entities. Numbers, and how alpha is blended, are uniforms instead."""

    output: str = "color"  # Or "ids" with depth, those with "normals", or "shadow": depth alone.
    corners: int = 3  # Of a face: 1 for points, 2 for lines, 3 or 4.
    stroke: str = ""  # A surface drawn as lines: "wireframe", "edges" or "outline".
    mirrored: bool = False
    joint_sets: int = 0  # A skinned vertex follows four joints for each.
    morphs: tuple[str, ...] = ()  # The arrays that morph targets have.
    large_points: bool = False
    lit: bool = False
    physical: bool = False
    flat: bool = False
    double_sided: bool = False
    masked: bool = False  # Whether it drops the pixels whose alpha is below a cutoff.
    weighted: bool = False  # Whether it adds to the sums of order-independent transparency.
    sided: bool = False  # Whether each entry of the draw list shows only backs, or only fronts.
    rests: bool = False  # Whether its lines or points are laid on the surfaces that they lie in.
    stamped: bool = False  # Whether its lines are blended once at each pixel.
    vertex_colors: bool = False
    tangents: bool = False
    second_uvs: bool = False
    maps: tuple[str, ...] = ()  # The channels that have textures.
    premultiplied: bool = False  # Whether the colour map is.
    cutout: bool = False  # Whether that masks, and has mipmaps, which would wear its cover away.
    layers: tuple[LayerKey, ...] = ()
    volume: str = ""  # "section", "composite" or "maximum". The volume is then the first layer.
    own_material: bool = False  # The draw names a material, in place of each entity's.
    layout: tuple[tuple[str, int], ...] = ()  # The material's blocks of numbers, and their sizes.
    code: Code | None = None
    samplers: Declarations = ()  # The code's, with the types that their textures give them.
    feeds: tuple[str, ...] = ()  # The code's uniforms that columns feed.
    lights: tuple[LightKind, ...] = ()
    fog: bool = False
    merged: bool = False  # Whether it draws many meshes at once, from an array of colour maps.
    pivoted: bool = False  # Whether its vertices, or its instances, count from a datum.
    rows: bool = False  # Whether each entity is drawn once for each row of its `Instances`.
    space: str = ""  # If it is 2D: "canvas", "labels" or "hud".
    figure: str = ""  # "sprite", "glyphs", "shape" or "tiles", unless it is a plain mesh.
    atlas: bool = False  # Whether the figure's image is in the atlas.
    smooth: bool = False  # Whether none of its images has the nearest filter.
    direct: bool = False  # Whether it is an image that is only tinted, and blended as it is stored.
    unshrunk: bool = False  # Whether one sample serves each pixel of every sprite.

    @property
    def identifies(self) -> bool:
        return self.output in ("ids", "normals")

    @property
    def ray_cast(self) -> bool:
        return self.volume in ("composite", "maximum")

    @property
    def posed(self) -> bool:
        return bool(self.joint_sets or self.morphs)

    @property
    def rigid(self) -> bool:
        """Whether its entity's matrix alone places its vertices."""
        return not (self.rows or self.posed or (self.code is not None and self.code.vertex.text))

    @property
    def expands(self) -> bool:
        """Whether it needs a geometry shader. Core OpenGL has no wide lines."""
        labels = any(layer.labels_corners for layer in self.layers)
        return bool(self.stroke) or self.corners == 2 or self.large_points or labels

    @property
    def paints(self) -> bool:
        """Whether the user's code runs for each pixel."""
        return self.code is not None and bool(self.code.surface.text or self.code.fragment.text)

    @property
    def shape_only(self) -> bool:
        """Whether it draws plain triangles, whose vertices give nothing but position and normal."""
        carried = self.vertex_colors or self.maps or self.layers or self.code or self.posed
        return self.corners >= 3 and not (carried or self.stroke or self.space)

    def canonical(self) -> ProgramKey:
        """The key without the options that make no difference, so that more draws share it."""
        shaded, surface = self.output == "color", self.corners >= 3
        code = self._code_needed()
        colored = (
            self.output != "shadow"
            or self.masked
            or (code is not None and code.mentions("discard"))
        )
        lit = self.lit and shaded
        physical, flat = self.physical and lit, self.flat and surface and not self.stroke
        wanted = {"color": colored, "metallic_roughness": physical}
        maps = tuple(name for name in self.maps if wanted.get(name, lit))
        blocks = {"clip", self.stroke, *(f"{name}_uv" for name in maps)}
        blocks |= {"uniforms"} if code else set()
        blocks |= {"factors", "emissive"} if lit else set()
        layout = [(name if name in blocks else "", size) for name, size in self.layout]
        while layout and not layout[-1][0]:
            layout.pop()
        reads_normal = lit or self.output == "normals" or code is not None
        dressed = code or maps or layout or self.layers or self.vertex_colors or self.stroke
        return self._replace(
            corners=self.corners if self.identifies or self.stroke else min(self.corners, 3),
            mirrored=self.mirrored and self.stroke == "outline",
            large_points=self.large_points and self.corners == 1,
            lit=lit,
            physical=physical,
            flat=flat and reads_normal,
            double_sided=self.double_sided
            and reads_normal
            and surface
            and not (flat or self.stroke),
            weighted=self.weighted and shaded,
            stamped=self.stamped and shaded,
            vertex_colors=self.vertex_colors and colored,
            tangents=self.tangents and "normal" in maps,
            second_uvs=self.second_uvs and any(name.endswith("_uv") for name, _ in layout),
            maps=maps,
            premultiplied=self.premultiplied and "color" in maps,
            cutout=self.cutout and "color" in maps,
            layers=self.layers if shaded or self.volume else (),
            layout=tuple(layout),
            code=code,
            samplers=self.samplers if code else (),
            feeds=self.feeds if code else (),
            lights=self.lights if lit else (),
            fog=self.fog and shaded and not self.ray_cast,
            direct=self.direct and shaded and not dressed,
            unshrunk=self.unshrunk and self.rigid,
        )

    def _code_needed(self) -> Code | None:
        code = self.code
        if code is None:
            return None
        unpainted = self.stroke in ("edges", "outline")
        if unpainted or (self.output == "shadow" and not (self.masked or code.mentions("discard"))):
            code = code._replace(surface=Snippet(), fragment=Snippet())
        return code if code.vertex.text or code.surface.text or code.fragment.text else None

    def source(self) -> Source:
        from ecsgl.shaders.generate import generate

        return generate(self)
