"""The frame's statistics, stamped over the picture. They are no part of the world."""

from __future__ import annotations

import time

import numpy as np

from ecsgl.core.stats import Stats
from ecsgl.imaging.pixels import Bytes
from ecsgl.windows.window import Window

_PERIOD = 0.25  # Seconds between updates: faster, the figures could not be read.
_SIZE, _MARGIN, _BACKING = 13, 8, 20


class StatsOverlay:
    def __init__(self) -> None:
        self.shown = False
        self.key: str | None = "f3"
        self._frames = 0
        self._since: float | None = None

    def update(self, stats: Stats, windows: list[Window]) -> None:
        """Call it once a step, with the step before's statistics."""
        if not self.shown:
            for window in windows if self._since is not None else ():
                window.targets.stamp.set(None)
            self._since = None
            return
        now, since = time.perf_counter(), self._since
        self._frames += 1
        if since is None or now - since >= _PERIOD:
            pace = "" if since is None else f"{self._frames / (now - since):.0f} frames a second\n"
            for window in windows:
                panel = _panel(pace + stats.summary(), window.pixel_ratio)
                window.targets.stamp.set((panel[::-1].tobytes(), (panel.shape[1], len(panel))))
            self._frames, self._since = 0, now


def _panel(lines: str, pixel_ratio: float) -> Bytes:
    from ecsgl.components.two_d.text import Text
    from ecsgl.text.fonts import glyph_image

    size, margin = _SIZE * pixel_ratio, round(_MARGIN * pixel_ratio)
    text = Text(lines, size)
    width, height = (int(side) + 2 * margin for side in text.extent)
    grey = np.full((height, width), _BACKING, np.uint8)
    glyphs, pens, _ = text.typeset
    for (font, glyph), (x, y) in zip(glyphs, pens.round().astype(int) + margin, strict=True):
        coverage, left, top = glyph_image(font, glyph, size)
        under = grey[y - top :, x + left :][: len(coverage), : coverage.shape[1]]
        np.maximum(under, coverage[: len(under), : under.shape[1]], out=under)
    return np.dstack([grey, grey, grey, np.full_like(grey, 255)])
