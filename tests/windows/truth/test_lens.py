"""Lens distortion, against OpenCV."""

import cv2
import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near, gl_error, unlit

K, SIZE = np.array([(70, 0, 46.2), (0, 68, 37.1), (0, 0, 1)]), (96, 72)
BARREL = (-0.3, 0.1, 0.004, -0.006, -0.01)
EVERY = (0.2, -0.05, 0.01, -0.02, 0.01, 0.05, 0.02, -0.01, 0.01, -0.02, 0.02, 0.01, 0.05, -0.04)


@pytest.fixture
def app(make_app):
    app = make_app(size=SIZE, background="black")
    app.view.look_at((0.3, 3, 1.5))
    app.view.camera = eg.Camera.from_intrinsics(K, distortion=BARREL)
    return app


def projected(view, points):
    pose, coefficients = view.extrinsics, np.array(view.camera.distortion)
    turn, points = cv2.Rodrigues(pose[:3, :3])[0], np.array(points, float)
    return cv2.projectPoints(points, turn, pose[:3, 3], K, coefficients)[0][:, 0]


def on_the_floor(view):
    """The point of y = 0 that each pixel sees, and its depth."""
    pixels = np.dstack(np.indices(SIZE[::-1], float)[::-1]).reshape(-1, 1, 2)
    exact, coefficients = (cv2.TERM_CRITERIA_COUNT, 200, 0), np.array(view.camera.distortion)
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    rays = undistort(pixels, K, coefficients, R=None, P=None, criteria=exact)[:, 0]
    pose = np.linalg.inv(view.extrinsics)
    ways = np.column_stack([rays, np.ones(len(rays))]) @ pose[:3, :3].T
    depths = -pose[1, 3] / ways[:, 1]
    return pose[:3, 3] + depths[:, None] * ways, depths.reshape(SIZE[::-1])


@pytest.mark.parametrize("coefficients", [BARREL, EVERY])
def test_every_output_is_where_opencv_says(app, coefficients):
    world, window, view = app.world, app.window, app.view
    view.camera.distortion = np.array([coefficients])  # As calibrateCamera gives them.
    floor = world.spawn(eg.Mesh.plane(60), unlit("black"))
    window.read("flow")
    points, depths = on_the_floor(view)
    np.testing.assert_allclose(window.read("depth"), depths, rtol=1e-3)
    assert_near(window.read("normal"), (0, 1, 0), 1e-5)
    before = projected(view, points)
    for column, row in (8, 7), (88, 9), (48, 36), (85, 64):
        point = points[row * SIZE[0] + column]
        assert_near(view.project(point), np.add((column, row), 0.5), 1e-4)
        assert_near(window.pick(column, row).position, point, 5e-3)
        spot = world.spawn(eg.Transform(np.add(point, (0, 1e-3, 0))), eg.Mesh.plane(0.4), unlit())
        corners = point + 0.2 * np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
        outline = projected(view, corners).astype(np.float32)
        inside = np.reshape([cv2.pointPolygonTest(outline, p, True) for p in before], SIZE[::-1])
        for mask in (
            window.read("entity") != floor,
            window.read("instance") == spot,
            window.read()[..., 0] > 187,
            window.read("radiance")[..., 0] > 0.5,
        ):
            assert mask[inside > 0.5].all()
            assert not mask[inside < -0.5].any()
        world.despawn(spot)
    old = view.extrinsics, view.camera.distortion
    view.look_at((0.4, 3, 1.4), (0.1, 0, 0))
    view.camera.distortion = np.multiply(coefficients, 0.9)
    app.step()
    flow, points = window.read("flow"), on_the_floor(view)[0]
    now = projected(view, points)
    view.extrinsics, view.camera.distortion = old
    assert_near(flow.reshape(-1, 2), now - projected(view, points), 0.01)
    assert gl_error(app) == "GL_NO_ERROR"


def test_effects_refining_and_labels_follow_the_lens_and_the_hud_does_not(app):
    world, window, point = app.world, app.window, (-2, 0, -1)
    world.spawn(eg.Transform(point), eg.Mesh.cube(0.5), unlit())
    shown, picture = window.read("entity") != 0, window.read()[..., 0] > 187
    assert ((window.read(refine=2)[..., 0] > 187) != picture).sum() < 0.2 * shown.sum()
    app.view.effects = eg.Effect("color = vec4(vec3(depth(uv) < 99.0), 1);", reads=["depth"])
    np.testing.assert_array_equal(window.read()[..., 0] > 0, shown)
    app.view.effects = None
    label = world.spawn(eg.Transform(point), eg.Label(), eg.Rectangle(6), eg.Tint("red"))
    hud = world.spawn(eg.Hud("top_right"), eg.Transform((-4, -4)), eg.Rectangle(8))
    ids, colors = window.read("entity"), window.read()
    for mask in ids == label, (colors[..., 0] > 187) & (colors[..., 1] < 187):
        assert_near(np.argwhere(mask).mean(axis=0)[::-1], projected(app.view, [point])[0], 0.7)
    assert (ids == hud).sum() == (ids[:8, -8:] == hud).sum() == 64


def test_a_sensor_equals_a_window_and_past_the_fold_is_empty(app):
    app.world.spawn(eg.Mesh.plane(600), unlit())
    app.view.camera.distortion = (-0.4, 0, 0, 0)
    sensors = app.add_sensors(2, size=SIZE)
    sensors.views[1].camera, sensors.poses = app.view.camera, app.world.matrix(app.view.entity)
    for what in "color", "depth", "instance":
        np.testing.assert_array_equal(sensors.read(what)[1], app.window.read(what))
    rows, columns = np.indices(SIZE[::-1])
    radii = np.hypot((columns - K[0, 2]) / K[0, 0], (rows - K[1, 2]) / K[1, 1])
    fold = (2 / 3) / np.sqrt(1.2)  # The greatest of r - 0.4 r^3.
    for seen in np.isfinite(app.window.read("depth")), app.window.read()[..., 0] == 255:
        assert seen[radii < fold - 0.003].all()
        assert not seen[radii > fold].any()
    assert app.view.project((6, 0, 0)) is None
    assert app.window.pick(0, 0) is None
    app.view.intrinsics = K
    assert app.view.camera.distortion == (-0.4, 0, 0, 0)
    with pytest.raises(eg.EcsglError, match="4, 5, 8, 12 or 14"):
        app.view.camera.distortion = (0.1, 0.2)


def test_axes_bend_with_the_edges_of_their_box(app):
    app.view.look_at((0, 0, 3))
    app.world.spawn(eg.Axes([(-1.8, -1.2, 0), (1.8, 1.2, 0)], text_size=4))
    along = np.linspace(-1, 1, 9)
    edges = [(1.7 * one, -1.2, 0) for one in along] + [(-1.8, 1.1 * one, 0) for one in along]
    ink = np.argwhere(app.window.read()[..., 0] > 128)[:, ::-1]
    misses = np.linalg.norm(ink[:, None] - projected(app.view, edges), axis=2).min(axis=0)
    assert misses.max() < 1
    app.view.camera.distortion = (-0.9, 0, 0, 0)  # It folds back before the corners.
    assert app.window.read()[..., 0].any()
