"""The array that a query gives for a `Literal` field."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np


class ChoiceArray(np.ndarray[Any, Any]):
    """Places in the sorted names. A name stands for its place in `==`, `!=` and assignment."""

    to_places: Callable[[Any], Any] | None

    def __array_finalize__(self, source: Any) -> None:
        alike = getattr(source, "dtype", None) == self.dtype
        self.to_places = getattr(source, "to_places", None) if alike else None

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        """What is worked out from places is a plain array."""
        return self if array is self else array[()] if scalar else np.asarray(array)

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == self._places(other)

    def __ne__(self, other: object) -> Any:
        return np.asarray(self) != self._places(other)

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, self._places(value))

    def _places(self, value: Any) -> Any:
        named = np.asarray(value).dtype.kind == "U"
        return self.to_places(value) if self.to_places and named else value
