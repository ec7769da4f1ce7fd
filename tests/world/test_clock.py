"""Ticks, pause, single steps, time scale, and the order and the timing of systems."""

import time
import traceback

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import device_of


def log_of(app, **options):
    log = []
    app.system(lambda world, dt: log.append(dt), **options)
    return log


def test_a_tap_inside_one_frame_is_seen_by_one_tick_after_frames_of_0_0_and_3(app):
    seen, input = [], app.input

    @app.system(fixed=True)
    def watch(world, dt):
        seen.append((input.pressed("space"), input.released("space"), input.text, input.scroll))

    input.press("space")
    input.release("space")
    input.type("é")
    input.scroll_by(2)
    counts = []
    for dt in (0.001, 0.001, 3 / 60):
        app.step(dt)
        counts.append(len(seen))
    assert counts == [0, 0, 3]
    assert seen == [(True, True, "é", 2), (False, False, "", 0), (False, False, "", 0)]


def test_a_paused_clock_stops_ticks_and_gives_frames_no_time(app):
    frames, ticks = log_of(app), log_of(app, fixed=True)
    app.clock.paused = True
    app.step(1)
    assert (frames, ticks, app.time) == ([0], [], 0)
    app.clock.paused = False
    app.step()
    assert (frames, ticks) == ([0, 1 / 60], [1 / 60])


def test_input_during_a_pause_reaches_no_tick(app):
    shots = []
    app.system(lambda world, dt: shots.append(app.input.pressed("mouse_left")), fixed=True)
    app.clock.paused = True
    app.input.press("mouse_left")
    app.step()
    app.clock.paused = False
    app.step()
    assert shots == [False]


def test_a_single_step_is_one_tick_whatever_the_scale_and_the_frame(make_app):
    app = make_app(fixed_rate=50)
    ticks = log_of(app, fixed=True)
    app.step(0.013)
    app.clock.scale = 7
    app.clock.single_step()
    for _ in range(3):
        app.step(0.5)
    assert (ticks, app.clock.paused, app.time) == ([0.02], True, pytest.approx(0.033))


def test_a_tick_that_pauses_is_the_last(app):
    app.system(lambda world, dt: setattr(app.clock, "paused", app.clock.ticks == 2), fixed=True)
    app.step(10 / 60)
    assert (app.clock.ticks, app.time) == (2, pytest.approx(2 / 60))
    app.clock.paused = False
    app.step()
    assert app.clock.ticks == 3


def test_scale_changes_how_often_ticks_come_and_not_their_length(app):
    frames, ticks = log_of(app), log_of(app, fixed=True)
    app.clock.scale = 0.25
    app.run(frames=8)
    assert (frames, ticks) == ([1 / 240] * 8, [1 / 60] * 2)


def test_a_long_step_runs_every_tick_up_to_the_cap_and_leaves_no_debt(app):
    ticks = log_of(app, fixed=True)
    app.step(5)
    assert len(ticks) == 300
    app.clock.max_ticks = 4
    app.step(1e6)
    app.step()
    assert (len(ticks), app.clock.skipped) == (305, 60_000_000 - 4)


def test_after_a_stall_run_catches_up_only_so_far(display, make_app):
    app = make_app(headless=False)
    frames = log_of(app)
    app.clock.catch_up = 0.01
    app.system(lambda world, dt: time.sleep(0.02))
    app.run(frames=3)
    assert frames[1:] == [0.01, 0.01]


def test_systems_run_by_order_and_startup_ones_once_before_them(app):
    log = []
    for name, order in (("b", 0), ("d", 5), ("c", 0), ("a", -1)):
        app.system(order=order)(lambda world, dt, name=name: log.append(name))
    app.system(lambda world, dt: log.append("y"), fixed=True)
    app.system(lambda world, dt: log.append("x"), fixed=True, order=-9)
    app.system(lambda world, dt: log.append("z"), late=True, order=-99)
    app.startup(lambda world: log.append("!"))
    app.run(frames=2)
    assert "".join(log) == "!abcdxyzabcdxyz"


def test_a_late_fixed_system_sees_what_its_tick_has_moved(app):
    app.world.spawn(transform := eg.Transform(), eg.Velocity((60, 0, 0)))
    seen = []
    for late in (True, False):
        app.system(lambda world, dt: seen.append(transform.x), fixed=True, late=late)
    app.step()
    assert seen == [0, 1]


def test_systems_of_one_name_are_timed_apart(app):
    app.system(lambda world, dt: None)
    app.system(lambda world, dt: time.sleep(0.001))
    app.step()
    assert list(app.stats.systems) == ["<lambda>", "<lambda> 2"]
    assert app.stats.systems["<lambda> 2"] >= 0.001


def test_stats_time_each_system_that_ran_in_this_step(app):
    @app.system(fixed=True)
    def physics(world, dt):
        time.sleep(0.001)

    app.world.spawn(eg.Lifetime(9))
    app.step(3 / 60)
    assert app.stats.systems.keys() == {"physics", "ecsgl.Lifetime"}
    assert app.stats.systems["physics"] >= 0.003  # A sleep is never short.
    app.step(0)
    assert app.stats.systems == {}


def test_an_error_in_a_tick_keeps_its_traceback_and_the_app_closes_cleanly(make_app):
    def faulty(world, dt):
        return {}["missing"]

    app = make_app()
    app.world.spawn(eg.Mesh.cube())
    app.step()
    app.system(faulty, fixed=True)
    with pytest.raises(KeyError, match="missing") as caught, app:
        app.step(0.02)
    assert traceback.extract_tb(caught.tb)[-1].name == "faulty"
    assert caught.value.__context__ is None
    assert (app.closed, device_of(app).objects, esper.current_world) == (True, 0, "default")


def test_equal_seeds_and_inputs_give_equal_runs_headless_or_in_a_window(display, make_app):
    def play(headless, frames_a_second):
        app = make_app(headless=headless)
        emitter = eg.Emitter(rate=200, lifetime=(0.05, 0.2), speed=(1, 3), seed=4)
        source = app.world.spawn(emitter, eg.Mesh.cube())
        app.system(lambda world, dt: emitter.burst(9 * app.input.pressed("space")), fixed=True)
        for _ in range(2):
            app.input.press("space")
            app.input.release("space")
            for _ in range(frames_a_second // 10):
                app.step(1 / frames_a_second)
        app.step()
        return app.world.get(source, eg.Instances).positions

    first = play(True, 60)
    assert len(first) > 20
    assert np.array_equal(first, play(False, 140))
    assert np.array_equal(first, play(True, 10))


def test_bad_settings_are_refused(app):
    with refused(ValueError, "Clock.scale"):
        app.clock.scale = -1
    with refused(AttributeError, "paused"):
        app.clock.pause = True
    with refused(AttributeError, "cannot be assigned"):
        app.clock.time = 3
    with refused(TypeError, r"function of \(world\)"):
        app.startup(lambda world, dt: None)
    with refused(TypeError, "order"):
        app.system(lambda world, dt: None, order="first")
