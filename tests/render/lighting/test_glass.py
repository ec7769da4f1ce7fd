"""Transmission: what shows through glass, where it is bent to, and how it is blurred."""

from itertools import groupby

import numpy as np
import pytest

import ecsgl as eg
from tests.lobes import microfacets, schlick
from tests.scaling.counting import assert_flat
from tests.shading import sheet, unit
from tests.support import assert_near, centre, decode, face_on, levels, unlit

TINT = np.array((0.9, 0.5, 0.2))


def glass(color=(1, 1, 1), **fields):
    return eg.Material(levels(color) / 255, **{"transmission": 1, "roughness": 0} | fields)


@pytest.fixture
def dark(app):
    """Nothing for glass to reflect."""
    app.world.spawn(eg.AmbientLight(intensity=0))
    face_on(app.view)
    return app


def card(app, z, material, x=0, side=2, **place):
    return app.world.spawn(eg.Transform((x, 0, z), **place), eg.Mesh.quad(side), material)


def ramp(app, z):
    """Its red says where it is hit: 0 at x = -1, and 1 at x = 1."""
    shader = eg.Shader(fragment="color = vec4(0.5 + 0.5 * position.x, 1, 0, 1);")
    card(app, z, unlit(shader=shader), side=8)


def hits(app):
    red, green = decode(app.window.read()[32, :, :2] / 255).T
    return 2 * red / green - 1


def test_thin_glass_tints_what_is_behind_by_what_fresnel_leaves(dark):
    card(dark, -1, unlit())
    card(dark, 0, own := glass(TINT))
    assert_near(centre(dark.window), levels(0.96 * TINT))
    own.ior, own.transmission, own.metallic = 3, 0.8, 0.5
    assert_near(centre(dark.window), levels(0.75 * 0.8 * 0.5 * TINT))
    assert dark.window.read("depth")[32, 32] == pytest.approx(5)


def test_a_volume_absorbs_by_beers_law_over_its_scaled_thickness(dark):
    card(dark, -3, unlit())
    own = glass(thickness=1, attenuation_color=levels(TINT) / 255, attenuation_distance=0.5)
    pane = card(dark, 0, own, scale=(3, 3, 0.75))
    assert_near(centre(dark.window), levels(0.96**2 * TINT**1.5))
    own.textures["thickness"] = eg.Texture(np.full((1, 1, 3), (0, 0.4, 0)))
    dark.world.add(pane, eg.Instances(np.zeros((1, 3)), scales=[(1, 1, 2)]))
    assert_near(centre(dark.window), levels(0.96**2 * TINT**1.2))
    own.attenuation_distance = None
    assert_near(centre(dark.window), levels(0.96**2))


def test_a_slab_shifts_and_a_ball_focuses_as_snell_says(dark):
    ramp(dark, -1.5)
    slab = card(dark, 0, glass(thickness=1), rotation=(0, 45, 0))
    x = (np.arange(64) + 0.5) / 32 - 1
    inner = np.arcsin(np.sin(np.pi / 4) / 1.5)
    assert_near((hits(dark) - x)[24:40], -np.sin(np.pi / 4 - inner) / np.cos(inner), 0.02)

    dark.world.despawn(slab)
    dark.world.spawn(eg.Mesh.sphere(1, 96), glass(thickness=2))
    x = x[10:54]
    outer, inner = np.arcsin(x), np.arcsin(x / 1.5)
    leaves, turned = 2 * inner - outer, 2 * (outer - inner)
    expected = np.sin(leaves) - np.tan(turned) * (1.5 - np.cos(leaves))
    assert_near(hits(dark)[10:54], expected, 0.02)


def test_roughness_blurs_more_with_distance_and_not_without_refraction(dark):
    wall = card(dark, -1, unlit(), x=2, side=4)
    card(dark, -3, unlit("black"), side=4)
    card(dark, 0, own := glass())

    def width():
        row = decode(dark.window.read()[32, :, 0] / 255)
        assert_near(row[31] + row[32], 0.96, 0.06)
        return np.count_nonzero((row > 0.2) & (row < 0.76))

    assert width() == 0
    own.roughness = 0.25
    near = width()
    dark.world.get(wall, eg.Transform).position = (2, 0, -2.9)
    assert 2 <= near < width()
    own.ior = 1
    assert width() == 0


def test_a_light_behind_rough_glass_shines_as_its_mirror_image_would(app):
    light, view = unit((0.3, 0.2, 1)), np.array((0, 0, 1))
    sheet(app, glass(TINT, roughness=0.6), eg.DirectionalLight(light * (-1, -1, 1), intensity=0.3))
    through = (1 - schlick(0.04, unit(light + view)[2])) * microfacets(view, light, 0.36, 0.36)
    assert_near(centre(app.window), levels(0.3 * np.pi * light[2] * TINT * through))


def test_specular_and_an_ior_of_zero_shape_that_light_at_a_slant_too(app):
    light, view = unit((-1, 0, 0.2)), unit((1, 0, 0.2))
    own = glass(TINT, roughness=0.6, specular=0, ior=0)  # Which stands for infinity.
    sheet(app, own, eg.DirectionalLight(light * (-1, -1, 1), intensity=0.03))
    app.view.look_at(5 * view, (0, 0, 0))
    through = microfacets(view, light, 0.36, 0.36)
    assert_near(centre(app.window), levels(0.03 * np.pi * light[2] * TINT * through), 1.2)


