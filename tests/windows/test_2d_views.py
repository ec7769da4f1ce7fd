"""The 2D camera, the HUD and labels, alone and over a 3D scene."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import BLUE, LIME, RED, built, rgb, shown
from tests.planar import box, enlarged, noise, pasted, solid
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, unlit

IMAGE = noise(12, 8)


def dot(app, color, *components, **fields):
    return app.world.spawn(eg.Sprite(eg.Texture(solid(color, 4, 4)), **fields), *components)


def middle(window, color):
    rows, columns = shown(window, color).nonzero()
    return np.array([columns.mean() + 0.5, rows.mean() + 0.5]) / window.pixel_ratio


def test_the_camera_pans_zooms_and_turns_without_a_rebuild(app):
    app.world.spawn(eg.Sprite(eg.Texture(IMAGE, filter="nearest")), eg.Transform((100, 50)))
    camera = app.view.camera2d
    camera.position = (90, 55)
    assert_array_equal(rgb(app.window), pasted((IMAGE, 36, 33)))
    camera.zoom = 2
    assert built(app) == {}
    assert_array_equal(rgb(app.window), pasted((enlarged(IMAGE, 2), 40, 34)))
    camera.zoom, camera.rotation = 1, 90
    assert_array_equal(rgb(app.window), pasted((np.rot90(IMAGE, -1), 23, 36)))


@pytest.mark.parametrize("ratio", [1, 2])
def test_conversions_agree_with_the_picture_in_a_viewport(make_app, ratio):
    app = make_app(size=(129, 81), pixel_ratio=ratio)
    view = app.view
    view.viewport, view.camera2d = (0.25, 0.1, 0.75, 0.7), eg.Camera2D((40, -7), 2.5, 30)
    entity = dot(app, RED, eg.Transform((46, -3)))
    position = view.to_screen((46, -3))
    assert_near(position, middle(app.window, RED), 0.3)
    assert_near(view.to_world(position), (46, -3), 1e-9)
    assert app.window.pick(*position).entity == entity
    assert_near(app.window.pick(*position).position, (46, -3, 0), 0.3)


def test_snapping_keeps_pixel_art_exact_between_pixels(app):
    app.world.spawn(eg.Sprite(eg.Texture(IMAGE, filter="nearest")), eg.Transform((3.3, 0.4)))
    app.world.spawn(eg.Sprite(eg.Texture(IMAGE)), eg.Transform((-19.7, 20.4)))
    app.view.camera2d.position = (0.8, -0.3)
    assert not np.array_equal(rgb(app.window)[8:16, 5:17], IMAGE)
    app.view.camera2d.snap = True
    assert_array_equal(rgb(app.window), pasted((IMAGE, 28, 28), (IMAGE, 5, 8)))


def test_the_hud_keeps_to_the_edges_and_ignores_the_camera(app):
    app.world.spawn(eg.Rectangle(999), eg.Tint("blue"), eg.Transform((0, 0, 1e6)))
    corner = app.world.spawn(eg.Hud("top_right"), eg.Transform((-3, -2)))
    child = dot(app, RED, eg.Parent(corner), anchor="top_right")
    dot(app, LIME, eg.Hud("bottom"), anchor="bottom")
    app.view.camera2d = eg.Camera2D((30, 9), 3, 40)
    for app.window.size in [(64, 64), (101, 37)]:
        width, height = app.window.size
        assert box(shown(app.window, RED)) == (width - 7, 2, width - 3, 6)
        assert box(shown(app.window, LIME)) == (width // 2 - 2, height - 4, width // 2 + 2, height)
        assert app.window.pick(width - 5, 4).entity == child


def test_text_on_the_hud_takes_its_anchor_and_so_stays_in_view(app):
    entity = app.world.spawn(eg.Text("H", 20))
    area = shown(app.window).sum()
    for anchor, edges in [("top_left", (0, 0, 16, 24)), ("bottom_right", (48, 40, 64, 64))]:
        app.world.add(entity, eg.Hud(anchor))
        assert shown(app.window).sum() == area
        assert_near(box(shown(app.window)), edges, 6)


def test_a_label_follows_a_3d_entity_at_its_own_size_and_not_behind_the_eye(app):
    app.view.camera = eg.Camera(90)
    app.view.look_at((0, 0, 4), (0, 0, 0))
    place = eg.Transform((1, 2, 0), (30, 40, 50), 0.3)
    body = app.world.spawn(place, eg.Mesh.cube(), unlit("blue"))
    dot(app, RED, eg.Parent(body), eg.Label(offset=(0, 6)))
    assert box(shown(app.window, RED)) == (38, 8, 42, 12)
    assert_near(app.view.project(place.position), (40, 16), 1e-6)
    place.position = (-3, 0, -8)
    assert box(shown(app.window, RED)) == (22, 24, 26, 28)
    place.position = (0, 0, 9)
    assert not shown(app.window).any()
    assert app.view.project(place.position) is None


@pytest.mark.parametrize("samples", [1, 4])
def test_2d_lies_over_3d_and_effects_spare_the_hud(make_app, samples):
    app = make_app(size=(128, 64), samples=samples)
    left, right = app.view, app.window.add_view((0.5, 0, 0.5, 1))
    left.viewport, right.camera2d.position = (0, 0, 0.5, 1), (10, 0)
    face_on(left)
    face_on(right)
    wall = app.world.spawn(eg.Mesh.quad(4), unlit("blue"))
    sprite = app.world.spawn(eg.Sprite(eg.Texture(IMAGE)), eg.Transform((0, 0, -100)))
    dot(app, RED, eg.Hud("top_left"), anchor="top_left")
    blue, red = solid(BLUE, 128, 64), solid(RED, 4, 4)
    expected = pasted((blue, 0, 0), (IMAGE, 26, 28), (IMAGE, 80, 28), size=(128, 64))
    for right.effects in [(), (eg.Effect("color.rgb = color.gbr;"),)]:
        if right.effects:
            expected[:, 64:] = expected[:, 64:, [1, 2, 0]]
        expected[:4, :4] = expected[:4, 64:68] = red
        assert_near(rgb(app.window), expected)
    assert app.window.read("entity")[32, [10, 32, 86, 100]].tolist() == [wall, sprite, sprite, wall]
    assert_near(app.window.read("depth"), 5, 1e-3)


def test_2d_entities_obey_hidden_and_layers_and_leave_the_3d_framing_alone(app):
    app.world.spawn(eg.Mesh.cube())
    alone = rgb(app.window)
    entity = dot(app, RED, eg.Layers("map"))
    dot(app, RED, eg.Transform((900, 0)))
    app.view.fit()
    assert centre(app.window) == RED
    app.view.layers = "other"
    assert_array_equal(rgb(app.window), alone)
    app.view.layers = "map"
    app.world.add(entity, eg.Hidden())
    assert_array_equal(rgb(app.window), alone)


def test_f3_shows_and_hides_the_statistics(make_app):
    app = make_app(size=(240, 160), background="blue")
    for showing in [True, False]:
        app.input.press("f3")
        app.input.release("f3")
        app.step()
        assert app.show_stats == showing
        assert (rgb(app.window)[:100, :160].min(axis=2) > 200).any() == showing
        assert shown(app.window, BLUE).all() != showing


def test_the_statistics_are_not_moved_by_a_system_that_moves_everything(make_app):
    app = make_app(size=(240, 160), background="blue")
    app.show_stats = True

    @app.system
    def fall(world, dt):
        with world.query(eg.Transform) as (places,):
            places.y -= 500

    app.step()
    assert not shown(app.window, BLUE)[2, 2]


def test_bad_cameras_and_anchors_are_refused(app):
    for error, match, make in [
        (ValueError, "Camera2D.zoom", lambda: eg.Camera2D(zoom=0)),
        (ValueError, "Camera2D.position", lambda: eg.Camera2D((np.nan, 0))),
        (TypeError, "Camera2D", lambda: setattr(app.view, "camera2d", eg.Camera())),
        (ValueError, "top_left", lambda: eg.Hud("north")),
    ]:
        with refused(error, match):
            make()


def test_the_statistics_are_left_out_of_a_pickled_world(app):
    entity, app.show_stats = app.world.spawn(eg.Circle(4)), True
    app.step()
    copy = pickle.loads(pickle.dumps(app.world))
    assert list(copy) == [entity]
    copy.close()


@pytest.mark.parametrize("space", [(), (eg.Hud(),)])
def test_z_beyond_32_bits_is_drawn_in_order(app, space):
    red, blue = eg.Transform((0, 0, 1e40)), eg.Transform((0, 0, 1e39))
    app.world.spawn(red, eg.Circle(9), eg.Tint("red"), *space)
    app.world.spawn(blue, eg.Circle(9), eg.Tint("blue"), *space)
    assert centre(app.window) == RED
    red.z = -1e300
    assert centre(app.window) == BLUE
