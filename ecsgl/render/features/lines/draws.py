"""Draws of points, lines and wireframes, and of the edges and outlines of surfaces."""

from __future__ import annotations

from dataclasses import replace

from ecsgl.gpu.draws import Pipeline
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.lines.key import LinesKey

_UNITS_A_PIXEL = 64  # The constant depth bias that goes with each pixel of slope.


class LineDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        material = request.material
        request.depth_bias = material.edge_bias, material.edge_bias * _UNITS_A_PIXEL
        if material.wireframe and request.surface:
            request.filled = False

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        casting = request.view_key.casting
        strokes = request.material.strokes if request.surface and not casting else ()
        faded = request.batch_key.faded
        specs = [spec, *(_stroke(spec, name, blended=clear or faded) for name, clear in strokes)]
        if not request.filled:
            _draw_thin(request, spec, in_scene=spec.inputs.pipeline.depth_test and not casting)
        return specs


def _draw_thin(request: DrawRequest, spec: DrawSpec, *, in_scene: bool) -> None:
    material, inputs, points = request.material, spec.inputs, spec.vertex.corners == 1
    covers = inputs.pipeline.blended and material.alpha_mode in ("auto", "blend")
    key = LinesKey(
        stroke="wireframe" if request.surface else "",
        large_points=points and material.large_points,
        stamped=in_scene and covers and not points,
    )
    inputs.pipeline = inputs.pipeline._replace(stamped=key.stamped)
    if in_scene:
        spec.resting = spec.variant(rests=True)
        spec.resting.features += (replace(key, rests=True),)
    spec.features += (key,)


def _stroke(surface: DrawSpec, name: str, *, blended: bool) -> DrawSpec:
    """A surface's edges or outline, in their own plain colour."""
    spec, pipeline = surface.variant({"blending": (blended, True)}), surface.inputs.pipeline
    stamped = blended and pipeline.depth_test
    if pipeline.depth_test:
        spec.inputs.pipeline = Pipeline(blended, cull=None, stamped=stamped)
    code = surface.shading.code
    spec.solid, spec.vertex = False, surface.vertex._replace(filled=False, colors=False)
    spec.shading = surface.shading._replace(
        lit=False, maps=(), masked=False, oit=False, sided=False, code=code and code.vertex_only()
    )
    key = LinesKey(name, mirrored=name == "outline" and pipeline.mirrored, stamped=stamped)
    spec.features = (*(one for one in surface.features if not one.recolors), key)
    return spec


LINES = Feature(LineDraws())
