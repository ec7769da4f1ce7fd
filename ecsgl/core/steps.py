"""An array that may have a time axis, kept as one part for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ecsgl.core import checks
from ecsgl.core.parts import Array, Part, Region, as_region, editing
from ecsgl.core.rows import read_only


class Samples(Part):
    """`values`: measurements, of which any may be NaN."""

    vector: ClassVar[bool] = False  # Whether a second axis holds the channels of one sample.

    @property
    def values(self) -> Array:
        return self.arrays["values"]

    @property
    def extremes(self) -> Array:
        """The least and greatest finite value of each channel; inf and -inf if there is none."""
        return self.fact("extremes", self._extremes)

    def _extremes(self) -> Array:
        values, ends = self.values, []
        for channel in values.T if self.vector and values.ndim == 2 else [values]:
            finite = channel[np.isfinite(channel)] if channel.dtype.kind == "f" else channel
            ends.append((finite.min(), finite.max()) if finite.size else (np.inf, -np.inf))
        return np.array(ends, float)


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
        ends = np.array([part.extremes for part in self.parts])
        pairs = zip(
            ends[..., 0].min(axis=0).tolist(), ends[..., 1].max(axis=0).tolist(), strict=True
        )
        return [(low, high) if low <= high else (0.0, 1.0) for low, high in pairs]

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
        self.parts[time] = self.parts[time].own()
        self.parts[time].write("values", values, region)
        self._whole = None
        return True

    def edit(
        self, time: int, label: str, region: Any, changed: Callable[[], None]
    ) -> AbstractContextManager[Array]:
        """A writable copy of a region of one step. If it comes back edited, `changed` is called."""
        time = checks.whole(0, len(self.parts) - 1)("The time to edit", time)
        within = as_region(label, region, self.at(time).values.shape[: self._cls.axes])

        def commit(values: Array) -> None:
            if self.write(time, values.copy(), within):
                changed()

        return editing(lambda: self.at(time).values, within, commit)

    def copy(self) -> Steps[S]:
        copy = Steps(self._cls)
        copy.parts, copy.timed = [part.copy() for part in self.parts], self.timed
        return copy

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_whole": None}
