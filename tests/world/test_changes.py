"""`Changes` names just the entities whose components came, went or were edited."""

import pickle
from typing import Annotated, Literal

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.toolkit import Changes, Setting, Tracked, checks, schema
from tests.scaling.counting import python_calls


class Armor(Tracked):
    weight = Setting(checks.positive, 1.0, "data")


@eg.component
class Mood:
    name: Literal["calm", "angry"] = "calm"
    strength: Annotated[float, checks.fraction] = 0.5


@pytest.mark.parametrize(
    ("cls", "make", "edit"),
    [
        (Mood, Mood, lambda one: setattr(one, "name", "angry")),
        (Armor, Armor, lambda one: setattr(one, "weight", 2)),
        (eg.Drawable, lambda: eg.Rectangle(4), lambda one: setattr(one, "size", (5, 5))),
        (
            eg.Sprite,
            lambda: eg.Sprite(eg.Texture([[1]])),
            lambda s: setattr(s, "texture", eg.Texture([[0]])),
        ),
    ],
)
def test_arrivals_edits_and_departures(world, cls, make, edit):
    old, bystander = world.spawn(first := make()), world.spawn(make())
    changes = Changes(world, cls)
    assert changes.take().tolist() == [old, bystander]
    world.add(bystander, eg.Tint("red"))
    world.spawn(eg.Transform())
    assert changes.take().tolist() == []
    edit(first)
    assert changes.take().tolist() == [old]
    world.despawn(old)
    new = world.spawn(second := make())  # In the same slot.
    assert changes.take().tolist() == [old, new]
    esper.switch_world(world.name)
    esper.remove_component(new, type(second))
    assert changes.take().tolist() == [new]
    edit(second)
    assert changes.take().tolist() == []
    world.tear()
    assert bystander in changes.take()


def test_it_ignores_fields_and_visits_no_other_entity(world):
    def calls(count):
        entities = world.spawn_batch(count, Mood(), Armor())
        changes = Changes(world, Mood, Armor, ignore=["strength"])
        changes.take()
        with world.query(Mood) as (moods,):
            moods.strength = 1
        world.get(entities[0], Mood).name = "angry"
        found = []
        made = python_calls(lambda: found.extend(changes.take()))
        assert found == [entities[0]]
        return made

    assert calls(1000) <= calls(10) + 2


def test_columns_with_choices_and_ranges(world):
    world.spawn_batch(2, Mood.many(name=["angry", "calm"]))
    world.spawn_batch(1, Mood("angry"))
    twin = pickle.loads(pickle.dumps(world))
    assert [mood.name for _, (mood,) in twin.query(Mood)] == ["angry", "calm", "angry"]
    twin.close()
    assert schema(Mood)["name"].domain.choices == ("calm", "angry")
    assert schema(Mood)["strength"].domain.high == 1
    with world.query(Mood) as (moods,):
        for name, value in (("name", "sad"), ("name", 2), ("strength", [0, 2, 0])):
            with pytest.raises(eg.EcsglError, match=f"Mood.{name}"):
                setattr(moods, name, value)


def test_a_reader_that_waits_long_loses_no_row():
    dirty, rng, given = DirtySet(), np.random.default_rng(0), set()
    reader = dirty.reader()
    for number in range(200):
        dirty.hand(rows := np.unique(rng.integers(9000, size=600 if number == 150 else 20)))
        given.update(rows.tolist())
        if number in (0, 3, 24, 199):
            assert reader.pending
            assert reader.take().tolist() == sorted(given)
            assert not reader.pending
            given.clear()
