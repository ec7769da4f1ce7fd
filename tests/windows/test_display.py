"""A window whose inputs are as they were skips the whole frame, and is never the worse for it."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near, centre, face_on, levels, unlit


def test_no_step_of_a_frame_runs_for_an_unchanged_window(app):
    app.world.spawn(eg.Mesh.cube())
    other = app.add_window((8, 8))
    app.step()
    app.step()
    assert set(app.stats.steps) == {"extract", "collect"}
    other.view.background = "red"
    app.step()
    assert (app.stats.draw_calls, len(app.stats.steps)) == (1, 6)


def test_time_alone_redraws_what_reads_it(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit(shader=eg.Shader(fragment="color.r = fract(time);")))
    app.step(0)
    assert centre(app.window) == (0, 255, 255)
    app.step(0.5)
    assert_near(centre(app.window), levels([0.5, 1, 1]))


@pytest.mark.parametrize("meanwhile", ["normal", "color", "collect"])
def test_a_window_that_is_back_at_its_old_size_has_its_old_depths_and_hits(app, meanwhile):
    app.view.camera = eg.Camera(90)
    app.view.look_at((0, 0, 5), (0, 0, 0))
    app.world.spawn(eg.Mesh.quad())
    aside = app.world.spawn(eg.Transform((12, 0, -10), scale=2), eg.Mesh.cube())
    depths, hit = app.window.read("depth"), app.window.pick(58, 32)
    assert hit.entity == aside
    app.window.size = (8, 64)
    app.cache.collect() if meanwhile == "collect" else app.window.read(meanwhile)
    app.window.size = (64, 64)
    assert_near(app.window.pick(58, 32).position, hit.position, 1e-4)
    np.testing.assert_allclose(app.window.read("depth"), depths, rtol=1e-5)


def test_a_texture_shows_its_view_even_after_that_views_depths_were_read(app):
    studio = app.add_window((8, 8))
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit(), studio.view.texture)
    for studio.background, expected in [("red", (255, 0, 0)), ("blue", (0, 0, 255))]:
        studio.view.look_at((0, 0, 9), (0, 0, 10))
        studio.read("depth")
        assert centre(app.window) == expected


@pytest.mark.parametrize("ending", ["close", "minimise"])
def test_the_shadow_maps_of_a_window_go_with_it(app, ending):
    app.view.layers, other = "nothing", app.add_window((8, 8))
    app.world.spawn(eg.Mesh.cube(), eg.DirectionalLight(shadows=True), eg.Layers("cube"))
    app.step()
    other.close() if ending == "close" else setattr(other, "minimized", True)
    app.step()
    assert [entry for entry in app.cache if entry.users] == []
