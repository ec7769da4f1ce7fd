"""Optical flow, against motions that are worked out by hand."""

import numpy as np
import pytest

import ecsgl as eg
from tests.interrupts import entries
from tests.scaling.counting import assert_flat
from tests.support import assert_near, face_on, unlit

ROWS, COLUMNS = np.indices((40, 40)) + 0.5
X, Y = (COLUMNS - 20) / 10, (20 - ROWS) / 10  # What each pixel sees.
CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
TOP = (CORNERS[:, 1] > 0).astype(int)


@pytest.fixture
def app(make_app):
    app = make_app(size=(40, 40))
    face_on(app.view, 4)
    return app


def assert_moved(app, change, right, up):
    """In units, for each pixel that shows something."""
    app.window.read("flow")
    change()
    app.step()
    flow, shown = app.window.read("flow"), app.window.read("entity") != 0
    assert shown.sum() > 50
    assert flow.dtype == np.float32
    assert_near(flow, np.dstack([10 * right * shown, -10 * up * shown]), 2e-3)
    app.step()
    assert not app.window.read("flow").round(5).any()


def test_a_turning_parent_and_a_moving_camera(app):
    parent = app.world.spawn(place := eg.Transform())
    app.world.spawn(eg.Parent(parent), eg.Transform((0.5, 0, 0), scale=(2, 1, 0)), eg.Mesh.quad())
    assert_moved(app, lambda: place.rotate_z(90), X - Y, Y + X)
    assert_moved(app, lambda: app.view.look_at((0.3, 0, 5), (0.3, 0, 0)), -0.3, 0)
    assert_moved(app, lambda: setattr(app.view.camera, "height", 2), X / 2, Y / 2)


@pytest.mark.parametrize("faces", [[(0, 1, 2), (0, 2, 3)], [(0, 1, 2, 3)]])
def test_skins_morphs_and_edited_vertices(app, faces):
    world, bulge = app.world, np.zeros((4, 1, 3))
    bulge[1, 0, 0] = 1  # One corner, and so one triangle.
    arrays = {"joints": TOP[:, None], "weights": np.ones((4, 1)), "morph_positions": bulge}
    joints = [world.spawn(eg.Transform()), world.spawn(tip := eg.Transform())]
    morph = eg.Morph([world.spawn(weight := eg.MorphWeight(-0.5))])
    world.spawn(mesh := eg.Mesh(CORNERS, faces, **arrays), eg.Skin(joints), morph, unlit())
    assert_moved(app, lambda: setattr(weight, "value", 0), np.maximum(X - Y, 0) / 4, 0)
    assert_moved(app, lambda: setattr(tip, "x", 0.5), (Y + 1) / 4, 0)
    assert_moved(app, lambda: setattr(mesh, "positions", CORNERS * (1, 1.5, 1)), 0, Y / 3)


def test_each_row_of_instances_and_each_particle_has_its_own(app):
    rows = eg.Instances([(-1, 0, 0), (1, 0, 0)])
    entity = app.world.spawn(eg.Mesh.quad(), rows, unlit())

    def change():
        with rows.edit("positions", slice(0, 1)) as positions:
            positions[0, 1] = 0.4
        rows.update(rotations=[(0, 0, 0), (0, 0, 90)], scales=[(1, 1, 1), (0.5, 0.5, 0.5)])

    assert_moved(app, change, (X > 0) * (X - 1 - 2 * Y), np.where(X > 0, Y + 2 * (X - 1), 0.4))
    app.world.despawn(entity)
    emitter = eg.Emitter(0, speed=6, direction=(1, 0, 0), spread=0, size=1)
    app.world.spawn(place := eg.Transform(), eg.Mesh.quad(), emitter, unlit())
    emitter.burst(1)
    app.step()
    place.y = 1
    app.step()
    assert_near(app.window.read("flow")[20, 21], (1, 0), 1e-3)


