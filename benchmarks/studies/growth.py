"""Growth with the number of entities, on the CPU side."""

from __future__ import annotations

import gc
import statistics
import tracemalloc
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

import ecsgl as eg
from benchmarks import timing
from benchmarks.changes import SIZE
from benchmarks.studies import Rows

CPU_SIDE = True
CHURN = 200


def run(n: int) -> Rows:
    measure(10)  # Imports and compiling are not part of growth.
    return {f"{count:,} entities": measure(count) for count in (n // 10, n, 10 * n, 100 * n)}


def measure(count: int) -> dict[str, float]:
    places = np.random.default_rng(0).uniform(-50, 50, (count, 3))
    cube, figures = eg.Mesh.cube(), {}
    with stage() as app:
        world, newest = app.world, deque()

        def spawn() -> None:
            for place in places.tolist():
                world.spawn(eg.Transform(place), cube)

        def move() -> None:
            with world.query(eg.Transform, eg.Mesh) as (transforms, _):
                transforms.position += (0.001, 0, 0)
            app.step()

        def churn() -> None:
            while newest:
                world.despawn(newest.pop())
            newest.extend(world.spawn(eg.Transform((i / 9, 0, 0)), cube) for i in range(CHURN))
            app.step()

        figures["spawn one by one, ms"] = timed(spawn)
        figures["first frame, ms"] = timed(app.step)
        figures["all move, ms"] = timed(move, 7)
        figures["unchanged, ms"] = timed(app.step, 51)
        figures[f"{CHURN} come and go, ms"] = timed(churn, 21)
    with stage() as app:
        batch = partial(app.world.spawn_batch, count, eg.Transform.many(position=places), cube)
        figures["spawn_batch, ms"] = timed(batch)
    return figures | {"bytes each": memory(places, cube)}


def memory(places: np.ndarray, cube: eg.Mesh) -> float:
    """What Python and numpy hold for a drawn entity, esper's share included."""
    with stage() as app:
        app.step()
        tracemalloc.start()
        app.world.spawn_batch(len(places), eg.Transform.many(position=places), cube)
        app.step()
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return held / len(places)


def stage() -> eg.App:
    gc.collect()
    app = eg.App(size=SIZE, headless=True, samples=1)
    app.view.look_at((0, 0, 250))
    return app


def timed(job: Callable[[], object], repeats: int = 1) -> float:
    return statistics.median(timing.milliseconds(job) for _ in range(repeats))
