"""The lights of the 2D world, against their formula in numpy."""

import numpy as np

import ecsgl as eg
from tests.pictures import rgb
from tests.planar import noise, solid
from tests.support import assert_near, decode, levels

ART = noise(64, 64)
X, Y = np.meshgrid(np.arange(64) - 31.5, 31.5 - np.arange(64))


def glow(x, y, radius):
    return (1 - ((X - x) ** 2 + (Y - y) ** 2) / radius**2).clip(0)[..., None] ** 2


def lit(light):
    return levels((decode(ART / 255) * light).clip(0, 1))


def test_lights_add_to_the_ambient_light_and_multiply_the_colours(app):
    world, texture = app.world, eg.Texture(ART)
    world.spawn(eg.Sprite(texture))
    first = world.spawn(torch := eg.Light2D("red", 2, 20), eg.Transform((10, 5)))
    assert_near(rgb(app.window), lit(1 + glow(10, 5, 20) * (2, 0, 0)))
    night = world.spawn(eg.AmbientLight2D("blue", 0.25))
    second = world.spawn(eg.Light2D(radius=15), eg.Transform((-30, 0), scale=2))
    torch.radius = 25
    rest = glow(10, 5, 25) * (2, 0, 0) + np.array([0, 0, 0.25])
    assert_near(rgb(app.window), lit(rest + glow(-30, 0, 30)))
    world.add(second, eg.Hidden())
    assert_near(rgb(app.window), lit(rest))
    world.despawn([first, second, night])
    assert_near(rgb(app.window), ART, 0)


def test_a_cone_points_along_its_entity_and_turns_with_the_camera(app):
    app.world.spawn(eg.Rectangle((99, 99)), eg.AmbientLight2D(intensity=0))
    app.world.spawn(eg.Light2D(radius=30, angle=60), eg.Transform((5, 0), (0, 0, 180)))
    app.view.camera2d = eg.Camera2D((5, 0), rotation=90)
    picture, off = rgb(app.window), abs(np.degrees(np.arctan2(X, Y)))
    assert_near(picture[off < 22], levels(glow(0, 0, 30) * np.ones(3))[off < 22], 2)
    assert not picture[off > 30.1].any()


def test_the_hud_the_background_and_what_is_unlit_keep_their_colours(make_app):
    app, white = make_app(background="blue"), eg.Texture(solid((255, 255, 255)))
    app.world.spawn(eg.AmbientLight2D("black"))
    others = eg.Tint(), eg.Hud(), eg.Material(lit=False), eg.Material(alpha_mode="additive")
    for x, other in zip((-24, -12, 0, 12), others, strict=True):
        app.world.spawn(eg.Sprite(white), eg.Transform((x, 0)), other)
    app.world.spawn(eg.Polygon([(-9, 9), (9, 9), (0, 30)]))
    picture = rgb(app.window)
    assert picture[32, 8::12].tolist() == [[0, 0, 0], *[[255, 255, 255]] * 3, [0, 0, 255]]
    assert not picture[15, 32].any()


def test_a_thousand_lights_are_one_draw_and_one_out_of_view_costs_nothing(app):
    app.world.spawn(eg.Sprite(eg.Texture(ART)))
    places = eg.Transform.many(position=np.random.default_rng(0).uniform(-30, 30, (1000, 2)))
    app.world.spawn_batch(1000, places, eg.Light2D(radius=2))
    app.world.spawn(far := eg.Light2D(), eg.Transform((500, 0)))
    app.step()
    assert app.stats.draw_calls == 2
    far.intensity = 3
    app.step()
    assert app.stats.draw_calls == 0
