"""A text's glyphs as quads, rasterised for the pixels that they will cover."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ecsgl.components.mesh import Mesh
from ecsgl.components.text import Text
from ecsgl.components.texture import Image
from ecsgl.core.fonts import Font, glyph_image
from ecsgl.core.vectors import Vec2
from ecsgl.systems.holdings import Holdings

LARGEST_EM = 256  # In pixels. Larger text is magnified from this.
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


def magnification(pixel_ratio: float, zoom: float) -> float:
    """Pixels to a unit. Zooms come from a ladder, so that zooming does not rasterise each frame."""
    rung = zoom if zoom == round(zoom) else 2 ** (math.ceil(4 * math.log2(zoom)) / 4)
    return pixel_ratio * rung


@lru_cache(maxsize=4096)  # A glyph's cell in the atlas lasts as long as its image does.
def _glyph(font: Font, glyph: int, size: float) -> tuple[Image | None, int, int]:
    coverage, left, top = glyph_image(font, glyph, size)
    if not coverage.size:
        return None, 0, 0
    # A clear border lets its edges fade out, when it is turned or lies between pixels.
    alpha = np.pad(coverage, 1)
    return Image.of({"pixels": np.dstack([np.full_like(alpha, 255), alpha])}), left - 1, top + 1


def glyph_mesh(held: Holdings, text: Text, anchor: Vec2, pixels_per_unit: float) -> Mesh:
    """A vertex has `a_`, its place in its glyph and that one's size; and `b_`, the cell."""
    size = max(1.0, min(text.size * pixels_per_unit, max(LARGEST_EM, min(text.size, 512))))
    scale, (glyphs, pens, _) = size / text.size, text.typeset
    found = {}
    for font, number in dict.fromkeys(glyphs):
        image, left, top = _glyph(font, number, size)
        found[font, number] = (held.cell(image), left, top, *image.size) if image else (0,) * 5
    rows = np.array([found[glyph] for glyph in glyphs]).reshape(-1, 5)
    rows, pens = rows[rows[:, 0] > 0], pens[rows[:, 0] > 0]
    top_left = np.round(np.multiply(text.top_left(anchor), scale))
    origins = top_left + np.round(pens * (scale, -scale)) + rows[:, 1:3]
    inside = _CORNERS * rows[:, None, 3:]
    positions = ((origins[:, None] + inside * (1, -1)) / scale).reshape(-1, 2)
    a = np.hstack([inside.reshape(-1, 2), rows[:, 3:].repeat(4, axis=0)]).astype(float)
    faces = np.arange(len(positions)).reshape(-1, 4)
    return Mesh(positions, faces, attributes={"a_": a, "b_": rows[:, 0].repeat(4).astype(float)})
