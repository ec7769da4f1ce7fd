"""The boids example: its simulation, its frames, and a k-d tree beside a grid."""

from __future__ import annotations

import runpy
import statistics
from functools import partial
from pathlib import Path

import numpy as np

import ecsgl as eg
from benchmarks import timing
from benchmarks.changes import SIZE
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

EXAMPLE = Path(__file__).parents[2] / "examples" / "boids.py"


def grid_pairs(points: np.ndarray, radius: float) -> np.ndarray:
    """The rival: points sorted by cell, so that three cells along z are one run of them."""
    cells = ((points - points.min(axis=0)) // radius).astype(np.intp) + 1
    _, ny, nz = cells.max(axis=0) + 2
    keys = cells @ (ny * nz, nz, 1)
    order = keys.argsort()
    keys, columns, rows = keys[order], points[order].T.copy(), np.arange(len(points))
    firsts = np.concatenate([[0], np.bincount(keys, minlength=keys[-1] + (ny + 2) * nz).cumsum()])
    found = []
    for shift in (0, nz, (ny - 1) * nz, ny * nz, (ny + 1) * nz):  # Half of the nine runs.
        starts = firsts[keys + shift - 1] if shift else rows + 1
        counts = firsts[keys + shift + 2] - starts
        a = rows.repeat(counts)
        b = np.arange(len(a)) + (starts - counts.cumsum() + counts).repeat(counts)
        near = sum((axis.repeat(counts) - axis.take(b)) ** 2 for axis in columns) <= radius**2
        found.append((a[near], b[near]))
    return order[np.hstack(found)]


def run(n: int) -> Rows:
    example, full = runpy.run_path(str(EXAMPLE)), n >= DEFAULT_N
    tick, sight = 1 / example["RATE"], example["SIGHT"]
    with eg.App(size=SIZE, headless=True, samples=1, fixed_rate=example["RATE"]) as app:
        example["build"](app, 5 * n)
        app.step((30 if full else 1) * tick)  # Until the flock has found its spacing.
        with app.world.query(eg.Transform, eg.Velocity) as (t, _):
            points = t.position.copy()
        pairs = len(eg.Neighbors(points).pairs(sight))
        assert grid_pairs(points, sight).shape[1] == pairs, "The grid and the tree disagree."

        def frame(dt: float, *, render: bool = True) -> None:
            app.step(dt, render)
            app.finish()

        def between_ticks() -> float:
            frame(tick * (1.25 - app.clock.fraction))
            return timing.milliseconds(partial(frame, tick / 4))

        def of_systems(*names: str) -> float:
            frame(tick, render=False)
            return 1000 * sum(app.stats.systems[name] for name in names)

        rivals = {
            "tick: flocking": partial(of_systems, "flock"),
            "tick: Velocity, FaceVelocity": partial(
                of_systems, "ecsgl.Velocity", "ecsgl.FaceVelocity"
            ),
            "frame between ticks": between_ticks,
            "tick and frame": partial(timing.milliseconds, partial(frame, tick)),
            "pairs by k-d tree": partial(
                timing.milliseconds, lambda: eg.Neighbors(points).pairs(sight)
            ),
            "pairs by grid": partial(timing.milliseconds, partial(grid_pairs, points, sight)),
        }
        times = timing.interleave(rivals, timing.ROUNDS if full else 1)
    return {label: {"ms": statistics.median(ms), "pairs": pairs} for label, ms in times.items()}
