"""Emitters."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, unlit


def places(app, entity):
    return app.world.get(entity, eg.Instances).positions


def test_a_stream_is_evenly_spaced_and_settles_at_rate_times_lifetime(app):
    source = app.world.spawn(eg.Emitter(250, lifetime=0.4, speed=10, spread=0))
    app.step(1)
    assert_near(np.sort(places(app, source)[:, 1]), np.arange(100) * 10 / 250, 1e-6)
    assert list(app.world) == [source]
    app.world.remove(source, eg.Emitter)
    app.step(0.2)
    assert len(places(app, source)) == 50


def test_a_burst_fills_its_cone_and_its_ball(app):
    cone = app.world.spawn(first := eg.Emitter(0, spread=30, speed=(2, 4), direction=(1, 0, 0)))
    ball = app.world.spawn(second := eg.Emitter(0, speed=0, radius=0.5))
    first.burst(500)
    second.burst(500)
    app.step(31 / 60)
    speeds = np.linalg.norm(places(app, cone), axis=1) * 2
    assert len(speeds) == 500
    assert 2 <= speeds.min() < 2.1 < 3.9 < speeds.max() <= 4
    assert 29 < np.degrees(np.arccos(places(app, cone)[:, 0] * 2 / speeds)).max() <= 30
    assert 0.48 < np.linalg.norm(places(app, ball), axis=1).max() <= 0.5


def test_particles_fly_smoothly_in_the_world_while_their_emitter_moves_on(make_app):
    app = make_app(fixed_rate=1)
    face_on(app.view, height=64)
    base = app.world.spawn(eg.Transform((0, 0, 0), (0, 0, -90)), eg.Velocity((0, 10, 0)))
    emitter = eg.Emitter(0, speed=8, spread=0, lifetime=9, acceleration=(0, -32, 0))
    app.world.spawn(eg.Parent(base), eg.Mesh.quad(2), emitter)
    emitter.burst(1)
    app.step(0.5)
    assert not app.window.read("entity").any()
    for dt, expected in ((1.75, (2, 9)), (0.25, (4, 6)), (0.25, (6, 1))):
        app.step(dt)
        rows, columns = np.nonzero(app.window.read("entity"))
        assert (columns.mean() - 31.5, 31.5 - rows.mean()) == expected
    app.clock.paused = True
    app.step()
    assert (app.stats.uploaded_bytes, app.stats.draw_calls) == (0, 0)


def test_particles_fade_in_colour_and_size_in_one_draw_call(app):
    face_on(app.view, height=64)
    looks = {"color": "red", "end_color": "blue", "size": 10, "end_size": 30}
    app.world.spawn(eg.Mesh.quad(), unlit(), emitter := eg.Emitter(0, speed=0, **looks))
    emitter.burst(20)
    app.step(31 / 60)
    assert app.stats.draw_calls == 1
    assert_near(centre(app.window), (127.5, 0, 127.5))
    assert (app.window.read("entity") != 0).sum() == 400


def test_aligned_particles_point_along_their_flight(app):
    emitter = eg.Emitter(0, direction=(1, 0, 0), spread=0, acceleration=(0, -2, 0), align=True)
    source = app.world.spawn(emitter)
    emitter.burst(1)
    app.step(31 / 60)
    turn = eg.Quat(*app.world.get(source, eg.Instances).rotations[0])
    assert turn.apply((0, 0, -1)) == pytest.approx((0.5**0.5, -(0.5**0.5), 0), abs=1e-6)


def test_a_pickled_emitter_goes_on_as_the_original_and_another_seed_does_not(make_app):
    first = make_app()
    source = first.world.spawn(eg.Emitter(70))
    first.step(0.1)
    apps = [first, *(make_app(pickle.loads(pickle.dumps(first.world))) for _ in range(2))]
    apps[2].world.get(source, eg.Emitter).seed = 1
    for app in apps:
        app.step(0.1)
    same, copied, other = (places(app, source) for app in apps)
    assert np.array_equal(same, copied)
    assert not np.array_equal(same, other)


def test_bad_emitters_are_refused():
    with refused(ValueError, "least, most"):
        eg.Emitter(speed=(3, 1))
    with refused(ValueError, "Lower its rate"):
        eg.Emitter(1e6, lifetime=60)
    with refused(TypeError, "lifetime"):
        eg.Emitter(life_time=2)
    with refused(ValueError, "at most 1,000,000"):
        eg.Emitter().burst(10**9)
