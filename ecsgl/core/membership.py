"""A quick `np.isin` for row numbers. It is here, not in `maths.rows`, since signals need it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 8


def among(rows: NDArray[Any], others: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of `rows` are in `others`. None may be negative."""
    if len(rows) <= _FEW:
        found: NDArray[np.bool_] = np.logical_or.reduce(rows[:, None] == others, axis=1)
        return found
    flags = np.zeros(np.maximum.reduce(others, initial=0) + 2, bool)
    flags[others] = True
    return flags.take(rows, mode="clip")
