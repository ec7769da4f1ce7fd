"""Emitters."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import ecsgl as eg
from tests.interrupts import assert_whole, entries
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


def test_an_emitter_is_the_same_to_the_last_bit_among_any_others(make_app):
    def run(others):
        app, emitter = make_app(), eg.Emitter(70, spread=90, speed=(1, 2), radius=1, seed=2**70)
        earlier, source = app.world.spawn(), app.world.spawn(eg.Transform((1, 2, 3)))
        if others:
            other = eg.Emitter(drag=2, align=True)
            app.world.add(earlier, eg.Transform(rotation=(10, 20, 30)), other)
        app.step(0.25, render=False)
        app.world.add(source, emitter)
        app.step(0.25, render=False)
        app.world.despawn(earlier)
        app.step(0.25, render=False)
        return places(app, source)

    assert len(alone := run(others=False)) == 35
    assert np.array_equal(alone, run(others=True))


def test_emitters_are_one_draw_in_which_each_keeps_its_entity_and_tint(app):
    face_on(app.view)
    quad, paint, sources = eg.Mesh.quad(0.25), unlit(), []
    for x, color, count in ((-0.5, "red", 1), (0, "lime", 40), (0.5, "blue", 3)):
        emitter = eg.Emitter(0, speed=0)
        emitter.burst(count)
        sources.append(
            app.world.spawn(eg.Transform((x, 0, 0)), quad, paint, eg.Tint(color), emitter)
        )
    app.step(1 / 60)
    assert app.stats.draw_calls == 1
    assert app.window.read()[32, [16, 32, 48], :3].tolist() == (255 * np.eye(3)).tolist()
    hits = [app.window.pick(x, 32) for x in (16, 32, 48)]
    assert [hit.entity for hit in hits] == sources
    assert (hits[0].instance, hits[2].instance < 3) == (0, True)
    assert eg.raycast(app.world, (0.5, 0, 1), (0, 0, -1)).entity == sources[2]
    app.step(2)
    assert eg.raycast(app.world, (0.5, 0, 1), (0, 0, -1)) is None


@pytest.mark.parametrize("looks", [{}, {"alpha_mode": "additive"}, {"wireframe": True}], ids=str)
def test_particles_look_and_cast_shadows_as_copies_of_their_rows_do(app, looks):
    world, cube, paint = app.world, eg.Mesh.cube(0.2), eg.Material(**looks)
    app.view.look_at((0, 3, 5))
    world.spawn(eg.Transform((0, -1, 0)), eg.Mesh.plane(9))
    world.spawn(eg.Transform(rotation=(-60, 20, 0)), eg.DirectionalLight(shadows=True))
    emitters = [
        eg.Emitter(3000, spread=80, size=0.2, color="red"),
        eg.Emitter(20, align=True, spread=60, drag=1, end_size=2),
        eg.Emitter(20, end_color=("blue", 0.6)),
        *(eg.Emitter(4) for _ in range(3)),
    ]
    sources = [
        world.spawn(eg.Transform((x - 2, 0, 0), (0, 9 * x, 0), (1, 2, (-1) ** x)), cube, paint, one)
        for x, one in enumerate(emitters)
    ]
    app.step(0.71)
    pooled = app.window.read(), app.window.read("entity")
    assert {*sources[:4]} <= {*np.unique(pooled[1])} or looks
    for source in sources:
        world.remove(source, eg.Emitter)
        world.add(source, copy.copy(world.get(source, eg.Instances)))
    assert_near(app.window.read(), pooled[0])
    assert np.array_equal(app.window.read("entity"), pooled[1])


def test_idle_and_unseen_emitters_draw_and_upload_nothing(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit(), idle := eg.Emitter(0, speed=0))
    app.world.spawn(eg.Transform((0, -9, 0)), eg.Mesh.quad(), unlit("red"), eg.Emitter(speed=9))
    app.step(0.1)
    app.step(0.1)
    assert (app.stats.draw_calls, app.stats.uploaded_bytes) == (0, 0)
    idle.burst(1)
    app.step(0.8)  # The others have flown into view.
    assert {*map(tuple, app.window.read()[..., :3].reshape(-1, 3))} >= {(255, 0, 0), (255,) * 3}


def test_an_emitters_instances_can_be_shared_but_not_written(app):
    face_on(app.view)
    emitter = eg.Emitter(0, speed=1, spread=0)
    source = app.world.spawn(emitter)
    emitter.burst(1)
    app.step(1 / 60)
    rows = app.world.get(source, eg.Instances)
    app.world.spawn(eg.Transform((0.5, 0, 0)), eg.Mesh.quad(0.25), rows)
    app.step(0.5)
    assert np.argwhere(app.window.read("entity")).mean(axis=0).tolist() == [15.5, 47.5]
    with refused(RuntimeError, "only be read"):
        rows.colors = "red"
    app.world.despawn(source)
    app.world.spawn(eg.Emitter())
    app.step()
    assert not app.window.read("entity").any()


def test_an_interrupt_in_a_step_loses_no_particle(app):
    world, emitter = app.world, eg.Emitter(0, speed=0, lifetime=1000)
    old, gone = world.spawn(eg.Transform((1, 2, 3)), emitter), world.spawn(emitter)
    emitter.burst(5)
    app.step(1 / 60)

    def interrupted(stop):
        nonlocal gone
        world.despawn(gone)
        gone = world.spawn(eg.Emitter(120))
        seen = entries(lambda: app.step(1 / 60, render=False), stop)
        app.step(1 / 60, render=False)
        assert places(app, old).tolist() == [[0, 0, 0]] * 5
        assert len(places(app, gone)) in (2, 4)
        assert_whole(world)
        return seen

    interrupted(None)
    for stop, (code, caller, _) in enumerate(interrupted(None)):
        if "particles" in code.co_filename + caller.co_filename:
            interrupted(stop)


def test_the_pool_goes_with_the_last_emitter(app):
    source = app.world.spawn(eg.Mesh.quad(), eg.Emitter())
    app.step(0.1)
    pool = weakref.ref(app.world.get(source, eg.Instances).feed.pool)
    app.world.despawn(source)
    app.step()
    gc.collect()
    assert pool() is None


def test_bad_emitters_are_refused():
    with refused(ValueError, "least, most"):
        eg.Emitter(speed=(3, 1))
    with refused(ValueError, "Lower its rate"):
        eg.Emitter(1e6, lifetime=60)
    with refused(TypeError, "lifetime"):
        eg.Emitter(life_time=2)
    with refused(ValueError, "at most 1,000,000"):
        eg.Emitter().burst(10**9)
