"""Shadows: where they fall, and when their maps are drawn."""

import os

import numpy as np

import ecsgl as eg
from tests.pictures import rgb
from tests.shading import pixel_points, sheet, work
from tests.support import assert_near, centre, device_of, face_on, run_python, unlit

SMALL = {"shadows": True, "shadow_size": 256}


def stage(app, light, material=None):
    """A floor that fills the view, and a square above it, out of view, that shades its middle."""
    sheet(app, eg.Material())
    app.world.spawn(lamp := eg.Transform((4, 0, 2)), light)
    size = 1 if isinstance(light, eg.DirectionalLight) else 0.5
    prop = eg.Transform((2, 0, 1))
    app.world.spawn(prop, eg.Mesh.quad(size), material or eg.Material())
    return prop, lamp


def sun(**settings):
    return eg.DirectionalLight((-2, 0, -1), **SMALL | settings)


def assert_shadow_at(window, x, y=0, blur=0.15):
    away = abs(pixel_points() - (x, y, 0)).max(axis=2)
    picture = rgb(window)
    assert picture[away < 0.5 - blur].max() == 0
    assert picture[away > 0.5 + blur].min() > 60


def test_each_kind_of_light_casts_its_shadow_where_geometry_says(app):
    for light in [
        sun(),
        eg.SpotLight(intensity=20, direction=(-2, 0, -1), angle=30, inner_angle=29, **SMALL),
        eg.PointLight(intensity=20, shadows=True),
    ]:
        stage(app, light)
        assert_shadow_at(app.window, 0)
        light.shadows = False
        assert rgb(app.window).min() > 60
        app.world.despawn([e for e, _ in app.world.query(eg.Transform)])


def test_no_surface_shadows_itself_at_any_angle_or_scale(app):
    assert not (device_of(app).precise_depth and "MESA_EXTENSION_OVERRIDE" in os.environ)
    app.world.spawn(floor := eg.Transform(), eg.Mesh.quad(2))
    for light in (eg.DirectionalLight((0, 0, -1), **SMALL), eg.PointLight(**SMALL)):
        entity = app.world.spawn(lamp := eg.Transform(), light)
        for scale, angle, light.softness in [(1, 0, 0), (1e-3, 45, 8), (1e3, 70, 1.5), (1, 85, 4)]:
            face_on(app.view, 2 * scale, 5 * scale)
            sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))
            floor.scale, lamp.rotation = scale, (0, angle, 0)
            lamp.position = 3 * scale * np.array([sine, 0, cosine])
            light.intensity = 6 * scale**2 if isinstance(light, eg.PointLight) else 1
            light.shadows = False
            clean, light.shadows = rgb(app.window), True
            assert clean.min() > 30
            assert_near(rgb(app.window), clean)
        app.world.despawn(entity)


def test_a_ball_does_not_speckle_its_own_lit_side(app):
    face_on(app.view, 1)
    app.world.spawn(eg.Mesh.sphere(), light := eg.DirectionalLight((-1, -1, -1)))
    clean, light.shadows = rgb(app.window), True
    assert_near(rgb(app.window)[clean > 100], clean[clean > 100], 2)


def test_an_edge_is_soft_and_stays_put_as_the_camera_moves(app):
    stage(app, light := sun())
    widths = []
    for light.softness in (1.5, 6):
        row = rgb(app.window)[32, 32:, 0].astype(int)
        assert (np.diff(row) >= 0).all()
        widths.append(((row > 0) & (row < row[-1])).sum())
    assert 0 < 2 * widths[0] <= widths[1]
    before = rgb(app.window)
    app.view.look_at((3 / 32, 0, 7), (3 / 32, 0, 0))
    assert_near(rgb(app.window)[:, :-3], before[:, 3:])


def test_a_map_is_drawn_only_when_stale_and_serves_two_windows(app):
    prop, _ = stage(app, light := sun(), material := eg.Material())
    other = app.add_window()
    face_on(other.view)
    views, one_map = 2, 2  # Draw calls: each window sees the floor, and the light both quads.
    assert work(app)[0] == views + one_map
    assert work(app) == (0, {})
    app.view.look_at((0, 0, 6))
    assert work(app) == (1, {})
    light.color, light.intensity, material.color = "#ffeecc", 0.9, "red"
    assert work(app)[0] == views
    prop.y = 0.25
    assert work(app) == (views + one_map, {})
    assert_shadow_at(other, 0, 0.25)
    light.direction = (-2.25, 0, -1)
    assert work(app) == (views + one_map, {})
    app.window.close()
    prop.y = 0
    assert_shadow_at(other, -0.25)


def test_what_casts_a_shadow_follows_its_material(app):
    stage(app, sun(), material := unlit())
    for field, value, casts in [
        ("casts_shadows", False, False),
        ("casts_shadows", True, True),
        ("color", ("white", 0.2), False),
        ("color", ("white", 0.8), True),
        ("alpha_mode", "additive", False),
        ("alpha_mode", "mask", True),
        ("alpha_cutoff", 0.9, False),
    ]:
        setattr(material, field, value)
        assert (centre(app.window) == (0, 0, 0)) == casts, (field, value)


