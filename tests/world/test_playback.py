"""Animators, without GL."""

import pickle
import sys

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, unchecked


def about_z(degrees):
    return (0, 0, np.sin(np.radians(degrees / 2)), np.cos(np.radians(degrees / 2)))


CLIPS = [
    eg.Clip("right", [eg.Track(0, "position", [0, 2], [(0, 0, 0), (2, 0, 0)], rest=(0, 0, 8))]),
    eg.Clip("up", [eg.Track(0, "position", [0], [(0, 4, 0)], rest=(0, 0, 8))]),
    eg.Clip("turn", [eg.Track(0, "rotation", [0, 1], [about_z(0), np.negative(about_z(120))])]),
    eg.Clip("turned", [eg.Track(0, "rotation", [0], [np.negative(about_z(60))], rest=about_z(0))]),
]


def puppet(world):
    entity = world.spawn(transform := eg.Transform((0, 0, 8)))
    world.add(entity, animator := eg.Animator(CLIPS, [entity]))
    return entity, transform, animator


def test_nothing_plays_until_asked(world):
    _, transform, animator = puppet(world)
    world.animate(1)
    assert (transform.position, animator.clip, animator.time) == ((0, 0, 8), None, 0)


@pytest.mark.parametrize(
    ("options", "times", "finished"),
    [
        ({}, [0.75, 1.5, 0.25], False),
        ({"loop": False}, [0.75, 1.5, 2], True),
        ({"speed": 2}, [1.5, 1, 0.5], False),
        ({"speed": -1}, [1.25, 0.5, 1.75], False),
        ({"speed": -1, "loop": False}, [1.25, 0.5, 0], True),
    ],
)
def test_a_clip_loops_or_ends_at_any_speed(world, options, times, finished):
    _, transform, animator = puppet(world)
    world.animate(5)
    animator.play("right", **options)
    for time in times:
        assert not animator.finished
        world.animate(0.75)
        assert transform.x == animator.time == time
    assert animator.finished == finished != world.animating


def test_pausing_seeking_and_a_new_speed_go_on_from_where_it_is(world):
    entity, transform, animator = puppet(world)
    animator.play()
    world.animate(0.5)
    animator.pause()
    world.animate(0.25)
    assert transform.x == animator.time == 0.5
    assert not world.animating
    animator.time = 2
    assert world.get(entity, eg.Transform).x == 2
    animator.seek(3)
    animator.resume()
    world.animate(0.25)
    animator.speed = 0.5
    world.animate(0.5)
    assert transform.x == animator.time == 1.5


def test_fades_mix_clips_and_the_rest_pose_even_when_interrupted(world):
    _, transform, animator = puppet(world)
    animator.play("right")
    world.animate(0.5)
    animator.play("up", fade=2)
    world.animate(0.5)
    assert_near(transform.position, (0.75, 1, 0), 1e-12)
    animator.stop(fade=1)
    world.animate(0.5)
    assert_near(transform.position, (0.375 * 1.5, 0.5, 4), 1e-12)
    assert world.animating
    world.animate(0.75)
    assert (transform.position, world.animating) == ((0, 0, 8), False)
    transform.x = 3
    world.animate(1)
    assert transform.x == 3


def test_rotations_take_the_short_way_and_a_clip_that_is_left_rests(world):
    _, transform, animator = puppet(world)
    animator.play(["turn", "up"])
    world.animate(0.25)
    assert_near([*transform.rotation, *transform.position], [*about_z(30), 0, 4, 0], 1e-9)
    animator.speed = 0
    animator.play("turned", fade=1)
    world.animate(0.5)
    assert abs(np.dot(transform.rotation, about_z(45))) == pytest.approx(1, abs=1e-12)
    animator.play("right")
    world.sync()
    assert (transform.rotation, transform.position) == ((0, 0, 0, 1), (0, 0, 0))


def test_a_step_advances_before_the_systems_which_may_so_override(app):
    _, transform, animator = puppet(app.world)
    animator.play()
    app.system(lambda world, dt: setattr(transform, "y", 2 * transform.x))
    app.step(0.5)
    assert transform.position == (0.5, 1, 0)


def test_a_target_that_is_gone_is_not_written(world):
    target, other = world.spawn(eg.Transform()), world.spawn(eg.Transform())
    for entity in (target, other):
        world.spawn(animator := eg.Animator(CLIPS, [entity]))
        animator.play()
    world.animate(0.25)
    esper.switch_world(world.name)
    esper.delete_entity(target, immediate=True)
    world.remove(other, eg.Transform)
    world.sync()
    world.spawn(heir := eg.Transform())  # It gets the target's slot.
    world.animate(0.25)
    world.add(other, again := eg.Transform())
    assert heir.position == again.position == (0, 0, 0)
    world.animate(0.25)
    assert (heir.x, again.x) == (0, 0.75)


def test_an_animator_that_is_removed_stands_still_until_it_is_added_again(world):
    entity, transform, animator = puppet(world)
    puppet(world)[2].play()
    animator.play()
    world.animate(0.5)
    world.remove(entity, eg.Animator)
    world.animate(1)
    assert transform.x == animator.time == 0.5
    world.add(entity, animator)
    world.animate(0.25)
    assert transform.x == 0.75


def test_a_pickled_world_plays_on(world):
    entity, transform, animator = puppet(world)
    animator.play("up")
    world.animate(3)
    animator.play("right", fade=2)
    world.animate(0.5)
    copy = pickle.loads(pickle.dumps(world))
    for one in (world, copy):
        one.animate(0.5)
    assert copy.get(entity, eg.Transform).position == transform.position == (0.5, 2, 0)


def test_a_frame_runs_no_python_for_each_character(app):
    mesh = eg.Mesh(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)], joints=[[0]] * 3, weights=[[1]] * 3
    )
    unchecked(app).view.look_at((0, 0, 20))

    def lines_run(more):
        for _ in range(more):
            entity, _, animator = puppet(app.world)
            app.world.spawn(mesh, eg.Skin([entity]))
            animator.play("up")
            animator.play("right", fade=9)
        app.step()
        app.step()
        events, before = [], sys.gettrace()
        sys.settrace(trace := lambda *event: events.append(0) or trace)
        app.step()
        sys.settrace(before)
        return len(events)

    assert lines_run(4) + 100 > lines_run(200)
    assert (app.stats.drawn, app.stats.draw_calls) == (204, 1)


def test_mistakes_are_named_and_change_nothing(world):
    _, _, animator = puppet(world)
    with refused(RuntimeError, "play"):
        animator.seek(1)
    with refused(KeyError, "'rigt'.*'right'"):
        animator.play("rigt")
    with refused(ValueError, "at most 3"):
        animator.play(4)
    with refused(ValueError, "fade"):
        animator.play(fade=-1, speed=3)
    with refused(AttributeError, "speed"):
        animator.sped = 2
    assert (animator.clip, animator.speed) == (None, 1)
    with refused(ValueError, "only 0 targets"):
        eg.Animator(CLIPS, [])
    with refused(ValueError, "rising order"):
        eg.Track(0, "weight", [1, 0], [0, 1])
    with refused(ValueError, "needs 6 values"):
        eg.Track(0, "weight", [0, 1], [0, 1], "cubic")


def test_a_fade_to_rest_ends_in_time_though_it_is_asked_for_in_each_frame(world):
    _, transform, animator = puppet(world)
    animator.play("up")
    for height in (3, 2, 1, 0):
        animator.stop(fade=1)
        world.animate(0.25)
        assert_near(transform.y, height, 1e-6)
