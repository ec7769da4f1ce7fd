"""Quads that change their size are culled by fat boxes, so most edits leave the bounds alone."""

import copy
import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.scaling.counting import python_calls
from tests.support import unchecked


@pytest.mark.parametrize("side", [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_bar_grows_into_view_and_is_culled_again_once_it_is_small(make_app, side):
    app, side = make_app(size=(64, 64), background="black"), np.array(side)
    app.world.spawn(eg.Transform((*(300 * side), 0)), bar := eg.Rectangle(2))
    for reach in (1, 2, 5, 90, 260, 270, 280, 300, 1, 290, 1):
        bar.size = tuple(np.where(side, 2 * reach, 2).tolist())
        app.step()
        assert (rgb(app.window)[..., 0] > 128).sum() == 2 * max(reach - 268, 0)
    assert app.stats.draw_calls == 0


def test_an_edit_within_the_fat_box_does_less_than_one_that_outgrows_it(make_app):
    app = unchecked(make_app())
    app.world.spawn(bar := eg.Rectangle(2))
    calls = []
    for width in (2, 3, 4, 40):
        bar.size = (width, 2)
        calls.append(python_calls(app.step))
    assert calls[2] < calls[3] - 30


@pytest.mark.parametrize("twin", [copy.copy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_of_a_bar_is_edited_by_itself(app, twin):
    app.world.spawn(bar := eg.Rectangle(2))
    other = twin(bar)
    other.size = (5, 6)
    assert (bar.size, other.size) == ((2, 2), (5, 6))
