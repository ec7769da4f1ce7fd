"""Instanced draws: an entity's mesh, once for each row of its `Instances`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ecsgl.components.mesh.instances import InstanceRows, Instances
from ecsgl.components.mesh.validation import check_repeatable
from ecsgl.core.signals import apart, track
from ecsgl.maths.datum import Datum
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.instances.order import RowOrder
from ecsgl.render.features.instances.table import InstanceTable
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class InstancesKey(FeatureKey):
    sorted: bool = False  # Whether its rows are drawn back to front. If so, they may be
    sided: bool = False  # drawn twice each, backs and then fronts,
    mirrors: bool = False  # or mirrored among others in one draw,
    culls: bool = False  # and the shader may have to choose which faces show.
    deforms = True

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        faces = self.sided or self.mirrors
        shader.define(sorted=self.sorted, row_turns=1 + self.sided)
        if self.sorted:
            shader.define(row_faces=faces, row_culls=self.culls)
            shader.vary("flat int row_mirrored", "flat int row_backs", when=faces)
            shader.use(__file__, "sorted")
        self.read_rows(shader)
        shader.use(__file__, "placing")

    def read_rows(self, shader: ShaderBuilder) -> None:
        shader.use(__file__, "rows")


def repeat(
    request: DrawRequest, spec: DrawSpec, cls: type[InstancesKey], rows: int, *, mirrors: bool
) -> InstancesKey:
    """Have a spec drawn for each of so many rows: in the view's order, if they cover each other."""
    inputs, key = spec.inputs, cls()
    pipeline, in_scene = inputs.pipeline, not (request.batch_key.space or request.view_key.casting)
    if in_scene and pipeline.blended and request.material.alpha_mode not in ("additive", "oit"):
        plain = spec.solid and not request.material.strokes  # Those take the faces as they are.
        sided, mirrors = plain and spec.sided, plain and mirrors
        key = cls(True, sided, mirrors, sided or (mirrors and bool(pipeline.cull)))
        inputs.pipeline = pipeline._replace(
            sorts_rows=True, cull=None if mirrors else pipeline.cull
        )
        spec.shading = spec.shading._replace(sided=spec.sided and not sided)
    inputs.rows, spec.solid = rows * (1 + key.sided), False
    spec.features += (key,)
    return key


class _Layout(NamedTuple):
    """All that a batch takes from some `Instances`. Most edits leave it, and so the batch."""

    part: InstanceRows
    rows: int
    names: frozenset[str]
    datum: Datum
    translucent: bool
    mirrors: bool

    @classmethod
    def of(cls, instances: Instances) -> _Layout:
        track(instances)
        own = instances.part
        return cls(own, own.count, frozenset(own.arrays), own.datum, own.translucent, own.mirrors)


def _layout(request: DrawRequest) -> _Layout:
    assert request.batch_key.instances is not None
    return apart(partial(_Layout.of, request.batch_key.instances))


class InstanceDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        layout = _layout(request)
        if not layout.rows:
            request.skip = True
            return
        if volume := request.piece.walk.volume:
            check_repeatable(volume, request.batch_key.instances)
        request.datum = layout.datum
        request.translucent |= layout.translucent

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        layout, inputs = _layout(request), spec.inputs
        inputs.add_arrays(request.scene.table(InstanceTable).arrays(layout.part), "_row", "/i")
        inputs.uniforms["row_has"] = ("scales" in layout.names, "colors" in layout.names)
        key = repeat(request, spec, InstancesKey, layout.rows, mirrors=layout.mirrors)
        inputs.uniforms |= {"row_count": layout.rows, "row_turned": "rotations" in layout.names}
        inputs.uniforms["drawn_hand"] = int(not key.mirrors)
        if key.mirrors or not layout.mirrors:
            return [spec]
        # Mirrored rows wind the other way, which only a draw of their own can allow for.
        return [spec, spec.variant({"drawn_hand": -1}, mirrored=not inputs.pipeline.mirrored)]


INSTANCES = Feature(InstanceDraws(), table=InstanceTable, row_order=RowOrder)
