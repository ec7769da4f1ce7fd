"""A legend for a palette."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.compounds import Painted
from ecsgl.components.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh import Mesh
from ecsgl.components.overlays import Overlay, Overlays
from ecsgl.components.palette import Palette
from ecsgl.components.text import Text
from ecsgl.components.view_state import State
from ecsgl.components.volume import Volume
from ecsgl.core import checks, maths
from ecsgl.core.errors import BadTypeError, brief
from ecsgl.core.tracking import Setting
from ecsgl.core.vectors import Vec2, floats

MOST_LABELS = 32
_GAP, _MARGIN = 4, 8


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
    """

    planar = True
    source = Setting(_as_source, None, "geometry")
    size = Setting(_as_size, None, "geometry")
    title = Setting(checks.text, "", "geometry")
    text_size = Setting(checks.positive, 13.0, "geometry")

    def __init__(
        self, source: Any, size: Any = (240, 14), *, title: str = "", text_size: float = 13.0
    ) -> None:
        self.source, self.size, self.title, self.text_size = source, size, title, text_size

    def build(self, state: State) -> list[Drawable]:
        palette = self.source if isinstance(self.source, Palette) else self.source.palette
        bands, ticks = self._scale(palette)
        anchor, away = ("left", (_GAP, 0)) if self._upright else ("top", (0, -_GAP))
        numbers = [
            Text(f"{value:g}", self.text_size, anchor=anchor, offset=self._place(at, 1) + away)
            for at, value in ticks
        ]
        above = self.size.y / 2 + _GAP + self._upright * self.text_size / 2
        title = Text(self.title, self.text_size, anchor="bottom", offset=(0, above))
        return [self._bar(bands, palette), *numbers, title]

    @property
    def _upright(self) -> bool:
        return self.size.y > self.size.x

    def _scale(self, palette: Palette) -> tuple[list[_Band], list[tuple[float, float]]]:
        """Its bands, and the place along it and the value of each number that it shows."""
        if palette.lookup.kind == "labels":
            labels = list(palette.colors)[:MOST_LABELS]
            bands = [
                _Band(i / len(labels), (i + 1) / len(labels), v, v) for i, v in enumerate(labels)
            ]
            return bands, [((band.start + band.stop) / 2, band.first) for band in bands]
        data = (0, 1) if isinstance(self.source, Palette) else self.source.value_range
        ((low, high),) = palette.spans([data])
        values = _round_values(
            low, high, max(self.size) / (self.text_size * (3 if self._upright else 4))
        )
        return [_Band(0, 1, low, high)], [((value - low) / (high - low), value) for value in values]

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
        box = maths.union([piece.mesh.bounds for piece in pieces])
        block = None if box is None else np.add(box, [[-_MARGIN], [_MARGIN]])
        return (replace(piece, walk=replace(piece.walk, block=block)) for piece in pieces)


def _round_values(first: float, last: float, most: float) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, between two values."""
    low, high = sorted((first, last))
    least = (high - low) / max(most, 2)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    return [
        step * n for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]
