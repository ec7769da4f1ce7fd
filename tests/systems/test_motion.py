"""Velocity, facing and lifetimes."""

import math

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near


def test_unused_parts_run_nothing(app):
    app.world.despawn(app.world.spawn(eg.Transform(), eg.Velocity(), eg.Lifetime()))
    app.step()
    assert app.stats.systems == {}


def test_a_throw_follows_its_parabola_and_drag_slows(app):
    app.world.spawn(thrown := eg.Transform(), eg.Velocity((1, 5, 0), acceleration=(0, -10, 0)))
    app.world.spawn(feather := eg.Transform(), slowed := eg.Velocity((3, 0, 0), (0, -4, 0), drag=2))
    app.step(0.5)
    assert_near(thrown.position, (0.5, 1.25, 0), 1e-9)
    assert slowed.value.x == pytest.approx(3 / math.e)
    assert_near(feather.position, (1.5 * (1 - 1 / math.e), -1 / math.e, 0), 1e-9)


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1), (1, -2, 3)])
def test_entities_face_along_their_velocity_and_keep_their_pose_at_rest(app, up):
    ways = np.vstack([np.random.default_rng(0).normal(size=(20, 3)), np.eye(3), -np.eye(3)])
    parts = eg.Transform(rotation=(10, 20, 30)), eg.FaceVelocity(up)
    entities = app.world.spawn_batch(26, *parts, eg.Velocity.many(value=ways))
    resting = app.world.spawn(*parts, eg.Velocity())
    app.step()
    for entity, way in zip(entities, ways, strict=True):
        transform = app.world.get(entity, eg.Transform)
        assert_near(transform.forward, way / np.linalg.norm(way), 1e-9)
        assert abs(transform.right.dot(up)) < 1e-9 < transform.up.dot(up) + 2e-9
    assert_near(app.world.get(resting, eg.Transform).rotation, eg.Quat.from_euler(10, 20, 30), 1e-9)


def test_a_lifetime_ends_on_its_tick_and_takes_the_children(app):
    parent = app.world.spawn(eg.Lifetime(0.5))
    app.world.spawn(eg.Parent(parent))
    app.step(29 / 60)
    assert len(list(app.world)) == 2
    app.step()
    assert list(app.world) == []
