import sys
from typing import Literal

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused


@eg.component
class Velocity:
    value: eg.Vec3 = (0, 0, 0)


@pytest.fixture
def row(world):
    """Four entities at x = 0 to 3, moving up."""
    places = eg.Transform.many(position=np.outer(range(4), (1, 0, 0)))
    return world.spawn_batch(4, places, Velocity((0, 1, 0)), eg.Material()).tolist()


def xs(world):
    return [t.x for _, (t,) in world.query(eg.Transform)]


def python_calls(work):
    calls = []
    sys.setprofile(lambda frame, event, arg: calls.append(event))
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls.count("call") + calls.count("c_call")


def test_a_block_moves_only_what_matches(world, row):
    world.spawn(still := eg.Transform())
    with world.query(eg.Transform, Velocity, eg.Material) as (t, v, materials):
        t.position += v.value * 0.5
        assert t.entities.tolist() == v.entities.tolist() == row
        assert list(materials) == [materials[0]] * 4
    assert (world.get(row[3], eg.Transform).position, still.y) == ((3, 0.5, 0), 0)


def test_a_block_over_nothing_is_harmless(world):
    with world.query(eg.Transform, Velocity) as (t, v):
        t.position += v.value
        t.rotate((0, 1, 0), 5)
        t.scale = 2
        assert t.position.shape == (0, 3)


def test_batches_and_their_arrays_expire(world, row):
    with world.query(eg.Transform, eg.Material) as (t, materials):
        kept = t.position
    for use in (
        lambda: t.x,
        lambda: t.entities,
        lambda: setattr(t, "scale", 2),
        lambda: materials[0],
    ):
        with refused(RuntimeError, "expired"):
            use()
    with pytest.raises(ValueError, match="read-only"):
        kept += 1


def test_only_rows_that_differ_count_as_written(world, row):
    written = world.store.table(eg.Transform).written[0].reader()
    with world.query(eg.Transform) as (t,):
        t.position = t.position.copy()
        t.position[2, 1] = 7
    assert world.store.entity_at[written.take()].tolist() == [row[2]]


def test_a_loop_skips_what_has_gone_and_what_is_new(world, row):
    seen = []
    for entity, _ in world.query(Velocity):
        seen.append(entity)
        world.despawn(row[1])
        world.add(row[3], eg.Hidden())
        world.spawn(Velocity())
    assert seen == [row[0], *row[2:]]


def test_a_loop_over_a_batch_of_objects_may_despawn_ahead(world, row):
    with world.query(eg.Material) as (materials,):
        for _ in zip(row, materials, strict=True):
            world.despawn(row)
    assert list(world) == []


def test_a_block_survives_growth_and_leaves_a_reused_row_alone(world, row):
    with world.query(eg.Transform) as (t,):
        position = t.position
        world.despawn(t.entities[t.x == 1])
        world.spawn_batch(200, eg.Transform((-1, 0)))
        position += 10
    assert xs(world) == [10, 12, 13] + [-1] * 200


def test_a_handle_sees_what_a_block_wrote_to_a_single_number(world):
    @eg.component
    class Age:
        years: int

    entity = world.spawn(age := Age())
    with world.query(Age) as (ages,):
        ages.years[0] = 3
        age.years *= 2
        ages.years[0] += 1
        assert world.remove(entity, Age).years == 7


def test_nested_queries_see_each_others_writes(world, row):
    query = world.query(eg.Transform)
    with query as (outer,):
        outer.position[:, 0] += 1
        with query as (inner,):
            inner.x *= 2
        outer.x += 1
    assert xs(world) == [3, 5, 7, 9]
    assert len([(a, b) for a, _ in query for b, _ in query]) == 16


def test_writes_by_handle_and_by_batch_take_effect_in_order(world, row):
    first, second, third = (world.get(entity, eg.Transform) for entity in row[:3])
    with world.query(eg.Transform) as (t,):
        t.position += 1
        first.x = 50
        t.position += 1
        t.position[1:3] = 7
        second.x += 1
        third.position = (0, 0, 0)
        assert t.x.tolist() == [51, 8, 0, 5]
    assert [h.position for h in (first, second, third)] == [(51, 2, 2), (8, 7, 7), (0, 0, 0)]


