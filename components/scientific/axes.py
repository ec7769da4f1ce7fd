"""Axes with ticks, along the edges of a box."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np

from ecsgl.components.scientific.guides import GAP, TICK, Guide, Sight, Sketch, Word
from ecsgl.components.scientific.ticks import Tick, as_format, round_ticks
from ecsgl.components.two_d.anchors import CENTER
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.tracked import Setting
from ecsgl.maths.linalg import CORNERS, Box, Floats, box_corners
from ecsgl.maths.rows import read_only
from ecsgl.maths.vectors import Vec2
from ecsgl.text.typesetting import as_text

_BEST_SIDE = np.array([-0.2, -1])  # Below the box, or else left of it.
_SHORTEST, _SPACING = 2, 3  # In ems: of an axis that is drawn, and of its ticks.


def _as_titles(label: str, value: Any) -> tuple[str, ...]:
    if len(titles := checks.several(as_text)(label, value)) != 3:
        raise BadValueError(f'{label} must be three texts, as ("x", "y", "z"), not {brief(value)}.')
    return titles


def _as_box(label: str, value: Any) -> Box:
    corners = checks.all_finite(label, checks.numbers(label, value, (2, 3)))
    return read_only(np.sort(corners.astype(float), axis=0))


class Axes(Guide):
    """Three axes with ticks, numbers and `titles`, on the outer edges of a box as a view sees it.

    The `box` is (low corner, high corner) in its entity's own space, or else that around all that
    the view draws. `format` writes the numbers, as ".1f" does. `text_size`, `text_color` and `font`
    are as in `Title`.
    """

    box = Setting(checks.optional(_as_box), None, "geometry")
    titles = Setting(_as_titles, ("x", "y", "z"), "geometry")
    format = Setting(checks.optional(as_format), None, "geometry")

    def __init__(
        self,
        box: Any = None,
        titles: Any = ("x", "y", "z"),
        *,
        format: str | None = None,
        text_size: float = 13.0,
        text_color: Any = None,
        font: Any = None,
    ) -> None:
        self._assign(box=box, titles=titles, format=format)
        self._assign(text_size=text_size, text_color=text_color, font=font)

    @property
    def room(self) -> tuple[float, ...]:
        return 7, 5.5, 4, 1

    def sketch(self, sight: Sight) -> Sketch:
        if (box := sight.content() if self.box is None else self.box) is None:
            return Sketch()
        corners, em = box_corners(box), self.text_size
        places, words, lines = sight.project(corners), list[Word](), list[tuple[Vec2, Vec2]]()
        titles = []
        for axis in range(3):
            if not (edge := _outer_edge(places, axis, _SHORTEST * em)):
                continue
            pair, out = edge
            ends = places[pair]
            most = min(round(np.hypot(*(ends[1] - ends[0])) / (_SPACING * em)), 12)
            for ticks in round_ticks(*box[:, axis].tolist(), most, self.format):
                feet, numbers = self._numbers(sight, corners[pair], ticks, out)
                if len(self._apart(numbers)) == len(numbers):
                    break
            words += numbers
            if numbers and np.isfinite(middle := sight.distort(ends.mean(axis=0))).all():
                depth = max(self.extent_of(one.text).dot(Vec2.of(map(abs, out))) for one in numbers)
                beyond = out * (depth + (TICK + 2 * GAP) * em) + middle.tolist()
                titles.append(_title(self.titles[axis], beyond, out))
            lines += sight.lines(ends)
            lines += [(foot, foot + out * (TICK * em)) for foot in feet]
        return Sketch((*self._apart(words), *titles), tuple(lines))

    def overhang(self, sight: Sight, box: Box) -> Floats:
        """How far its text reaches past its box in a view, in the order and the ems of `room`."""
        places = sight.project(box_corners(box))
        ink = np.vstack([places, *map(self.corners_of, self.sketch(sight).words)])
        sides = places.min(axis=0) - ink.min(axis=0), ink.max(axis=0) - places.max(axis=0)
        ems: Floats = np.column_stack(sides).ravel() / self.text_size + 2 * GAP
        return ems if np.isfinite(ems).all() else np.array(self.room)

    def _numbers(
        self, sight: Sight, edge: Floats, ticks: list[Tick], out: Vec2
    ) -> tuple[list[Vec2], list[Word]]:
        """Where the ticks meet their edge, and their numbers."""
        points = edge[0] + np.outer([tick.at for tick in ticks], edge[1] - edge[0])
        places = sight.distort(sight.project(points))
        shown = np.isfinite(places[:, 0])
        feet = list(map(Vec2.of, places[shown].tolist()))
        away = out * ((TICK + GAP) * self.text_size)
        pairs = zip(compress(ticks, shown), feet, strict=True)
        return feet, [_beside(tick.text, foot + away, out) for tick, foot in pairs]

    def _apart(self, words: list[Word]) -> list[Word]:
        """Those that keep clear of the earlier ones."""
        kept: dict[Word, tuple[Vec2, Vec2]] = {}
        for word in words:
            size = self.extent_of(word.text)
            low = word.at - size * word.anchor
            high = low + Vec2(size.x + 2 * GAP * self.text_size, 0.9 * self.text_size)
            if not any(min(*(high - a), *(b - low)) > 0 for a, b in kept.values()):
                kept[word] = low, high
        return list(kept)


def _beside(text: str, at: Vec2, out: Vec2) -> Word:
    """It lies on the side of a point that `out` points to."""
    return Word(text, at, CENTER - Vec2.of(min(max(2 * way, -1), 1) for way in out) / 2)


def _title(text: str, at: Vec2, out: Vec2) -> Word:
    """It reads along its axis, and is never upside down."""
    up = out if out.y > 1e-3 or (out.y > -0.3 and out.x < 0) else -out
    return Word(text, at, Vec2(0.5, float(up != out)), Vec2(up.y, -up.x))


def _outer_edge(places: Floats, axis: int, least: float) -> tuple[list[int], Vec2] | None:
    """Two corners along an axis that have all the others on one side, and the way outward."""
    best, found = -np.inf, None
    for pair in zip(*(np.flatnonzero(CORNERS[:, axis] == end) for end in (0, 1)), strict=True):
        along = places[pair[1]] - places[pair[0]]
        if least <= (length := np.hypot(*along)) < 1e5:
            for out in along[::-1] * np.array([(1, -1), (-1, 1)]) / length:
                if out @ _BEST_SIDE > best and np.nanmax((places - places[pair[0]]) @ out) < 0.01:
                    best, found = out @ _BEST_SIDE, (list(pair), Vec2.of(out.round(6).tolist()))
    return found
