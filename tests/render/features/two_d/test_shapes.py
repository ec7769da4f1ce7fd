"""The coverage of shapes, against their areas."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb, shown
from tests.planar import box, coverage
from tests.refusal import refused
from tests.support import assert_near, levels

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
ELL = [(-12, -12), (12, -12), (12, 0), (0, 0), (0, 12), (-12, 12)]
AREAS = [
    (eg.Rectangle((21, 10.5)), 21 * 10.5),
    (eg.Rectangle((30, 0.4)), 12),
    (eg.Rectangle((24, 16), 5), 24 * 16 - (4 - np.pi) * 25),
    (eg.Rectangle(20, stroke=2), 400 - 256),
    (eg.Circle(11), np.pi * 121),
    (eg.Circle(11, stroke=0.5), np.pi * (121 - 10.5**2)),
    (eg.Polygon(ELL), 432),
    (eg.Polygon([*ELL[::-1], ELL[-1]]), 432),
    (eg.Polygon(12 * SQUARE, holes=[4 * SQUARE + 3, 2 * SQUARE[::-1] - 6]), 576 - 64 - 16),
    (eg.Polyline([(-9, -12), (9, 12)], 4), 30 * 4 + np.pi * 4),
    (eg.Polyline([(-9, -12), (0, 0), (0, 0), (9, 12)], 0.5), 15 + np.pi / 16),
    (eg.Polyline(10 * SQUARE, 4, closed=True), 576 - 256 - (4 - np.pi) * 4),
    (eg.Polyline([(3, 3)], 10), np.pi * 25),
]


@pytest.mark.parametrize(("samples", "ratio"), [(1, 1), (4, 2)])
def test_a_shape_covers_its_area_with_a_soft_edge(make_app, samples, ratio):
    app = make_app(size=(96, 96), samples=samples, pixel_ratio=ratio)
    app.world.spawn(holder := eg.Compound(), place := eg.Transform((0.3, 0.2)))
    for number, (shape, area) in enumerate(AREAS):
        holder.children = [shape]
        for scale, turn, zoom in [((1, 1), 0, 1), ((2.2, 0.9), 25, 1), ((0.1, 0.1), 70, 17)]:
            place.scale, place.rotation, app.view.camera2d.zoom = scale, (0, 0, turn), zoom
            cover = coverage(app.window)
            expected = area * np.prod(scale) * (zoom * ratio) ** 2
            assert cover.sum() == pytest.approx(expected, rel=0.03), (number, scale)
            assert ((cover > 0.05) & (cover < 0.95)).sum() > 15


def test_each_pixel_of_a_circle_has_its_share_and_a_rectangle_on_the_grid_is_crisp(app):
    entity = app.world.spawn(eg.Circle(20), eg.Transform((0.3, -5)))
    x, y = np.meshgrid(*[(np.arange(512) + 0.5) / 8 - 32] * 2)
    shares = (np.hypot(x - 0.3, y - 5) < 20).reshape(64, 8, 64, 8).mean(axis=(1, 3))
    assert_near(coverage(app.window), shares, 0.09)
    for shape in [eg.Rectangle(20), eg.Polygon(10 * SQUARE)]:
        app.world.despawn(entity)
        entity = app.world.spawn(shape)
        assert box(shown(app.window)) == (22, 22, 42, 42)
        assert (rgb(app.window)[22:42, 22:42] == 255).all()


@pytest.mark.parametrize(
    "points",
    [
        [(-25, -20), (-10, 20), (0, -20), (20, -15), (22, 20)],
        [(18 * np.cos(a), 18 * np.sin(a)) for a in np.linspace(0, 4, 80)],
    ],
    ids=["sharp", "finer than its width"],
)
def test_the_joints_of_a_translucent_line_are_painted_once(app, points):
    app.world.spawn(eg.Polyline(points, 9), eg.Tint(("white", 0.5)))
    spots = np.dstack(np.meshgrid(np.arange(64) - 31.5, 31.5 - np.arange(64)))[:, :, None]
    starts, steps = np.array(points)[:-1], np.diff(points, axis=0)
    along = (((spots - starts) * steps).sum(axis=-1) / (steps**2).sum(axis=-1)).clip(0, 1)
    distance = np.linalg.norm(spots - starts - along[..., None] * steps, axis=-1).min(axis=-1)
    assert_near(rgb(app.window)[distance < 3.9], levels(0.5))
    assert not shown(app.window)[distance > 5.1].any()


def test_equal_shapes_are_one_draw_call_and_an_edit_changes_one(app):
    circles = [eg.Circle(3) for _ in range(6)]
    for i, circle in enumerate(circles):
        app.world.spawn(circle, eg.Transform((10 * i - 25, 0)), eg.Material((1, i / 6, 0)))
    app.step()
    assert app.stats.draw_calls == 1
    circles[0].radius = 5
    assert coverage(app.window).sum() == pytest.approx(np.pi * (5 * 9 + 25), rel=0.03)


def test_a_ring_is_not_picked_through_its_hole(app):
    ring = app.world.spawn(eg.Circle(20, stroke=5))
    assert app.window.pick(32, 14).entity == ring
    assert app.window.pick(32, 32) is app.window.pick(14, 14) is None


def test_shapes_without_area_draw_nothing(app):
    flat = [eg.Polygon(points) for points in ([(1, 1)], [(0, 0), (9, 4)], [(0, 0), (4, 3), (8, 6)])]
    for shape in [eg.Circle(0), eg.Rectangle((20, 0)), *flat]:
        app.world.spawn(shape, eg.Transform((0.3, 0.4)))
    app.world.spawn(eg.Circle(9), eg.Transform((0.3, 0.4), scale=0))
    app.world.spawn(eg.Circle(9), eg.Transform((0.3, 0.4), scale=(1, 0, 1)))
    assert not shown(app.window).any()


def test_bad_shapes_are_refused():
    for match, make in [
        ("Circle.radius", lambda: eg.Circle(-1)),
        ("Rectangle.size", lambda: eg.Rectangle((1, 2, 3))),
        ("Rectangle.size", lambda: eg.Rectangle([1, (2, 3)])),
        ("Polyline.width", lambda: eg.Polyline(ELL, 0)),
        ("Polyline.points", lambda: eg.Polyline([(0, 0), (np.nan, 1)])),
        (r"list of \(x, y\)", lambda: eg.Polygon([(0, 0, 0)] * 3)),
        ("Polygon.holes", lambda: eg.Polygon(ELL, holes=ELL)),
    ]:
        with refused((ValueError, TypeError), match):
            make()
