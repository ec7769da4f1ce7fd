"""One world in several windows: what is uploaded for it."""

from __future__ import annotations

import numpy as np

import ecsgl as eg
from benchmarks.changes import SIZE, terrain
from benchmarks.studies import Rows


def run(n: int) -> Rows:
    return {"1 window": uploads(n, 1), "4 windows": uploads(n, 4)}


def uploads(n: int, windows: int) -> dict[str, float]:
    places = np.random.default_rng(0).uniform(-1, 1, (n, 3))
    with eg.App(size=SIZE, headless=True, samples=1) as app:
        for _ in range(windows - 1):
            app.add_window()
        for number, window in enumerate(app.windows):
            window.view.look_at((number, 1, 6))
        app.world.spawn(terrain(10 * n))
        app.world.spawn_batch(n, eg.Transform.many(position=places, scale=0.01), eg.Mesh.cube())
        app.step()
        first = app.stats.uploaded_bytes
        with app.world.query(eg.Transform, eg.Mesh) as (transforms, _):
            transforms.position += (0, 0.01, 0)
        app.step()
        return {"bytes, first frame": first, "bytes, all cubes move": app.stats.uploaded_bytes}