def test_glass_shows_other_glass_and_blended_surfaces_in_order(dark):
    card(dark, -4, unlit())
    card(dark, -3, glass(TINT))
    card(dark, -2, unlit(("blue", 0.5)))
    card(dark, -1, glass(TINT))
    card(dark, 0, glass(TINT))
    card(dark, 1, unlit(("lime", 0.25)))
    through = (0.96 * TINT) ** 2 * (0.5 * 0.96 * TINT + (0, 0, 0.5))
    assert_near(centre(dark.window), levels(0.75 * through + (0, 0.25, 0)), 1.5)


def test_past_the_most_copies_a_blended_surface_still_shows(dark):
    card(dark, -9, unlit())
    card(dark, -8, glass(ior=1))
    card(dark, -7.5, unlit(("red", 0.5)))
    for z in range(-7, 1):
        card(dark, z, glass(ior=1))
    assert_near(centre(dark.window), levels((1, 0.5, 0.5)), 1.5)


def test_what_is_in_front_is_not_refracted(dark):
    card(dark, -2, unlit(), side=8)
    card(dark, 0, glass(thickness=1), rotation=(0, 45, 0))
    card(dark, 2, unlit("red"), side=0.2)
    assert (dark.window.read()[32, 16:48, 1] < 200).sum() == 6


def test_backgrounds_show_through_as_they_do_beside_it(dark):
    card(dark, 0, own := glass(ior=1), side=1)
    dark.view.background = "transparent"
    assert dark.window.read()[32, 32].tolist() == [0, 0, 0, 0]
    dark.view.background, dark.view.effects = "white", [eg.ToneMap()]
    assert_near(centre(dark.window), 255)
    own.color = (1, 1, 0.5)
    assert_near(centre(dark.window)[2], 128, 12)


def test_fog_is_not_counted_twice(dark):
    card(dark, -2, unlit("red"))
    card(dark, 0, glass(ior=1), side=1)
    dark.world.spawn(eg.Fog("white", 0.1))
    assert_near(centre(dark.window), dark.window.read()[4, 4, :3])


def test_each_view_of_a_multisampled_window_has_its_own_backdrop(make_app):
    app = make_app(samples=4)
    app.world.spawn(eg.AmbientLight(intensity=0))
    card(app, 0, glass(TINT))
    app.view.viewport = (0, 0, 0.5, 0.5)
    views = app.view, app.window.add_view(viewport=(0.5, 0.5, 0.5, 0.5))
    for view, view.background in zip(views, ("red", "lime"), strict=True):
        face_on(view)
    assert_near(app.window.read()[(16, 48), (16, 48), :3], levels(0.96 * TINT * np.eye(3)[:2]))


def test_a_pane_casts_if_it_stops_half_the_light_and_refined_by_as_much_as_it_stops(app):
    sheet(app, eg.Material(), eg.DirectionalLight((1, 0, -1), shadows=True, angular_radius=0))
    card(app, 1, own := glass(), x=-1, side=1)
    assert_near(centre(app.window), levels(0.5**0.5))
    own.transmission = 0.4
    assert centre(app.window) == (0, 0, 0)
    lit = app.window.read("radiance", refine=16)[32, 32, 0] / 0.5**0.5
    assert lit == pytest.approx(0.4, abs=1 / 16)
    own.transmission, own.thickness = 1, 0.1
    assert_near(centre(app.window), levels(0.5**0.5))
    own.attenuation_color, own.attenuation_distance = "grey", 0.1
    assert centre(app.window) == (0, 0, 0)


def test_a_pane_casts_where_its_transmission_map_is_dark(app):
    sheet(app, eg.Material(), eg.DirectionalLight((1, 0, -1), shadows=True, angular_radius=0))
    clear = eg.Texture(np.array([[255], [0]], np.uint8), filter="nearest")
    card(app, 2, glass(textures={"transmission": clear}), x=-2, side=1)
    assert_near(app.window.read()[[24, 40], 32, 0], [levels(0.5**0.5), 0])
    clear.pixels = np.array([[0], [255]], np.uint8)
    assert_near(app.window.read()[[24, 40], 32, 0], [0, levels(0.5**0.5)])


def test_a_clear_ball_casts_a_ring_unless_it_is_hollow(app):
    sheet(app, eg.Material(), eg.DirectionalLight((1, 0, -1), shadows=True))
    app.world.spawn(eg.Transform((-2, 0, 2)), eg.Mesh.sphere(0.5), own := glass(thickness=1))

    def runs(picture):
        return [lit for lit, _ in groupby(picture[:, 32, 0] > 90)]

    sensors = app.add_sensors(2, size=(64, 64))
    for view in sensors.views:
        face_on(view)
    assert runs(sensors.read()[1]) == runs(app.window.read()) == [True, False, True, False, True]
    own.thickness = None
    assert runs(app.window.read()) == [True]


def test_many_glasses_run_no_more_python_or_draws_than_a_few(make_app):
    def scene(app, count):
        cube = eg.Mesh.cube(0.4)
        for place in np.random.default_rng(0).uniform(-0.5, 0.5, (count, 3)):
            app.world.spawn(eg.Transform(place), cube, glass(ior=1.5 + place[0]))

        def frame(number):
            app.view.look_at((0, 0, 30 + number))
            app.step()
            assert app.stats.draw_calls == 3 * 6  # Two copies and a draw, for each run.

        return frame

    assert_flat(make_app, scene, few=30)
