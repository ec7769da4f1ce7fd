"""Draws in a 2D world that has lights: their colours are multiplied by the view's light map."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.lights_2d.table import Lights2D
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR
from ecsgl.render.views.render_view import RenderView
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class Lit2DKey(FeatureKey):
    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        if key.writes.color:
            shader.define(lit_2d=True)
            shader.vary("vec2 in_view")
            shader.use(__file__, "lit")


class LitDraws2D(DrawHooks):
    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        spec.features += (Lit2DKey(),)
        return [spec]


def _draw_light_map(frame: PassContext, view: RenderView) -> None:
    if view.space == "canvas" and COLOR in frame.images and view.scene.lit_2d.get():
        view.scene.table(Lights2D).draw(frame, view)


LIGHTS_2D = Feature(LitDraws2D(), table=Lights2D, preparer=_draw_light_map)
