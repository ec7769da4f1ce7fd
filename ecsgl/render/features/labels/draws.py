"""Draws of labels that fade: each looks at its own point of the scene, and so goes as a whole."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.components.two_d.spaces import Label
from ecsgl.render.batching.batch_table import READS_DEPTHS
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.opaque import prepass
from ecsgl.render.views.view_2d import View2D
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


def _bind_depths(frame: PassContext, view: View2D) -> None:
    """Those of the opaque scene. A picture of ids has none yet."""
    if not view.queue.get().flags & READS_DEPTHS:
        return
    if COLOR in frame.images:
        texture, rect = frame.depths.opaque(), frame.depths.viewport
    else:
        texture, rect = prepass(frame, frame.size).texture, (0, 0, *frame.size)
    view.services.renderer.bind_texture("scene_depth", texture)
    view.services.renderer.uniforms["depths_rect"] = rect


LABELS = Feature(LabelDraws(), preparer=_bind_depths)
