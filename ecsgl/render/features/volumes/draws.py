"""Draws of volumes, by ray casting or as sections; of slices; and of meshes with overlays."""

from __future__ import annotations

from ecsgl.components.mesh.drawable import Walk
from ecsgl.gpu.draws import Pipeline
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.volumes.compositing import draw_among_volumes
from ecsgl.render.features.volumes.key import VolumeKey, has_default_rig
from ecsgl.render.features.volumes.overlays import add_overlays, is_translucent
from ecsgl.render.features.volumes.ray_key import MediumKey, RayKey
from ecsgl.render.features.volumes.slicing import split_by_plane

# Sections on one plane get this much more depth bias each, so that the later entity is on top.
_SECTION_SLOPE, _SECTION_UNITS = 0.25, 256
_MARCH = Pipeline(blended=True, cull="front", ray_cast=True, reads_depths=True)
_CONTOUR_ROOM = 3  # Pixels of slope that leave room for contours over all of them.


class VolumeDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        walk = request.piece.walk
        if walk.sliced:
            request.fog, request.material = False, request.material._replace(lit=False)
        if walk.volume is None:
            return
        request.maps, request.material = {}, request.material._replace(code=None, feeds=())
        if _rendering(walk) == "isosurface":  # Its box has the only faces and edges that there are.
            request.material = request.material._replace(
                flat=False, double_sided=False, wireframe=False, strokes=(), edge_bias=0
            )
        else:
            request.material = request.material._replace(physical=False)
            request.surface = request.fog = False
            request.translucent |= is_translucent(request.piece)

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        piece, walk, inputs = request.piece, request.piece.walk, spec.inputs
        rendering, casting = _rendering(walk), bool(request.view_key.casting)
        overlays = (
            add_overlays(request.resources, inputs, piece) if rendering or not casting else ()
        )
        if "uvs" not in inputs.attributes and any(one.source == "texture" for one in overlays):
            inputs.add_arrays(request.arrays(piece.mesh.texcoords))
        if overlays:
            spec.features += (VolumeKey(overlays, rendering),)
        if rendering == "section":
            spec.section, above = True, request.variant.get("above", 0)
            bias = (_CONTOUR_ROOM + above * _SECTION_SLOPE, (above + 1) * _SECTION_UNITS)
            inputs.pipeline = inputs.pipeline._replace(offset=bias)
        elif walk.volume is not None:
            own_colors = overlays[0].lookup != "ramp" or walk.volume.palette.centered
            medium = MediumKey.of(overlays, walk.volume, spec.shading)
            if rendering == "isosurface":
                spec.features += (RayKey((medium,), own_colors, casting),)
                inputs.pipeline = inputs.pipeline._replace(cull="front")
            else:
                spec.features += (RayKey((medium,)),)
                lit = spec.shading.lit and not has_default_rig(spec.shading)
                spec.shading = spec.shading._replace(oit=False, lit=lit and rendering != "maximum")
                inputs.pipeline = _MARCH._replace(mirrored=request.batch_key.mirrored)
        return [spec]


def _rendering(walk: Walk) -> str:
    return "" if walk.volume is None else walk.volume.rendering if walk.ray_cast else "section"


VOLUMES = Feature(VolumeDraws(), splitters=(split_by_plane,), compositor=draw_among_volumes)
