"""Each mixed program in ecsgl, at a tiny count."""

from contextlib import closing

import numpy as np
import pytest

from benchmarks.mixed import programs
from benchmarks.mixed.ecsgl import Stage
from benchmarks.pictures import covered


def pictures(name, count=12):
    stage = Stage()
    with closing(stage.app):
        frames = getattr(stage, name)(count)
        next(frames)
        for frame in range(10):
            frames.send(frame)
            if frame in (4, 9):
                yield stage.image()


@pytest.mark.parametrize("name", [name for name, one in programs.PROGRAMS.items() if one.draws])
def test_a_program_draws_something_that_changes(name, monkeypatch):
    if name != "panes":  # In the others, more than the camera must move.
        monkeypatch.setattr(programs, "eye", lambda frame: (0, 10, 75))
    before, after = pictures(name, 200 if name == "lamps" else 12)
    assert covered(after).any()
    assert (before != after).any()


def test_bars_by_batch_query_are_the_same_bars():
    np.testing.assert_array_equal(list(pictures("bars_batch")), list(pictures("bars")))


def test_some_rays_hit_and_some_miss():
    stage = Stage()
    with closing(stage.app):
        frames = stage.ray(20_000)
        next(frames)
        assert {frames.send(frame) or bool(stage.hit) for frame in range(40)} == {True, False}
