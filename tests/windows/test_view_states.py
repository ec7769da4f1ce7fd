"""Several views of one world: their states, layers, picking and links."""

import numpy as np

import ecsgl as eg
from tests.pictures import BLACK, BLUE, LIME, RED, Y, facing, rgb, shown
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, unlit
from tests.windows.test_desktop import assert_on_screen, screenshot


def traffic_light():
    overlay = eg.Overlay(
        np.repeat([[0], [1], [2]], 4, 1), eg.Palette.labels(["red", "lime", "blue"])
    )
    return eg.Mesh.quad(), eg.Overlays(overlay), unlit()


def test_each_view_has_its_own_time_unless_an_entity_pins_one(app):
    entity, other = facing(app, *traffic_light()), app.add_window()
    face_on(other.view)
    other.view.state.time = 1
    assert (centre(app.window), centre(other)) == (RED, LIME)
    app.world.add(entity, eg.ViewState(time=2))
    assert (centre(app.window), centre(other)) == (BLUE, BLUE)
    app.world.remove(entity, eg.ViewState)
    other.view.state.mode, other.view.state.plane = "slice", ((0, 0, 1), (0, 0, 1))
    assert (centre(app.window), centre(other)) == (RED, BLACK)


def test_viewports_show_and_pick_their_own_layers(make_app):
    app = make_app(size=(128, 64))
    left, right = app.view, app.window.add_view((0.5, 0, 0.5, 1))
    left.viewport, left.layers, right.layers = (0, 0, 0.5, 1), "a", "b"
    first = facing(app, eg.Mesh.quad(), unlit("red"), eg.Layers("a"))
    second = facing(app, eg.Mesh.quad(), unlit("blue"), eg.Parent(app.world.spawn(eg.Layers("b"))))
    face_on(right, height=4)
    assert rgb(app.window)[32, [32, 96]].tolist() == [list(RED), list(BLUE)]
    for x, view, entity, unit in [(36, left, first, 1 / 32), (100, right, second, 1 / 16)]:
        hit = app.window.pick(x, 30)
        assert (hit.view, hit.entity) == (view, entity)
        assert_near(hit.position, (4.5 * unit, 1.5 * unit, 0), 1e-4)
    right.layers = "c"
    assert app.window.pick(100, 30) is None


def test_linked_views_follow_whichever_changes_until_they_are_unlinked(app):
    facing(app, *traffic_light())
    second, third = app.add_window(), app.add_window()
    second.view.link(app.view)
    third.view.link(second.view, "camera", "time")
    third.view.state.time, third.view.camera = 1, eg.Camera.orthographic(4)
    assert [shown(window, LIME).sum() for window in app.windows] == [256] * 3
    app.view.look_at((9, 0, 5), (9, 0, 0))
    assert centre(third) == BLACK
    app.view.state.mode = "slice"
    assert (second.view.state.mode, third.view.state.mode) == ("slice", "3d")
    second.view.unlink()
    face_on(third.view)
    third.view.state.time = 2
    assert (second.view.state.time, app.view.transform.x, second.view.transform.x) == (1, 0, 9)
    app.window.close()
    assert centre(third) == BLUE
    with refused(ValueError, "camera"):
        third.view.link(second.view, "camra")


def test_a_view_left_to_itself_faces_its_slice(app):
    app.world.spawn(eg.Volume(np.ones((4, 4, 4))))
    for normal in [(1, 0, 0), (0, 1, 0), (1, 1, -1)]:
        app.view.state = eg.ViewState("slice", plane=((1.5, 1.5, 1.5), normal))
        depth = app.window.read("depth")
        assert np.ptp(depth[np.isfinite(depth)]) < 1e-2
        assert 0.2 < np.isfinite(depth).mean() < 1


def test_a_line_of_6_pixels_is_6_pixels_on_the_screen(display, make_app):
    app = make_app(headless=False)
    facing(app, eg.Mesh([(-3, 0, 0), (3, 0, 0)], [(0, 1)]), unlit(line_width=6))
    assert_on_screen(app, app.window)
    assert (screenshot(app.window).any(axis=2) == (abs(Y) < 6 / 64)).all()
