"""Neighbour and overlap queries, against all distances worked out in full."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused


@pytest.fixture(params=[2, 3])
def points(request):
    points = np.random.default_rng(1).uniform(0, 10, (200, request.param))
    points[7], points[8] = np.nan, points[9]
    return points


def gaps(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def listed(pairs):
    return sorted(np.column_stack([*pairs]).tolist())


def test_pairs_are_all_within_the_radius_once_each(points):
    pairs = eg.Neighbors(points).pairs(1.2)
    assert listed(pairs) == np.argwhere(np.triu(gaps(points) <= 1.2, 1)).tolist()
    assert np.allclose(pairs.distance, gaps(points)[pairs.first, pairs.second])


def test_a_mean_is_over_the_partners_or_else_the_own_value(points):
    pairs, values = eg.Neighbors(points).pairs(0.8), np.arange(400.0).reshape(200, 2)
    near = (gaps(points) <= 0.8) & ~np.eye(200, dtype=bool)
    weights = np.where(near, 1 + gaps(points), 0) + np.diag(~near.any(axis=1))
    expected = weights @ values / weights.sum(axis=1, keepdims=True)
    assert np.allclose(pairs.mean(values, 1 + pairs.distance), expected)
    assert np.array_equal(pairs.counts, near.sum(axis=1))
    assert pairs.mean(values[:, 0])[7] == 14


def test_spheres_of_very_different_sizes_overlap(points):
    radii = 10 ** np.random.default_rng(2).uniform(-3, 0.5, 200)
    radii[8:10] = 0
    expected = np.argwhere(np.triu(gaps(points) <= radii[:, None] + radii, 1)).tolist()
    assert listed(eg.Neighbors(points).overlaps(radii)) == expected


def test_within_and_nearest_give_rows_of_the_points(points):
    near, distances = eg.Neighbors(points), gaps(points)[50]
    assert near.within(points[50], 2).tolist() == np.flatnonzero(distances <= 2).tolist()
    rows, found = near.nearest(points[50:52], 200)
    assert np.allclose(found[0, :-1], np.sort(distances)[:-1])
    assert np.allclose(distances[rows[0, :-1]], found[0, :-1])
    assert (rows[0, -1], found[0, -1]) == (-1, np.inf)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_points_make_no_pairs(count):
    points = np.ones((count, 3))
    near = eg.Neighbors(points)
    assert (len(near.pairs(1)), len(near.overlaps(1))) == (0, 0)
    assert np.array_equal(near.pairs(1).mean(points), points)


def test_bad_queries_are_refused():
    with refused(ValueError, r"\(n, 2\) or \(n, 3\)"):
        eg.Neighbors([1, 2, 3])
    crowd = eg.Neighbors(np.random.default_rng(0).random((20_000, 3)))
    with refused(ValueError, "smaller radius"):
        crowd.pairs(5)
    with refused(ValueError, "one number or 20000"):
        crowd.overlaps([1, 2])
