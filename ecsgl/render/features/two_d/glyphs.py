"""A text's glyphs as quads, rasterised for the pixels that they will cover."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.text import Text
from ecsgl.maths.vectors import Vec2
from ecsgl.render.features.two_d.sprites import Sprites
from ecsgl.text.fonts import Font, glyph_image

_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


def _largest_em(size: float, glyphs: int) -> float:
    """In pixels. Larger text is magnified, sooner if its different glyphs would flood the atlas."""
    return min(512, max(256, size, 4096 / math.sqrt(glyphs or 1)))


@lru_cache(maxsize=4096)  # A glyph's cell in the atlas lasts as long as its image does.
def _glyph(font: Font, glyph: int, size: float) -> tuple[Image | None, int, int]:
    coverage, left, top = glyph_image(font, glyph, size)
    if not coverage.size:
        return None, 0, 0
    # A clear border lets its edges fade out, when it is turned or lies between pixels.
    alpha = np.pad(coverage, 1)
    return Image.of({"pixels": np.dstack([np.full_like(alpha, 255), alpha])}), left - 1, top + 1


def glyph_mesh(sprites: Sprites, text: Text, anchor: Vec2, pixels_per_unit: float) -> Mesh:
    """A vertex has `a_`, its place in its glyph and that one's size; and `b_`, the cell."""
    glyphs, pens, _ = text.typeset
    distinct = dict.fromkeys(glyphs)
    size = max(1.0, min(text.size * pixels_per_unit, _largest_em(text.size, len(distinct))))
    scale, found = size / text.size, {}
    for font, number in distinct:
        image, left, top = _glyph(font, number, size)
        found[font, number] = (sprites.cell(image), left, top, *image.size) if image else (0,) * 5
    rows = np.array([found[glyph] for glyph in glyphs]).reshape(-1, 5)
    rows, pens = rows[rows[:, 0] > 0], pens[rows[:, 0] > 0]
    top_left = np.round(np.multiply(text.top_left(anchor), scale))
    origins = top_left + np.round(pens * (scale, -scale)) + rows[:, 1:3]
    inside = _CORNERS * rows[:, None, 3:]
    positions = ((origins[:, None] + inside * (1, -1)) / scale).reshape(-1, 2)
    a = np.hstack([inside.reshape(-1, 2), rows[:, 3:].repeat(4, axis=0)]).astype(float)
    faces = np.arange(len(positions)).reshape(-1, 4)
    return Mesh(positions, faces, attributes={"a_": a, "b_": rows[:, 0].repeat(4).astype(float)})
