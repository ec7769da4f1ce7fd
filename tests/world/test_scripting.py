"""Timers and tweens."""

import time
from dataclasses import dataclass
from types import SimpleNamespace

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.world.scripting.easing import EASES
from tests.scaling.counting import assert_flat
from tests.support import centre, unlit


@dataclass
class Purse:
    coins: int = 0
    glow: float = 0


def run(app, *steps):
    for dt in steps:
        app.step(dt, render=False)


@pytest.mark.parametrize("steps", [[1 / 60] * 60, [1 / 144] * 144, [1], [0.37, 0.63]])
def test_calls_come_between_the_same_ticks_at_any_frame_rate(app, steps):
    log = []

    def note(name):
        return lambda: log.append((name, app.clock.ticks))

    app.every(0.25, note("every"))
    app.after(0.11, lambda: app.after(0.2, note("chained")))
    app.system(lambda w, dt: app.clock.ticks == 36 and app.after(0.11, note("ticked")), fixed=True)
    run(app, *steps)
    assert [tick for _, tick in log] == [14, 18, 29, 42, 44, 59]
    assert [name for name, _ in log if name != "every"] == ["chained", "ticked"]


def test_pause_scale_and_cancel(app):
    log = []
    slow = app.after(1, lambda: log.append("world"))
    app.after(1, lambda: log.append("real"), real=True)
    app.every(0.1, lambda: log.append("cancelled")).cancel()
    app.clock.paused = True
    run(app, 1)
    app.clock.paused, app.clock.scale = False, 0.5
    run(app, 1)
    assert (log, slow.remaining, slow.active) == (["real"], 0.5, True)
    run(app, 1)
    assert (log, slow.active) == (["real", "world"], False)


def test_a_call_that_raises_or_sets_itself_again_harms_no_other(app):
    log = []

    def again():
        log.append("again")
        app.after(0, again)

    app.after(0.001, lambda: 1 / 0)
    app.after(0.002, again)
    with pytest.raises(ZeroDivisionError):
        run(app, 0.005)
    run(app, 0.005, 0.005)
    assert log == ["again"] * 2


@pytest.mark.parametrize("delete", [eg.World.despawn, lambda world, e: esper.delete_entity(e)])
def test_they_end_with_their_target(app, delete):
    world, log = app.world, []
    pose, paint, shared, purse = eg.Transform(), eg.Material(), eg.PointLight(), Purse()
    doomed = world.spawn(pose, paint, shared, purse)
    world.spawn(shared)
    ending = [app.every(0.6, lambda: log.append(1), target=doomed), app.tween(pose, 1, x=8)]
    ending += [app.tween(paint, 1, color="red", then=lambda: log.append(2))]
    ending += [app.tween(purse, 1, coins=7)]
    app.tween(shared, 1, intensity=9)
    run(app, 0.5)
    delete(world, doomed)
    world.spawn(heir := eg.Transform())  # In the same slot.
    run(app, 0.25)
    assert (heir.x, purse.coins) == (0, 4)
    run(app, 1)
    assert (log, shared.intensity) == ([], 9)
    assert not any(timer.active for timer in ending)


def test_tweens_move_each_kind_of_field(app):
    pose, tint, box = eg.Transform(), eg.Tint("black"), eg.Rectangle(4)
    plain, table = SimpleNamespace(level=0, tone=eg.Color(0, 0, 0, 1)), {"glow": (0, 2)}
    app.world.spawn(pose, tint)
    app.tween(pose, 4, position=(4, 8), rotation=(0, 0, 160), scale=5)
    app.tween(tint, 4, color="red")
    app.tween(box, 4, "in", size=(20, 36))
    app.tween(plain, 4, lambda t: t / 2, level=1, tone="white")
    app.tween(table, 4, glow=(4, 6))
    run(app, 1)
    assert (pose.position, pose.scale, tint.color) == ((1, 2, 0), (2, 2, 2), (0.25, 0, 0, 1))
    assert pose.rotation == pytest.approx((0, 0, np.sin(np.pi / 9), np.cos(np.pi / 9)))
    assert (box.size, plain.level, plain.tone.g, table) == ((5, 6), 1 / 8, 1 / 8, {"glow": (1, 3)})
    run(app, 3.5)
    assert (pose.position, plain.level, table) == ((4, 8, 0), 1, {"glow": (4, 6)})


def test_a_tween_shows_in_the_picture(app):
    app.world.spawn(eg.Mesh.quad(), unlit(), tint := eg.Tint("black"))
    app.tween(tint, 1, color="red")
    app.step(0.2)
    assert centre(app.window) == (51, 0, 0)


def test_a_new_tween_takes_over_and_a_chain_loses_no_time(app):
    app.world.spawn(pose := eg.Transform())
    old = app.tween(pose, 1, position=(9, 9, 9), then=lambda: 1 / 0)
    app.tween(pose, 1, x=1, then=lambda: app.tween(pose, 1, x=3))
    app.tween(pose, 2, y=2)
    run(app, 1.5)
    assert (pose.position, old.active) == ((2, 1.5, 0), False)


