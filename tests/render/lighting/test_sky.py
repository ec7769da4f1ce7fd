"""The sky: where its sun is, what it looks like through a day, and how it lights a scene."""

import numpy as np
import pytest

import ecsgl as eg


def seen(app, target, eye=(0, 0, 0)):
    app.view.look_at(eye, target)
    light = app.window.read("radiance")
    return light[len(light) // 2, light.shape[1] // 2]


@pytest.mark.parametrize(
    ("up", "elevation", "azimuth", "sun"),
    [("y", 30, 90, (3**0.5, 1, 0)), ("y", 135, 0, (0, 1, 1)), ("z", 45, 0, (0, 1, 1))],
)
def test_the_sun_and_its_shadow_are_where_the_angles_say(up, elevation, azimuth, sun):
    with eg.App(size=(33, 33), headless=True, samples=1, up=up) as app:
        app.world.spawn(sky := eg.Sky(elevation, azimuth, clouds=0))
        assert seen(app, sun).min() > 10 > 2 > seen(app, np.add(sun, (0.3, 0, -0.3))).max()
        sky.elevation += 180
        assert seen(app, sun).min() > 0.5 > 0.1 > seen(app, np.add(sun, (0.3, 0, -0.3))).max()
        sky.elevation -= 180
        if up == "y":
            app.world.spawn(eg.Mesh.plane(9))
            lit = seen(app, (0, 0, 0), (-1, 1, -1))
            app.world.spawn(eg.Transform(sun), eg.Mesh.sphere(0.4))
            assert 0.2 < seen(app, (0, 0, 0), (-1, 1, -1))[0] / lit[0] < 0.55


def test_a_day_goes_from_blue_through_red_to_dark_and_builds_nothing(app):
    app.world.spawn(sky := eg.Sky(60, 0, clouds=0))
    red, green, blue = seen(app, (1, 1, 1))
    assert 2 * red < 1.3 * green < blue < 1
    sky.elevation = 1
    red, green, blue = seen(app, (0.2, 0.03, -1))
    assert red > 1.5 * green > 1.5 * blue
    assert sky.horizon.r > sky.horizon.b
    app.step()
    sky.elevation = -40
    app.step()
    assert not app.stats.builds
    assert app.stats.uploaded_bytes < 1000
    assert 0.001 < np.median(app.window.read("radiance")) < 0.03


@pytest.mark.parametrize(("haze", "clouds"), [(0, 0), (1, 0.3), (0.2, 1)])
def test_light_changes_smoothly_all_round_the_clock(haze, clouds):
    sky, rows = eg.Sky(haze=haze, clouds=clouds), []
    for sky.elevation in [*range(-90, -20, 5), *np.arange(-20, 20, 0.25), *range(20, 121, 5)]:
        given = sky.uniforms(np.eye(3, 4))
        rows.append([*given["direct"], *given["land"], *given["even_g"][::2], *sky.horizon[:3]])
    assert 0 <= np.min(np.array(rows)[:, :7]) <= np.max(rows) <= 1
    assert abs(np.diff(rows, axis=0)).max() < 0.15


def test_a_matt_surface_gets_the_sky_that_a_mirror_shows(app):
    app.world.spawn(eg.Sky(5, 0, shadows=False))
    app.view.camera = eg.Camera.orthographic(2)
    ball = eg.Material("white", metallic=1, roughness=0)
    app.world.spawn(eg.Mesh.sphere(1, 96), ball)
    app.view.look_at((0, 0, 5))  # It faces away from the sun.
    mirror = app.window.read("radiance")
    height, width = mirror.shape[:2]
    y, x = (np.indices((height, width)) + 0.5 - [[[height / 2]], [[width / 2]]]) * 2 / height
    weights = (1 - 2 * (x**2 + y**2)).clip(0)  # Cosines: each pixel mirrors an equal solid angle.
    ball.metallic, ball.roughness = 0, 1
    matt = app.window.read("radiance")[height // 2, width // 2]
    assert np.allclose(matt, np.tensordot(weights, mirror) / weights.sum(), rtol=0.15)


def test_gold_in_daylight_is_golden(app):
    app.world.spawn(eg.Sky(shadows=False))
    app.world.spawn(eg.Mesh.sphere(), eg.Material("gold", metallic=1, roughness=0.3))
    red, green, _ = np.median(app.window.read()[app.window.read("entity") > 0], axis=0)[:3]
    assert red > 140
    assert red > 1.15 * green
