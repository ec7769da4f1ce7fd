"""Instanced draws: an entity's mesh, once for each row of its `Instances`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ecsgl.components.mesh.instances import InstanceRows, Instances
from ecsgl.components.mesh.validation import check_repeatable
from ecsgl.core.signals import Derived, on_release, track
from ecsgl.maths.datum import Datum
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.instances.table import InstanceTable
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class InstancesKey(FeatureKey):
    deforms = True

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        self.read_rows(shader)
        shader.use(__file__, "placing")

    def read_rows(self, shader: ShaderBuilder) -> None:
        shader.use(__file__, "rows")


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
    node = Derived(partial(_Layout.of, request.batch_key.instances))
    on_release(node.release)
    return node.get()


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
        inputs.uniforms["row_hand"] = 1
        inputs.rows, spec.solid = layout.rows, False
        spec.features += (InstancesKey(),)
        if not layout.mirrors:
            return [spec]
        # Mirrored rows wind the other way, which only a draw of their own can allow for.
        return [spec, spec.variant({"row_hand": -1}, mirrored=not inputs.pipeline.mirrored)]


INSTANCES = Feature(InstanceDraws(), table=InstanceTable)
