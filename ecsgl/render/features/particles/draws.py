"""Draws of particles: each emitter takes the same number of instances, and uses what it needs."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.components.mesh.validation import check_repeatable
from ecsgl.maths.datum import ORIGIN
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.instances.draws import InstancesKey, repeat
from ecsgl.render.features.particles.order import ParticleOrder
from ecsgl.render.features.particles.table import ParticleTable, split_by_room
from ecsgl.shaders.builder import ShaderBuilder


@dataclass(frozen=True)
class ParticlesKey(InstancesKey):
    def read_rows(self, shader: ShaderBuilder) -> None:
        shader.use(__file__, "particles")


class ParticleDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        check_repeatable(request.piece.walk.volume, "Particles")
        request.datum = ORIGIN
        request.translucent |= request.variant["translucent"]

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        inputs, table = spec.inputs, request.scene.table(ParticleTable)
        inputs.textures["particle_table"] = request.resources.sampled(table.texels)
        inputs.textures["particle_spans"] = request.resources.sampled(table.spans)
        room = inputs.uniforms["particle_room"] = request.variant["room"]
        repeat(request, spec, ParticlesKey, room, mirrors=False)
        return [spec]


PARTICLES = Feature(
    ParticleDraws(), table=ParticleTable, splitters=(split_by_room,), row_order=ParticleOrder
)
