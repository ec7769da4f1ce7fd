"""Draws of volumes, by ray casting or as sections; of slices; and of meshes with overlays."""

from __future__ import annotations

from ecsgl.gpu.draws import Pipeline
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.volumes.key import VolumeKey
from ecsgl.render.features.volumes.overlays import add_overlays, is_translucent
from ecsgl.render.features.volumes.slicing import split_by_plane

# Sections on one plane get this much more depth bias each, so that the later entity is on top.
_SECTION_SLOPE, _SECTION_UNITS = 0.25, 256
_CONTOUR_ROOM = 3  # Pixels of slope that leave room for contours over all of them.


class VolumeDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        walk = request.piece.walk
        if walk.sliced or walk.ray_cast:
            request.fog = False
        if walk.sliced or walk.volume is not None:
            request.material = request.material._replace(lit=False)
        if walk.volume is not None:
            request.material = request.material._replace(code=None, feeds=())
            request.surface, request.maps = False, {}
            request.translucent |= is_translucent(request.piece)

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        piece, walk, inputs = request.piece, request.piece.walk, spec.inputs
        overlays = (
            () if request.view_key.casting else add_overlays(request.resources, inputs, piece)
        )
        if "uvs" not in inputs.attributes and any(one.source == "texture" for one in overlays):
            inputs.add_arrays(request.arrays(piece.mesh.texcoords))
        rendering = ""
        if walk.volume is not None and walk.ray_cast:
            rendering, spec.shading = walk.volume.rendering, spec.shading._replace(oit=False)
            inputs.pipeline = Pipeline(True, "front", request.batch_key.mirrored, ray_cast=True)
        elif walk.volume is not None:
            rendering, spec.section, above = "section", True, request.variant.get("above", 0)
            bias = (_CONTOUR_ROOM + above * _SECTION_SLOPE, (above + 1) * _SECTION_UNITS)
            inputs.pipeline = inputs.pipeline._replace(offset=bias)
        if overlays:
            spec.features += (VolumeKey(overlays, rendering),)
        return [spec]


VOLUMES = Feature(VolumeDraws(), splitters=(split_by_plane,))
