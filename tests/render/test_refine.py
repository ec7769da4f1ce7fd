"""Refined pictures, against what geometry says."""

import io
import sys

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from ecsgl.core import progress
from ecsgl.render.refine.samples import Sample
from tests.interrupts import entries
from tests.pictures import rgb
from tests.shading import pixel_points, sheet, work
from tests.support import assert_near, face_on, unchecked, unlit


@pytest.fixture
def app(make_app):
    """Checking would draw each mean twice."""
    return unchecked(make_app(samples=1))


def light(window, count):
    return window.read("radiance", refine=count)[..., 0]


def yard(app, *lights):
    """A white floor at z = 0, seen from just above it, under a roof at z = 1 over all x < 0."""
    sheet(app, eg.Material("white"), mesh=eg.Mesh.quad(4))
    face_on(app.view, distance=0.5)
    app.world.spawn(roof := eg.Transform((-2, 0, 1)), eg.Mesh.quad(4))
    app.world.spawn(*lights)
    return roof


def disc_beyond(chord):
    """The part of a unit disc that lies before a chord."""
    chord = np.clip(chord, -1, 1)
    return 0.5 + (np.arcsin(chord) + chord * np.sqrt(1 - chord**2)) / np.pi


def test_edges_are_averaged_in_linear_light_before_effects_and_the_hud(app):
    face_on(app.view)
    app.view.background = "black"
    app.world.spawn(eg.Transform((-1 + 0.25 / 32, 0, 0)), eg.Mesh.quad(2), unlit())
    assert_near(light(app.window, 32)[32, 31:34], [1, 0.25, 0], 0.03)
    app.view.effects = eg.Effect("color.rgb *= color.rgb;")
    assert abs(int(app.window.read(refine=32)[32, 32, 0]) - 71) < 8  # The sRGB of 1/16.
    app.world.spawn(eg.Text("sharp", size=14), eg.Transform((32, 10, 0)), eg.Hud())
    np.testing.assert_array_equal(app.window.read(refine=4)[:20, 34:], app.window.read()[:20, 34:])
    assert "refine" not in app.view.passes


def test_a_sun_s_disc_gives_the_penumbra_that_its_size_says(app):
    yard(app, eg.DirectionalLight((0, 0, -1), shadows=True, shadow_size=512, angular_radius=20))
    x = pixel_points()[32, :, 0]
    assert_near(light(app.window, 64)[32], disc_beyond(x / np.tan(np.radians(20))), 0.06)
    assert np.isin(rgb(app.window)[32, :, 0], (0, 255)).sum() > 60  # The plain one is hard.


def test_a_bulb_s_radius_softens_its_shadow(app):
    bulb = eg.PointLight(intensity=4, shadows=True, shadow_size=256, radius=0.4)
    yard(app, eg.Transform((0, 0, 2)), bulb)
    soft, bulb.radius = light(app.window, 32)[32], 0
    hard = light(app.window, 2)[32]
    assert hard[27] == 0
    assert 0.15 < soft[27] < 0.45
    assert 0.55 < soft[36] < 0.85 < hard[36]


@pytest.mark.parametrize(
    "sky", [eg.AmbientLight, lambda: eg.Environment(np.ones((4, 8, 3)))], ids=["ambient", "image"]
)
def test_a_roof_blocks_its_form_factor_of_an_even_sky(app, sky):
    yard(app, sky())
    steps = (np.arange(200) + 0.5) / 50
    x, y = np.meshgrid(-steps, steps - 2)
    blocked = [(1 / ((x - at) ** 2 + y**2 + 1) ** 2).mean() * 16 / np.pi for at in (-0.75, 0, 0.75)]
    assert_near(light(app.window, 128)[32, [8, 32, 56]], 1 - np.array(blocked), 0.05)


def test_the_sun_in_a_turned_panorama_casts_a_shadow_that_the_sky_fills(app):
    image = np.zeros((64, 128, 3), np.float32)
    image[..., 2], image[31:33, 79:81, 0] = 0.5, 300  # Red from (1, 0, -1), and blue all around.
    yard(app, eg.Transform(rotation=(0, -90, 0)), eg.Environment(image)).x = -1  # From (1, 0, 1).
    plain, refined = app.window.read("radiance")[32], app.window.read("radiance", refine=64)[32]
    assert_near(refined[48, 0], plain[48, 0], 0.05)
    assert plain[16, 0] > 0.5
    assert refined[16, 0] < 0.01
    assert 0.05 < refined[16, 2] < 0.25


def test_an_aperture_blurs_by_the_thin_lens_and_focuses_on_the_middle(app):
    app.view.background, app.view.camera = "black", eg.Camera(90, aperture=0.5)
    app.view.look_at((0, 0, 0), (0, 0, -1))
    app.world.spawn(eg.Transform((-2, -1.75, -1)), eg.Mesh.quad(4), unlit())
    app.world.spawn(eg.Transform((-8, 9, -4)), eg.Mesh.quad(16), unlit())
    x = pixel_points()[0, :, 0]
    blurred, sharp = disc_beyond(-x / (0.25 * (1 - 1 / 4))), x < 0
    for app.view.camera.focus, near, far in [(None, sharp, blurred), (4, blurred, sharp)]:
        picture = light(app.window, 64)
        assert_near(picture[56], near, 0.07)
        assert_near(picture[4], far, 0.07)


