"""The draw spec: a draw call's program key and inputs, and what the batcher must know of it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.geometry import Geometry, VertexAttributes
from ecsgl.core.signals import on_release
from ecsgl.ecs.parts import Array
from ecsgl.gpu.draws import Draw, Inputs
from ecsgl.render.resources import Resources
from ecsgl.shaders.key import PassKey, ShadingKey, VertexKey
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

# With the floats that each takes for a vertex.
MERGED_ARRAYS = {"positions": 3, "faces": 0, "normals": 3, "uvs": 2, "uvs2": 2, "colors": 4}


class StaticMember(NamedTuple):
    """The parts that a static batch copies of one entity. None of them can change."""

    geometry: Geometry
    texcoords: VertexAttributes | None
    image: Image | None
    names: tuple[str, ...]  # Of the arrays that are drawn.
    premultiplied: bool  # Whether its image is drawn so.

    @property
    def size(self) -> int:
        """The bytes of its arrays in a static batch, where a vertex also has `in_member`."""
        words = 1 + sum(MERGED_ARRAYS[name] for name in self.names)
        indices = 3 * (self.geometry.corners - 2) * self.geometry.faces
        return 4 * (self.geometry.vertices * words + indices)

    def arrays(self) -> dict[str, Array]:
        parts = [part for part in (self.geometry, self.texcoords) if part]
        return {k: p.encode(k, a) for p in parts for k, a in p.for_gpu().items() if k in self.names}


@dataclass(eq=False, repr=False, slots=True)
class DrawSpec:
    """Features' hooks change it while it is built. After that it is only read."""

    inputs: Inputs
    vertex: VertexKey
    shading: ShadingKey
    features: tuple[FeatureKey, ...] = ()
    solid: bool = False  # Whether it is one filled surface, which may hold other entities.
    section: bool = False  # Whether it lies in the view state's plane, and so ties in depth.
    # What is drawn in its place in a view that has opaque surfaces for it to lie on.
    resting: DrawSpec | None = None
    member: StaticMember | None = None  # If it could be part of a static batch,
    kind: Hashable = None  # with others of this kind.

    def program_key(self, writes: PassKey, *, merged: bool = False) -> ProgramKey:
        vertex = self.vertex._replace(merged=True) if merged else self.vertex
        return ProgramKey(vertex, self.shading, self.features, writes)

    def draw(self, resources: Resources, writes: PassKey, *, rests: bool) -> Draw:
        """It belongs to the derived value that is being computed."""
        spec = self.resting if rests and self.resting else self
        draw = Draw(resources.device, resources.program(spec.program_key(writes)), spec.inputs)
        on_release(draw.release)
        return draw

    @property
    def can_rest(self) -> bool:
        return self.resting is not None

    @property
    def sided(self) -> bool:
        """Whether it is drawn twice: its backs, by the complement of the slot, then its fronts."""
        return self.shading.sided

    @property
    def timed(self) -> bool:
        """Whether its shader reads the time."""
        return self.shading.code is not None and self.shading.code.timed

    @property
    def tiles(self) -> bool:
        """Whether a multiview can draw it."""
        return not self.inputs.pivot and all(feature.tiles for feature in self.features)

    @property
    def rigid(self) -> bool:
        """Whether no feature moves its vertices from where its mesh has them."""
        return not any(feature.deforms for feature in self.features)

    @property
    def shadow_reads_material(self) -> bool:
        """Whether tints and materials' numbers can change the shadow that it casts."""
        own = self.shading
        return bool(own.masked or own.code or own.layout or self.inputs.pipeline.blended)

    def variant(self, uniforms: dict[str, Any] | None = None, **pipeline: Any) -> DrawSpec:
        """A copy with other uniforms or pipeline state. It shares the buffers and the textures."""
        own = self.inputs
        state = own.pipeline._replace(**pipeline)
        inputs = replace(own, pipeline=state, uniforms=own.uniforms | (uniforms or {}))
        return replace(self, inputs=inputs)
