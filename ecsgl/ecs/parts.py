"""A part is a bundle of arrays that goes to the GPU, and is rebuilt there, as one resource."""

from __future__ import annotations

import weakref
from _blake2 import blake2b  # hashlib's own. That module loads OpenSSL, which takes 4 ms.
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.checks import as_float32
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.core.signals import Signal, track
from ecsgl.maths.datum import ORIGIN, Datum
from ecsgl.maths.rows import any_in_row, differences, read_only, spans

T = TypeVar("T")
Array = NDArray[Any]
Region = tuple[slice, ...]  # Over an array's leading axes; () is all of it.

SMALL = 256 * 1024  # Parts up to this many bytes are shared by content.
_BRIDGE = 2048  # Uploading this many unchanged bytes is cheaper than another call.

_by_content: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()


class Part:
    """Read-only arrays, a revision, and a short log of the regions that changed.

    Small parts of equal content are one object, which is never changed: `own` gives a private
    copy to write to.
    """

    kind: ClassVar[str]  # Its name in `stats.builds` and in `Changed` events.
    axes: ClassVar[int] = 1  # How many leading axes an upload can be narrowed along.
    _signal: Signal | None = None

    def __init__(self, arrays: dict[str, Array], *, shared: bool = False) -> None:
        self._arrays = {name: read_only(array) for name, array in arrays.items()}
        self.shared = shared
        self.revision = 0
        self._log: deque[tuple[str, list[Region] | None]] = deque(maxlen=64)
        self._lent = set(arrays)  # Someone else may hold these, so they are copied before a write.
        self._facts: dict[tuple[str, tuple[str, ...]], Any] = {}

    @property
    def arrays(self) -> dict[str, Array]:
        track(self)
        return self._arrays

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> Self:
        """A part that takes over these C-ordered arrays, or one that has the same content."""
        if sum(array.nbytes for array in arrays.values()) > SMALL:
            return cls(arrays)
        content = sorted(
            (name, a.dtype.str, a.shape, blake2b(a.tobytes(), digest_size=16).digest())
            for name, a in arrays.items()
        )
        key = (cls, *content)
        part: Self | None = _by_content.get(key)
        if part is None:
            part = _by_content[key] = cls(arrays, shared=True)
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        self._lent.update(self.arrays)
        return _rebuilt, (type(self), self.defining()), {"shared": True} if self.shared else None

    def defining(self) -> dict[str, Array]:
        """The arrays that do not follow from the others."""
        return dict(self.arrays)

    def copy(self) -> Self:
        """A part for another asset. The arrays themselves are copied only when one is written."""
        self._lent.update(self.arrays)
        return self if self.shared else type(self)(self.defining())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def own(self) -> Self:
        return type(self)(self.defining()) if self.shared else self

    def lend(self, name: str) -> Array | None:
        """An array for a user to keep: read-only, and untouched by later edits."""
        self._lent.add(name)
        return self.arrays[name].view() if name in self.arrays else None

    def for_gpu(self) -> dict[str, Array]:
        """The arrays that the GPU needs, up to date."""
        return self.arrays

    @property
    def datum(self) -> Datum:
        """What the GPU's copy of its `positions` counts from."""
        return ORIGIN

    def encode(self, name: str, rows: Array) -> Array:
        """Some rows of an array in the form that the GPU takes."""
        if name == "positions" and (self.datum != ORIGIN or rows.itemsize == 8):
            return as_float32(rows - np.array(self.datum[: rows.shape[1]]))
        return rows

    def fact(self, name: str, work_out: Callable[[], T], of: str | tuple[str, ...] = ()) -> T:
        """Something that follows from the arrays, or `of` some of them, kept until they change."""
        track(self)
        if (key := (name, (of,) if isinstance(of, str) else of)) not in self._facts:
            self._facts[key] = work_out()
        return self._facts[key]  # type: ignore[no-any-return]

    def holds(self, name: str, values: Array | None, region: Region = ()) -> bool:
        """Whether writing these values would change nothing."""
        return _equal(self.arrays.get(name), values, region)

    def write(self, name: str, values: Array | None, region: Region = ()) -> None:
        """Take over a new array, or copy values into a region, and log what differs."""
        old = self.arrays.get(name)
        if _equal(old, values, region):
            return
        changed, whole = None, values
        if old is not None and values is not None and _alike(old[region], values):
            if region or _sampled(old, values) < 1:  # Else it is not worth a look at the rest.
                changed = self._regions(differences(old[region], values), region, old.itemsize)
            if region:
                # One step of a series is a view of an array that others may hold.
                whole = old.copy() if name in self._lent or old.base is not None else old
        facts = {key: fact for key, fact in self._facts.items() if key[1] and name not in key[1]}
        self._notify()  # In case of an interrupt. A frame on another thread needs the second.
        # No call from here to the log's, so no interrupt can part the write from its record.
        if whole is None:
            del self._arrays[name]
        else:
            if whole is not values:
                whole.flags.writeable = True
                whole[region] = values
            whole.flags.writeable, self._arrays[name] = False, whole
        self._facts, self.revision = facts, self.revision + 1
        self._log.append((name, changed))
        self._lent.discard(name)
        self._notify()

    def _notify(self) -> None:
        if self._signal is not None:
            self._signal.notify()

    def changes_since(self, revision: int) -> dict[str, list[Region] | None]:
        """The regions to upload again, for each array that changed. None stands for all of it."""
        behind = self.revision - revision
        if behind > len(self._log):
            return dict.fromkeys(self.arrays)
        changes: dict[str, list[Region] | None] = {}
        for name, regions in list(self._log)[len(self._log) - behind :]:
            known = changes.get(name, [])
            if known is None or regions is None:
                changes[name] = None
            else:
                changes[name] = known + [region for region in regions if region not in known]
        # Overlapping edits can add up to more than the whole.
        for name, regions in changes.items():
            array = self.arrays.get(name)
            if array is None or sum(array[region].size for region in regions or ()) > array.size:
                changes[name] = None
        return changes

    def _regions(self, differs: NDArray[np.bool_], within: Region, itemsize: int) -> list[Region]:
        offsets = [axis.start for axis in within] + [0] * self.axes
        rows = np.flatnonzero(any_in_row(differs))
        regions = []
        for start, stop in spans(rows, gap=_BRIDGE // (differs[0].size * itemsize)):
            ends = [(start, stop)]
            for axis in range(1, self.axes):
                hit = np.flatnonzero(any_in_row(np.moveaxis(differs[start:stop], axis, 0)))
                ends.append((int(hit[0]), int(hit[-1]) + 1))
            pairs = zip(ends, offsets, strict=False)
            regions.append(tuple(slice(low + by, high + by) for (low, high), by in pairs))
        return regions


def _rebuilt(cls: type[Part], arrays: dict[str, Array]) -> Part:
    """A plain function, since cloudpickle would copy a class method with all its globals."""
    return cls.of(arrays)


def _alike(a: Array, b: Array) -> bool:
    return a.shape == b.shape and a.dtype == b.dtype


def _equal(old: Array | None, new: Array | None, region: Region) -> bool:
    if old is None or new is None:
        return old is new
    old = old[region]
    return _alike(old, new) and not _sampled(old, new) and not differences(old, new).any()


def _sampled(old: Array, new: Array) -> float:
    """The share of a sample of a large array's rows that differ; 0 for a small one."""
    if old.nbytes <= SMALL or old.ndim > 2 or old[0].size > 4:
        return 0
    step = len(old) // 256
    return float(any_in_row(differences(old[::step], new[::step])).mean())


def as_region(label: str, value: Any, shape: tuple[int, ...]) -> Region:
    """Slices or ranges over the leading axes, with their ends worked out."""
    if value is None:
        return ()
    axes = value if isinstance(value, tuple) else (value,)
    axes = tuple(map(_as_slice, axes))
    try:
        ends = [axis.indices(size) for axis, size in zip(axes, shape[: len(axes)], strict=True)]
    except (AttributeError, TypeError, ValueError):
        raise BadTypeError(
            f"{label} must be at most {len(shape)} slice(s), such as np.s_[10:20], "
            f"not {brief(value)}."
        ) from None
    if any(step != 1 for _, _, step in ends):
        raise BadValueError(f"{label} cannot have a step: {brief(value)}. Step inside the block.")
    return tuple(slice(start, max(start, stop)) for start, stop, _ in ends)


def _as_slice(axis: Any) -> Any:
    """One index keeps its axis, so that the block always has the array's own dimensions."""
    if isinstance(axis, int | np.integer):
        return slice(axis, axis + 1 or None)
    return slice(axis.start, axis.stop, axis.step) if isinstance(axis, range) else axis


@contextmanager
def editing(
    current: Callable[[], Array], region: Region, commit: Callable[[Array], None]
) -> Iterator[Array]:
    """A writable copy of a region, committed if the block ends without an error.

    Items that the block leaves alone keep what was written to the array meanwhile.
    """
    shape, seen = current().shape, current()[region].copy()
    scratch = seen.copy()
    try:
        yield scratch
    finally:
        scratch.flags.writeable = False
    now = current()
    if (now.shape, now.dtype) != (shape, seen.dtype):
        raise BadValueError(
            "The array changed shape or type while it was being edited. Edit it again."
        )
    overtaken = differences(seen, now[region]).any()
    commit(np.where(differences(seen, scratch), scratch, now[region]) if overtaken else scratch)