def test_sensors_see_parallax_and_a_sky_that_only_turning_moves(app):
    app.world.spawn(eg.Transform((5e6, 0, 0)), eg.Mesh.quad(), unlit())
    app.world.spawn(eg.Environment(eg.Texture(np.ones((2, 4, 3))), sky=True))
    sensors = app.add_sensors(9, size=(15, 15))
    for shift in 0, 0.1:
        for index, view in enumerate(sensors.views):
            view.look_at((5e6 + shift, 0, 2 + index / 4), (5e6 + shift, 0, 0))
        app.step(render=False)
        flow = sensors.read("flow")
    focal = view.intrinsics[0, 0]
    assert_near(flow[:, 7, 7, 0], -focal * 0.1 / (2 + np.arange(9) / 4), 1e-4)
    assert not flow[:, 0, 0].any()
    app.step(render=False)  # A move after a step counts as one before it does.
    view.transform.rotate_y(30)
    assert_near(sensors.read("flow")[-1, 7, 7], (focal * np.tan(np.pi / 6), 0), 1e-4)


def test_what_is_new_stood_still_and_the_2d_world_moves(app):
    old = app.world.spawn(eg.Transform((1, 0, 0)), eg.Mesh.quad(), unlit())

    def replace():
        app.world.despawn(old)
        app.world.sync()
        app.world.spawn(eg.Mesh.quad(), unlit())
        for _ in range(300):  # So that the tables grow.
            app.world.spawn()

    assert_moved(app, replace, 0, 0)
    app.world.spawn(place := eg.Transform(), eg.Rectangle(30))
    assert_moved(app, lambda: place.rotate_z(90), X - Y, Y + X)
    assert_moved(app, lambda: setattr(app.view.camera2d, "position", (0, 2)), 0, -0.2)


@pytest.mark.parametrize("factor", [0, 0.25])
def test_a_parallax_layer_moves_at_its_own_pace(app, factor):
    app.view.camera2d.position = (8, 0)
    layer = app.world.spawn(eg.Parallax(factor))
    app.world.spawn(place := eg.Transform(), eg.Parent(layer), eg.Rectangle(30))
    assert_moved(app, lambda: setattr(app.view.camera2d, "position", (0, 0)), 0.8 * factor, 0)
    assert_moved(app, lambda: place.rotate_z(90), X - Y, Y + X)


@pytest.mark.parametrize("kind", ["alone", "upright", "row", "particle"])
def test_billboards_turn_with_the_camera_and_not_with_their_entities(app, kind):
    more = {"row": [eg.Instances([(0, 1, 0)])], "particle": [eg.Emitter(0, speed=0, lifetime=9)]}
    place = eg.Transform((0.5, -(kind == "row"), 0))
    app.world.spawn(
        place, eg.Mesh.quad(), eg.Billboard(kind == "upright"), unlit(), *more.get(kind, ())
    )
    if kind == "particle":
        more[kind][0].burst(1)
    app.step()
    assert_moved(app, lambda: app.view.look_at((4, 0, 3)), 0.5 * 3 / 5 - 0.5, 0)
    assert_moved(app, lambda: place.rotate_y(40), 0, 0)
    assert_moved(app, lambda: setattr(place, "y", place.y + 0.3), 0, 0.3 * (kind != "particle"))


def test_a_late_first_read_warns_and_an_interrupt_loses_no_motion(app):
    rows = eg.Instances([(0, 0, 0)])
    app.world.spawn(eg.Mesh.quad(3), rows, unlit())
    app.window.read()
    app.step()
    with pytest.warns(UserWarning, match="first read") as caught:
        assert np.isnan(app.window.read("flow")).all()
    assert caught[0].filename == __file__
    app.step()
    for number, stop in enumerate(range(1, len(entries(lambda: app.window.read("flow"))), 25), 1):
        app.step(render=False)
        rows.positions = [(0.1 * (number % 2), 0, 0)]
        entries(lambda: app.window.read("flow"), stop_at=stop)
        assert_near(app.window.read("flow")[20, 20], (2 * (number % 2) - 1, 0), 1e-4)


def test_flow_runs_no_python_for_each_entity(make_app):
    def scene(app, count):
        face_on(app.view, 4)
        for place in np.random.default_rng(0).uniform(-2, 2, (count, 3)):
            app.world.spawn(eg.Transform(place), eg.Mesh.quad(0.2))

        def frame(number):
            with app.world.query(eg.Transform, eg.Mesh) as (places, _):
                places.position += (0.01, 0, 0)
            app.step()
            assert app.window.read("flow").any() == (number > 0)

        return frame

    assert_flat(make_app, scene)