def test_displaced_vertices_move_the_shadow(app):
    shader = eg.Shader(uniforms={"by": 0.25}, vertex="position.y += by + time;", reach=0.5)
    stage(app, sun(), material := eg.Material(shader=shader))
    assert_shadow_at(app.window, 0, 0.25)
    material.uniforms["by"] = -0.25
    assert_shadow_at(app.window, 0, -0.25)
    app.step(0.5)
    assert_shadow_at(app.window, 0, 0.25)


def test_small_props_on_a_huge_ground_have_sharp_shadows_that_do_not_swim(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(5000), sun(shadow_size=1024))
    for place in [(2, 0, 1), (300, 300, 1), (-300, -300, 1)]:
        app.world.spawn(eg.Transform(place), eg.Mesh.quad())
    assert_shadow_at(app.window, 0, blur=0.35)  # One map over all would have texels of 8 units.
    before = rgb(app.window)
    app.view.look_at((0, 0, 7.3))
    assert_near(rgb(app.window), before, 2)


def test_shadows_hold_without_clip_control():
    chosen = "each_kind or any_angle or huge"
    options = "-q", "-p", "no:cacheprovider", "-k", chosen
    ran = run_python(
        "-m", "pytest", __file__, *options, MESA_EXTENSION_OVERRIDE="-GL_ARB_clip_control"
    )
    assert "3 passed" in ran.stdout, ran.stdout


def test_holes_in_a_caster_let_light_through_and_follow_its_edits(app):
    holes = eg.Texture(np.array([[(255, 0), (255, 255)]], np.uint8), filter="nearest")
    cut = eg.Shader(uniforms={"side": 1.0}, fragment="if (side * (uv.x - 0.5) < 0.0) discard;")
    for material in (unlit(textures={"color": holes}), unlit(shader=cut)):
        stage(app, sun(), eg.MaterialTable([material]))
        assert (rgb(app.window)[32, [24, 40], 0] > 0).tolist() == [True, False]
        if material.shader:
            material.uniforms["side"] = -1
        else:
            holes.pixels = holes.pixels[:, ::-1]
        assert (rgb(app.window)[32, [24, 40], 0] > 0).tolist() == [False, True]
        app.world.despawn([e for e, _ in app.world.query(eg.Mesh)])
        app.world.despawn([e for e, _ in app.world.query(eg.DirectionalLight)])


def test_a_level_of_detail_that_is_small_in_the_map_still_casts(app):
    sheet(app, sun())
    app.world.spawn(eg.Transform((2, 0, 1)), eg.Lod((eg.Mesh.quad(), 20)))
    app.world.spawn(eg.Transform((30, 0, -1)), eg.Mesh.quad())
    assert centre(app.window)[0] < rgb(app.window).max() / 2


def test_the_softest_edge_in_a_small_map_leaves_a_shadow(app):
    stage(app, sun(shadow_size=32, softness=16))
    assert centre(app.window)[0] < rgb(app.window).max() - 20


def test_a_shadow_is_the_same_wherever_its_map_lies_in_the_atlas(app):
    sheet(app, eg.Material())
    rng = np.random.default_rng(0)
    shards = rng.uniform((-1, -1, -0.2), (1, 1, 0.2), (400, 1, 3)) + rng.normal(
        0, 0.05, (400, 3, 3)
    )
    mesh = eg.Mesh(shards.reshape(-1, 3), np.arange(1200).reshape(-1, 3))
    app.world.spawn(eg.Transform((2, 0, 1)), mesh, eg.Material(double_sided=True))
    app.world.spawn(sun(softness=0))
    alone = rgb(app.window)
    assert 0.05 < (alone == 0).mean() < 0.5
    for size in (512, 2048):  # A larger map takes the first place.
        app.world.spawn(sun(intensity=0, shadow_size=size))
        np.testing.assert_array_equal(rgb(app.window), alone)


def test_a_view_s_texture_is_left_out_of_its_own_shadows_and_cuts_those_of_others(app):
    other = app.add_window()
    face_on(other.view, height=8)
    other.view.background = "#00000000"
    screen = eg.Material(alpha_mode="mask", textures={"color": other.view.texture})
    stage(app, sun(), screen)
    assert centre(other) == centre(app.window) == (0, 0, 0)
    assert rgb(app.window)[20, 20].min() > 60  # The picture's corners are clear.
    assert rgb(other)[29, 29].max() == 0
    app.step()
    assert work(app) == (0, {})


def test_a_map_that_has_only_moved_is_not_drawn_until_its_view_is(app):
    stage(app, sun())
    other = app.add_window(visible=False)
    face_on(other.view)
    other.view.state.time = 1
    app.step()
    assert_shadow_at(other, 0)  # Its map needs a larger atlas.
    app.world.spawn(eg.Mesh.quad(), eg.Hidden())
    app.step()
    assert app.stats.draw_calls == 0
    app.view.look_at((0, 0, 6))
    assert_shadow_at(app.window, 0)


def test_no_shadow_leaks_in_from_the_next_map_of_the_atlas(app):
    sheet(app, eg.Transform(rotation=(45, 45, 0), scale=2))
    app.world.spawn(eg.Transform((0, 0, 0.1)), bulb := eg.PointLight(shadow_size=32, softness=0))
    app.world.spawn(eg.DirectionalLight((0, 0, -1), intensity=0, shadows=True, shadow_size=32))
    clean, bulb.shadows = rgb(app.window), True
    assert_near(rgb(app.window), clean)
