"""What is drawn between two ticks. Ticks are a second long here, and a unit is a pixel."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsgl as eg
from tests.refusal import refused
from tests.support import EFFORT, face_on, unlit


@pytest.fixture
def app(make_app):
    app = make_app(fixed_rate=1)
    face_on(app.view, height=64)
    return app


def dot(app, x=0, *more):
    return app.world.spawn(eg.Transform((x, 0)), eg.Mesh.quad(2), unlit(), *more)


def drawn_at(app, entity):
    rows, columns = np.nonzero(app.window.read("entity") == entity)
    return columns.mean() - 31.5, 31.5 - rows.mean()


def each_tick(app, action):
    app.system(lambda world, dt: action(), fixed=True)


def runner(app):
    entity = dot(app, 0, eg.Velocity((8, 0)))
    return entity, app.world.get(entity, eg.Transform)


def test_a_moved_entity_is_interpolated_while_its_transform_is_the_simulations(app):
    entity, transform = runner(app)
    seen = []
    for _ in range(9):
        app.step(0.25)
        seen.append((drawn_at(app, entity)[0], transform.x))
    assert seen[3:] == [(0, 8), (2, 8), (4, 8), (6, 8), (8, 16), (10, 16)]


def test_whole_steps_and_single_steps_show_the_latest_tick(app):
    entity, _ = runner(app)
    app.step(1)
    assert drawn_at(app, entity) == (8, 0)
    app.step(0.5)  # It never goes back.
    assert drawn_at(app, entity) == (8, 0)
    app.step(0.75)
    assert drawn_at(app, entity) == (10, 0)
    app.clock.single_step()
    app.step()
    assert drawn_at(app, entity) == (24, 0)


def test_only_the_last_of_several_ticks_is_interpolated(app):
    entity, _ = runner(app)
    app.step(3.5)
    assert drawn_at(app, entity) == (20, 0)


def test_an_entity_that_stops_arrives_and_then_costs_nothing(app):
    entity, _ = runner(app)
    app.step(1.5)
    app.world.remove(entity, eg.Velocity)
    app.step(0.75)
    assert drawn_at(app, entity) == (8, 0)
    app.step(0.3)
    assert (app.stats.uploaded_bytes, app.stats.draw_calls) == (0, 0)


def test_a_frame_uploads_only_what_is_interpolated_and_a_paused_one_nothing(app):
    app.world.spawn_batch(3000, eg.Transform((0, 20)), eg.Mesh.quad(2), unlit())
    entity, _ = runner(app)
    app.step(1.25)
    app.step(0.25)
    assert 0 < app.stats.uploaded_bytes <= 256
    app.clock.paused = True
    app.step(0.25)
    assert (app.stats.uploaded_bytes, app.stats.draw_calls) == (0, 0)
    assert drawn_at(app, entity) == (4, 0)


def in_bulk(world, entity):
    with world.query(eg.Transform) as (t,):
        t.teleport((-20, 0), where=t.entities == entity)


@pytest.mark.parametrize(
    "jump",
    [
        lambda world, entity: world.get(entity, eg.Transform).teleport((-20, 0)),
        lambda world, entity: world.add(entity, eg.Transform((-20, 0))),
        lambda world, entity: world.add(entity, eg.Parent(world.spawn(eg.Transform((-20, 0))))),
        in_bulk,
    ],
)
def test_a_teleport_does_not_smear_and_others_go_on(app, jump):
    entity, _ = runner(app)
    other = dot(app, 10, eg.Velocity((8, 0)))
    each_tick(app, lambda: jump(app.world, entity))
    app.step(1.25)
    assert (drawn_at(app, entity), drawn_at(app, other)) == ((-12, 0), (12, 0))


def test_a_spawn_does_not_smear_from_the_origin_or_from_a_reused_slot(app):
    entities = [dot(app, -25, eg.Velocity((1, 0)))]

    def replace():
        app.world.despawn(entities.pop())
        entities.append(dot(app, 10, eg.Velocity((8, 0))))

    each_tick(app, replace)
    app.step(1.25)
    assert drawn_at(app, entities[0]) == (18, 0)


def test_another_component_does_not_end_interpolation(app):
    entity, _ = runner(app)
    each_tick(app, lambda: app.world.add(entity, eg.Tint("red")))
    app.step(1.25)
    assert drawn_at(app, entity) == (2, 0)


def test_what_is_written_between_ticks_shows_at_once_field_by_field(app):
    entity, transform = runner(app)
    app.step(1.25)
    transform.scale = 3
    assert (app.window.read("entity") == entity).sum() == 36
    assert drawn_at(app, entity) == (2, 0)
    transform.y = 10
    assert drawn_at(app, entity) == (8, 10)


def test_what_a_per_frame_system_moves_is_left_alone(app):
    runner(app)
    entity = dot(app)
    transform = app.world.get(entity, eg.Transform)
    app.system(lambda world, dt: setattr(transform, "y", 12 * app.time))
    for y in (9, 18, 27):
        app.step(0.75)
        assert drawn_at(app, entity) == (0, y)


def test_turns_go_the_short_way_and_carry_children(app):
    hub = app.world.spawn(turning := eg.Transform(rotation=(0, 0, -45)))
    child = dot(app, 20, eg.Parent(hub))
    each_tick(app, lambda: setattr(turning, "rotation", (0, 0, 45 + 360)))
    app.step(1.5)
    assert drawn_at(app, child) == (20, 0)


def test_a_picture_taken_in_a_tick_shows_the_simulation(app):
    entity, _ = runner(app)
    seen = []
    each_tick(app, lambda: seen.append(drawn_at(app, entity)[0]))
    app.step(1.25)
    app.step(1.25)
    assert (seen, drawn_at(app, entity)) == ([0, 8], (12, 0))


def test_an_entity_that_recovers_from_nan_is_drawn_at_once(app):
    entity = dot(app)
    with app.world.query(eg.Transform) as (t,):
        t.x = np.nan
    each_tick(app, lambda: setattr(app.world.get(entity, eg.Transform), "x", 6))
    app.step(1.5)
    assert drawn_at(app, entity) == (6, 0)


def test_a_mask_of_another_length_is_refused(app):
    dot(app)
    with app.world.query(eg.Transform) as (t,), refused(ValueError, "mask of 1"):
        t.teleport((1, 1), where=[True, False])


PLACES = st.integers(-7, 7).map(lambda x: 4 * x)
QUARTERS = st.sampled_from([0, 1, 2, 3, 4, 6, 9])
ACTIONS = st.tuples(QUARTERS, st.sampled_from(["rest", "move", "teleport", "write"]), PLACES)


@settings(max_examples=20 * EFFORT)
@given(st.lists(st.tuples(ACTIONS, st.booleans()), max_size=12))
def test_any_history_is_drawn_as_a_plain_model_has_it(history):
    with eg.App(size=(64, 64), headless=True, samples=1, fixed_rate=1) as app:
        face_on(app.view, height=64)
        transform = app.world.get(entity := dot(app), eg.Transform)
        moves = {"move": lambda: setattr(transform, "x", x)}
        moves["teleport"] = lambda: transform.teleport((x, 0))
        each_tick(app, lambda: moves.get(action, int)())
        start = end = now = 0
        for (quarters, action, x), look in history:
            if action == "write" and x != end:
                start = end = transform.x = x
            app.step(quarters / 4, render=False)
            for _ in range((now + quarters) // 4 - now // 4):
                start, end = end, x if action in moves else end
                start = end if action == "teleport" or quarters % 4 == 0 else start
            now += quarters
            if look:
                assert drawn_at(app, entity)[0] == start + (end - start) * (now % 4) / 4
