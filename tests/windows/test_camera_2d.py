"""The 2D camera: interpolation, following, bounds, a fixed resolution, and the mouse."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import rgb
from tests.planar import box, enlarged, noise, pasted, solid
from tests.refusal import refused
from tests.support import assert_near

WHITE = eg.Texture(solid((255, 255, 255), 4, 4), filter="nearest")


def place(app):
    return box(rgb(app.window)[..., 0] > 0)[:2]


@pytest.mark.parametrize("by", ["tick", "Follow"])
def test_a_hero_that_the_camera_is_on_holds_still_while_the_world_glides(app, by):
    entity = app.world.spawn(hero := eg.Transform(), eg.Sprite(WHITE))
    app.view.camera2d = camera = eg.Camera2D(zoom=4, snap=True)
    app.system(lambda world, dt: setattr(hero, "x", hero.x + 75 * dt), fixed=True)
    if by == "Follow":
        app.world.add(app.view.entity, eg.Follow(entity))
    else:
        app.system(lambda world, dt: setattr(camera, "position", hero.position), stage="fixed_late")
    origins = []
    for _ in range(12):
        app.step(1 / 120 if len(origins) else 1 / 240)
        assert place(app) == (24, 24)
        origins.append(app.view.to_screen((0, 0)).x)
    assert_near(np.diff(origins[4:]), -2.5, 0.5)


def test_a_write_between_ticks_and_another_camera_show_at_once(app):
    camera = app.view.camera2d
    app.system(lambda world, dt: setattr(camera, "position", (10, 0)), fixed=True)
    app.step(1.5 / 60)
    assert_near(app.view.to_world((32, 32)), (5, 0), 1e-9)
    camera.position = 10, 7
    assert_near(app.view.to_world((32, 32)), (5, 7), 1e-9)
    app.view.camera2d = eg.Camera2D((3, 0))
    assert app.view.to_world((32, 32)) == (3, 0)


def test_follow_keeps_to_its_offset_its_lag_and_the_bounds(app):
    world, view = app.world, app.view
    entity = world.spawn(hero := eg.Transform((100, 0)))
    world.spawn(eg.Sprite(WHITE), eg.Parent(entity))
    view.camera2d.bounds = (-200, -20), (200, 200)
    world.add(view.entity, eg.Follow(entity, offset=(0, 20), lag=1))
    pose = view.transform.position
    app.step()
    assert view.camera2d.position == (100, 20)
    hero.position = 500, -100
    app.step(1)
    assert_near(view.camera2d.position, np.array([168, 12]) - np.array([68, -8]) / np.e, 1e-9)
    assert view.transform.position == pose


def test_following_a_mesh_with_a_label_leaves_the_2d_camera_alone(app):
    entity = app.world.spawn(eg.Transform((5, 0, 0)))
    app.world.spawn(eg.Mesh.cube(), eg.Parent(entity))
    app.world.spawn(eg.Sprite(WHITE), eg.Label(), eg.Parent(entity))
    app.world.add(app.view.entity, eg.Follow(entity))
    app.step(render=False)
    assert app.view.camera2d.position == (0, 0)
    assert_near(app.view.transform.position, (5, 2, 6), 1e-9)


def test_bounds_hold_whoever_moves_the_camera_and_centre_what_is_small(app):
    app.view.camera2d = eg.Camera2D((-999, 999), zoom=2, bounds=((0, 0), (100, 10)))
    assert app.view.to_world((0, 32)) == (0, 5)
    with refused(ValueError, "left, bottom"):
        app.view.camera2d.bounds = (5, 0), (0, 5)


def test_a_fixed_resolution_is_scaled_with_its_hud_between_black_bars(make_app):
    app, art = make_app(size=(70, 50), background="blue"), noise(20, 10)
    view, app.view.resolution = app.view, (20, 12)
    app.world.spawn(eg.Sprite(eg.Texture(art, filter="nearest")))
    badge = app.world.spawn(eg.Sprite(WHITE, anchor="top_left"), eg.Hud("top_left"))
    logical = pasted((solid((0, 0, 255), 20, 12), 0, 0), (art, 0, 1), size=(20, 12))
    logical[:4, :4] = 255
    assert_array_equal(rgb(app.window), pasted((enlarged(logical, 3), 5, 7), size=(70, 50)))
    assert view.to_world((5, 7)) == (-10, 6)
    assert view.to_hud((11, 10), "top_left") == (2, -1)
    assert app.window.pick(16, 18).entity == badge
    view.scaling = "fit"
    assert box(rgb(app.window).any(axis=2)) == (0, 4, 70, 46)
    assert_near(view.to_screen((10, -6)), (70, 46), 1e-9)
    view.scaling, app.window.size = "integer", (10, 10)
    assert box(rgb(app.window).any(axis=2)) == (0, 2, 10, 8)
    view.resolution = None
    assert view.to_world((0, 0)) == (-5, 5)


def test_the_mouse_drags_the_world_and_zooms_about_itself(make_app):
    app = make_app(pixel_ratio=2)
    view, input = app.view, app.input
    view.camera2d.rotation, view.resolution = 30, (32, 32)
    app.world.add(view.entity, eg.PanZoom(max_zoom=3))
    input.move(10, 20)
    grabbed = view.to_world((10, 20))
    input.press("mouse_left")
    input.move(40, 25)
    app.step()
    assert_near(view.to_world((40, 25)), grabbed, 1e-9)
    for zoom in (2, 3):
        input.scroll_by(4)
        app.step()
        assert view.camera2d.zoom == zoom
        assert_near(view.to_world((40, 25)), grabbed, 1e-9)
