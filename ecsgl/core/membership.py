"""A quick `np.isin` for row numbers. It is here, not in `maths.rows`, since signals need it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 8
_LONG = 4096  # Fewer rows are looked up sooner than searched.


def among(rows: NDArray[Any], others: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of `rows` are in `others`. None may be negative."""
    if len(rows) <= _FEW:
        found: NDArray[np.bool_] = np.logical_or.reduce(rows[:, None] == others, axis=1)
        return found
    return RowSet(others).has(rows)


class RowSet:
    """Some rows, to be held against many others. Their table of flags is made at most once."""

    __slots__ = ("_flags", "_rows")

    def __init__(self, rows: NDArray[Any]) -> None:
        self._rows = rows
        self._flags: NDArray[np.bool_] | None = None

    def has(self, others: NDArray[Any]) -> NDArray[np.bool_]:
        if self._flags is None:
            self._flags = np.zeros(np.maximum.reduce(self._rows, initial=0) + 2, bool)
            self._flags[self._rows] = True
        return self._flags.take(others, mode="clip")

    def meets(self, others: NDArray[Any]) -> bool:
        """Whether they have a row in common. Neither may be empty."""
        few, many = (others, self._rows) if len(others) < len(self._rows) else (self._rows, others)
        if len(many) > _LONG:  # Rows mostly ascend, and one that is found is there in any order.
            if many.item(min(int(many.searchsorted(few[-1])), len(many) - 1)) == few.item(-1):
                return True
            if len(few) <= _FEW:
                return bool(among(few, many).any())
        return b"\1" in self.has(others).tobytes()
