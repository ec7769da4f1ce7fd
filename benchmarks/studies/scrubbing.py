"""Scrubbing a mesh series: one time step, with its frame."""

from __future__ import annotations

import ecsgl as eg
from benchmarks.changes import SIZE, compare, terrain
from benchmarks.studies import Rows

STEPS = 8


def run(n: int) -> Rows:
    rows: Rows = {}
    steps = [terrain(10 * n, phase=0.7 * step) for step in range(STEPS)]
    with eg.App(size=SIZE, headless=True, samples=1) as app:
        world, state = app.world, app.view.state
        series = eg.Mesh.series(eg.Mesh(step.positions, step.faces) for step in steps)
        entity = world.spawn(series)

        def scrub(number: int) -> None:
            state.time = (state.time + 1) % STEPS

        def rebuild(number: int) -> None:
            step = steps[number % STEPS]
            world.add(entity, eg.Mesh(step.positions, step.faces))

        for number in range(STEPS):
            scrub(number)
            app.step()
        # One after another, since each of these would empty the cache for the one before.
        rows |= compare(app, {"cached step": scrub}, n)
        app.cache.state_memory = 0
        rows |= compare(app, {"step uploaded again": scrub}, n)
        rows |= compare(app, {"full rebuild": rebuild}, n)
    return rows
