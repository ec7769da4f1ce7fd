"""Stages, conditions, removing systems, and plugins."""

import esper
import pytest

import ecsgl as eg
from ecsgl.systems.frame import Frame
from tests.interrupts import entries
from tests.refusal import refused
from tests.support import face_on

STAGES = "startup animate update fixed simulate fixed_late late post_update events camera pre_draw"


class Tag:
    pass


def logger(log, word=None):
    return lambda world, dt: log.append(dt if word is None else word)


def test_stages_run_in_their_order_and_ticks_repeat_theirs(app):
    log, stages = [], STAGES.split()
    for stage in reversed(stages):
        app.system(logger(log, stage), stage=stage)
    app.step(2 / 60)
    assert log == stages[:6] + stages[3:]
    log.clear()
    app.step()
    assert log == stages[1:]


def test_startup_waits_for_its_condition_and_runs_those_that_it_adds(app):
    log = []
    app.system(logger(log, "c"), stage="startup", when=Tag)
    app.startup(lambda world: app.startup(lambda world: log.append("a")))
    app.system(logger(log, "b"))
    app.step()
    app.world.spawn(Tag())
    app.run(frames=2)
    assert "".join(log) == "abcbb"


def test_each_stage_has_its_own_time(app):
    log = []
    for stage in ("update", "simulate", "events", "camera"):
        app.system(logger(log), stage=stage)
    app.clock.scale = 0.5
    app.step(0.04)
    assert log == [0.02, 1 / 60, 0.02, 0.04]


def test_order_puts_a_system_before_or_after_a_built_in_one(app):
    app.world.spawn(transform := eg.Transform(), eg.Velocity((60, 0, 0)))
    seen = []
    for order in (0, -1):
        app.system(lambda world, dt: seen.append(transform.x), stage="simulate", order=order)
    app.step()
    assert seen == [0, 1]


@pytest.mark.parametrize("takes_world", [False, True])
def test_a_predicate_is_asked_in_its_systems_turn(app, takes_world):
    log = []
    app.system(logger(log, "a"))
    odd = (
        (lambda world: len(log) % 2 and world is app.world) if takes_world else lambda: len(log) % 2
    )
    app.system(logger(log, "b"), when=odd)
    app.step()
    log.append("-")
    app.step()
    assert "".join(log) == "ab-a"


def test_a_system_for_a_component_runs_while_any_entity_has_it(app):
    log = []
    app.system(logger(log), when=Tag)
    app.step(1)
    entity = app.world.spawn(Tag())
    app.step(2)
    app.world.remove(entity, Tag)
    app.step(3)
    esper.add_component(entity, Tag())
    app.step(4)
    esper.delete_entity(entity)
    app.step(5)
    assert log == [2, 4]


def test_a_step_costs_no_more_for_many_archetypes(app):
    def calls():
        app.step(render=False)
        return len(entries(lambda: app.step(render=False)))

    app.world.despawn(app.world.spawn(eg.Velocity(), eg.Lifetime()))
    few = calls()
    for number in range(50):
        app.world.spawn(type(f"Tag{number}", (), {})())
    assert calls() == few


def test_only_systems_that_may_act_keep_an_app_running(app):
    app.system(logger([]), when=Tag)
    app.system(logger([]), keep_awake=False)
    with pytest.warns(UserWarning, match="never end"):
        app.run()
    app.system(lambda world, dt: app.close(), when=lambda: app.time > 0.1)
    app.run()
    assert app.closed


def test_a_removed_system_stops_at_once_and_skips_no_other(app):
    log = []
    doomed = logger(log, "x")

    @app.system
    def once(world, dt):
        app.remove_system(once)
        app.remove_system(doomed)

    app.system(logger(log, "a"))
    app.system(doomed)
    app.system(doomed, fixed=True)
    app.remove_system(app.startup(lambda world: log.append("!")))
    app.run(frames=2)
    assert log == ["a", "a"]
    with refused(ValueError, "once is not among"):
        app.remove_system(once)


def test_systems_that_are_given_one_name_are_timed_together(app):
    for late in (False, True):
        app.system(logger([]), late=late, name="mine")
    app.step()
    assert list(app.stats.systems) == ["mine"]


def test_a_plugin_is_called_once_for_each_app(make_app):
    called = []

    def plugin(app):
        called.append(app)
        app.add_plugin(plugin)

    apps = [make_app(), make_app()]
    for app in apps * 2:
        assert app.add_plugin(plugin) is plugin
    assert called == apps


def test_a_plugin_that_failed_can_be_added_again(app):
    divisors = [1, 0]

    def plugin(app):
        return 1 / divisors.pop()

    with pytest.raises(ZeroDivisionError):
        app.add_plugin(plugin)
    app.add_plugin(plugin)
    assert not divisors


def test_rigs_and_particles_leave_the_renderer_alone(app, monkeypatch):
    face_on(app.view)
    hero = app.world.spawn(eg.Transform(), eg.Velocity((60, 0, 0)), eg.Emitter(), eg.Mesh.cube())
    app.world.add(app.view.entity, eg.Follow(hero), eg.Orbit(hero, 9), eg.Fly())
    monkeypatch.delattr(Frame, "update")
    app.step(2.5 / 60, render=False)
    assert app.view.transform.x == pytest.approx(1.5)
    assert (app.drawn_matrix(hero)[0, 3], app.world.matrix(hero)[0, 3]) == pytest.approx((1.5, 2))


def test_mistakes_are_refused(app):
    with refused(ValueError, "camera"):
        app.system(stage="camra")
    with refused(ValueError, "cannot also be fixed"):
        app.system(stage="update", fixed=True)
    with refused(TypeError, "one component class, or a function, not True"):
        app.system(logger([]), when=True)
    with refused(TypeError, r"plugin .* function of \(app\)"):
        app.add_plugin(lambda: None)
    app.step()
    assert app.stats.systems == {}
