"""Guides: text and lines over a picture, which each view lays out for its own camera."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.ink import ink
from ecsgl.components.scientific.ticks import round_below, rounded
from ecsgl.components.two_d.anchors import CENTER, NAMED, as_anchor
from ecsgl.components.two_d.spaces import Hud
from ecsgl.components.two_d.text import Text, as_fonts
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import as_color
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.vectors import Vec2
from ecsgl.text.fonts import Font, as_font_size
from ecsgl.text.typesetting import as_text

if TYPE_CHECKING:
    from ecsgl.maths.lens import Lens

TICK, GAP = 0.35, 0.25  # In ems.
LEVEL = Vec2(1, 0)
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_STAND_IN = Mesh([(0, 0), (1, 0), (0, 1)], [(0, 1, 2)])


class Sight(NamedTuple):
    """A view, as a guide needs it. Places in it are in the HUD's units, from its bottom left."""

    size: Vec2
    headroom: float  # What its title takes of the top.
    matrix: Floats  # 3x4, from the guide's own space to the camera's right, up and ahead.
    perspective: bool
    extent: tuple[float, ...]  # Left, right, bottom and top, at distance 1.
    content: Callable[[], Box | None]  # Around all that it draws in 3D, in the guide's own space.
    lens: Lens | None = None

    def project(self, points: Floats) -> Floats:
        """Their places through a pinhole; NaN behind the eye."""
        seen = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        flat, depths = seen[..., :2], seen[..., 2:]
        if self.perspective:
            flat = flat / np.where(depths > 0, depths, np.nan)
        left, right, bottom, top = self.extent
        places: Floats = (flat - (left, bottom)) / (right - left, top - bottom) * self.size
        return places

    def distort(self, places: Floats) -> Floats:
        """Where its lens shows some places of `project`; NaN where it cannot."""
        if self.lens is None:
            return places
        left, right, bottom, top = self.extent
        flat = places / self.size * (right - left, top - bottom) + (left, bottom)
        shares = self.lens.project(*flat.T).T / self.lens.size
        shown: Floats = (shares * (1, -1) + (0, 1)) * self.size
        return shown

    def lines(self, ends: Floats) -> list[tuple[Vec2, Vec2]]:
        """The line between two places of `project`, in as many pieces as its lens needs."""
        count = 1 if self.lens is None else min(int(np.hypot(*(ends[1] - ends[0])) / 16) + 1, 256)
        places = map(Vec2.of, self.distort(np.linspace(ends[0], ends[1], count + 1)).tolist())
        return [(a, b) for a, b in pairwise(places) if math.isfinite(a.x + b.x)]


class Word(NamedTuple):
    text: str
    at: Vec2
    anchor: Vec2  # The point of the text that lies there.
    along: Vec2 = LEVEL  # The way that it reads.


class Sketch(NamedTuple):
    """What a guide draws in one view."""

    words: tuple[Word, ...] = ()
    lines: tuple[tuple[Vec2, Vec2], ...] = ()


class Guide(Drawable):
    """It shows in every view, as `Layers` allow; but on a view's own entity, in that one alone."""

    planar, default_space = True, Hud()
    text_size = Setting(as_font_size, 13.0, "geometry")
    text_color = Setting(checks.optional(as_color), None, "geometry")
    font = Setting(as_fonts, None, "geometry")

    @property
    def room(self) -> tuple[float, ...]:
        """Ems that framing leaves it: left, right, bottom and top."""
        return 0, 0, 0, 0

    def sketch(self, sight: Sight) -> Sketch:
        raise NotImplementedError

    def extent_of(self, text: str) -> Vec2:
        return _extent(text, self.text_size, self.font)

    def corners_of(self, word: Word) -> Floats:
        offsets = (_SQUARE - word.anchor) * self.extent_of(word.text)
        corners: Floats = offsets @ [word.along, (-word.along.y, word.along.x)] + word.at
        return corners

    @property  # type: ignore[misc]
    def bounds(self) -> Box | None:
        return np.zeros((2, 3))

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        """The frame puts each view's lines and glyphs in place of these."""
        walk = replace(walk, subject=self, material=ink(self.text_color), overlays=None)
        for figure in ("shape", "glyphs"):
            yield Piece(_STAND_IN, replace(walk, figure=figure))


@lru_cache(maxsize=1024)
def _extent(text: str, size: float, font: tuple[Font, ...]) -> Vec2:
    return Text(text, size, font=font).extent


