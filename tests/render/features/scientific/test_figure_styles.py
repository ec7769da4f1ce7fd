"""Fonts in figures, and a palette's colours without GL."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near, face_on, unlit
from tests.text.test_typesetting import data, font  # noqa: F401


def test_guides_and_colour_bars_take_a_font(make_app, font):  # noqa: F811
    app, plain = make_app(), make_app()
    app.view.title = eg.Title("ab", font=font)
    plain.world.spawn(eg.Text("ab", 16, font=font, offset=(0, -4)), eg.Hud("top"))
    assert_near(app.window.read(), plain.window.read())
    app.view.title = eg.Title("ab")
    assert (app.window.read() != plain.window.read()).any()
    app.world.spawn(bar := eg.ColorBar(eg.Palette(), (30, 8), title="ab"))
    before, bar.font = app.window.read(), font
    assert (app.window.read() != before).any()


@pytest.mark.parametrize(
    "palette",
    [
        eg.Palette("magma"),
        eg.Palette("coolwarm", centered=True, threshold=2),
        eg.Palette(["black", "red"], (8, 1)),
        eg.Palette("turbo", scale="log"),
        eg.Palette.labels({1: "red", 7: "teal"}),
    ],
)
def test_a_palette_gives_the_colours_that_an_overlay_has(make_app, palette):
    values = np.array([-3, 0, 1, np.nan, 4, 7, np.inf, 20])
    app = make_app(size=(8, 2))
    face_on(app.view, 2)
    strip = eg.Mesh.merge(
        [
            eg.Mesh([(x, -1, 0), (x + 1, -1, 0), (x + 1, 1, 0), (x, 1, 0)], [(0, 1, 2, 3)])
            for x in range(-4, 4)
        ]
    )
    app.world.spawn(strip, unlit("black"), eg.Overlays(eg.Overlay(values, palette, per="face")))
    assert_near(app.window.read()[0, :, :3], palette(values)[:, :3] * 255)
    assert palette(values)[[3, 5], 3].tolist() == [0, 1]
    assert palette(7).shape == (4,)
    assert palette([]).shape == (0, 4)


@pytest.mark.parametrize("values", [[10**18, 10**18 + 1], np.int8([-100, 100]), [False, True]])
def test_a_palette_spans_any_kind_of_number(values):
    assert eg.Palette(["black", "red"])(values)[:, 0].tolist() == [0, 1]
