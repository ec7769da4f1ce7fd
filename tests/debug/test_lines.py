"""Debug lines."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.support import assert_near, face_on


@pytest.fixture
def lines(app):
    face_on(app.view, height=64, distance=50)
    app.world.spawn(eg.AmbientLight(intensity=0))
    app.world.spawn(lines := eg.DebugLines(width=1))
    return lines


def segments(lines):
    return lines.meshes()[0].positions.reshape(-1, 2, 3)


def test_lines_show_at_once_in_their_own_colours_until_cleared(app, lines):
    lines.line([(-20, 0.5), (-20, 10.5), (np.nan, 0)], [(20, 0.5), (20, 10.5), (0, 0)], "#ff8000")
    picture = rgb(app.window)
    assert (picture[[21, 31], 13:51] == (255, 128, 0)).all()
    assert picture.any(axis=(1, 2)).sum() == 2
    lines.clear()
    assert not rgb(app.window).any()


def test_thousands_of_shapes_are_one_draw_call_and_then_rest(app, lines):
    places = np.random.default_rng(0).uniform(-30, 30, (500, 3))
    lines.grid().axes(size=9).box(places, 2, "red").arrow(places, (0, 3, 0), "blue")
    app.step()
    assert (app.stats.draw_calls, len(segments(lines))) == (1, 22 + 15 + 500 * 17)
    app.step()
    assert app.stats.draw_calls == 0


def test_shapes_are_where_they_are_asked_for(lines):
    edges = segments(lines.box((1, 2, 3), (2, 4, 6), rotation=(0, 0, 90)))
    assert_near([edges.min(axis=(0, 1)), edges.max(axis=(0, 1))], [(-1, 1, 0), (3, 3, 6)], 1e-6)
    assert_near(
        np.sort(abs(np.diff(edges, axis=1)).sum(axis=(1, 2))), np.repeat([2, 4, 6], 4), 1e-5
    )
    arrow = segments(lines.clear().arrow((1, 0, 0), (0, 10, 0)))
    assert (arrow[:, 1] == (1, 10, 0)).all()
    assert_near(arrow[:, 0, 1], [0, 8, 8, 8, 8], 1e-6)
    grid = segments(lines.clear().grid(4, cells=2, y=1))
    assert set(map(tuple, grid.mean(axis=1))) == {
        (0, 1, 0),
        *[(2, 1, 0), (-2, 1, 0), (0, 1, 2), (0, 1, -2)],
    }


def test_axes_are_red_along_x_and_green_along_y(app, lines):
    lines.axes((0.5, 0.5), 30)
    picture = rgb(app.window)
    assert (picture[31, 45].argmax(), picture[18, 32].argmax()) == (0, 1)


def test_arrays_of_unequal_length_are_refused(lines):
    with refused(ValueError, "2 of start, 3 of end"):
        lines.line(np.ones((2, 3)), np.ones((3, 3)))


@pytest.mark.parametrize("size", [(1.0, 2, 3), (4.0, 5)])
@pytest.mark.parametrize("places", [(0, 0, 0), np.eye(4, 3), np.eye(0, 3)])
@pytest.mark.parametrize("shape", ["box", "axes"])
def test_a_flat_array_is_one_size_as_a_tuple_is(shape, places, size):
    given, expected = (
        segments(getattr(eg.DebugLines().grid(), shape)(places, one))
        for one in (np.array(size), size)
    )
    assert np.array_equal(given, expected)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_number_for_each_box_makes_cubes(count):
    sizes = np.arange(1.0, count + 1)
    edges = segments(eg.DebugLines().box(np.zeros((count, 3)), sizes)).reshape(count, -1, 3)
    assert_near(np.ptp(edges, axis=1), sizes.repeat(3).reshape(-1, 3), 0)
