"""A HUD that shows a new string in every frame: time and memory stay flat."""

from __future__ import annotations

import statistics
import time

import ecsgl as eg
from benchmarks.changes import SIZE
from benchmarks.studies import Rows

PARTS = 5


def run(n: int) -> Rows:
    rows: Rows = {}
    share = max(1, n // PARTS)
    with eg.App(size=SIZE, headless=True, samples=1) as app:
        app.world.spawn(text := eg.Text("Score 0123456789"), eg.Hud("top_left"))
        app.step()

        def frame(number: int) -> float:
            start = time.perf_counter()
            text.text = f"Score {37 * number:06}"
            app.step()
            app.finish()
            return 1000 * (time.perf_counter() - start)

        for first in range(0, PARTS * share, share):
            rows[f"strings {first + 1:,} to {first + share:,}"] = {
                "ms": statistics.median(map(frame, range(first, first + share))),
                "atlas bytes": app.cache.atlas_bytes,
                "cache bytes": app.stats.gpu_bytes,
                "cache entries": len(app.cache),
            }
    return rows
