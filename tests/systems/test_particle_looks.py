"""Emitters' ramps, ranges of sizes and spin."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near


def rows(app, entity):
    return app.world.get(entity, eg.Instances)


def test_ramps_multiply_each_emitters_own_colours_and_sizes(app):
    stream = {"rate": 20, "speed": 1, "spread": 0, "size": 2}  # So a height is an age.
    plain = app.world.spawn(eg.Emitter(**stream))
    timed = app.world.spawn(eg.Emitter(**stream, sizes={0.25: 1, 0.5: 3}))
    even = eg.Emitter(**stream, color=(1, 1, 0.5), colors=["red", ("lime", 0.5), (0, 0, 1)])
    even = app.world.spawn(even)
    app.step(2)
    ages = rows(app, plain).positions[:, 1]
    assert (rows(app, plain).scales == 2).all()
    assert (rows(app, timed).colors == 1).all()
    assert_near(rows(app, timed).scales[:, 0], np.interp(ages, (0.25, 0.5), (2, 6)), 1e-5)
    stops = (1, 0, 0), (0, 1, 0), (0, 0, 0.5), (1, 0.5, 1)
    assert_near(rows(app, even).colors.T, [np.interp(ages, (0, 0.5, 1), c) for c in stops], 1e-5)


def test_ranges_are_filled_and_all_of_it_outlives_the_emitter_and_a_restore(app, tmp_path):
    emitter = eg.Emitter(0, lifetime=2, size=(1, 3), end_size=0, spin=(10, 50), sizes=[2, 2])
    source = app.world.spawn(emitter)
    emitter.burst(400)
    app.step(1 / 60)
    app.world.remove(source, eg.Emitter)
    app.world.save(tmp_path / "a.world")
    app.step(0.5)
    app.world.restore(tmp_path / "a.world")
    app.step(1)
    sizes, turns = rows(app, source).scales[:, 0], rows(app, source).rotations
    degrees = np.degrees(2 * np.arctan2(turns[:, 2], turns[:, 3]))
    assert_near((sizes.min(), sizes.max()), (1, 3), 0.05)
    assert_near((degrees.min(), degrees.max()), (10, 50), 1)
    assert abs(np.corrcoef(sizes, degrees)[0, 1]) < 0.2


@pytest.mark.parametrize("ramp", ["red", ["red"], ["red"] * 9, {0: "red", 2: "blue"}, ["red", "x"]])
def test_a_bad_ramp_is_refused(ramp):
    with refused(ValueError, "Emitter.colors"):
        eg.Emitter(colors=ramp)


def test_a_ramp_may_step_and_reaches_those_in_flight_when_it_changes(app):
    stream = {"rate": 20, "speed": 1, "spread": 0}
    emitters = [eg.Emitter(**stream, sizes=ramp) for ramp in (None, [2, 2], None, [2, 2], None)]
    sources = list(map(app.world.spawn, emitters))
    app.step(1)
    assert [set(rows(app, one).scales.flat) for one in sources] == [{1}, {2}, {1}, {2}, {1}]
    emitters[3].sizes = [(0.51, 3), (0.51, 4)]
    app.step(0.1)
    stepped = rows(app, sources[3])
    assert np.array_equal(stepped.scales[:, 0], np.where(stepped.positions[:, 1] < 0.51, 3, 4))
    assert (rows(app, sources[1]).scales == 2).all()
