"""Instanced draws: an entity's mesh, once for each row of its `Instances`."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.components.mesh.instances import POOLED
from ecsgl.components.mesh.validation import check_repeatable
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.instances.spreads import InstanceSpreads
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


class InstanceDraws(DrawHooks):
    def applies(self, request: DrawRequest) -> bool:
        return request.batch_key.instances not in (None, POOLED)

    def adapt(self, request: DrawRequest) -> None:
        instances = request.batch_key.instances
        assert instances is not None
        if not len(instances):
            request.skip = True
            return
        check_repeatable(request.piece.walk.volume, instances)
        request.datum = instances.part.datum
        request.translucent |= instances.part.translucent

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        assert request.batch_key.instances is not None
        rows, inputs = request.batch_key.instances.part, spec.inputs
        inputs.add_arrays(request.resources.arrays(rows), "_row", "/i")
        inputs.uniforms["row_has"] = ("scales" in rows.arrays, "colors" in rows.arrays)
        inputs.uniforms["row_hand"] = 1
        inputs.rows, spec.solid = rows.count, False
        spec.features += (InstancesKey(),)
        if not rows.mirrors:
            return [spec]
        # Mirrored rows wind the other way, which only a draw of their own can allow for.
        return [spec, spec.variant({"row_hand": -1}, mirrored=not inputs.pipeline.mirrored)]


INSTANCES = Feature(InstanceDraws(), table=InstanceSpreads)
