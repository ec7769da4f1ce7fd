"""Render jobs: frames a second in this process, and on 1 and 2 warm worker processes."""

from __future__ import annotations

import multiprocessing
import statistics
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import numpy as np

import ecsgl as eg
from benchmarks.changes import SIZE, terrain
from benchmarks.studies import Rows
from benchmarks.timing import interleave, ratio


def shoot(app: eg.App, angle: float) -> np.ndarray:
    app.view.look_at((np.sin(angle), 1, np.cos(angle)))
    app.view.fit()
    return app.window.read()


def run(n: int) -> Rows:
    world = eg.World()
    world.spawn(terrain(n))
    angles = np.linspace(0, 2 * np.pi, max(2, n // 200))

    def rate(executor: Executor | None) -> float:
        start = time.perf_counter()
        eg.render_map(shoot, angles, executor=executor, world=world, size=SIZE, samples=1)
        return len(angles) / (time.perf_counter() - start)

    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as one, ProcessPoolExecutor(2, spawn) as two:
        executors = {"this process": None, "1 worker": one, "2 workers": two}
        rivals = {name: partial(rate, executor) for name, executor in executors.items()}
        first = interleave(rivals, rounds=1)  # It starts the workers, and fills their caches.
        warm = interleave(rivals, rounds=min(5, max(1, n // 1000)))
    return {
        name: {
            "frames/s": statistics.median(warm[name]),
            "against 1 worker": ratio(warm[name], warm["1 worker"]),
            "frames/s from cold": first[name][0],
        }
        for name in rivals
    }
