"""A translucent polyline is blended once at each pixel, wherever it runs."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near, centre, levels, unchecked

KNOT = np.array([(-25, -20), (25, 20), (20, -24), (-22, 26), (-27, 3), (28, -2), (2, 27), (1, -28)])
HALF = ("white", 0.5)


def cover(width):
    spots = np.dstack(np.meshgrid(np.arange(64) - 31.5, 31.5 - np.arange(64)))[:, :, None]
    starts, steps = KNOT[:-1], np.diff(KNOT, axis=0)
    along = (((spots - starts) * steps).sum(axis=-1) / (steps**2).sum(axis=-1)).clip(0, 1)
    distance = np.linalg.norm(spots - starts - along[..., None] * steps, axis=-1).min(axis=-1)
    return (0.5 + width / 2 - distance).clip(0, 1)


@pytest.mark.parametrize(
    ("width", "samples", "paint"),
    [(1, 1, eg.Tint), (7, 1, eg.Material), (7, 4, eg.Tint)],
)
def test_it_is_even_where_it_crosses_itself_even_at_its_soft_edges(make_app, width, samples, paint):
    app = make_app(samples=samples)
    app.world.spawn(eg.Polyline(KNOT, width), paint(HALF))
    assert_near(app.window.read()[..., 0], levels(0.5 * cover(width)), 2)


def test_separate_lines_and_rows_still_cover_each_other(app):
    for _ in range(2):
        app.world.spawn(eg.Polyline(KNOT, 7), eg.Tint(HALF))
    app.step()
    assert app.stats.draw_calls == 1
    rows = eg.Instances([(0, 0), (0, 0)], colors=HALF)
    app.world.spawn(eg.Polyline(KNOT, 7), rows)
    assert_near(app.window.read()[cover(7) == 1, 0], levels(1 - 0.5**4), 2)


def test_the_last_of_very_many_rows_is_even_too(app):
    places = np.full((2**15 + 9, 2), np.nan)
    places[-1] = 0
    app.world.spawn(eg.Polyline(KNOT[:4], 7), eg.Instances(places, colors=HALF))
    assert_near(unchecked(app).window.read()[..., 0].max(), levels(0.5), 2)


def test_a_line_that_fades_stays_even_and_is_picked_by_its_segment(app):
    line = app.world.spawn(eg.Polyline(KNOT, 7), eg.Tint("white"))
    face = app.window.pick(32, 58).face
    app.world.get(line, eg.Tint).color = HALF
    assert_near(centre(app.window), levels(0.5))
    assert app.window.pick(32, 58).face == face == 6


@pytest.mark.parametrize("space", [(), (eg.Hud("center"),)], ids=["world", "hud"])
def test_it_is_even_in_a_compound_and_with_effects(app, space):
    app.view.effects = [eg.Bloom()]
    app.world.spawn(eg.Compound(eg.Painted(eg.Polyline(KNOT, 7), eg.Material(HALF))), *space)
    app.world.spawn(eg.Rectangle(4), eg.Transform((-30, 30, 1)), *space)
    picture = app.window.read()
    assert_near(picture[cover(7) == 1, 0], picture[58, 32, 0], 6)  # The glow is not quite even.
    assert 120 < picture[58, 32, 0] < 200 < picture[1, 1, 0]
