"""Draws of labels that fade: each looks at its own point of the scene, and so goes as a whole."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.components.two_d.spaces import Label
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class LabelKey(FeatureKey):
    occluded: bool

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        shader.define(label_occluded=self.occluded)
        shader.use(__file__, "fading")


class LabelDraws(DrawHooks):
    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        label, inputs = request.batch_key.space, spec.inputs
        assert isinstance(label, Label)
        start, end = label.fade or (1e30, 2e30)
        inputs.uniforms["label_fade"] = end, max(end - start, 1e-30), label.margin
        inputs.pipeline = inputs.pipeline._replace(reads_depths=label.occluded)
        spec.features += (LabelKey(label.occluded),)
        return [spec]


LABELS = Feature(LabelDraws())
