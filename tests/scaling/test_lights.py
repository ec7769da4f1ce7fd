"""With ten times as many lights, a frame makes no more Python calls."""

import numpy as np
import pytest

import ecsgl as eg
from tests.scaling.counting import assert_flat, python_calls
from tests.support import unchecked


class Glow(eg.Light):
    glsl = "ambient = 0.001 * color;"


def edit(world, last, number):
    world.get(last, eg.PointLight).intensity = number


def move(world, last, number):
    world.get(last, eg.Transform).x += 0.1


def hide(world, last, number):
    world.add(last - 4 * number, eg.Hidden())


def spawn(world, last, number):
    world.spawn(eg.Transform((0, 1, 0)), eg.PointLight(range=1))


def despawn(world, last, number):
    world.despawn(last - 4 * number)


def move_all(world, last, number):
    for cls in (eg.PointLight, eg.SpotLight, eg.AmbientLight):
        with world.query(eg.Transform, cls) as (transforms, _):
            transforms.x += 0.1


def edit_all(world, last, number):
    with world.query(eg.PointLight) as (lights,):
        lights.intensity = np.linspace(1, 2, len(lights)) + number
        lights.color = np.full((len(lights), 3), number / 4)


def edit_a_users(world, last, number):
    world.get(last - 1, Glow).intensity = number


@pytest.mark.parametrize("shadows", [False, True])
@pytest.mark.parametrize(
    "change", [edit, move, hide, spawn, despawn, move_all, edit_all, edit_a_users]
)
def test_a_change_costs_the_same_among_more_lights(make_app, change, shadows):
    def scene(app, count):
        world = app.world
        world.spawn(eg.Mesh.cube(), eg.DirectionalLight(shadows=shadows, shadow_size=16))
        app.view.look_at((0, 2, 6))
        for x in np.linspace(-3, 3, count):
            for light in eg.AmbientLight(), eg.SpotLight(range=1), Glow(), eg.PointLight(range=1):
                last = world.spawn(eg.Transform((x, 1, 0)), light)
        return lambda number: (change(world, last, number), app.step())

    assert_flat(lambda: make_app(size=(8, 8), samples=1), scene, few=8)


def test_a_turn_of_the_camera_costs_no_more_under_the_default_rig(make_app):
    def calls(*lights):
        app = unchecked(make_app())
        app.world.spawn(eg.Mesh.cube(), *lights)
        for x in range(3):
            app.view.look_at((x, 2, 6))
            count = python_calls(app.step)
        return count

    assert calls() <= calls(eg.AmbientLight())


@pytest.mark.parametrize("light", [eg.DirectionalLight, eg.PointLight])
def test_a_shadowed_light_that_moves_runs_no_python_for_each_entity(make_app, light):
    def scene(app, count):
        app.view.look_at((0, 2, 6))
        app.world.spawn_batch(count, eg.Transform(), eg.Mesh.cube())
        app.world.spawn(place := eg.Transform((0, 3, 0)), light(shadows=True, shadow_size=16))
        return lambda number: (place.rotate((0, 1, 0), 1), setattr(place, "x", number), app.step())

    assert_flat(lambda: make_app(size=(8, 8), samples=1), scene, few=20)
