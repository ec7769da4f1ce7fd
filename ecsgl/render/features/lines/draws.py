"""Draws of points, lines and wireframes, and of the edges and outlines of surfaces."""

from __future__ import annotations

from dataclasses import replace

from ecsgl.gpu.draws import Pipeline
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.lines.impostors import ImpostorKey
from ecsgl.render.features.lines.key import LinesKey
from ecsgl.render.features.lines.neighbors import neighbors_of

_UNITS_A_PIXEL = 64  # The constant depth bias that goes with each pixel of slope.
_SHADOW_SINK = 1.5  # Texels by which spheres and tubes give way in a shadow map.


class LineDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        material = request.material
        request.depth_bias = material.edge_bias, material.edge_bias * _UNITS_A_PIXEL
        if material.wireframe and request.surface:
            request.filled = False
        if not request.filled and request.batch_key.space is None:
            points = request.piece.mesh.geometry.corners == 1
            shape = material.point_shape if points else material.line_shape
            request.impostor = shape in ("sphere", "tube")

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        casting = request.view_key.casting
        strokes = request.material.strokes if request.surface and not casting else ()
        own = spec.inputs.pipeline
        if "outline" in dict(strokes) and own.depth_test and _covers(request, spec):
            # An outline is drawn as every edge of the back faces, which the front ones must hide.
            spec.inputs.pipeline = own = own._replace(writes_depth=True)
        faded, specs = request.batch_key.faded > 0 or own.writes_depth, [spec]
        specs += (_stroke(request, spec, name, blended=clear or faded) for name, clear in strokes)
        if not request.filled:
            _draw_thin(request, spec, in_scene=spec.inputs.pipeline.depth_test and not casting)
        return specs


def _covers(request: DrawRequest, spec: DrawSpec) -> bool:
    """Whether it is blended over what is behind it, in order."""
    return spec.inputs.pipeline.blended and request.material.alpha_mode not in ("additive", "oit")


def _draw_thin(request: DrawRequest, spec: DrawSpec, *, in_scene: bool) -> None:
    material, inputs, points = request.material, spec.inputs, spec.vertex.corners == 1
    stamped = in_scene and _covers(request, spec) and not points
    in_world = "world_size" in dict(material.layout)
    if stamped:
        inputs.pipeline = inputs.pipeline._replace(stamps=1, reads_depths=True, writes_depth=False)
    if request.impostor or (in_world and not points and request.batch_key.space is None):
        inputs.uniforms["sink"] = _SHADOW_SINK if request.view_key.casting else 0.0
        if not in_world:  # Its depths stop at the near plane. A bias marks them as inexact.
            inputs.pipeline = inputs.pipeline._replace(offset=(0, 1))
        spec.features += (ImpostorKey(request.impostor, stamped),)
        return
    key = LinesKey(
        stroke="wireframe" if request.surface else "",
        large_points=points and material.large_points,
        round_points=points and material.point_shape != "square",
        in_world=in_world,
        stamped=stamped,
    )
    if in_scene and not in_world:
        spec.resting = spec.variant()
        spec.resting.features += (replace(key, rests=True),)
    spec.features += (key,)


def _stroke(request: DrawRequest, surface: DrawSpec, name: str, *, blended: bool) -> DrawSpec:
    """A surface's edges or outline, in their own plain colour."""
    spec, pipeline = surface.variant({"blending": (blended, True)}), surface.inputs.pipeline
    stamped = blended and pipeline.depth_test and not pipeline.writes_depth
    if pipeline.depth_test:
        spec.inputs.pipeline = Pipeline(
            blended, cull=None, stamps=int(stamped), reads_depths=stamped
        )
    if name == "edges" and surface.vertex.corners == 3:
        spec.inputs.attributes = dict(surface.inputs.attributes)
        spec.inputs.add_arrays(request.resources.arrays(neighbors_of(request.piece.mesh.geometry)))
    code = surface.shading.code
    spec.solid, spec.vertex = False, surface.vertex._replace(filled=False, colors=False)
    plain = surface.shading._replace(lit=False, maps=(), code=code and code.vertex_only())
    spec.shading = plain._replace(masked=False, tint_fades=False, oit=False, sided=False)
    key = LinesKey(name, mirrored=name == "outline" and pipeline.mirrored, stamped=stamped)
    spec.features = (*(one for one in surface.features if not one.recolors), key)
    return spec


LINES = Feature(LineDraws())
