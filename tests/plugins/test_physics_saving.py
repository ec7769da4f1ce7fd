"""Physics is deterministic, and a restored world goes on bit for bit."""

import sys
from pathlib import Path

import numpy as np
import pytest

import ecsgl as eg
from tests.plugins.physics_support import floor, run, spawn


def scene(world):
    rng, cube = np.random.default_rng(1), eg.Mesh.cube()
    floor(world, group="ground")
    poses = eg.Transform.many(
        position=rng.uniform(0.5, 4, (20, 3)), rotation=rng.normal(size=(20, 4))
    )
    world.spawn_batch(20, poses, cube, eg.RigidBody(), eg.Collider(bounce=0.3))
    spawn(world, (9, 0.5, 9), cube, eg.RigidBody(), eg.Collider(), eg.Name("sleeper"))
    spawn(world, (-3, 3, 0), cube, eg.RigidBody(), eg.Collider(), eg.Hinge(anchor=(1, 1, 0)))
    spawn(world, (-6, 3, 0), cube, eg.RigidBody(), eg.Collider(), eg.Spring(), eg.Name("doomed"))
    spawn(world, (0, 0.1, 6), cube, eg.RigidBody("kinematic", velocity=(1, 0, 0)), eg.Collider())
    hero, *_ = spawn(world, (-1, 1, 2), eg.Mesh.capsule(), eg.Character((1, 0, 0)), eg.Name("hero"))
    spawn(world, (1, 0, 0), eg.Parent(hero), eg.Collider("sphere", 1, trigger=True))
    spawn(world, (-9, 1, 2), eg.Mesh.capsule(), eg.Character())
    world.spawn(eg.TileMap([[0] * 30], eg.Texture(np.ones((16, 16))), 16), eg.Collider())
    spawn(world, (0, 60, 0), eg.Circle(6), eg.RigidBody(velocity=(30, 0)), eg.Collider(bounce=0.8))
    for x in (-60, -52):
        wedge = eg.Polygon([(-9, -7), (9, -7), (0, 9)])
        spawn(
            world,
            (x, 400 + 4 * x, 0),
            wedge,
            eg.RigidBody(angular_velocity=(0, 0, 99)),
            eg.Collider(),
        )


def play(app, ticks):
    """All that happens, as bytes."""
    world, seen = app.world, []
    world.on(eg.Collision, note := lambda event: seen.append(event))
    for _ in range(ticks):
        world.get(world.find("hero"), eg.Transform).rotate_y(3)
        app.step(render=False)
        with world.query(eg.Transform) as (t,), world.query(eg.RigidBody) as (b,):
            seen += [
                one.tobytes() for one in (t.position, t.rotation, b.velocity, b.angular_velocity)
            ]
    world.off(eg.Collision, note)
    return seen


def test_equal_runs_and_restored_ones(make_app, tmp_path):
    first, second = make_app(), make_app()
    for app in (first, second):
        scene(app.world)
        app.physics.gravity = (0, -12, 0)
    assert play(first, 50) == play(second, 50)
    for world in (first.world, second.world):  # Edits that Rapier has yet to hear of.
        world.despawn(world.find("doomed"))
        world.get(world.find("sleeper"), eg.RigidBody).apply_impulse((0, 3, 0), (1, 0, 0))
    snapshot = first.world.snapshot()
    first.world.save(tmp_path / "game")
    expected = play(second, 40)
    assert sum(isinstance(one, eg.Collision) for one in expected) > 5
    assert play(first, 40) == expected
    first.physics.gravity = (0, 0, 0)
    first.world.restore(snapshot)
    assert play(first, 40) == expected
    loaded = eg.World.load(tmp_path / "game")
    assert play(make_app(loaded), 40) == expected


def test_a_snapshot_from_before_it_started(app):
    spawn(app.world, (0, 0, 0), eg.RigidBody(), eg.Name("stone"))
    snapshot, heights = app.world.snapshot(), []
    for _ in range(2):
        app.step(0.2, render=False)
        heights.append(app.world.get(app.world.find("stone"), eg.Transform).y)
        app.world.restore(snapshot)
    assert heights[0] == heights[1] < 0


def test_after_an_interrupt_anywhere_it_goes_on(world):
    ground, physics, lines = floor(world), eg.Physics(world), 0

    def interrupt(frame, event, _):
        nonlocal lines
        if Path(frame.f_code.co_filename).parent.name != "physics":
            return None
        if event == "line" and not (lines := lines - 1):
            raise KeyboardInterrupt
        return interrupt

    for line in range(1, 700, 23):
        box, t, _ = spawn(world, (0, 0.5, 0), eg.RigidBody(), eg.Collider("box", 1))
        lines = line
        try:
            sys.settrace(interrupt)
            with pytest.raises(KeyboardInterrupt):
                run(world, physics, 0.1)
        finally:
            sys.settrace(None)
        run(world, physics, 2 / 60)
        assert (physics.touching(ground), round(t.y, 1)) == ([box], 0.5)
        world.despawn(box)
