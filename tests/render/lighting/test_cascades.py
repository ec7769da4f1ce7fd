"""A sun's shadows suit what the view sees, whatever else the world holds."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.shading import work
from tests.support import assert_near, unchecked


def town(app, radius=200, direction=(1, -1, 0), **settings):
    """A ground with a ring of houses, all far out."""
    ground = app.world.spawn(eg.Mesh.plane(2.5 * radius), eg.Material("white"))
    for angle in np.linspace(0, 6, 12):
        place = eg.Transform((radius * np.cos(angle), 4, radius * np.sin(angle)))
        app.world.spawn(place, eg.Mesh.cube(8))
    app.world.spawn(sun := eg.DirectionalLight(direction, shadows=True, **settings))
    return ground, sun


@pytest.mark.parametrize(
    ("camera", "distance"),
    [
        (lambda: eg.Camera(45), 5),
        (lambda: eg.Camera(1), 230),
        (lambda: eg.Camera.orthographic(4), 10),
        (lambda: eg.Camera.orthographic(4), 1000),
    ],
    ids=["near", "long lens", "orthographic", "far orthographic"],
)
def test_a_thin_post_keeps_its_shadow_through_any_lens_at_any_size(app, camera, distance):
    _, sun = town(app, 1000)
    app.world.spawn(eg.Transform((-1, 1, 0)), eg.Mesh.cube((0.3, 2, 0.3)))
    app.view.camera = camera()
    app.view.look_at(np.array([0, 0.8, 0.6]) * distance)
    for sun.shadow_size in (256, 1024, 2048):
        picture = rgb(app.window)[..., 0]
        for point, lit in [((0, 0, 0), False), ((0, 0, 0.4), True), ((1.3, 0, 0), True)]:
            x, y = map(int, app.view.project(point))
            assert abs(int(picture[y, x]) - 219 * lit) < 30, (sun.shadow_size, point)


def test_houses_far_away_let_no_sun_into_a_closed_room(app):
    town(app, direction=(1, -1, 0.6))
    app.world.spawn(eg.Transform((0, 3.05, 0)), eg.Mesh.cube((6.2, 0.1, 6.2)))
    for side in (-3.05, 3.05):
        app.world.spawn(eg.Transform((side, 1.5, 0)), eg.Mesh.cube((0.1, 3, 6.2)))
        app.world.spawn(eg.Transform((0, 1.5, side)), eg.Mesh.cube((6.2, 3, 0.1)))
    app.view.camera = eg.Camera(70)
    app.view.look_at((2, 1.6, 2), (-3, 1.2, -3))
    assert rgb(app.window).max() == 0


def test_edges_do_not_crawl_when_the_cascades_move(app):
    town(app, direction=(1, -2, 0.4), shadow_size=64)
    app.world.spawn(eg.Transform((0, 1, 0), rotation=(0, 25, 0)), eg.Mesh.cube(1.5))
    app.view.camera = eg.Camera.orthographic(8)
    pictures, drawn = [], []
    for pixels in range(17):
        app.view.look_at((pixels / 8, 20, 0), (pixels / 8, 0, 0), up=(0, 0, -1))
        drawn.append(work(app)[0])
        pictures.append(rgb(app.window)[:, 16 - pixels : 64 - pixels])
    assert min(drawn) < max(drawn[1:])  # Some steps moved a cascade, and most did not.
    assert drawn.count(min(drawn)) > 8
    assert len(np.unique(pictures[0])) > 20
    for picture in pictures[1:]:
        assert_near(picture, pictures[0], 2)


def test_no_seam_shows_where_one_cascade_ends(app):
    """A point in a wall's penumbra, seen from farther and farther, in ever coarser maps."""
    town(app, direction=(0, -1, 0), shadow_size=128, softness=6)
    app.world.spawn(eg.Transform((-20, 60, 0)), eg.Mesh.cube((40, 0.1, 40)))
    unchecked(app).window.size, shades = (65, 65), []
    for height in np.geomspace(4, 40, 48):
        app.view.look_at((0.5, height, 0), (0.5, 0, 0), up=(0, 0, -1))
        shades.append(float(app.window.read("radiance")[32, 32, 0]))
    assert np.ptp(shades) > 0.25
    assert abs(np.diff(shades)).max() < 0.3 * np.ptp(shades)


def test_as_many_suns_as_may_cast_all_fit_their_cascades_in(app):
    town(app, 5000, intensity=1 / 32, shadow_size=64, softness=0)
    for _ in range(31):
        app.world.spawn(eg.DirectionalLight((0, -1, 0), "white", 1 / 32, True, shadow_size=64))
    app.world.spawn(eg.Transform((0, 20, 0)), eg.Mesh.cube((200, 1, 200)))
    app.view.camera = eg.Camera(70)
    app.view.look_at((0, 1, 0), (0, 0.8, -1))
    assert rgb(app.window)[60, 32, 0] == 0
    assert len(app.view.tile.shadows.maps.get()) <= (1024 - 64) // 5  # Some drivers allow no more.
