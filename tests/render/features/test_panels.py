"""What panels are made of: nine-slice sprites, crops, and the HUD's way of blending."""

import numpy as np
import pytest

import ecsgl as eg
from tests.planar import box, noise, pasted, solid
from tests.support import assert_near


@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_a_border_keeps_its_pixels_and_only_the_middle_stretches(app, filter):
    pixels = noise(6, 7)  # Its middle is one column and one row.
    app.world.spawn(sprite := eg.Sprite(eg.Texture(pixels, filter=filter), (40, 20)))
    app.world.spawn(eg.Sprite(eg.Texture(plain := noise(4, 4))), eg.Transform((0, 30)))
    app.step()
    sprite.border = 2, 4, 3, 2
    wide = pixels.repeat([1, 1, 35, 1, 1, 1], axis=1).repeat([1, 1, 1, 1, 14, 1, 1], axis=0)
    assert_near(app.window.read()[..., :3], pasted((wide, 12, 22), (plain, 30, 0)))
    sprite.flip_x = sprite.flip_y = True
    assert_near(app.window.read()[..., :3], pasted((wide[::-1, ::-1], 12, 22), (plain, 30, 0)))


def test_a_crop_cuts_descendants_wherever_they_move_and_crops_nest(app):
    world = app.world
    outer = world.spawn(crop := eg.Crop((20, 10)), eg.Transform((4, 0), scale=2))
    inner = world.spawn(eg.Parent(outer), place := eg.Transform())
    square = world.spawn(eg.Rectangle(200), eg.Parent(inner), eg.Transform((3, 3), scale=0.5))

    def shown():
        return box(app.window.read()[..., 0] > 0)

    assert shown() == box(app.window.read("entity") == square) == (16, 22, 56, 42)
    crop.size = 0, 4
    assert shown() == (0, 28, 64, 36)
    world.add(inner, eg.Crop((6, 30), offset=(-4, 0)))
    place.x = -6
    assert shown() == (10, 28, 22, 36)
    place.y = 20
    assert not app.window.read()[..., :3].any()
    world.remove(inner, eg.Crop), world.remove(outer, eg.Crop)
    assert shown() == (0, 0, 64, 64)


@pytest.mark.parametrize("samples", [1, 4])
def test_the_hud_blends_as_an_image_editor_does(make_app, samples):
    app, under = make_app(samples=samples), noise(64, 64)
    app.world.spawn(eg.Sprite(eg.Texture(under)))
    shapes = eg.Rectangle(12), eg.Sprite(eg.Texture(solid((255,) * 3, 12, 12)))
    shapes += (eg.Polygon([(-6, -6), (6, -6), (6, 6), (-6, 6)]),)
    for x, shape in zip((-16, 0, 16), shapes, strict=True):
        app.world.spawn(shape, eg.Hud(), eg.Tint((0.1, 0.2, 0.9, 0.7)), eg.Transform((x, 0)))
    expected = 0.7 * 255 * np.array((0.1, 0.2, 0.9)) + 0.3 * under
    for x in (16, 32, 48):
        middle = np.s_[28:36, x - 4 : x + 4, :3]
        assert_near(app.window.read()[middle], expected[middle], 1.5)


def test_the_hud_keeps_its_colours_over_a_transparent_background(make_app):
    app = make_app(background="transparent")
    app.world.spawn(eg.Rectangle(12), eg.Hud(), eg.Tint((0.4, 0.6, 0.8, 0.5)))
    assert_near(app.window.read()[32, 32], (102, 153, 204, 128), 1.5)
