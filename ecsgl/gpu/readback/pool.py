"""Large arrays on memory that earlier ones have finished with."""

import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_KEPT = 6  # Enough for a loop that holds one frame's colours and depths while it reads the next's.


class ReadbackPool:
    """Fresh memory for each picture would cost more in page faults than filling it does."""

    def __init__(self, size: int) -> None:
        """No array is larger than `size` bytes."""
        self._size = size
        self._lent: deque[tuple[bytearray, weakref.ref[Any]]] = deque(maxlen=_KEPT)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Its memory is lent again once it and all its views have gone."""
        for place, (memory, user) in enumerate(self._lent):  # noqa: B007
            if user() is None:
                del self._lent[place]
                break
        else:
            memory = bytearray(self._size)
        array: NDArray[Any] = np.ndarray(shape, dtype, memory)
        self._lent.append((memory, weakref.ref(array)))
        return array
