"""Draws of billboards, and bounds that hold them whichever way they face."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ecsgl.components.mesh.instances import POOLED
from ecsgl.components.mesh.validation import refuse_billboard
from ecsgl.components.spatial.upright import up_of
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.instances.draws import InstancesKey
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

_PARTICLE_SOFTNESS = 0.5


@dataclass(frozen=True)
class BillboardKey(FeatureKey):
    soft: bool
    deforms = tiles = True

    def canonical(self, key: ProgramKey) -> Self:
        return replace(self, soft=self.soft and key.writes.color)

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        shadowed = any(kind.shadows for kind in key.shading.lights)
        repeated = any(isinstance(one, InstancesKey) for one in key.features)
        shader.define(billboard=True, soft=self.soft, repeated=repeated)
        shader.vary("flat float radius", when=self.soft or shadowed)
        shader.use(__file__, "facing")


class BillboardDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        if request.batch_key.space or request.piece.walk.volume:
            refuse_billboard(request.piece.walk.subject)

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        own, inputs, box = request.batch_key.billboard, spec.inputs, request.piece.mesh.bounds
        assert own is not None
        if (softness := own.softness) is None:
            softness = _PARTICLE_SOFTNESS * (request.batch_key.instances is POOLED)
        radius = 0.0 if box is None else float(abs(box).max())
        soft = softness * radius > 0 and inputs.pipeline.blended
        inputs.pipeline = inputs.pipeline._replace(reads_depths=soft)
        inputs.uniforms |= {
            "world_up": up_of(request.scene.store.world),
            "stays_upright": own.upright,
            "seen_by_light": bool(request.view_key.casting),
            "mesh_radius": radius,
            "softness": softness,
        }
        spec.solid, spec.features = False, (*spec.features, BillboardKey(soft))
        return [spec]


class BillboardBounds(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene = scene

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        if len(own := self._scene.assets["billboard"].of[slots].nonzero()[0]):
            # Entities go last, since numpy is slow on short rows.
            bases = self._scene.matrix.bases.raw.take(slots[own], axis=0).transpose(1, 2, 0).copy()
            corners = np.maximum(*np.abs(boxes.take(own, axis=0).transpose(1, 2, 0), order="C"))
            scales = np.sqrt(np.add.reduce(bases * bases))
            with np.errstate(all="ignore"):  # Its longest axis may be turned onto its shortest.
                stretch = np.fmin(np.maximum.reduce(scales) / scales, 1e3)
            halves = (np.sqrt(np.add.reduce(corners * corners)) * stretch).T
            boxes[own, 0], boxes[own, 1] = -halves, halves


BILLBOARDS = Feature(BillboardDraws(), table=BillboardBounds)
