"""Which points are near each other, on scipy's k-d tree."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, read_only

MAX_PAIRS = 50_000_000
_SAMPLE = 64  # Points that the number of pairs is estimated from.


class Pairs:
    """Rows `first[k]` < `second[k]` of some points, each pair once. It unpacks to those two.

    `distance` has an entry for each pair.
    """

    def __init__(self, points: Floats, first: Rows, second: Rows) -> None:
        self._points, self.first, self.second = points, first, second

    def __len__(self) -> int:
        return len(self.first)

    def __iter__(self) -> Iterator[Rows]:
        return iter((self.first, self.second))

    @cached_property
    def distance(self) -> Floats:
        gaps = self._points.take(self.first, axis=0) - self._points.take(self.second, axis=0)
        lengths: Floats = np.sqrt(np.einsum("ni,ni->n", gaps, gaps))
        return lengths

    @cached_property
    def counts(self) -> Rows:
        """How many partners each point has."""
        return np.bincount(np.concatenate([self.first, self.second]), minlength=len(self._points))

    def mean(self, values: Any, weights: Any = None) -> Floats:
        """For each point, the mean of its partners' values; without partners, its own value.

        `values` has a row for each point, and `weights` a number for each pair.
        """
        count, own = len(self._points), checks.numbers("The values to average", values)
        if own.shape[:1] != (count,) or own.ndim > 2:
            raise BadValueError(
                f"The values to average need a row for each of {count} points, not {own.shape}."
            )
        shares = np.ones(len(self))
        if weights is not None:
            shares *= checks.numbers("The weights of the pairs", weights, (len(self),))
        sparse = require("scipy.sparse", "spatial")
        links = sparse.coo_array((shares, (self.first, self.second)), shape=(count, count))
        table = np.column_stack([own, np.ones(count)])
        sums = (links @ table + links.T @ table).reshape(table.shape)
        means: Floats = np.divide(sums, sums[:, -1:], out=table, where=sums[:, -1:] != 0)
        return means[:, :-1].reshape(own.shape)


class Neighbors:
    """A snapshot of (n, 2) or (n, 3) points. Answers are rows of them; a NaN is near nothing."""

    def __init__(self, points: Any) -> None:
        given = checks.numbers("The points of Neighbors", points)
        if given.ndim != 2 or given.shape[1] not in (2, 3):
            raise BadValueError(f"Neighbors needs (n, 2) or (n, 3) points, not {given.shape}.")
        self._points = read_only(given.astype(float))
        self._rows: Rows = np.isfinite(self._points.sum(axis=1)).nonzero()[0]
        self._tree = self._tree_of(self._rows)

    def pairs(self, radius: float) -> Pairs:
        """All that are at most `radius` apart."""
        radius = checks.not_negative("The radius", radius)
        _check_crowd(self._tree, self._tree, radius)
        found = self._tree.query_pairs(radius, output_type="ndarray").T
        return Pairs(self._points, *self._rows.take(found))

    def overlaps(self, radii: Any) -> Pairs:
        """All whose spheres touch. `radii` is one number, or one for each point."""
        sizes = checks.all_finite("The radii", checks.numbers("The radii", radii))
        if sizes.shape not in ((), (len(self._points),)) or (sizes < 0).any():
            raise BadValueError(
                f"The radii must be one number or {len(self._points)}, none of them negative."
            )
        sizes = np.broadcast_to(sizes, len(self._points))
        # By classes of size, so that one giant does not widen the search around every dwarf.
        classes = np.frexp(np.maximum(sizes, 1e-300))[1][self._rows] // 2
        found = [np.array([NO_ROWS, NO_ROWS])]
        for level in np.unique(classes):
            large, every = self._rows[classes == level], self._rows[classes <= level]
            trees, reach = (self._tree_of(large), self._tree_of(every)), 2 * sizes[large].max()
            _check_crowd(*trees, reach)
            near = trees[0].sparse_distance_matrix(trees[1], reach, output_type="ndarray")
            a, b = large[near["i"]], every[near["j"]]
            once = (a < b) | (classes[classes <= level][near["j"]] < level)
            found.append(np.sort([a, b], axis=0)[:, once & (near["v"] <= sizes[a] + sizes[b])])
        return Pairs(self._points, *np.hstack(found))

    def within(self, point: Any, radius: float) -> Rows:
        """The rows at most `radius` from one point, ascending."""
        centre = checks.numbers("The point", point, self._points.shape[1:])
        radius = checks.not_negative("The radius", radius)
        rows = self._tree.query_ball_point(checks.all_finite("The point", centre), radius)
        return self._rows.take(np.sort(np.array(rows, np.intp)))

    def nearest(self, points: Any, count: int = 1) -> tuple[Rows, Floats]:
        """The rows nearest to each point, and their distances, as (..., count) arrays.

        Where there are too few, the row is -1 and the distance infinite.
        """
        places = checks.all_finite("The points", checks.numbers("The points", points))
        if places.shape[-1:] != self._points.shape[1:]:
            raise BadValueError(
                f"The points need {self._points.shape[1]} numbers each, not shape {places.shape}."
            )
        most = MAX_PAIRS * places.shape[-1] // max(places.size, 1)
        ranks = np.arange(checks.whole(1, most)("The count of nearest", count)) + 1
        distances, found = self._tree.query(places, ranks)
        return np.append(self._rows, -1)[found], distances

    def _tree_of(self, rows: Rows) -> Any:
        tree = require("scipy.spatial", "spatial").cKDTree
        # Built for one use, so a quick build is worth more than a well-balanced tree.
        return tree(self._points.take(rows, axis=0), balanced_tree=False, compact_nodes=False)


def _check_crowd(seekers: Any, sought: Any, radius: float) -> None:
    if seekers.n * sought.n > 2 * MAX_PAIRS:
        sample = seekers.data[:: max(1, seekers.n // _SAMPLE)]
        each = sought.query_ball_point(sample, radius, return_length=True).mean()
        if each * seekers.n > 2 * MAX_PAIRS:
            raise BadValueError(
                f"Within {radius:g}, each of {seekers.n:,} points has about {each:,.0f} others, "
                f"which makes more than {MAX_PAIRS:,} pairs. Use a smaller radius, or nearest()."
            )