def test_it_is_the_same_each_time_in_a_file_and_for_sensors(app, tmp_path):
    yard(app, eg.AmbientLight())
    plain, first = app.window.read(), app.window.read(refine=3)
    assert (first != plain).any()
    np.testing.assert_array_equal(app.window.read(), plain)
    app.window.save(tmp_path / "a.png", refine=3)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png").convert("RGBA"), first)
    sensors = app.add_sensors(8, (64, 64))
    for view in sensors.views:
        face_on(view, distance=0.5)
    before = sensors.read()
    assert_near(sensors.read(refine=3), np.stack([first] * 8), 1)
    np.testing.assert_array_equal(sensors.read(), before)


def test_an_idle_view_refines_then_rests_and_any_change_starts_it_again(make_app):
    app = make_app()  # It checks each mean against one drawn afresh.
    roof = yard(app, eg.AmbientLight())
    app.view.camera = eg.Camera(120, aperture=0.1)
    label = app.world.spawn(eg.Text("a"), eg.Hud())
    plain, app.view.refine = app.window.read(), 3
    for roof.x in (-2, -1):  # It is out of sight.
        assert_near(app.window.read(), plain, 1)
        assert [work(app)[0] > 0 for _ in range(5)] == [True] * 3 + [False] * 2
        shown = app.window.read()
        app.world.get(label, eg.Text).text = "b"  # The scene is as it was.
        app.step()
        assert work(app)[0] == 0
        app.world.get(label, eg.Text).text = "a"
        np.testing.assert_array_equal(app.window.read(), shown)
    assert_near(shown, app.window.read(refine=3), 1)
    app.view.refine = None
    assert_near(app.window.read(), plain, 1)


@pytest.mark.parametrize("edited", ["texture", "colors", "faces"])
def test_an_edit_that_only_an_earlier_drawing_saw_starts_it_again(app, edited):
    texture, mesh = eg.Texture(np.ones((2, 2, 3))), eg.Mesh.quad(0.1)
    mesh.colors = np.ones((4, 3))
    face_on(app.view)
    app.view.camera, app.view.refine = eg.Camera(20, aperture=1, focus=50), 3
    # The second drawing's eye is here. The first and the last do not see this far aside.
    x, y = np.divide(Sample.at(1).lens, 2)
    app.world.spawn(eg.Transform((x, y, 4.8)), mesh, texture, unlit("white"))
    app.world.spawn(eg.DirectionalLight())  # With ambient light, the sky's map would see it.
    plain = app.window.read()
    for _ in range(5):
        app.step()
    assert app.window.read()[..., :3].any() > plain[..., :3].any()
    if edited == "texture":
        texture.pixels = np.zeros((2, 2, 3))
    elif edited == "colors":
        mesh.colors = np.zeros((4, 3))
    else:
        mesh.faces = mesh.faces[:1]
    np.testing.assert_array_equal(app.window.read(), plain)


def test_idle_views_that_show_each_other_come_to_rest(app):
    views = app.view, app.add_window(size=(16, 16)).view
    for x, view in zip((-0.5, 0.5), views, strict=True):
        face_on(view)
        app.world.spawn(eg.Transform((x, 0, 0)), eg.Mesh.quad(), view.texture, unlit())
        view.refine = 2
    assert [work(app)[0] for _ in range(8)][-2:] == [0, 0]
    app.world.despawn([entity for entity, _ in app.world.query(eg.Texture)][:1])
    assert [work(app)[0] > 0 for _ in range(8)][1::6] == [True, False]  # Now they refine.


def test_a_long_one_shows_a_bar_at_a_terminal(app, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := io.StringIO())
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    app.window.read(refine=2)
    assert "Refining" in terminal.getvalue()
    assert "/2" in terminal.getvalue()


def test_what_cannot_be_refined_is_refused(app):
    for call, words in [
        (lambda: app.window.read("depth", refine=4), "Only 'color' and 'radiance'"),
        (lambda: app.window.read(refine=0), "refine"),
        (lambda: setattr(app.view, "refine", -1), "view.refine"),
    ]:
        with pytest.raises(eg.EcsglError, match=words):
            call()
    assert "refine" not in app.view.passes


def test_an_interrupt_leaves_the_next_picture_right(app):
    yard(app, eg.AmbientLight())
    plain, refined = app.window.read(), app.window.read(refine=2)
    calls = len(entries(lambda: app.window.read(refine=2)))
    for stop in [*range(1, calls, calls // 8), *range(calls - 40, calls, 5)]:
        entries(lambda: app.window.read(refine=2), stop_at=stop)
        np.testing.assert_array_equal(app.window.read(), plain)
    np.testing.assert_array_equal(app.window.read(refine=2), refined)


def test_true_occlusion_takes_the_place_of_the_estimate(app):
    sheet(app, eg.AmbientLight())
    app.world.spawn(eg.Mesh.cube(0.8))
    alone, app.view.effects = light(app.window, 4), eg.AmbientOcclusion()
    assert_near(light(app.window, 4), alone, 0.01)
