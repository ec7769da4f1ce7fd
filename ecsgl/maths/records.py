"""A growing table with named columns. Each is contiguous, unlike a structured array's fields."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ecsgl.maths.rows import grown


class Records(dict[str, NDArray[Any]]):
    """Its items are the columns, by name. New rows are zero."""

    def __init__(self, **types: DTypeLike) -> None:
        super().__init__((name, np.zeros(8, dtype)) for name, dtype in types.items())

    def reserve(self, rows: int) -> None:
        for name, column in self.items():
            self[name] = grown(column, rows)

    def put(self, row: int, *values: Any) -> None:
        """Set a row's first columns."""
        for column, value in zip(self.values(), values, strict=False):
            column[row] = value

    def zero(self, rows: int | slice) -> None:
        for column in self.values():
            column[rows] = 0
