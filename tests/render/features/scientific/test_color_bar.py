"""A colour bar's numbers, and whether they can be read."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.components.mesh.drawable import resolve
from ecsgl.components.spatial.view_state import State
from tests.support import decode


def texts(bar):
    return [piece.walk.subject for piece in resolve(bar, State())[0] if piece.walk.subject]


@pytest.mark.parametrize("color", ["white", "black"])
@pytest.mark.parametrize("background", ["white", "black", "gray", (0, 0, 0, 0)])
def test_its_text_stands_out_from_any_background(make_app, background, color):
    app = make_app(size=(160, 120), background=background)
    bar = eg.ColorBar(eg.Palette(range=(0, 5)), (100, 10), title="HHHH", text_size=24)
    bar.text_color = color
    app.world.spawn(bar)
    title = app.window.read()[24:50, 50:110] / 255
    assert title[..., 3].min() > 0.9  # So that it can be laid on any page.
    light = decode(title[..., 1]) + 0.05
    assert light.max() / light.min() > 7  # WCAG's contrast ratio, at its strictest level.


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ((0, 0.3), "0 0.1 0.2 0.3"),
        ((2.4e-19, 0.3), "0 0.1 0.2 0.3"),
        ((1, -1), "1 0.5 0 -0.5 -1"),
        ((0, 8e-50), "0 2e-50 4e-50 6e-50 8e-50"),
        ((0, 2e39), "0 1e+39 2e+39"),
        ((1.7e9, 1.7e9 + 8), "1700000000 1700000008"),
        ((1, 1 + 2e-9), "1 1.000000001 1.000000002"),
        ((10**18 + 1, 10**18 + 2), "1000000000000000001 1000000000000000002"),
    ],
)
def test_its_numbers_are_round_distinct_and_apart(ends, expected):
    numbers = texts(eg.ColorBar(eg.Palette(range=ends)))
    assert " ".join(number.text for number in numbers) == expected
    sides = sorted((n.top_left().x, n.top_left().x + n.extent.x) for n in numbers)
    assert (np.diff(np.ravel(sides)) > 0).all()


def test_labels_keep_every_digit_and_leave_each_other_room():
    palette = eg.Palette.labels({614_454_277 + i: "red" for i in range(6)})
    assert [n.text for n in texts(eg.ColorBar(palette))] == ["614454277", "614454279", "614454281"]
