"""Clips, skins, emitters and what rays may hit cost no Python each."""

import numpy as np
import pytest

import ecsgl as eg
from tests.scaling.counting import assert_flat, python_calls
from tests.support import unchecked

SQUARE = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, -1), (1, 0, 1)])


def own_mesh(number, **more):
    return eg.Mesh(SQUARE * (0.5 + number / 1e6), [(0, 1, 2), (2, 1, 3)], **more)


def character(world, number, position):
    """A mesh, a skin, a morph and a clip that no other has."""
    joint, weight = world.spawn(eg.Transform(position)), world.spawn(eg.MorphWeight())
    tracks = [
        eg.Track(0, "rotation", [0, 5 + number / 1e4], [(0, 0, 0), (0, 90, 0)]),
        eg.Track(1, "weight", [0, 2 + number / 1e4], [0, 1]),
    ]
    animator = eg.Animator([eg.Clip("sway", tracks)], [joint, weight])
    animator.play()
    rig = {"joints": [[0]] * 4, "weights": [[1.0]] * 4, "morph_positions": [[(0, 0.1, 0)]] * 4}
    mesh = own_mesh(number, **rig)
    return world.spawn(eg.Transform(), mesh, eg.Skin([joint]), eg.Morph([weight]), animator)


def change(world, things, number, make):
    """One of each kind: an edit, a move, a hiding, a despawn and a spawn."""
    world.get(things[0], eg.Mesh).positions = SQUARE * (1 + number / 10)
    world.get(things[0], eg.Transform).x += 0.01
    world.add(things[1 + number], eg.Hidden())
    world.despawn(things.pop())
    things.append(make(world, 900 + number, (0, 0, 0)))


@pytest.mark.parametrize("shadows", [False, True])
def test_characters_that_all_play(make_app, shadows):
    def scene(app, count):
        app.world.spawn(eg.DirectionalLight(shadows=shadows))
        app.world.spawn(eg.Mesh.cube(4))  # So that the scene's bounds stay.
        app.view.look_at((0, 5, 5))
        cast = [character(app.world, number, (0, 0, 0)) for number in range(count)]

        def frame(number):
            change(app.world, cast, number, character)
            app.step(0.1)

        return frame

    assert_flat(make_app, scene, few=6)


def rock(world, number, position):
    return world.spawn(eg.Transform(position), own_mesh(number))


def grass(world, number, position):
    return world.spawn(eg.Transform(position), own_mesh(number), eg.Instances([(0, 0, 0)] * 3))


def room(world, number, position):
    return world.spawn(eg.Transform(position), own_mesh(number), eg.Layers(f"room {number}"))


@pytest.mark.parametrize("make", [rock, grass, room, character])
def test_a_ray_among_things_that_are_far(make_app, make):
    def scene(app, count):
        world = app.world
        floor = world.spawn(eg.Mesh.plane(), eg.Transform((0, 9, 0)))
        things = [make(world, number, (50 + 3 * number, 0, 0)) for number in range(count)]

        def frame(number):
            change(world, things, number, make)
            world.animate(0.1)
            hit = eg.raycast(world, (0, 10, 0), (0, -1, 0), layers="room 0", max_distance=2)
            assert hit.entity == floor

        return frame

    assert_flat(make_app, scene, few=7)


def fountain(world, number, position):
    return world.spawn(eg.Transform(position), own_mesh(number), eg.Emitter(rate=40, size=0.1))


def test_a_ray_among_emitters_that_are_far(make_app):
    def calls(count):
        app = unchecked(make_app())
        world = app.world
        floor = world.spawn(eg.Mesh.plane(), eg.Transform((0, 9, 0)))
        things = [fountain(world, number, (50 + 3 * number, 0, 0)) for number in range(count)]

        def cast():
            assert eg.raycast(world, (0, 10, 0), (0, -1, 0), max_distance=2).entity == floor

        for number in range(3):
            change(world, things, number, fountain)
            app.step(0.1)
            made = python_calls(cast)
        return made

    assert calls(70) <= calls(7) + 25


def test_a_ray_hits_a_particle_where_it_now_is(app):
    world, emitter = app.world, eg.Emitter(rate=0, lifetime=3.5, speed=2, spread=0, size=0.5)
    source = world.spawn(eg.Transform((5, 0, 0)), eg.Mesh.cube(), emitter)
    heights = np.arange(0, 10, 0.5)

    def stopped():
        hits = eg.raycast(world, [(5, height, 3) for height in heights], (0, 0, -1))
        met = hits.entity == source
        assert hits.distance[met] == pytest.approx(2.75)
        return heights[met].tolist()

    def fly(seconds):
        for _ in range(10 * seconds):
            app.step(0.1)
            assert eg.raycast(world, (50, 0, 0), (1, 0, 0)) is None  # Its rows are not read.

    fly(1)
    assert stopped() == []
    emitter.burst(1)
    fly(1)
    assert stopped() == [2]
    fly(2)
    assert stopped() == [6]
    fly(1)
    assert stopped() == []
