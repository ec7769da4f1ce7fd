"""`Follow` as a third-person camera."""

import numpy as np

import ecsgl as eg
from tests.scaling.counting import assert_flat
from tests.support import assert_near


def follow(app, **settings):
    hero = app.world.spawn(eg.Transform())
    app.world.spawn(eg.Parent(hero), eg.Transform((0, 1, 0)), eg.Mesh.cube((1, 2, 1)))
    app.world.add(app.view.entity, eg.Follow(hero, (0, 1, 6), **{"aim": (0, 1, 0)} | settings))
    return app.world.get(hero, eg.Transform)


def eye(app, dt=0.1):
    app.step(dt, render=False)
    return app.view.transform.position


def test_it_aims_above_the_feet_and_that_turns_in_a_chase(app):
    follow(app, aim=(1, 2, 0), chase=True).rotate_y(90)
    assert_near(eye(app), (6, 1, 0), 1e-6)
    assert_near(app.view.transform.forward, np.array((-6, 1, -1)) / 38**0.5, 1e-6)


def test_it_stays_in_front_of_a_wall_and_eases_back(app):
    follow(app, lag=1)
    wall = app.world.spawn(place := eg.Transform((0, 0, 4)), eg.Mesh.cube((9, 9, 2)))
    assert_near(eye(app), (0, 1, 2.8), 1e-6)
    app.world.add(wall, eg.Mesh.quad(9))  # Its back.
    place.z = 2
    assert_near(eye(app), (0, 1, 1.8), 1e-6)
    app.world.add(wall, eg.Hidden())
    assert_near(eye(app, 0.1), (0, 1, 6 - 4.2 * np.exp(-0.1)), 1e-6)


def test_it_stays_above_a_hill_that_it_skims(app):
    follow(app)
    app.world.spawn(eg.Transform(rotation=(-10, 0, 0)), eg.Mesh.plane(40, 8))
    _, y, z = eye(app)
    assert 4 < z < 6
    assert 0.15 < y - z * np.tan(np.radians(10)) < 0.25


def test_what_does_not_count(app):
    follow(app, aim=(0, 0, 0))
    wall, spawn = eg.Mesh.cube((9, 9, 1)), app.world.spawn
    spawn(eg.Mesh.plane(40))
    spawn(eg.Mesh.cube(2))  # It rides in this.
    spawn(eg.Transform((0, 0.5, 3)), eg.Mesh.cube(0.7))
    spawn(eg.Transform((0, 0, 2)), eg.Mesh.cube((0.7, 9, 0.7)))  # A post.
    spawn(wall, eg.Instances([(0, 0, 3)]))
    spawn(eg.Transform((0, 0, 3)), wall, eg.Billboard())
    spawn(eg.Transform((0, 0, 3)), wall, eg.Layers("other"))
    app.view.layers = eg.Layers("mine")
    assert_near(eye(app), (0, 1, 6), 1e-6)
    app.view.layers = None
    assert eye(app).z < 2.5
    app.world.get(app.view.entity, eg.Follow).clearance = 0
    assert_near(eye(app), (0, 1, 6), 1e-6)


def test_it_costs_the_same_among_more_walls(make_app):
    def scene(app, count):
        hero, spots = follow(app), np.arange(count)[:, None] * (20, 0, 0) + (0, 0, 3)
        app.world.spawn_batch(count, eg.Transform.many(position=spots), eg.Mesh.cube(3))
        return lambda number: (setattr(hero, "x", number / 100), eye(app))

    assert_flat(make_app, scene, few=40)
