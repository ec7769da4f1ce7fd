"""Draws of guides: each view's own lines and glyphs, in the ink that suits its background."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.guides import Guide, Sketch
from ecsgl.components.scientific.ink import ON_LIGHT
from ecsgl.components.two_d.shapes import separate_lines
from ecsgl.components.two_d.text import Text
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.features.guides.sights import Room, split_by_sight
from ecsgl.render.features.two_d.quads import Quads
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.program_key import FeatureKey, ProgramKey


@dataclass(frozen=True)
class GuideKey(FeatureKey):
    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        shader.use(__file__, "guides")


class GuideDraws(DrawHooks):
    def adapt(self, request: DrawRequest) -> None:
        if "light" in request.variant and request.own_material in ON_LIGHT:
            request.own_material = ON_LIGHT[request.own_material]
        if isinstance(guide := request.piece.walk.subject, Guide):
            sketch = dict(request.variant.get("sketches", ())).get(guide, Sketch())
            make = _lines if request.piece.walk.figure == "shape" else _glyphs
            mesh = make(request, guide, sketch)
            request.piece = replace(request.piece, mesh=mesh or request.piece.mesh)
            request.skip = mesh is None

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        if isinstance(request.piece.walk.subject, Guide):
            spec.features += (GuideKey(),)
        return [spec]


def _lines(request: DrawRequest, guide: Guide, sketch: Sketch) -> Mesh | None:
    """Those that are level or upright fill whole pixels."""
    if not sketch.lines:
        return None
    ratio = request.variant["ratio"]
    width, ends = max(1, round(guide.text_size / 13 * ratio)), np.array(sketch.lines) * ratio
    straight = (abs(ends[:, 0] - ends[:, 1]) < 0.01).any(axis=1)
    ends[straight] = np.floor(ends[straight] - width / 2 + 0.501) + width / 2
    return separate_lines(ends / ratio, width / ratio)


def _glyphs(request: DrawRequest, guide: Guide, sketch: Sketch) -> Mesh | None:
    if not sketch.words:
        return None
    glyphs, ratio = request.scene.table(Quads).glyphs, request.variant["ratio"]
    texts = [
        Text(word.text, guide.text_size, font=guide.font, anchor=word.anchor)
        for word in sketch.words
    ]
    places = np.array([(word.at, word.along) for word in sketch.words])
    places[:, 0] = np.floor(places[:, 0] * ratio + 0.501) / ratio
    return glyphs.joined(glyphs.lay_out(texts), ratio, places)


GUIDES = Feature(GuideDraws(), splitters=(split_by_sight,), room=Room)
