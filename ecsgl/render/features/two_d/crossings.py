"""Draws of translucent polylines, which are no darker where they cross themselves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ecsgl.gpu.stamps import MOST
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawRequest
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

_STAMPS = 64  # For each line. They tell 128 levels of cover apart.


@dataclass(frozen=True)
class CrossingKey(FeatureKey):
    stamps: int

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        shader.define(stamps=self.stamps)
        shader.vary("flat int stamp")
        shader.use(__file__, "crossing")


def blend_once(request: DrawRequest, spec: DrawSpec) -> None:
    """Opaque and additive lines are left as they are."""
    own, instances, inputs = request.own_material, request.batch_key.instances, spec.inputs
    if request.material.alpha_mode != "blend" or not request.filled:
        return
    rows = request.variant.get("room") or (len(instances) if instances else 1)
    painted = own and own.batch_key.alpha_mode in ("blend", "oit")
    if request.translucent or painted:
        stamps = _STAMPS if rows * _STAMPS < MOST else 1  # Millions of lines are mere specks.
        twice, (_, faces) = request.piece.mesh.copy(), inputs.faces
        twice.faces = np.tile(twice.geometry.arrays["faces"], (2, 1))
        inputs.add_arrays(request.resources.arrays(twice.geometry))
        inputs.faces, inputs.uniforms["round_triangles"] = (0, 2 * faces), 2 * faces
        inputs.pipeline = inputs.pipeline._replace(stamps=stamps)
        spec.features += (CrossingKey(stamps),)
