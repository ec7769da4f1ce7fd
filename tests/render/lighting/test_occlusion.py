"""Ambient occlusion, against the share of the sky that a point is known to see."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import decode, face_on

GREY = 0.2  # So dark that next to nothing bounces.


@pytest.fixture
def app():
    with eg.App(size=(96, 96), headless=True, samples=1) as app:
        app.world.spawn(eg.AmbientLight())
        app.view.effects = [eg.AmbientOcclusion()]
        yield app


def open_sky(app):
    return app.window.read("radiance")[..., 0] / decode(GREY)


def ball_on_wall(app, scale=1.0, lift=1.0):
    """Of radius 1, and seen head on in a view 8 wide."""
    grey = eg.Material((GREY,) * 3)
    app.world.spawn(eg.Transform(scale=99 * scale), eg.Mesh.quad(), grey)
    place = eg.Transform((0, 0, lift * scale), scale=scale)
    app.world.spawn(place, eg.Mesh.sphere(1), grey)
    face_on(app.view, 8 * scale, 50 * scale)
    return place


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_a_ball_hides_its_form_factor_at_any_scale(app, scale):
    ball_on_wall(app, scale)
    seen, aside = open_sky(app), np.hypot(*(np.indices((96, 96)) - 47.5)) / 12
    for near, far in (1.1, 1.4), (1.4, 2), (2, 3):
        ring = (aside > near) & (aside < far)
        hidden = ((1 + aside[ring] ** 2) ** -1.5).mean()
        assert 1 - seen[ring].mean() == pytest.approx(hidden, rel=0.3)
    assert seen[aside < 0.5].min() > 0.99


@pytest.mark.parametrize("size", [(96, 96), (300, 261)])
def test_what_floats_far_in_front_leaves_no_halo(app, size):
    app.window.size = size
    ball_on_wall(app, lift=30)
    assert open_sky(app)[app.window.read("depth") > 40].min() > 0.99


def test_a_slanted_floor_is_open_and_a_corner_hides_half(app):
    grey = eg.Material((GREY,) * 3)
    app.world.spawn(eg.Mesh.plane(99), grey)
    app.view.look_at((0, 2, 2), (0, 0, 0))
    assert abs(open_sky(app) - 1).max() < 0.01
    app.world.spawn(eg.Mesh.quad(99), grey)
    assert open_sky(app)[45:51, 24:72].mean() == pytest.approx(0.5, abs=0.15)  # Some is unseen.


def test_strength_is_a_power_and_direct_light_is_spared(app):
    ball = ball_on_wall(app)
    true = open_sky(app)
    app.view.effects[0].strength = 2
    assert abs(open_sky(app) - true**2).max() < 0.02
    app.view.effects[0].strength = 1
    app.world.spawn(eg.DirectionalLight((0, 0, -1), intensity=3))
    wall = app.window.read("depth") > 49.9
    assert abs(open_sky(app) - true - 3)[wall].max() < 0.01
    ball.position = 99, 0, 0
    assert abs(open_sky(app) - 4).max() < 0.01


def test_it_runs_before_the_opaque_pass_and_rests(app):
    ball_on_wall(app)
    app.world.spawn(eg.Transform((0, 0, 3)), eg.Mesh.quad(), eg.Material((1, 0, 0, 0.5)))
    assert app.view.passes[1:4] == ("shadow", "AmbientOcclusion", "opaque")
    app.step()
    assert app.stats.builds["program"] == 5  # Depths, two of its own, the opaque, the blended.
    app.step()
    assert app.stats.draw_calls == 0
    with pytest.raises(eg.EcsglError, match=r"view\.effects"):
        app.view.add_pass(eg.AmbientOcclusion(), after="hud")


def test_merged_meshes_and_instances_hide_the_sky_as_entities_do(app):
    grey, places = eg.Material((GREY,) * 3), [(x - 3, y - 3, 0.3) for x, y in np.ndindex(7, 7)]
    app.world.spawn(eg.Mesh.quad(99), grey)
    face_on(app.view, 8)
    rows = app.world.spawn(eg.Mesh.cube(0.6), eg.Instances(places), grey)
    instanced = open_sky(app)
    app.world.despawn(rows)
    for number, place in enumerate(places):
        app.world.spawn(eg.Transform(place), eg.Mesh.cube(0.6 + 1e-6 * number), grey)
    app.step()
    assert app.stats.draw_calls < 10
    assert abs(open_sky(app) - instanced).mean() < 0.01 < 0.1 < 1 - instanced.mean()
