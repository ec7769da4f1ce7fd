"""Saving, loading and restoring entities, beside spawning them in one batch."""

from __future__ import annotations

import gc
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import ecsgl as eg
from benchmarks.studies import Rows

DIFFERING = 100


def run(n: int) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "world.ecsgl")
        measure(10, path)  # Imports are no part of it.
        return {f"{count:,} entities": measure(count, path) for count in (10 * n, 100 * n)}


def measure(count: int, path: Path) -> dict[str, float]:
    places = np.random.default_rng(0).uniform(-50, 50, (count, 3))
    parts = eg.Transform.many(position=places), eg.Tint(), eg.Mesh.cube(), eg.Material("gold")
    world, loaded = eg.World(), []
    spawn = timed(partial(world.spawn_batch, count, *parts))
    save = timed(partial(world.save, path))
    load = timed(lambda: loaded.append(eg.World.load(path)))
    loaded.pop().close()
    snapshot = world.snapshot()

    def restore(source: eg.Snapshot | Path) -> float:
        for entity in range(1, count + 1, max(1, count // DIFFERING)):
            world.get(entity, eg.Transform).x += 1
        return timed(partial(world.restore, source))

    figures = {
        "spawn_batch, ms": spawn,
        "save / spawn_batch": save / spawn,
        "load / spawn_batch": load / spawn,
        f"restore {DIFFERING} / load": min(restore(snapshot) for _ in range(3)) / load,
        "from the file / load": restore(path) / load,
        "bytes each": path.stat().st_size / count,
    }
    world.close()
    return figures


def timed(job: Callable[[], object]) -> float:
    """Milliseconds of CPU."""
    gc.collect()
    start = time.process_time()
    job()
    return max(1000 * (time.process_time() - start), 1e-3)