@pytest.mark.parametrize(
    ("name", "value", "builtin"),
    [
        ("postion", 0, AttributeError),
        ("entities", [1, 2, 3, 4], AttributeError),
        ("position", np.zeros((3, 3)), ValueError),
        ("rotation", np.zeros((4, 5)), ValueError),
        ("x", "far", TypeError),
    ],
)
def test_a_bad_bulk_write_loses_nothing(world, row, name, value, builtin):
    with world.query(eg.Transform) as (t,):
        t.position[0, 0] = 9
        with refused(builtin):
            setattr(t, name, value)
    assert xs(world) == [9, 1, 2, 3]


@pytest.mark.parametrize("removed", [False, True])
@pytest.mark.parametrize(
    ("name", "value"),
    [("color", 255), ("color", np.nan), ("size", -1), ("sheet", 1.5), ("value", 2**31)],
)
def test_a_handle_lets_no_bad_row_past_the_end_of_the_block(world, name, value, removed):
    sprite = eg.Sprite(eg.Texture([[0.0]]))
    handle = {"color": eg.Tint("red"), "value": eg.ClassLabel(1)}.get(name, sprite)
    entity, before = world.spawn(handle), getattr(handle, name)
    with refused(ValueError, name), world.query(type(handle)) as (batch,):
        getattr(batch, name)[0] = value
        if removed:
            world.remove(entity, type(handle))
        assert getattr(handle, name) == before
    assert getattr(handle, name) == before


def test_a_handle_sees_a_colour_that_rounding_took_just_past_one(world):
    world.spawn(tint := eg.Tint("black"))
    with world.query(eg.Tint) as (tints,):
        tints.color[0] = 1 + 1e-12
        assert tint.color == (1, 1, 1, 1)


def test_views_count_only_where_camera_is_named(world, row):
    view = world.attach_view().entity
    assert list(world) == [entity for entity, _ in world.query(eg.Transform)] == row
    assert [entity for entity, _ in world.query(eg.Transform, eg.Camera)] == [view]


@pytest.mark.parametrize("plain", [False, True])
def test_a_query_costs_the_same_however_many_spawns_came_before(world, row, plain):
    def frame():
        world.despawn(world.spawn(eg.Transform(), Velocity()))
        list(world.query(Velocity))
        with world.query(eg.Transform) as (t,):
            t.position += 1

    esper.switch_world(world.name)
    costs = []
    for count in (10, 1000):
        for _ in range(count):
            (esper.create_entity if plain else world.spawn)(eg.Transform())
        if plain or not costs:
            frame()  # The one scan, and the first sight of these types.
        costs.append(python_calls(frame))
    assert costs[1] <= costs[0] * 1.1


def test_a_literal_field_is_compared_with_and_assigned_its_names(world):
    @eg.component
    class Ant:
        job: Literal["rest", "dig", "carry"] = "rest"

    ants = [Ant(job) for job in ("dig", "rest", "dig")]
    for ant in ants:
        world.spawn(ant)
    with world.query(Ant) as (batch,):
        assert (batch.job != "dig").tolist() == [False, True, False]
        assert np.bincount(batch.job).tolist() == [0, 2, 1]
        kept = world.spawn({"jobs": batch.job.copy()})
        batch.job[batch.job == "dig"] = "carry"
        with refused(ValueError, "dug"):
            _ = batch.job == "dug"
    assert [ant.job for ant in ants] == ["carry", "rest", "carry"]
    world.restore(world.snapshot())
    assert world.get(kept, dict)["jobs"].tolist() == [1, 2, 1]


def test_an_array_that_is_held_shows_what_an_inner_query_wrote(world, row):
    with world.query(eg.Transform) as (outer,):
        positions = outer.position
        with world.query(eg.Transform, Velocity) as (inner, _):
            inner.x += 10
        positions += 1
    assert xs(world) == [11, 12, 13, 14]


def test_a_slice_of_one_query_can_be_assigned_to_another_that_overlaps_it(world, row):
    world.remove(row[0], Velocity)
    with world.query(eg.Transform) as (every,), world.query(eg.Transform, Velocity) as (tail, _):
        assert tail.position[0, 0] == 1
        tail.position = every.position[:-1]
        tail.position += (10, 0, 0)
    assert xs(world) == [0, 10, 11, 12]


def test_a_post_init_that_would_never_run_is_refused():
    with refused(TypeError, "__post_init__"):
        eg.component(type("Ant", (), {"__post_init__": lambda self: None}))
