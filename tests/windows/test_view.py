"""Framing, orbiting, and several views in a window."""

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.support import face_on, unlit


def assert_framed(window):
    """Nothing touches an edge, and one direction is mostly filled."""
    covered = window.read("entity") != 0
    lines = [covered.any(axis=axis) for axis in (0, 1)]
    assert not any(line[0] or line[-1] for line in lines)
    assert max(np.ptp(line.nonzero()) / len(line) for line in lines) > 0.7


def drag(app, button, start, end):
    app.input.move(*start)
    app.input.press(button)
    app.input.move(*end)
    app.input.release(button)
    app.step()


@pytest.mark.parametrize("size", [(96, 48), (48, 96)])
@pytest.mark.parametrize(("scale", "count"), [(1e-3, 1), (1e4, 1), (1, 50)])
def test_the_first_picture_that_is_not_empty_is_framed_once(make_app, size, scale, count):
    app = make_app(size=size)
    app.step()
    positions = scale * (30 + np.random.default_rng(1).uniform(-2, 2, (count, 3)))
    app.world.spawn_batch(count, eg.Transform.many(position=positions), eg.Mesh.cube(scale))
    assert_framed(app.window)
    eye = app.view.transform.position
    assert (np.array(eye) > positions.mean(axis=0)).all()
    app.world.spawn(eg.Transform((99, 0, 0)), eg.Mesh.cube())
    app.step()
    assert app.view.transform.position == eye


@pytest.mark.parametrize("camera", [eg.Camera(), eg.Camera.orthographic(99)], ids=repr)
def test_fit_frames_what_is_shown_without_turning(app, camera):
    app.view.camera = camera
    app.view.look_at((0, 0, 1))
    app.world.spawn(eg.Transform((7, 3, 0)), eg.Mesh.sphere())
    app.world.spawn(eg.Transform((-99, 0, 0)), eg.Mesh.sphere(), eg.Hidden())
    app.view.fit()
    assert_framed(app.window)
    assert app.view.transform.forward == pytest.approx((0, 0, -1))


def test_a_camera_that_was_placed_is_neither_framed_nor_orbited(app):
    app.world.spawn(eg.Transform((0, 0, -3)), eg.Mesh.cube())
    app.view.transform.position = (0, 0, 0)
    app.step()
    drag(app, "mouse_left", (10, 10), (40, 40))
    assert app.view.transform.position == (0, 0, 0)


def test_dragging_orbits_about_the_target_and_stops_short_of_the_pole(app):
    entity = app.world.spawn(eg.Transform((5, 0, 0)), eg.Mesh.sphere())
    app.step()
    view = app.view
    before = view.transform.position - view.target
    drag(app, "mouse_left", (10, 10), (10 + 450, 10))
    assert view.transform.position - view.target == pytest.approx((-before.x, before.y, -before.z))
    drag(app, "mouse_left", (10, 10), (10, 5000))
    assert -1 < view.transform.forward.y < -0.999
    assert view.transform.right.y == pytest.approx(0, abs=1e-6)
    assert app.window.pick(32, 32).entity == entity


@pytest.mark.parametrize("camera", [eg.Camera(), eg.Camera.orthographic(4)], ids=repr)
def test_panning_follows_the_mouse_and_the_wheel_zooms(app, camera):
    app.view.camera, app.view.orbit = camera, True
    app.view.look_at((0, 0, 5))
    app.world.spawn(eg.Mesh.quad())
    before = app.window.read("entity")
    drag(app, "mouse_right", (30, 30), (40, 25))
    assert np.array_equal(app.window.read("entity"), np.roll(before, (-5, 10), (0, 1)))
    app.input.scroll_by(2)
    app.step()
    assert np.count_nonzero(app.window.read("entity")) > 1.3 * np.count_nonzero(before)


@pytest.mark.parametrize("samples", [1, 4])
def test_views_keep_to_their_rectangles_and_redraw_on_their_own(make_app, samples):
    app = make_app(samples=samples)
    entity = app.world.spawn(eg.Mesh.quad(9), unlit("red"))
    app.view.viewport = (0, 0, 0.5, 0.5)
    other = app.window.add_view((0.5, 0.5, 0.5, 0.5))
    other.background = "blue"
    face_on(app.view), face_on(other)
    assert (app.window.pick(48, 48).entity, app.window.pick(48, 48).view) == (entity, other)
    app.step()
    other.transform.x = 0.1
    app.step()
    assert app.stats.draw_calls == 1
    other.transform.x = 99
    corners = app.window.read()[::63, ::63, :3].tolist()
    assert corners == [[[255, 0, 0], [0, 0, 0]], [[0, 0, 0], [0, 0, 255]]]
    other.close()
    assert not app.window.read()[32:, :, :3].any()


@pytest.mark.parametrize("faces", [None, [(0, 1)], [(0, 1, 2)]], ids=["points", "line", "triangle"])
def test_an_antialiased_view_leaves_no_trace_beside_it(make_app, faces):
    app = make_app(samples=4)
    app.view.viewport = (0.25, 0.25, 0.5, 0.5)
    face_on(app.view)
    mesh = eg.Mesh([(-1, -1, 0), (1, -0.5, 0), (0, 1, 0)], faces)
    app.world.spawn(place := eg.Transform(), mesh, unlit(point_size=9))
    for place.scale in (0.9, 0.99, 1.3, 4):
        picture = app.window.read()[..., :3]
        picture[16:48, 16:48] = 0
        assert not picture.any()


def test_a_view_rides_on_its_parent(app):
    entity = app.world.spawn(eg.Transform((9, 0, -3)), eg.Mesh.cube())
    cart = app.world.spawn(place := eg.Transform())
    app.world.add(app.view.entity, eg.Parent(cart))
    assert app.window.pick(32, 32) is None
    place.x = 9
    assert app.window.pick(32, 32).entity == entity
    with app.world.query(eg.Transform) as (batch,):
        batch.scale[1] = np.nan
    app.view.fit()
    place.scale = 1
    assert app.window.pick(32, 32).entity == entity


def test_a_view_keeps_its_layers_through_clear_database(app):
    for layers, expected in [("a", eg.Layers("a")), (None, None)]:
        app.view.layers = layers
        esper.clear_database()
        assert app.view.layers == expected
