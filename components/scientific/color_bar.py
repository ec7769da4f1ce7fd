"""The colour bar: a legend for a palette."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.overlays import Overlay, Overlays
from ecsgl.components.scientific.palette import Palette
from ecsgl.components.scientific.volume import Volume
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.shapes import Polygon
from ecsgl.components.two_d.text import Text
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import WHITE, as_color
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2, floats

MOST_LABELS = 32
_TICK, _GAP, _PADDING, _MARGIN = 4, 4, 6, 4
_PANEL_ALPHA = 0.98


def _as_source(label: str, value: Any) -> Palette | Overlay | Volume:
    palette = value.palette if isinstance(value, Overlay | Volume) else value
    if not isinstance(palette, Palette) or palette.channels != 1:
        raise BadTypeError(
            f"{label} must be a one-dimensional Palette, or an Overlay or a Volume that has one, "
            f"not {brief(value)}."
        )
    return value  # type: ignore[no-any-return]


def _as_size(label: str, value: Any) -> Vec2:
    return Vec2.of(
        checks.positive(label, side) for side in floats(label, value, (2,), "(width, height)")
    )


_Tick = tuple[float, str]  # A place along the bar, from 0 to 1, and its number.


class _Band(NamedTuple):
    """A stretch of the bar, from 0 to 1 along it, and the values at its two ends."""

    start: float
    stop: float
    first: float
    last: float


class ColorBar(Drawable):
    """A palette's colours with their values, centred on its entity; upright if taller than wide.

    It follows its source. Give it the `Overlay` or the `Volume` if the range is the data's.
    `source` may also be a `Palette`. `size` is the bar's, and `text_size` that of its `title` and
    numbers. On a `Hud` at an edge of the view, it lies inside that edge, with all its text.
    It has a panel behind it, which is black or white, whichever sets off `text_color`.
    """

    planar = True
    source = Setting(_as_source, None, "geometry")
    size = Setting(_as_size, None, "geometry")
    title = Setting(checks.text, "", "geometry")
    text_size = Setting(checks.positive, 13.0, "geometry")
    text_color = Setting(as_color, WHITE, "geometry")

    def __init__(
        self,
        source: Any,
        size: Any = (240, 14),
        *,
        title: str = "",
        text_size: float = 13.0,
        text_color: Any = "white",
    ) -> None:
        self.source, self.size, self.title, self.text_size = source, size, title, text_size
        self.text_color = text_color

    def build(self, state: State) -> list[Drawable]:
        palette = self.source if isinstance(self.source, Palette) else self.source.palette
        bands, ticks = self._scale(palette)
        anchor, away = ("left", (_TICK + _GAP, 0)) if self._upright else ("top", (0, -_TICK - 1))
        texts = [
            Text(number, self.text_size, anchor=anchor, offset=self._place(at, 1) + away)
            for at, number in ticks
        ]
        if self.title:
            above = self.size.y / 2 + _GAP + self._upright * self.text_size / 2
            texts.append(Text(self.title, self.text_size, anchor="bottom", offset=(0, above)))
        ink = Material(self.text_color, lit=False)
        marks = [self._axis([at for at, _ in ticks]), *texts]
        return [self._panel(texts), self._bar(bands, palette), *(Painted(m, ink) for m in marks)]

    @property
    def _upright(self) -> bool:
        return self.size.y > self.size.x

    def _scale(self, palette: Palette) -> tuple[list[_Band], list[_Tick]]:
        """Its bands, and as many numbers as have room."""
        if palette.lookup.kind == "labels":
            labels = list(palette.colors)[:MOST_LABELS]
            bands = [
                _Band(i / len(labels), (i + 1) / len(labels), v, v) for i, v in enumerate(labels)
            ]
            ticks = [((band.start + band.stop) / 2, str(band.first)) for band in bands]
            return bands, next(ticks[::n] for n in count(1) if self._have_room(ticks[::n], 0.3))
        data = (0, 1) if isinstance(self.source, Palette) else self.source.value_range
        ((low, high),) = palette.spans([data])
        most = max(self.size) / (2.5 * self.text_size)
        choices = _round_ticks(low, high, most)
        ticks = next((one for one in choices if self._have_room(one, 1)), choices[-1])
        return [_Band(0, 1, low, high)], ticks

    def _have_room(self, ticks: list[_Tick], ems: float) -> bool:
        if len(ticks) < 2:
            return True
        longest = Text(max((number for _, number in ticks), key=len), self.text_size)
        needed = self.text_size if self._upright else longest.extent.x + ems * self.text_size
        return abs(ticks[1][0] - ticks[0][0]) * max(self.size) >= needed

    def _panel(self, texts: list[Text]) -> Drawable:
        corners = [self.size / 2, self.size / -2]
        corners += [t.top_left() + t.extent * side for t in texts for side in ((0, 0), (1, -1))]
        (left, bottom), (right, top) = np.floor(np.min(corners, 0)), np.ceil(np.max(corners, 0))
        centres = np.repeat([(right, top), (left, top), (left, bottom), (right, bottom)], 7, axis=0)
        angles = np.radians(np.add.outer((0, 90, 180, 270), np.linspace(0, 90, 7))).ravel()
        outline = centres + _PADDING * np.column_stack([np.cos(angles), np.sin(angles)])
        level = float(np.dot(self.text_color[:3], (0.3, 0.6, 0.1)) < 0.45)
        return Painted(Polygon(outline), Material((level, level, level, _PANEL_ALPHA), lit=False))

    def _axis(self, places: list[float]) -> Mesh:
        """A line along the bar, which shows where a dark or a clear end is, and the ticks."""
        length, width = max(self.size), min(self.size)
        starts = [min(math.floor(at * length), length - 1) for at in places]
        boxes = [(0, length, 0, 1), *((start, start + 1, 1, _TICK) for start in starts)]
        corners = [
            self._place(along / length, 1 + out / width)
            for start, stop, near, far in boxes
            for along, out in ((start, near), (stop, near), (stop, far), (start, far))
        ]
        return Mesh(corners, np.arange(len(corners)).reshape(-1, 4))

    def _bar(self, bands: list[_Band], palette: Palette) -> Drawable:
        corners = [
            self._place(along, side)
            for start, stop, *_ in bands
            for along, side in ((start, 0), (stop, 0), (stop, 1), (start, 1))
        ]
        values = [value for *_, first, last in bands for value in (first, last, last, first)]
        quads = np.arange(len(corners)).reshape(-1, 4)
        mesh = Mesh(corners, quads, colors=np.full((len(corners), 3), 0.25))
        return Painted(mesh, overlays=Overlays(Overlay(values, palette)))

    def _place(self, along: float, across: float) -> Vec2:
        x, y = (across, along) if self._upright else (along, 1 - across)
        return Vec2(x - 0.5, y - 0.5) * self.size

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        pieces = list(super()._pieces(walk))
        box = linalg.union([piece.mesh.bounds for piece in pieces])
        block = None if box is None else np.add(box, [[-_MARGIN], [_MARGIN]])
        return (replace(piece, walk=replace(piece.walk, block=block)) for piece in pieces)


def _round_ticks(first: float, last: float, most: float) -> list[list[_Tick]]:
    """Ever fewer multiples of 1, 2 or 5 times a power of ten, down to two of them."""
    start, reach = Fraction(first), Fraction(last) - Fraction(first)
    low, high = sorted((start, start + reach))
    slack = min(abs(reach) / 1000, max(-low, high) / 10**7)  # 0.3 is seldom quite 0.3.
    power = len(str(abs(reach.numerator))) - len(str(reach.denominator)) - 3
    choices = []
    for exponent, factor in ((power + i, factor) for i in range(5) for factor in (1, 2, 5)):
        step = factor * Fraction(10) ** exponent
        first_multiple, beyond = math.ceil((low - slack) / step), (high + slack) // step + 1
        if beyond - first_multiple >= 2:
            choices.append((step, factor, exponent, range(first_multiple, beyond)))
    sparse = [one for one in choices if abs(reach) / one[0] <= most] or choices[-1:]
    ticks = [
        [
            (min(max(float((n * step - start) / reach), 0), 1), _text(n * factor, exponent))
            for n in ns
        ]
        for step, factor, exponent, ns in sparse
    ]
    return [*ticks, [ticks[-1][0], ticks[-1][-1]]]


def _text(digits: int, exponent: int) -> str:
    """With every digit that counts. An exponent is for what would otherwise be mostly zeros."""
    number = Decimal(f"{digits}e{exponent}").normalize(Context(prec=40))
    plain = number.adjusted() >= -4 if exponent < 6 else not digits
    return format(number, "f" if plain else "e")
