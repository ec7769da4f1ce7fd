"""Round points, spheres, tubes, polylines and eye-dome lighting."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.maths import linalg
from tests.support import assert_near, face_on, levels, unlit

SIDE = 64
ACROSS = (np.arange(SIDE) + 0.5) / (SIDE / 2) - 1
X, Y = np.meshgrid(ACROSS, -ACROSS)  # Of each pixel's centre, from -1 to 1.
DOT = eg.Mesh([(0, 0, 0)])


@pytest.fixture
def app():
    with eg.App(size=(SIDE, SIDE), headless=True, samples=1, background="black") as app:
        face_on(app.view)
        yield app


def from_segment(points, start, end):
    """From the nearest point of a segment to each point."""
    run = np.subtract(end, start)
    share = np.clip((points - start) @ run / max(run @ run, 1e-30), 0, 1)
    return points - start - share[..., None] * run


def marched(start, end, radius, *, perspective):
    """Depths and normals of a capsule, by sphere tracing from (0, 0, 2); and its clear misses."""
    flat = np.dstack([X, Y, 0 * X])
    origins, rays = flat * (not perspective) + (0, 0, 2), flat * perspective + (0, 0, -1)
    depths, least = np.zeros_like(X), np.full_like(X, np.inf)
    for _ in range(150):
        away = from_segment(origins + rays * depths[..., None], start, end)
        gaps = np.linalg.norm(away, axis=2) - radius
        depths = np.minimum(depths + gaps / np.linalg.norm(rays, axis=2), 50)
        least = np.minimum(least, gaps)
    return np.where(gaps < 1e-7, depths, np.inf), away / radius, least > 0.01


@pytest.mark.parametrize("perspective", [True, False])
def test_spheres_and_tubes_have_the_depths_and_normals_of_capsules(app, perspective):
    app.view.camera = eg.Camera(90) if perspective else eg.Camera.orthographic(2)
    app.view.look_at((0, 0, 2), (0, 0, 0))
    solid = eg.Material(point_shape="sphere", line_shape="tube", world_size=0.3)
    entity = app.world.spawn(eg.Transform(scale=2), solid)
    for ends in (
        [(0.8, 0.5, 0.9)],
        [(1.15, 0, 0.9)],  # Its centre is out of view.
        [(-0.6, -0.4, 0.8), (0.7, 0.5, -1)],
        [(0, 0, -1), (0, 0, 1)],  # End on.
        *[[(0.5, -0.4, 4), (0.2, -0.3, -1)]] * perspective,  # Past the eye.
    ):
        points = np.divide(ends, 2)
        app.world.add(entity, eg.Mesh.polylines([points]) if ends[1:] else eg.Mesh(points))
        depths, normals, missed = marched(ends[0], ends[-1], 0.3, perspective=perspective)
        hit, found = np.isfinite(depths), app.window.read("depth")
        assert hit.sum() > 30
        assert_near(found[hit], depths[hit], 1e-3)
        assert_near(app.window.read("normal")[hit], normals[hit], 5e-3)
        assert np.isinf(found[missed]).all()


def test_spheres_are_lit_cut_into_surfaces_and_cast_shadows(app):
    app.world.spawn(eg.DirectionalLight((-1, 0, -1), shadows=True, softness=0))
    app.world.spawn(eg.Mesh.quad(2), eg.Material("lime"))
    ball = eg.Material("red", point_shape="sphere", world_size=1)
    app.world.spawn(place := eg.Transform((0, 0, -0.3)), DOT, ball)
    picture, squared = app.window.read(), X**2 + Y**2
    assert np.array_equal(app.window.read("depth") < 4.9999, squared < 0.16)
    facing = (X + np.sqrt(np.maximum(0.25 - squared, 0))) / 0.5 / 2**0.5
    lit = (squared < 0.15) & (facing > 0.3)
    assert_near(picture[lit][:, 0], levels(facing[lit]), 2)

    place.position, ball.world_size = (0.5, 0, 1), 0.4
    green, shade = app.window.read()[..., 1], np.hypot((X + 0.5) / 2**0.5, Y)
    assert not green[shade < 0.17].any()
    assert green[(shade > 0.23) & (X < 0.2)].all()


@pytest.mark.parametrize(
    ("settings", "pixels"),
    [
        ({"point_shape": "round", "point_size": 4}, 4),
        ({"point_shape": "round", "point_size": 21}, 21),
        ({"point_shape": "round", "world_size": 1}, 16),
        ({"point_shape": "sphere", "point_size": 21}, 21),
    ],
)
def test_a_round_point_covers_a_disc(app, settings, pixels):
    app.view.camera = eg.Camera(90)
    app.view.look_at((0, 0, 2), (0, 0, 0))
    app.world.spawn(DOT, unlit(**settings))
    shown, apart = app.window.read()[..., 0] > 0, np.hypot(X, Y) * SIDE / 2
    slack = 0.7 * (settings["point_shape"] == "sphere")  # A near ball looks wider than its middle.
    assert shown[apart < pixels / 2].all()
    assert not shown[apart > pixels / 2 + slack].any()
    assert_near(app.window.read("depth")[32, 32], 2 - (slack > 0) * pixels / 32, 0.01)


def test_round_edges_are_antialiased():
    with eg.App(size=(SIDE, SIDE), headless=True, samples=4, background="black") as app:
        face_on(app.view)
        app.world.spawn(DOT, unlit(point_shape="round", point_size=40))
        inside = 20 - np.hypot(X, Y) * SIDE / 2
        red = app.window.read()[..., 0]
        assert_near(red, levels(np.floor(4 * np.clip(inside + 0.5, 0, 1) + 0.5) / 4), 2)


def test_a_far_point_does_not_vanish_and_a_2d_one_follows_the_zoom(app):
    speck = unlit(point_shape="round", world_size=1e-4)
    entity = app.world.spawn(DOT, speck)
    assert 1 <= app.window.read()[..., 0].astype(bool).sum() <= 4
    app.world.add(entity, eg.Mesh([(0, 0)]))
    speck.world_size, app.view.camera2d.zoom = 10, 3
    assert np.array_equal(app.window.read()[..., 0] > 0, np.hypot(X, Y) * SIDE / 2 < 15)


def test_a_tube_shows_each_value_abreast_of_its_place_and_is_picked_by_line(app):
    mesh = eg.Mesh.polylines([[(0, 9, 0), (1, 9, 0)], [(-0.5, 0, 0), (0, 0, 0), (0.5, 0, 0)]])
    grey = eg.Overlay([0, 0, 0, 0.5, 1], eg.Palette(["black", "white"]))
    app.world.spawn(mesh, unlit(line_shape="tube", world_size=0.8), eg.Overlays(grey))
    assert_near(app.window.read()[32, 5:-5, 0], 255 * np.clip(ACROSS[5:-5] + 0.5, 0, 1), 2)
    assert mesh.attributes["line"][mesh.faces[app.window.pick(40, 32).face, 0]] == 1


def test_a_thousand_sizes_are_one_draw_and_a_new_one_builds_no_mesh(app):
    balls = [unlit(point_shape="sphere", world_size=0.07 + i / 2e4) for i in range(1000)]
    for ball in balls:
        app.world.spawn(DOT, ball)
    app.step()
    balls[0].world_size = 0.1
    app.step()
    assert (app.stats.draw_calls, app.stats.builds) == (1, {"material": 1})


def test_polylines_join_only_their_own_points():
    corner = np.array([(0, 0, 0), (3, 0, 0), (3, 4, 0)], np.uint8)
    lines = [corner, [], [(9, 9, 9)], [(0, 0, 2), (0, 0, 1)]]
    mesh = eg.Mesh.polylines(lines, colors="direction")
    assert mesh.faces.tolist() == [[0, 1], [1, 2], [4, 5]]
    assert mesh.attributes["line"].tolist() == [0, 0, 0, 2, 3, 3]
    ways = [(1, 0, 0), (0.6, 0.8, 0), (0, 1, 0), (0, 0, 0), (0, 0, 1), (0, 0, 1)]
    assert_near(mesh.colors[:, :3], ways, 1e-6)
    ring = eg.Mesh.polylines(iter(lines), colors=["red", "red", "lime", "blue"], closed=True)
    assert ring.faces.tolist() == [[0, 1], [1, 2], [2, 0], [4, 5]]
    assert ring.colors[:, :3].argmax(axis=1).tolist() == [0, 0, 0, 1, 2, 2]
    assert eg.Mesh.polylines([], colors="direction").faces.shape == (0, 2)
    with pytest.raises(eg.EcsglError, match=r"line 0 .* pass \[points\]"):
        eg.Mesh.polylines(corner)
    with pytest.raises(eg.EcsglError, match="2 colors, for 4 lines of 6 points"):
        eg.Mesh.polylines(lines, colors=["red", "blue"])


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_eye_dome_lighting_darkens_what_is_behind_a_step_at_any_scale(app, scale):
    face_on(app.view, 2 * scale, 5 * scale)
    app.view.background, app.view.effects = "white", [dome := eg.EyeDome(radius=1)]
    app.world.spawn(eg.Mesh.quad(1.5 * scale), unlit())
    app.world.spawn(eg.Transform((0, 0, scale / 8)), eg.Mesh.quad(scale), unlit())
    slopes = 4 / np.array([2**0.5, 1, 2**0.5])  # The step is 4 pixels high.
    for dome.strength in (1, 3):
        expected = np.full(SIDE, 255.0)
        expected[[15, 48]] = levels(np.exp(-dome.strength * sum(slopes / (1 + slopes / 8)) / 16))
        assert_near(app.window.read()[32, :, 0], expected)


def test_a_large_cloud_is_framed_by_a_sample_that_keeps_its_strays():
    points = np.random.default_rng(0).random((5000, 3))
    points[[1, 2222]] = strays = (3, 3, 3), (0.5, -2, 0.5)
    kept = linalg.thinned(points, 1000).tolist()
    assert len(kept) < 1500
    assert all(list(stray) in kept for stray in strays)


def test_a_translucent_tube_is_even_across_its_joints(app):
    mesh = eg.Mesh.polylines([[(x, 0, 0) for x in (-2, -0.5, 0, 0.3, 2)]])
    app.world.spawn(mesh, eg.Material(("white", 0.5), line_shape="tube", world_size=0.8))
    band = app.window.read()[22:42, :, 0]
    assert np.ptp(band) > 20
    assert_near(band, band[:, :1])


def test_framing_leaves_room_for_spheres(app):
    app.world.spawn(eg.Mesh([(0, 0, 0), (1, 0, 0)]), unlit(point_shape="sphere", world_size=2))
    app.view.fit()
    assert np.flatnonzero(app.window.read()[..., 0].any(axis=0))[[0, -1]].tolist() == [3, 60]

    app.world.spawn(
        DOT, unlit(point_shape="round", world_size=1), eg.Instances([(0.5, 0, 0)], scales=[9])
    )
    app.view.fit()
    assert np.flatnonzero(app.window.read()[..., 0].any(axis=0))[[0, -1]].tolist() == [3, 60]
