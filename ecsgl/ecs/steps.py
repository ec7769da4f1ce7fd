"""Time steps: an array that may have a time axis, kept as one part for each step."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from ecsgl.core import checks
from ecsgl.ecs.encoding import LARGEST, PLAIN, Encoding, exact
from ecsgl.ecs.parts import Array, Part, Region, as_region, editing
from ecsgl.maths.rows import read_only

_KEPT_ENCODINGS = 4


class Extremes(NamedTuple):
    """The least and the greatest finite value; inf and -inf if there is none."""

    low: float
    high: float
    gaps: bool  # Whether any value is NaN or infinite.

    @classmethod
    def of(cls, values: Array) -> Extremes:
        if not values.size:
            return cls(math.inf, -math.inf, gaps=False)
        low, high = exact(values.min()), exact(values.max())
        if math.isfinite(low) and math.isfinite(high):
            return cls(low, high, gaps=False)
        return cls.of(values[np.isfinite(values)])._replace(gaps=True)


class Samples(Part):
    """`values`: measurements in their own type, of which any may be NaN or infinite."""

    vector: ClassVar[bool] = False  # Whether a second axis holds the channels of one sample.
    encodings: tuple[Encoding, ...] = (PLAIN,)  # For each channel, along the last axis.
    _twins: tuple[Self, ...] = ()

    @property
    def values(self) -> Array:
        return self.arrays["values"]

    @property
    def extremes(self) -> list[Extremes]:
        """Of each channel."""
        return self.fact("extremes", lambda: list(map(Extremes.of, self._channels)))

    @property
    def positive_extremes(self) -> list[Extremes]:
        return self.fact("positive", lambda: [Extremes.of(one[one > 0]) for one in self._channels])

    @property
    def _channels(self) -> Any:
        return self.values.T if self.vector and self.values.ndim == 2 else [self.values]

    @property
    def has_gaps(self) -> bool:
        log = self.encodings[0].log
        return any(one.gaps or (log and one.low <= 0) for one in self.extremes)

    def encoded(self, encodings: tuple[Encoding, ...]) -> Self:
        """A part for the GPU alone, with this one's arrays and log as they are now."""
        if all(encoding == PLAIN for encoding in encodings):
            return self
        known = (twin for twin in self._twins if twin.encodings == encodings)
        twin = next(known, None) or object.__new__(type(self))
        vars(twin).update(vars(self), encodings=encodings, _twins=())
        self._twins = (twin, *(other for other in self._twins if other is not twin))[
            :_KEPT_ENCODINGS
        ]
        return twin

    def encode(self, name: str, rows: Array) -> Array:
        if name != "values" or (self.encodings == (PLAIN,) and self._fits()):
            return rows.astype(np.float32, order="C", copy=False)
        if len(self.encodings) == 1:
            return self.encodings[0].array(rows)
        return np.stack([one.array(rows[..., i]) for i, one in enumerate(self.encodings)], axis=-1)

    def _fits(self) -> bool:
        return not any(gaps or max(-low, high) > LARGEST for low, high, gaps in self.extremes)


def _joined(steps: list[list[Extremes]], empty: tuple[float, float]) -> list[tuple[float, float]]:
    channels = zip(*steps, strict=True)
    pairs = [(min(e.low for e in ends), max(e.high for e in ends)) for ends in channels]
    return [(low, high) if low <= high else empty for low, high in pairs]


S = TypeVar("S", bound=Samples)


class Steps(Generic[S]):
    """Each step is uploaded, edited and evicted on its own. Past the end, the last one holds."""

    def __init__(self, cls: type[S]) -> None:
        self._cls = cls
        self.parts: list[S] = []
        self.timed = False
        self._whole: Any = None

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def arrays(self) -> list[Array]:
        return [part.values for part in self.parts]

    def at(self, time: int) -> S:
        return self.parts[min(time, len(self.parts) - 1)]

    @property
    def whole(self) -> Any:
        """Read-only, with time first if there is any. Steps of different sizes are a tuple."""
        if not self.timed:
            return self.parts[0].lend("values")
        if self._whole is None:
            steps: list[Any] = [part.lend("values") for part in self.parts]
            even = len({step.shape for step in steps}) == 1
            self._whole = read_only(np.stack(steps)) if even else tuple(steps)
        return self._whole if isinstance(self._whole, tuple) else self._whole.view()

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """Of each channel, over all steps, so that a colour means the same at every time."""
        return _joined([part.extremes for part in self.parts], (0.0, 1.0))

    @property
    def positive_ranges(self) -> list[tuple[float, float]]:
        """As `ranges`, of the values above zero."""
        return _joined([part.positive_extremes for part in self.parts], (1.0, 10.0))

    def assign(self, steps: Sequence[Array] | Array, *, timed: bool) -> bool:
        """Take over new C-ordered arrays. False if nothing differs."""
        changed = (len(steps), timed) != (len(self.parts), self.timed)
        del self.parts[len(steps) :]
        for time, step in enumerate(steps):
            if time < len(self.parts):
                changed |= self.write(time, step)
            else:
                self.parts.append(self._cls.of({"values": step}))
        self.timed = timed
        self._whole = read_only(steps) if timed and isinstance(steps, np.ndarray) else None
        return changed

    def write(self, time: int, values: Array, region: Region = ()) -> bool:
        if self.parts[time].holds("values", values, region):
            return False
        self.parts[time], self._whole = self.parts[time].own(), None
        self.parts[time].write("values", values, region)
        return True

    def edit(
        self,
        time: int,
        label: str,
        region: Any,
        check: Callable[[list[Array]], None],
        commit: Callable[[Callable[[], bool]], None],
    ) -> AbstractContextManager[Array]:
        """A writable copy of a region of one step. `commit` is handed the way to store it."""
        time = checks.whole(0, len(self.parts) - 1)("The time to edit", time)
        within = as_region(label, region, self.at(time).values.shape[: self._cls.axes])

        def store(values: Array) -> None:
            check([values])
            commit(lambda: self.write(time, values.copy(), within))

        return editing(lambda: self.at(time).values, within, store)

    def copy(self) -> Steps[S]:
        copy = Steps(self._cls)
        copy.parts, copy.timed = [part.copy() for part in self.parts], self.timed
        return copy

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_whole": None}
