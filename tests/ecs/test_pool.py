"""Assets whose numbers are rows of a pool behave as any others do."""

import copy
import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import shown
from tests.planar import box


def resize_all(world, size):
    with world.query(eg.Rectangle) as (boxes,):
        boxes.size = size


def resize_each(world, size):
    with world.query(eg.Rectangle) as (boxes,):
        for one in boxes:
            one.size = size


resizes = pytest.mark.parametrize("resize", [resize_all, resize_each])


def test_a_row_is_used_again_and_keeps_nothing():
    row = eg.Rectangle((4, 2), 1, stroke=1)._row
    circle = eg.Circle(3)
    assert (circle._row, circle.radius, circle.stroke) == (row, 3, None)


@pytest.mark.parametrize("protocol", [0, 5, None])
def test_a_copy_has_its_own_numbers(protocol):
    first = eg.Rectangle((4, 2), 1)
    second = copy.copy(first) if protocol is None else pickle.loads(pickle.dumps(first, protocol))
    first.size = (8, 8)
    assert (second.size, second.radius, second.stroke) == ((4, 2), 1, None)


@resizes
def test_an_edit_reaches_every_world(make_app, resize):
    apps, bar = (make_app(), make_app()), eg.Rectangle((8, 4))
    for app in apps:
        app.world.spawn(bar)
        app.step()
    resize(apps[0].world, (60, 4))
    for app in apps:
        app.step()
        assert box(shown(app.window))[::2] == (2, 62)


@resizes
def test_an_edit_drops_what_was_built_and_posts_an_event(app, resize):
    app.world.spawn(bar := eg.Rectangle((8, 4)))
    app.world.on(eg.Changed, (events := []).append)
    for width in (20, 40, 40):
        resize(app.world, (width, 4))
        app.step()
        assert bar.bounds[1, 0] == width / 2
    assert events == [eg.Changed(bar, "geometry")] * 2


def test_a_batch_finds_a_box_that_shares_its_entity(app):
    bars = eg.Rectangle(2), eg.Rectangle(4)
    app.world.spawn(bars[0], eg.Circle(1))
    app.world.spawn(bars[1])
    app.step()
    with app.world.query(eg.Rectangle) as (boxes,):
        boxes.size = np.where(boxes.size == 2, (60, 4), 6)
        boxes.stroke = np.where(boxes.size[:, 0] == 6, 1, np.nan)
    assert [(bar.size, bar.stroke) for bar in bars] == [((60, 4), None), ((6, 6), 1)]
    app.step()
    assert box(shown(app.window))[::2] == (2, 62)
