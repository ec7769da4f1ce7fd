"""A legend for a palette."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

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


class ColorBar(Drawable):
    """A palette's colours with their values, centred on its entity; upright if taller than wide.

    It follows its source. Give it the `Overlay` or the `Volume` if the range is the data's.
    `source` may also be a `Palette`. `size` is the bar's, and `text_size` that of its `title` and
    numbers. On a `Hud` at an edge of the view, it lies inside that edge, with all its text.
    """

    source = Setting(_as_source, None, "geometry")
    size = Setting(_as_size, None, "geometry")
    title = Setting(checks.text, "", "geometry")
    text_size = Setting(checks.positive, 13.0, "geometry")

    def __init__(
        self, source: Any, size: Any = (240, 14), *, title: str = "", text_size: float = 13.0
    ) -> None:
        self.source, self.size, self.title, self.text_size = source, size, title, text_size

    planar = True

    def build(self, state: State) -> list[Drawable]:
        source, (width, height) = self.source, self.size
        palette = source if isinstance(source, Palette) else source.palette
        if palette.lookup.kind == "labels":
            labels = list(palette.colors)[:MOST_LABELS]
            bands = [(i / len(labels), (i + 1) / len(labels), v, v) for i, v in enumerate(labels)]
            ticks = [((start + stop) / 2, value) for start, stop, value, _ in bands]
        else:
            ((low, high),) = palette.spans(
                [(0, 1) if isinstance(source, Palette) else source.value_range]
            )
            bands = [(0, 1, low, high)]
            room = max(width, height) / (self.text_size * (3 if height > width else 4))
            ticks = [
                ((value - low) / (high - low), value) for value in _round_values(low, high, room)
            ]

        def place(along: float, across: float) -> Vec2:
            x, y = (across, along) if height > width else (along, 1 - across)
            return Vec2((x - 0.5) * width, (y - 0.5) * height)

        corners = [
            place(along, side)
            for start, stop, *_ in bands
            for along, side in ((start, 0), (stop, 0), (stop, 1), (start, 1))
        ]
        values = [value for *_, first, last in bands for value in (first, last, last, first)]
        bar = Mesh(
            corners,
            np.arange(len(corners)).reshape(-1, 4),
            colors=np.tile((0.25,) * 3, (len(corners), 1)),
        )
        anchor, away = ("left", (_GAP, 0)) if height > width else ("top", (0, -_GAP))
        return [
            Painted(bar, overlays=Overlays(Overlay(values, palette))),
            *(
                Text(f"{value:g}", self.text_size, anchor=anchor, offset=place(at, 1) + away)
                for at, value in ticks
            ),
            Text(
                self.title,
                self.text_size,
                anchor="bottom",
                offset=(0, height / 2 + _GAP + (height > width) * self.text_size / 2),
            ),
        ]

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
