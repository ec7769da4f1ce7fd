"""Text in 2D."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.anchors import CENTER, as_anchor
from ecsgl.components.two_d.spaces import ORIGIN, as_point
from ecsgl.core import checks
from ecsgl.core.errors import brief
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2
from ecsgl.text.fonts import Font, as_font_size
from ecsgl.text.typesetting import Typeset, as_alignment, as_text, carets, typeset


def as_fonts(label: str, value: Any) -> tuple[Font, ...]:
    fonts = value if isinstance(value, list | tuple) else () if value is None else (value,)
    return tuple(
        Font.load(font)
        if isinstance(font, str | os.PathLike)
        else checks.instance(Font)(label, font)
        for font in fonts
    )


class Text(Drawable):
    """White text, `size` units to the em, drawn sharp at any scale and zoom, on any display.

    `font` is a file, a `Font`, or a list of them to fall back through before the default one. Lines
    wrap at `width`. `anchor` is the point of the block that lies at the entity, moved by `offset`;
    it is the centre, or on a `Hud`, that one's own anchor. `text` may have several lines. `align`
    is "left", "center" or "right", and `line_spacing` multiplies the font's.
    """

    planar = True
    text = Setting(as_text, "", "geometry")
    size = Setting(as_font_size, 20.0, "geometry")
    font = Setting(as_fonts, None, "geometry")
    width = Setting(checks.optional(checks.positive), None, "geometry")
    align = Setting(as_alignment, "left", "geometry")
    line_spacing = Setting(checks.positive, 1.0, "geometry")
    anchor = Setting(checks.optional(as_anchor), None, "geometry")
    offset = Setting(as_point, ORIGIN, "geometry")

    _typeset: tuple[tuple[Any, ...], Typeset] | None = None  # With the fields that it is for.

    def __init__(self, text: str, size: float = 20.0, **settings: Any) -> None:
        self._assign(text=text, size=size, **settings)

    @property
    def typeset(self) -> Typeset:
        key = self.text, self.font or (), self.size, self.width, self.align, self.line_spacing
        if self._typeset is None or self._typeset[0] != key:
            self._typeset = key, typeset(*key[:3], width=key[3], align=key[4], line_spacing=key[5])
        return self._typeset[1]

    @property
    def extent(self) -> Vec2:
        """The width and the height of the block."""
        return Vec2(*self.typeset.size)

    @property
    def carets(self) -> dict[int, float]:
        """For a text of one line: each index that a caret can have, and its x from the left."""
        return carets(self.text, self.font or (), self.size)

    def top_left(self, anchor: Vec2 = CENTER) -> Vec2:
        """Where the block's corner is. `anchor` applies unless the text has its own."""
        x, y = self.anchor or anchor
        return self.offset + self.extent * (-x, 1 - y)

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        (x, y), (width, height), room = self.top_left(), self.extent, self.size  # Glyphs overhang.
        return np.array([(x - room, y - height - room, 0), (x + width + room, y + room, 0)])

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        """The glyphs depend on the view's pixels, so the frame puts them in place of this block."""
        corners = np.array([(0, 0), (0, -1), (1, -1), (1, 0)]) * self.extent + self.top_left()
        yield Piece(Mesh(corners, [(0, 1, 2, 3)]), replace(walk, figure="glyphs", subject=self))

    def __repr__(self) -> str:
        return f"Text({brief(self.text)})"
