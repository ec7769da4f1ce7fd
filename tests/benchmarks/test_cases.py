"""Each case of ecsgl and the floor, once, at a tiny size."""

from contextlib import closing
from functools import cache

import numpy as np
import pytest

from benchmarks.case import Case
from benchmarks.peers.ecsgl import Shared
from benchmarks.pictures import covered, mismatch
from benchmarks.routes import ROUTES, belongs

N = 100
CASES = [
    (row, workload)
    for row, route in ROUTES.items()
    for workload in route.workloads.split()
    if belongs(row, "ecsgl", "floor") and row != "floor-merged"
]


def draw(row, workload):
    case = Case(ROUTES[row].target, workload, N)
    with closing(case.peer):
        if isinstance(case.peer, Shared):  # Reading would draw what the timed frame had left out.
            assert case.peer.app.stats.draw_calls
        return case.picture()


@cache
def floor(workload):
    return draw("floor-merged", workload)


@pytest.mark.parametrize(("row", "workload"), CASES)
def test_a_row_draws_what_the_floor_draws(row, workload):
    assert mismatch(draw(row, workload), floor(workload), textured=workload == "unique") is None


@pytest.mark.parametrize("workload", ["static", "unique"])
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (np.zeros_like, "coverage"),
        (lambda picture: np.roll(picture, 1, axis=1), "coverage"),
        (lambda picture: picture[..., ::-1], "colour"),
        (lambda picture: (0.8 * picture).astype(np.uint8), "colour"),
        (lambda picture: picture[1:], "shape"),
    ],
)
def test_a_spoilt_picture_does_not_match(workload, spoil, fault):
    picture = floor(workload)
    assert fault in mismatch(spoil(picture), picture, textured=workload == "unique")


def test_a_row_that_leaves_out_the_sparse_moves_does_not_match():
    assert covered(floor("static")).any()
    assert "coverage" in mismatch(floor("static"), floor("sparse"))