class Title(Guide):
    """The `text` at the top of a view. Assign it, or just its text, to `view.title`.

    Without a `text_color`, it is black or white to suit the background. `text_size` is in units,
    and `font` is as in `Text`.
    """

    text = Setting(as_text, "", "geometry")
    text_size = Setting(as_font_size, 16.0, "geometry")

    def __init__(
        self, text: str, *, text_size: float = 16.0, text_color: Any = None, font: Any = None
    ) -> None:
        self._assign(text=text, text_size=text_size, text_color=text_color, font=font)

    @property
    def headroom(self) -> float:
        """How much of the top of its view it takes."""
        return self.extent_of(self.text).y + 2 * GAP * self.text_size if self.text else 0

    def sketch(self, sight: Sight) -> Sketch:
        at = Vec2(sight.size.x / 2, sight.size.y - GAP * self.text_size)
        return Sketch((Word(self.text, at, NAMED["top"]),))


class ScaleBar(Guide):
    """A bar of a known `length` in the scene, written with its `unit`, at an `anchor` of the view.

    Without a length, it takes a round one that suits the zoom. In perspective, it holds at the
    depth of the middle of what is drawn. `text_size`, `text_color` and `font` are as in `Title`.
    """

    unit = Setting(as_text, "", "geometry")
    length = Setting(checks.optional(checks.positive), None, "geometry")
    anchor = Setting(as_anchor, NAMED["bottom_left"], "geometry")

    def __init__(
        self,
        unit: str = "",
        length: float | None = None,
        *,
        anchor: Any = "bottom_left",
        text_size: float = 13.0,
        text_color: Any = None,
        font: Any = None,
    ) -> None:
        self._assign(unit=unit, length=length, anchor=anchor)
        self._assign(text_size=text_size, text_color=text_color, font=font)

    @property
    def room(self) -> tuple[float, ...]:
        return 0, 0, 3 * (self.anchor.y == 0), 3 * (self.anchor.y == 1)

    def sketch(self, sight: Sight) -> Sketch:
        across = float((sight.extent[1] - sight.extent[0]) / np.linalg.norm(sight.matrix[0, :3]))
        if sight.perspective:
            box = sight.content()
            across *= 0 if box is None else sight.matrix[2] @ (*box.mean(axis=0), 1)
        if not 1e-300 < across < 1e300:
            return Sketch()
        length, em = self.length or round_below(across / 4), self.text_size
        text = f"{rounded(length, length / 1000, None)} {self.unit}".rstrip()
        half, tick = Vec2(length / across * sight.size.x / 2, 0), Vec2(0, TICK * em)
        block = Vec2(max(2 * half.x, self.extent_of(text).x), self.extent_of(text).y + tick.y)
        room = sight.size - block - (2 * em, 2 * em + sight.headroom)
        foot = room * self.anchor + (em + block.x / 2, em)
        ends = foot - half, foot + half
        lines = (ends, *((end, end + tick) for end in ends))
        return Sketch((Word(text, foot + tick, NAMED["bottom"]),), lines)


def _as_letters(label: str, value: Any) -> tuple[str, ...]:
    letters = checks.several(as_text)(label, list(value) if isinstance(value, str) else value)
    if len(letters) not in (2, 4, 6):
        raise BadValueError(
            f'{label} must name +X, -X, +Y, -Y, +Z and -Z, as "RLAPSI" does, or the first two or '
            f"four of them, not {brief(value)}."
        )
    return letters


class OrientationLetters(Guide):
    """Letters at the edges of a view, where the axes of its entity point.

    `letters` name +X, -X, +Y, -Y, +Z and -Z: by default a brain's right, left, anterior, posterior,
    superior and inferior. A map has "EWNS". `text_size`, `text_color` and `font` are as in `Title`.
    """

    letters = Setting(_as_letters, tuple("RLAPSI"), "geometry")

    def __init__(
        self,
        letters: Any = "RLAPSI",
        *,
        text_size: float = 13.0,
        text_color: Any = None,
        font: Any = None,
    ) -> None:
        self._assign(letters=letters, text_size=text_size, text_color=text_color, font=font)

    @property
    def room(self) -> tuple[float, ...]:
        return (1.8,) * 4

    def sketch(self, sight: Sight) -> Sketch:
        half = (sight.size - (0, sight.headroom)) / 2
        reach, words = half - (2 * GAP * self.text_size,) * 2, []
        for number, letter in enumerate(self.letters if min(reach) > 0 else ()):
            way = sight.matrix[:, number // 2] * (-1) ** number
            if np.hypot(*way[:2]) > 0.5 * np.linalg.norm(way):  # Else it lies along the gaze.
                toward = way[:2] / reach
                toward = Vec2.of((toward / abs(toward).max()).round(6).tolist())
                words.append(Word(letter, half + toward * reach, CENTER + toward / 2))
        return Sketch(tuple(words))