def test_eases_run_from_0_to_1_and_overshoot_only_where_they_can(app):
    for name, ease in EASES.items():
        way = ease(np.linspace(0, 1, 1001))
        assert way[[0, -1]] == pytest.approx([0, 1]), name
        assert abs(np.diff(way)).max() < 0.03, name
    app.world.spawn(pose := eg.Transform(), tint := eg.Tint(), paint := eg.Material(metallic=0))
    for target, field in ((pose, {"x": 1}), (tint, {"alpha": 0}), (paint, {"metallic": 1})):
        app.tween(target, 1, "out_back", **field)
    run(app, 0.58)
    assert (round(pose.x, 3), tint.alpha, paint.metallic) == (1.1, 0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda app: app.tween(eg.Transform(), 1, postion=1), "position"),
        (lambda app: app.tween(eg.Tint(), 1, alpha=2), "Tint.alpha"),
        (lambda app: app.tween(eg.Material(), 1, lit=False), "app.after"),
        (lambda app: app.tween(Purse(), 1, glow=(1, 2)), "Purse.glow"),
        (lambda app: app.tween(eg.Tint(), 1, "outback", alpha=0), "out_back"),
        (lambda app: app.tween(app.world.spawn(), 1, x=1), "world.get"),
        (lambda app: app.every(0, print), "at least"),
        (lambda app: app.after(1, lambda x: x), "function of"),
        (lambda app: app.after(1, print, target=99), "does not exist"),
    ],
)
def test_bad_input_is_refused_at_the_call(app, call, message):
    with pytest.raises(eg.EcsglError, match=message):
        call(app)


def test_a_restore_resumes_tweens_and_drops_the_old_runs_timers(app, make_app, tmp_path):
    world, log = app.world, []
    door = world.spawn(pose := eg.Transform(), purse := Purse())
    world.spawn(eg.Unsaved(), menu := eg.Transform())
    app.tween(pose, 4, x=4)
    app.tween(purse, 4, glow=4)
    run(app, 1)
    world.save(tmp_path / "a.ecsgl")
    run(app, 1)
    app.tween(pose, 1, y=5)
    app.tween(menu, 2, x=2)
    app.after(0.5, lambda: log.append("game over"))
    app.every(0.5, lambda: log.append("poison"), target=door)
    app.every(0.75, lambda: log.append("wave"))
    app.after(0.5, lambda: log.append("real"), real=True)
    world.restore(tmp_path / "a.ecsgl")
    run(app, 1)
    assert (pose.position, purse.glow, menu.x) == ((2, 0, 0), 2, 1)
    assert sorted(log) == ["real", "wave"]
    other = make_app(eg.World.load(tmp_path / "a.ecsgl"))
    run(other, 2)
    assert (other.world.get(door, eg.Transform).x, other.world.get(door, Purse).glow) == (3, 3)


def test_waiting_timers_and_tweens_of_columns_cost_no_python_each(make_app):
    def scene(app, count):
        for _ in range(count):
            entity = app.world.spawn(pose := eg.Transform(), tint := eg.Tint())
            app.after(9, print, target=entity)
            app.tween(pose, 9, "out", y=1, rotation=(0, 90, 0))
            app.tween(tint, 9, alpha=0)
        return lambda number: run(app, 1 / 60)

    assert_flat(make_app, scene, few=20)


def test_a_headless_run_goes_on_for_a_timer(app):
    app.after(0.1, app.close)
    app.run()
    assert app.closed


def test_a_window_sleeps_until_a_timer(make_app, display, monkeypatch):
    app, now, waits = make_app(headless=False), [0.0], []

    def sleep(seconds, wake):
        waits.append(seconds)
        now[0] += seconds

    app.run(frames=3)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(app._display, "wait", sleep)
    app.clock.catch_up = 0.05
    app.after(0.6 + 1 / 60, app.close)
    app.run()
    assert sum(waits) == pytest.approx(0.6)
    assert len(waits) <= 5


def test_a_tween_that_began_before_its_spawn_ends_with_the_entity(app):
    tween = app.tween(pose := eg.Transform(), 1, x=1)
    app.world.despawn(app.world.spawn(pose))
    run(app, 0.1)
    assert not tween.active


@pytest.mark.parametrize("real", [False, True])
def test_they_follow_an_unsaved_entity_that_a_restore_renumbers(app, real):
    other, rings = eg.World(), []
    other.spawn_batch(9, eg.Transform())
    menu = app.world.spawn(eg.Unsaved(), pose := eg.Transform())
    timer = app.every(0.2, lambda: rings.append(1), target=menu, real=real)
    app.tween(pose, 1, x=10, ease="linear", real=real)
    run(app, 0.25)
    menu = app.world.restore(other.snapshot())[menu]
    run(app, 0.25)
    assert (pose.x, len(rings)) == (pytest.approx(5), 2)
    app.world.despawn(menu)
    assert not timer.active
