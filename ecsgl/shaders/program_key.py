"""The key of a shader variant: everything that decides an entity's GLSL, and nothing else."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple, Self

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.snippets import Code
from ecsgl.core import lazy
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.generate import add_core
from ecsgl.shaders.key import COLOR_PASS, GLASS, PassKey, ShadingKey, VertexKey
from ecsgl.shaders.source import Source


class FeatureKey:
    """A feature's part of a program key. A subclass is a frozen dataclass."""

    @property
    def deforms(self) -> bool:
        """Whether it moves vertices within the entity's own space."""
        return False

    @property
    def tiles(self) -> bool:
        """Whether its GLSL works in a multiview, where the viewport is not the view's."""
        return False

    @property
    def recolors(self) -> bool:
        """Whether it paints over the material's colour."""
        return False

    @property
    def blocks(self) -> tuple[str, ...]:
        """The blocks of the material's numbers that it reads."""
        return ()

    def canonical(self, key: ProgramKey) -> Self | None:
        """Itself without what makes no difference beside the canonical core of `key`, or None."""
        return self

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        """Add its defines, its varyings and its GLSL."""
        raise NotImplementedError


class ProgramKey(NamedTuple):
    vertex: VertexKey = VertexKey()
    shading: ShadingKey = ShadingKey()
    features: tuple[FeatureKey, ...] = ()  # At each hook, their GLSL runs in this order.
    writes: PassKey = COLOR_PASS

    @property
    def code(self) -> Code | None:
        return self.shading.code

    def canonical(self) -> ProgramKey:
        """The key without the options that make no difference, so that more draws share it."""
        return _canonical(self)

    def source(self) -> Source:
        shader = ShaderBuilder()
        add_core(shader, self.vertex, self.shading, self.writes)
        for feature in self.features:
            feature.add_to(shader, self)
        return peeled(shader.source(), self.writes, "out_ids")


def peeled(source: Source, writes: PassKey, ids: str) -> Source:
    return lazy.load("shaders.peeling:peeling")(source, ids) if writes.peels else source


@lru_cache(maxsize=1024)  # Thousands of draws ask, about a few keys.
def _canonical(key: ProgramKey) -> ProgramKey:
    vertex, shading, features, writes = key
    code = shading.code
    discards = shading.masked or (code is not None and code.mentions("discard"))
    colored = discards or not writes.depth_only
    code = code and (code if colored else code.vertex_only())
    code = code if code and code.runs else None
    lit = shading.lit and writes.color
    physical = shading.physical and lit
    channels = [name for name, one in CHANNELS.items() if one.shows(colored, lit, physical)]
    channels += GLASS if shading.lets_through else ()
    maps = tuple(name for name in shading.maps if name in channels)
    blocks = {"clip", *channels, *(f"{name}_uv" for name in maps)}
    blocks.update(["uniforms"] if code else [], *(feature.blocks for feature in features))
    layout = [(name if name in blocks else "", size) for name, size in shading.layout]
    while layout and not layout[-1][0]:
        layout.pop()
    faces_matter = vertex.filled and (lit or writes.normals or bool(code) or shading.lets_through)
    shading = shading._replace(
        lit=lit,
        physical=physical,
        flat=shading.flat and faces_matter,
        double_sided=shading.double_sided and faces_matter and not shading.flat,
        oit=shading.oit and writes.color,
        maps=maps,
        stacks=shading.stacks if lit else (),
        transmits=shading.transmits and physical,
        premultiplied=shading.premultiplied and "color" in maps,
        cutout=shading.cutout and "color" in maps,
        layout=tuple(layout),
        code=code,
        samplers=shading.samplers if code else (),
        feeds=shading.feeds if code else (),
        lights=shading.lights if lit else (),
        fog=shading.fog and writes.color,
        occluded=shading.occluded and lit,
    )
    vertex = vertex._replace(
        corners=3 if vertex.filled and not writes.ids else vertex.corners,
        colors=vertex.colors and colored,
        tangents=vertex.tangents and shading.tangent_space,
        second_uvs=vertex.second_uvs and any(name.endswith("_uv") for name, _ in layout),
    )
    key = ProgramKey(vertex, shading, features, writes)
    return key._replace(features=tuple(filter(None, (one.canonical(key) for one in features))))
