"""Pools: many runs of rows in one array, so that numpy can work on all of them at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.memory.allocator import Allocator
from ecsgl.maths.rows import Rows, grown, ranges

Span = tuple[int, int]  # The first row of a run, and how many it has.


class RunPool:
    def __init__(self, dtype: Any) -> None:
        self._array, self._runs = np.zeros(0, dtype), Allocator()

    @property
    def rows(self) -> NDArray[Any]:
        """A view. A freed run keeps its values until a whole run takes its place."""
        return self._array[: self._runs.end]

    def take(self, count: int) -> int:
        """The first row of a new run."""
        start = self._runs.take(count)
        self._array = grown(self._array, self._runs.end)
        return start

    def add(self, values: Any) -> Span:
        start = self.take(count := len(values))
        self._array[start : start + count] = values
        return start, count

    def free(self, span: Span) -> None:
        self._runs.free(*span)


def expand(spans: Rows) -> tuple[Rows, Rows, Rows]:
    """All rows of (n, 2) spans in turn; which span each is of; and where each span begins."""
    starts, counts = spans.T
    return *ranges(starts, counts), counts.cumsum() - counts
