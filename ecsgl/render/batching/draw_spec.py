"""What one draw is made from: a program's key, its inputs, and what a merged draw would copy."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.geometry import Geometry, VertexAttributes
from ecsgl.ecs.parts import Array
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.shaders.generate import MERGED_BLOCK
from ecsgl.shaders.key import ProgramKey

# With the floats that each takes for a vertex.
MERGED_ARRAYS = {"positions": 3, "faces": 0, "normals": 3, "uvs": 2, "uvs2": 2, "colors": 4}


class Member(NamedTuple):
    """The parts that a merged draw copies of one entity. None of them can change."""

    geometry: Geometry
    texcoords: VertexAttributes | None
    image: Image | None
    names: tuple[str, ...]  # Of the arrays that are drawn.
    premultiplied: bool  # Whether its image is drawn so.

    @property
    def size(self) -> int:
        """The bytes of its arrays when merged, where vertices take whole blocks."""
        vertices = self.geometry.vertices + -self.geometry.vertices % MERGED_BLOCK
        indices = 3 * (self.geometry.corners - 2) * self.geometry.faces
        return 4 * (vertices * sum(MERGED_ARRAYS[name] for name in self.names) + indices)

    def arrays(self) -> dict[str, Array]:
        parts = [part for part in (self.geometry, self.texcoords) if part]
        return {k: p.encode(k, a) for p in parts for k, a in p.for_gpu().items() if k in self.names}


@dataclass(eq=False, repr=False)
class DrawSpec:
    key: ProgramKey
    inputs: Inputs
    member: Member | None = None  # If it could be part of a merged draw,
    kind: Hashable = None  # with others of this kind.
    # For points and lines: the draw of an output in a view that has surfaces for them to lie in.
    resting: Callable[[str], Draw] | None = None

    def of_mirrored_rows(self) -> DrawSpec:
        """Their faces wind the other way, which only a draw of their own can allow for."""
        key, inputs = self.key, self.inputs
        pipeline = inputs.pipeline._replace(mirrored=not inputs.pipeline.mirrored)
        inputs = replace(inputs, pipeline=pipeline, uniforms=inputs.uniforms | {"row_hand": -1})
        return DrawSpec(key._replace(mirrored=not key.mirrored), inputs)

    def stroke(self, name: str, *, blended: bool) -> DrawSpec:
        """A surface's edges or outline, in their own plain colour."""
        key = self.key._replace(stroke=name, lit=False, vertex_colors=False, maps=(), layers=())
        uniforms = self.inputs.uniforms | {"blending": (blended, True)}
        stamped = blended and not key.space
        pipeline = Pipeline(blended, cull=None, stamped=stamped)
        key = key._replace(masked=False, weighted=False, sided=False, stamped=stamped)
        return DrawSpec(key, replace(self.inputs, pipeline=pipeline, uniforms=uniforms))
