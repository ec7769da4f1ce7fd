"""`Follow` as a third-person camera."""

import numpy as np

import ecsgl as eg
from ecsgl.maths.box_tree import BoxTree
from ecsgl.queries.obstacles import Obstacles
from ecsgl.queries.rays import Search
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


def test_what_it_remembers_of_its_surroundings_changes_nothing(app, monkeypatch):
    """Among things that move, hide and change shape, it is where a search of all would put it."""
    world, hero, rng = app.world, follow(app), np.random.default_rng(0)
    rig, hills = world.get(app.view.entity, eg.Follow), eg.Mesh.plane(60, 30)
    hills.positions = hills.positions + np.sin(hills.positions[:, :1] / 2) * (0, 0.8, 0)
    world.spawn(hills)
    rock, group = eg.Mesh.sphere(1, 8), world.spawn(eg.Hidden())
    spots = rng.uniform(-12, 12, (24, 2))
    poses = [eg.Transform((x, 1, z), (x * 40, z * 9, 0), (1, 2, 0.5)) for x, z in spots]
    for number, pose in enumerate(poses):
        world.spawn(pose, rock, *[eg.Parent(group)] * (number % 2))
    real, shares = Obstacles.clear_share, []

    def both(own, *question):
        shares.append(real(own, *question))
        with monkeypatch.context() as patch:
            patch.setattr(Obstacles, "_loose_within", lambda *_: True)
            assert real(own, 0, *question[1:]) == shares[-1]
        return shares[-1]

    monkeypatch.setattr(Obstacles, "clear_share", both)
    for frame in range(150):
        hero.x, rig.offset = frame / 10 - 7, (6 * np.sin(frame / 20), 1.5, 6 * np.cos(frame / 20))
        if frame % 5 == 0:
            poses[frame % 24].position = hero.position + rig.offset * rng.uniform(0.5, 2)
        if frame % 17 == 0:
            world.set_visible(group, frame % 2)
        if frame == 100:
            rock.positions = rock.positions * 1.5
        eye(app)
    assert 30 < shares.count(1) < 120


def test_a_clear_view_needs_no_search_and_new_normals_no_new_tree(app, monkeypatch):
    hero, ground = follow(app), eg.Mesh.plane(40, 20)
    ground.positions = ground.positions * 2  # So that it shares nothing.
    app.world.spawn(ground)
    eye(app)
    ground.normals = np.ones_like(ground.positions)
    monkeypatch.setattr(Search, "through", None)
    monkeypatch.setattr(BoxTree, "__init__", None)
    for hero.x in range(8):
        assert_near(eye(app), (hero.x, 1, 6), 1e-6)
