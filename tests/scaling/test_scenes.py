"""Meshes, textures, materials, layers and sensors: ten times as many run no more Python."""

from functools import partial

import numpy as np
import pytest

import ecsgl as eg
from tests.scaling.counting import python_calls
from tests.support import unchecked

RNG = np.random.default_rng(0)
CUBE = eg.Mesh.cube(0.1)


def own_mesh():
    return eg.Mesh(CUBE.positions * RNG.uniform(1, 2), CUBE.faces, uvs=CUBE.uvs)


def pixels(side=4):
    return RNG.integers(0, 255, (side, side, 3), np.uint8)


def edit_mesh(world, entity):
    mesh = world.get(entity, eg.Mesh)
    mesh.positions = mesh.positions * 0.9


def assign(kind, field, make):
    return lambda world, entity: setattr(world.get(entity, kind), field, make())


recolor = assign(eg.Material, "color", lambda: RNG.random(3))
# By kind: the components of one more of it, and how one is edited.
KINDS = {
    "meshes": (lambda: [own_mesh()], edit_mesh),
    "textures": (lambda: [CUBE, eg.Texture(pixels())], assign(eg.Texture, "pixels", pixels)),
    "materials": (lambda: [CUBE, eg.Material(RNG.random(3))], recolor),
    "glass": (lambda: [CUBE, eg.Material((*RNG.random(3), 0.5))], edit_mesh),
    "layers": (
        lambda: [CUBE, eg.Layers("shown", f"own {RNG.random()}")],
        lambda world, entity: world.add(entity, eg.Layers("shown", f"own {RNG.random()}")),
    ),
}


def move_all(world):
    with world.query(eg.Transform, eg.Mesh) as (places, _):
        places.x += 0.001


def changes(world, entities, make, edit):
    return {
        "edit": lambda: edit(world, entities.pop()),
        "move": lambda: setattr(world.get(entities.pop(), eg.Transform), "x", 0.5),
        "move all": lambda: move_all(world),
        "hide": lambda: world.add(entities.pop(), eg.Hidden()),
        "spawn": lambda: world.spawn(eg.Transform(), *make()),
        "despawn": lambda: world.despawn(entities.pop()),
    }


def calls_by_change(changes, draw):
    """The least of some rounds, since a table that grows does so in one of them."""

    def frame(change):
        change()
        draw()

    draw()
    rounds = [[python_calls(partial(frame, one)) for one in changes.values()] for _ in range(3)]
    return dict(zip(changes, np.min(rounds, axis=0).tolist(), strict=True))


def assert_no_more(few, many):
    assert not {name for name in few if many[name] > few[name] + 30}, (few, many)


@pytest.mark.parametrize("shadows", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_no_change_visits_those_that_are_merely_there(make_app, kind, shadows):
    def calls(count):
        app, (make, edit) = unchecked(make_app()), KINDS[kind]
        sun = eg.DirectionalLight((-1, -2, -1), shadows=shadows, shadow_size=64)
        app.world.spawn(sun)
        app.view.look_at((0, 0, 9))
        app.view.layers = "shown" if kind == "layers" else None
        spots = RNG.uniform(-1, 1, (count, 3))
        entities = [app.world.spawn(eg.Transform(spot), *make()) for spot in spots]
        return calls_by_change(changes(app.world, entities, make, edit), app.step)

    assert_no_more(calls(40), calls(400))


@pytest.mark.parametrize("light", ["default rig", "own suns"])
def test_no_change_visits_the_other_sensors(make_app, light):
    def calls(count):
        app = unchecked(make_app())
        world, sensors, entities = app.world, app.add_sensors(count, (4, 4)), []
        for k, view in enumerate(sensors.views):
            view.layers, room = f"room {k}", eg.Layers(f"room {k}")
            view.look_at((0, 0, 9))
            entities.append(world.spawn(eg.Transform(), CUBE, eg.Material(), room))
            if light != "default rig":
                world.spawn(eg.DirectionalLight(), room)
        every = changes(world, entities, lambda: [CUBE, eg.Layers("room 0")], recolor)
        every["camera"] = lambda: sensors.views[0].look_at(RNG.uniform(5, 9, 3))
        return calls_by_change(every, sensors.read)

    assert_no_more(calls(16), calls(160))
