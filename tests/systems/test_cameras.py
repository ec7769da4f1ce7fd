"""Follow, orbit and fly cameras."""

import math

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, unlit


def off_centre(app, entity):
    rows, columns = np.nonzero(app.window.read("entity") == entity)
    return math.hypot(rows.mean() - 31.5, columns.mean() - 31.5)


@pytest.mark.parametrize("how", ["follow", "ride"])
def test_at_50_ticks_and_144_frames_a_rigidly_followed_target_stays_centred(make_app, how):
    app = make_app(fixed_rate=50)
    velocity = eg.Velocity((40, 0, 0), acceleration=(0, 90, 0))  # Ten pixels a tick, and more.
    target = app.world.spawn(eg.Transform(), eg.Mesh.sphere(), unlit(), velocity)
    app.view.look_at((0, 2, 6))
    app.world.add(app.view.entity, eg.Follow(target) if how == "follow" else eg.Parent(target))
    eyes = []
    for _ in range(80):
        app.step(1 / 144, render=False)
        assert off_centre(app, target) <= 0.5
        eyes.append(app.window.pick(32, 32).position.x)
    assert_near(np.diff(eyes[3:]), 40 / 144, 1e-3)  # And the camera is smooth.


def test_lag_closes_the_same_gap_at_any_frame_rate(make_app):
    for frames in (2, 30):
        app = make_app()
        target = app.world.spawn(place := eg.Transform())
        app.world.add(app.view.entity, eg.Follow(target, offset=(0, 0, 5), lag=0.5))
        app.step()
        assert app.view.transform.position == (0, 0, 5)
        place.x = 10
        for _ in range(frames):
            app.step(0.5 / frames, render=False)
        assert app.view.transform.x == pytest.approx(10 * (1 - 1 / math.e))


def test_a_chase_camera_turns_with_its_target_and_outlives_it(app):
    target = app.world.spawn(eg.Transform((1, 0, 0), (0, 90, 0), scale=9))
    mount = app.world.spawn(eg.Transform((0, 3, 0)))
    app.world.add(app.view.entity, eg.Follow(target, (0, 0, 5), chase=True), eg.Parent(mount))
    for _ in range(2):
        app.step()
        assert_near(app.view.transform.position, (6, -3, 0), 1e-9)
        assert_near(app.view.transform.forward, (-1, 0, 0), 1e-9)
        app.world.despawn(target)


def test_orbit_circles_a_moving_entity_and_takes_the_mouse_even_when_paused(app):
    target = app.world.spawn(eg.Transform((0, 0, 0)), eg.Mesh.sphere(), eg.Velocity((0, 3, 0)))
    app.view.look_at((0, 0, 5))
    app.world.add(app.view.entity, eg.Orbit(target, speed=90))
    app.step(1)
    assert_near(app.view.transform.position, (5, 3, 0), 1e-9)
    assert off_centre(app, target) <= 0.5
    app.clock.paused = True
    app.input.move(32, 32)
    app.input.scroll_by(1)
    app.step(1)
    assert_near(app.view.transform.position, (0, 3, -5 * 0.88), 1e-9)


def test_orbit_frames_the_scene_first(app):
    app.world.add(app.view.entity, eg.Orbit(speed=30))
    app.step()
    ball = app.world.spawn(eg.Transform((100, 0, 0)), eg.Mesh.sphere())
    app.step(2)
    assert off_centre(app, ball) <= 1


def test_fly_moves_by_keys_and_turns_by_a_captured_mouse(app):
    input, transform = app.input, app.view.transform
    app.view.look_at((0, 0, 5))
    app.world.add(app.view.entity, eg.Fly(speed=2, sensitivity=1))
    input.press("w")
    input.move_by(30, 0)
    app.step(1)
    assert_near(transform.position, (0, 0, 3), 1e-9)
    input.captured = True
    input.move_by(90, 0)
    input.press("shift")
    app.step(1)
    assert_near(transform.position, (8, 0, 3), 1e-9)
    input.move_by(0, -500)
    app.step(0)
    assert transform.forward.y == pytest.approx(math.sin(math.radians(89)))


@pytest.mark.parametrize("rig", [eg.Follow, eg.Orbit, eg.Fly])
def test_a_rig_on_an_entity_that_is_no_view_is_refused(app, rig):
    app.world.spawn(eg.Transform(), rig())
    with refused(RuntimeError, "app.view.entity"):
        app.step()


def test_each_sensor_follows_its_own_entity(app):
    sensors, places = app.add_sensors(3, size=(9, 9)), [(0, 0, 0), (50, 0, 0), (0, 0, 50)]
    balls = app.world.spawn_batch(3, eg.Transform.many(position=places), eg.Mesh.sphere())
    for view, ball in zip(sensors.views, balls, strict=True):
        app.world.add(view.entity, eg.Follow(ball))
    app.step(render=False)
    assert sensors.read("entity")[:, 4, 4].tolist() == balls.tolist()
    assert "is visible" in app.explain(balls[1], sensors.views[1])


def test_bad_settings_are_refused():
    with refused(ValueError, "Follow.lag"):
        eg.Follow(1, lag=-1)
    with refused(TypeError, "Follow.entity"):
        eg.Follow(eg.Transform())
