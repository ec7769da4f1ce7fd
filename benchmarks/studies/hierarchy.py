"""Hierarchies 8 deep, of which some roots move: the CPU side of a frame."""

from __future__ import annotations

import numpy as np

import ecsgl as eg
from benchmarks.changes import SIZE, Change, compare
from benchmarks.studies import Rows

CPU_SIDE = True
DEPTH = 8


def run(n: int) -> Rows:
    rng, count = np.random.default_rng(0), 10 * n // DEPTH
    with eg.App(size=SIZE, headless=True, samples=1) as app:
        world, cube = app.world, eg.Mesh.cube(0.3)
        places = rng.uniform(-50, 50, (count, 3))
        level = world.spawn_batch(count, eg.Transform.many(position=places), cube).tolist()
        roots = [world.get(entity, eg.Transform) for entity in level]
        for _ in range(DEPTH - 1):
            level = [
                world.spawn(eg.Transform((0, 0.4, 0), (0, 0, 10)), cube, eg.Parent(parent))
                for parent in level
            ]
        app.view.camera = eg.Camera(near=1, far=500)
        app.view.look_at((0, 0, 200))

        def moving(share: float) -> Change:
            chosen = rng.choice(count, round(share * count), replace=False).tolist()
            moves = [(roots[i], *places[i].tolist()) for i in chosen]

            def move(number: int) -> None:
                for root, x, y, z in moves:
                    root.position = (x + number % 2, y, z)

            return move

        shares = (0, 0.001, 0.01, 0.1, 1)
        return compare(app, {f"{share:.1%} of the roots": moving(share) for share in shares}, n)
