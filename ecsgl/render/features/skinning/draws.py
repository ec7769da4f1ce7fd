"""Draws of meshes that have joints or morph targets."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.components.animation.rigging import Rigging
from ecsgl.components.mesh.mesh_checks import MORPHS
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.skinning.poses import Poses
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class SkinningKey(FeatureKey):
    joint_sets: int  # A skinned vertex follows four joints for each.
    morphs: tuple[str, ...] = ()  # The arrays that morph targets have.
    deforms = tiles = True

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        shader.define(joint_sets=self.joint_sets, **{name: name in self.morphs for name in MORPHS})
        shader.use(__file__, "skinning")


class SkinningDraws(DrawHooks):
    """The mesh alone decides the key, so entities in any poses, or in none, are drawn together."""

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        if (rigging := Rigging.of(request.piece.mesh)) is not None:
            resources, inputs = request.resources, spec.inputs
            inputs.textures["rigging"] = resources.image(
                rigging.image, "nearest", "clamp", "integer"
            )
            for name, table in request.scene.table(Poses).tables().items():
                inputs.textures[name] = resources.sampled(table)
            inputs.uniforms["morph_targets"] = rigging.targets
            spec.features += (SkinningKey(rigging.sets, rigging.morphs),)
        return [spec]


SKINNING = Feature(SkinningDraws(), table=Poses)
