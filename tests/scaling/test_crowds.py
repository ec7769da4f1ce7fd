"""Emitters and `Instances`: ten times as many run no more Python."""

from functools import partial

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.world.transforms.propagation import GlobalTransforms
from tests.scaling.counting import python_calls
from tests.support import unchecked

CUBE = eg.Mesh.cube(0.1)
SPOTS = np.random.default_rng(0).uniform(-1, 1, (16, 3)).tolist()
KINDS = {
    "emitters": lambda: eg.Emitter(60, lifetime=0.05, spread=0),
    "idle emitters": lambda: eg.Emitter(0),
    "instances": lambda: eg.Instances([(0, 0, 0), (0, 1, 0)]),
}


def edit(world, entity, make):
    if world.has(entity, eg.Emitter):
        world.get(entity, eg.Emitter).color = "red"
    else:
        world.get(entity, eg.Instances).positions = [(0, 0, 0), (0, 0.5, 0)]


def move_all(world, entity, make):
    with world.query(eg.Transform, eg.Mesh) as (places, _):
        places.x += 0.01


CHANGES = {
    "edit": edit,
    "move": lambda world, entity, make: setattr(world.get(entity, eg.Transform), "x", 0.5),
    "move all": move_all,
    "hide": lambda world, entity, make: world.add(entity, eg.Hidden()),
    "spawn": lambda world, entity, make: world.spawn(eg.Transform(), CUBE, make()),
    "despawn": lambda world, entity, make: world.despawn(entity),
}


@pytest.mark.parametrize("shadows", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_no_change_visits_those_that_are_merely_there(make_app, kind, shadows):
    def calls(count):
        app, make = unchecked(make_app()), KINDS[kind]
        world = app.world
        world.spawn(eg.Transform(rotation=(-50, 20, 0)), eg.DirectionalLight(shadows=shadows))
        entities = [world.spawn(eg.Transform(spot), CUBE, make()) for spot in SPOTS * count]
        app.step(0.1)

        def frame(change):
            change(world, entities.pop(), make)
            app.view.look_at((0.1 * (len(entities) % len(SPOTS)), 0, 9))
            app.step(1 / 60)

        for change in CHANGES.values():
            frame(change)
        return {name: python_calls(partial(frame, change)) for name, change in CHANGES.items()}

    few, many = calls(1), calls(10)
    assert not {name for name in CHANGES if many[name] > few[name] + 20}, (few, many)


def test_an_emitter_does_not_propagate_a_crowd_again(app, monkeypatch):
    app.world.spawn_batch(50, eg.Transform(), eg.Velocity((1, 0, 0)))
    app.world.spawn(eg.Emitter())
    app.step(1.5 / 60)
    moves, move = [], GlobalTransforms._move
    monkeypatch.setattr(GlobalTransforms, "_move", lambda *own: moves.append(move(*own)))
    app.step(3 / 60)
    assert len(moves) == 1
