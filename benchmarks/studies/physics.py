"""Physics: what ecsgl adds to Rapier's own step, and a game's worth of colliders and characters."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ecsgl as eg
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows
from ecsgl.toolkit import require

DT = 1 / 60


def run(n: int) -> Rows:
    count, ticks = max(8, 2000 * n // DEFAULT_N), max(4, 60 * n // DEFAULT_N)
    return {
        f"{count:,} boxes tumble in a heap": boxes(count, ticks, heap=True),
        f"{count:,} boxes slide apart on a floor": boxes(count, ticks, heap=False),
        **hills(max(8, 3000 * n // DEFAULT_N), ticks),
    }


def boxes(count: int, ticks: int, *, heap: bool) -> dict[str, float]:
    """The same scene in ecsgl and in plain Rapier, stepped in turns. All stay awake."""
    rapier, rng = require("rapier3d", "physics"), np.random.default_rng(0)
    side, index = round(count ** (1 / 3 if heap else 1 / 2)) + 2, np.arange(count)
    places = np.column_stack([index % side, index // side**2, index // side % side]) * 1.3
    places += rng.uniform(-0.1, 0.1, (count, 3)) + np.array([0, 0.6, 0])
    speeds, friction = (
        places * (0, 0, 0) if heap else places * (0.1, 0, 0.1) + (1, 0, 0),
        0.5 * heap,
    )
    turns = rng.normal(size=(count, 4)) * 0.08 * heap + (0, 0, 0, 1)
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)

    world = eg.World()
    world.spawn(eg.Transform((0, -0.5, 0)), eg.Collider("box", (900, 1, 900)))
    poses, bodies = (
        eg.Transform.many(position=places, rotation=turns),
        eg.RigidBody.many(velocity=speeds),
    )
    world.spawn_batch(count, poses, bodies, eg.Mesh.cube(), eg.Collider(friction=friction))
    physics = eg.Physics(world)

    plain = rapier.PhysicsWorld(gravity=(0, -9.81, 0))
    plain.set_num_threads(1)
    plain.add_collider(
        rapier.Collider.cuboid(450, 0.5, 450, translation=(0, -0.5, 0), friction=friction)
    )
    for place, turn, speed in zip(places.tolist(), turns.tolist(), speeds.tolist(), strict=True):
        body = rapier.RigidBody.dynamic().position(rapier.Isometry3(tuple(place), tuple(turn)))
        box = rapier.Collider.cuboid(0.5, 0.5, 0.5, friction=friction)
        plain.add_body(body.linvel(tuple(speed)).angular_damping(0.05), [box])

    steps = plain.step, lambda: physics.step(DT)
    times = np.array([[_milliseconds(step) for step in steps] for _ in range(2 * ticks)])
    own, ours = times[ticks:].mean(axis=0)
    world.close()
    awake = len(plain.active_bodies())
    return {
        "Rapier's ms": own,
        "ecsgl's ms": ours,
        "% added": 100 * (ours / own - 1),
        "awake": awake,
    }


def hills(trees: int, ticks: int) -> Rows:
    world, rng, ground = eg.World(), np.random.default_rng(0), eg.Mesh.plane(500, 128)

    def on_ground(points: Any, above: float = 0) -> Any:
        x, _, z = points.T
        return np.column_stack([x, 4 * np.sin(x / 13) * np.cos(z / 17) + above, z])

    def scatter(count: int, above: float, *components: Any) -> None:
        places = on_ground(rng.uniform(-200, 200, (count, 3)), above)
        world.spawn_batch(count, eg.Transform.many(position=places), *components)

    ground.positions = on_ground(ground.positions)
    world.spawn(ground, eg.Collider())
    scatter(trees, 2, eg.Collider("capsule", (0.6, 6, 0.6)))
    scatter(trees // 100, 1, eg.Mesh.cube(), eg.RigidBody(), eg.Collider())
    scatter(21, 1.2, eg.Mesh.capsule(0.4, 1.8), eg.Character())
    physics = eg.Physics(world)
    rows = {
        f"Hills and {trees:,} trees, the first tick": {
            "ms": _milliseconds(lambda: physics.step(DT))
        }
    }

    def tick(speed: float) -> None:
        with world.query(eg.Transform, eg.Character) as (transforms, characters):
            characters.walk = (speed, 0, 0)
            transforms.rotate((0, 1, 0), speed)
        physics.step(DT)

    for label, speed in (("stand", 0), ("walk and turn", 4)):
        times = [_milliseconds(lambda speed=speed: tick(speed)) for _ in range(4 * ticks)]
        rows[f"The same, as 21 characters {label}"] = {"ms": float(np.mean(times[-ticks:]))}
    world.close()
    return rows


def _milliseconds(work: Callable[..., object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)
