"""The colour bar: a legend for a palette."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import count, pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.ink import BACKING, ink, paper
from ecsgl.components.scientific.overlays import Overlay, Overlays
from ecsgl.components.scientific.palette import Palette
from ecsgl.components.scientific.ticks import (
    Tick,
    as_format,
    formatted,
    log_ticks,
    round_ticks,
    rounded,
)
from ecsgl.components.scientific.volume import Volume
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.shapes import Polygon
from ecsgl.components.two_d.text import Text, as_fonts
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import as_color
from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2, floats

MOST_LABELS = 32
_TICK, _GAP, _PADDING, _MARGIN = 4, 4, 6, 4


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


def _as_ticks(label: str, value: Any) -> tuple[float, ...] | Mapping[float, str]:
    if not isinstance(value, Mapping):
        return checks.several(checks.finite)(label, value)
    pairs = value.items()
    return MappingProxyType({checks.finite(label, at): checks.text(label, t) for at, t in pairs})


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
    Without one, the text is black or white to suit each view's background. `ticks` is a list of
    values, or a dict of their texts; without it, the ends, the threshold and round numbers are
    marked. `format` writes the numbers, as ".1f" or "{:.0%}" does. `font` is as in `Text`.
    """

    planar = True
    source = Setting(_as_source, None, "geometry")
    size = Setting(_as_size, None, "geometry")
    title = Setting(checks.text, "", "geometry")
    text_size = Setting(checks.positive, 13.0, "geometry")
    text_color = Setting(checks.optional(as_color), None, "geometry")
    font = Setting(as_fonts, None, "geometry")
    ticks = Setting(checks.optional(_as_ticks), None, "geometry")
    format = Setting(checks.optional(as_format), None, "geometry")

    def __init__(
        self,
        source: Any,
        size: Any = (240, 14),
        *,
        title: str = "",
        text_size: float = 13.0,
        text_color: Any = None,
        font: Any = None,
        ticks: Any = None,
        format: str | None = None,
    ) -> None:
        self.source, self.size, self.title, self.text_size = source, size, title, text_size
        self._assign(text_color=text_color, font=font, ticks=ticks, format=format)

    def build(self, state: State) -> list[Drawable]:
        palette = self.source if isinstance(self.source, Palette) else self.source.palette
        bands, ticks = (self._labels if palette.lookup.kind == "labels" else self._numbers)(palette)
        anchor, away = ("left", (_TICK + _GAP, 0)) if self._upright else ("top", (0, -_TICK - 1))
        texts = [
            self._text(number, anchor=anchor, offset=self._place(at, 1) + away)
            for at, number in ticks
            if number
        ]
        if self.title:
            above = self.size.y / 2 + _GAP + self._upright * self.text_size / 2
            texts.append(self._text(self.title, anchor="bottom", offset=(0, above)))
        pen = ink(self.text_color)
        marks = [self._axis([at for at, _ in ticks]), *texts]
        return [self._panel(texts), self._bar(bands, palette), *(Painted(m, pen) for m in marks)]

    def _text(self, text: str, **place: Any) -> Text:
        return Text(text, self.text_size, font=self.font, **place)

    @property
    def _upright(self) -> bool:
        return self.size.y > self.size.x

    def _labels(self, palette: Palette) -> tuple[list[_Band], list[Tick]]:
        """A band for each label, or for each in `ticks`, and as many names as have room."""
        labels = list(palette.colors)
        names: Mapping[Any, str] = palette.names or {}
        if self.ticks:
            labels = [label for label in labels if label in self.ticks] or labels
            names = self.ticks if isinstance(self.ticks, Mapping) else names
        labels = labels[: max(MOST_LABELS, int(max(self.size) / self.text_size))] or [0]
        bands = [_Band(i / len(labels), (i + 1) / len(labels), v, v) for i, v in enumerate(labels)]
        texts = [
            names.get(v) or (formatted(v, self.format) if self.format else str(v)) for v in labels
        ]
        ticks = [Tick((i + 0.5) / len(labels), text) for i, text in enumerate(texts)]
        return bands, next(ticks[::n] for n in count(1) if self._have_room(ticks[::n], 0.3))

    def _numbers(self, palette: Palette) -> tuple[list[_Band], list[Tick]]:
        """The ends and the threshold, and between them as many round numbers as have room."""
        source: Any = getattr(self.source, "source", None) or self.source  # An overlay's volume.
        ((first, last),) = palette.spans_of(None if isinstance(source, Palette) else source.steps)
        log, spec = palette.is_log, self.format
        scaled: Any = math.log10 if log else Fraction

        def place(value: float) -> float:
            if not min(first, last) <= value <= max(first, last):
                return math.nan
            return float((scaled(value) - scaled(first)) / (scaled(last) - scaled(first)))

        def ticks_at(values: Iterable[float], finer: float = 1) -> list[Tick]:
            inside = [(at, value) for value in values if not math.isnan(at := place(value))]
            return [
                Tick(at, rounded(v, (v if log else last - first) / finer, spec)) for at, v in inside
            ]

        edges = [edge for edge in palette.hidden if palette.threshold is not None]
        bands = [_Band(0, 1, first, last)]
        if isinstance(self.ticks, Mapping):
            named = (Tick(place(value), text) for value, text in self.ticks.items())
            return bands, [tick for tick in named if not math.isnan(tick.at)]
        if self.ticks is not None:
            return bands, ticks_at(self.ticks, finer=1000)
        marked = ticks_at([first, last])
        for tick in ticks_at(edges):
            if tick not in marked:  # Without room for its number, it has its mark still.
                marked.append(tick if self._clears(tick, marked, 0.3) else Tick(tick.at, ""))
        most = max(self.size) / (2.5 * self.text_size)
        choices = (log_ticks if log else round_ticks)(first, last, most, spec)
        between = next((one for one in choices if self._have_room(one, 1)), [])
        between = [tick for tick in between if tick.text not in {text for _, text in marked}]
        return bands, sorted(marked + [tick for tick in between if self._clears(tick, marked, 1)])

    def _have_room(self, ticks: list[Tick], ems: float) -> bool:
        """Whether they differ, and the longest of them could stand at each."""
        longest = max((tick.text for tick in ticks), key=len, default="")
        return all(
            a.text != b.text and self._clears(Tick(a.at, longest), [Tick(b.at, longest)], ems)
            for a, b in pairwise(ticks)
        )

    def _clears(self, tick: Tick, others: list[Tick], ems: float) -> bool:
        """Whether its text keeps so many ems from each of theirs."""

        def needed(other: Tick) -> float:
            if self._upright:
                return self.text_size * max(1, 1.2 * ems)
            widths = (self._text(one.text).extent.x for one in (tick, other))
            return sum(widths) / 2 + ems * self.text_size

        length = max(self.size)
        return all(abs(o.at - tick.at) * length >= needed(o) for o in others)

    def _panel(self, texts: list[Text]) -> Drawable:
        corners = [self.size / 2, self.size / -2]
        corners += [t.top_left() + t.extent * side for t in texts for side in ((0, 0), (1, -1))]
        (left, bottom), (right, top) = np.floor(np.min(corners, 0)), np.ceil(np.max(corners, 0))
        centres = np.repeat([(right, top), (left, top), (left, bottom), (right, bottom)], 7, axis=0)
        angles = np.radians(np.add.outer((0, 90, 180, 270), np.linspace(0, 90, 7))).ravel()
        outline = centres + _PADDING * np.column_stack([np.cos(angles), np.sin(angles)])
        return Painted(Polygon(outline), paper(self.text_color))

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
        return Painted(Mesh(corners, quads), BACKING, overlays=Overlays(Overlay(values, palette)))

    def _place(self, along: float, across: float) -> Vec2:
        x, y = (across, along) if self._upright else (along, 1 - across)
        return Vec2(x - 0.5, y - 0.5) * self.size

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        pieces = list(super()._pieces(walk))
        box = linalg.union([piece.mesh.bounds for piece in pieces])
        block = None if box is None else np.add(box, [[-_MARGIN], [_MARGIN]])
        return (replace(piece, walk=replace(piece.walk, block=block)) for piece in pieces)
