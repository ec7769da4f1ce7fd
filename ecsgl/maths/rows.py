"""Helpers for arrays that are addressed by row number."""

from math import gcd
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Index = Rows | slice
Mask = NDArray[np.bool_]
A = TypeVar("A", bound=NDArray[Any])

NO_ROWS: Rows = np.empty(0, np.intp)


def as_index(ascending: Rows) -> Index:
    """Distinct, ascending rows as a slice if they are consecutive, which numpy is faster with."""
    if (count := len(ascending)) and ascending.item(-1) + 1 - (first := ascending.item(0)) == count:
        return slice(first, first + count)
    return ascending


def as_indices(ascending: Rows) -> list[Index]:
    """As `as_index`, but a long run is still a slice after a few rows apart, such as a camera's."""
    if len(ascending) > 256:
        head = ascending[:32]
        start = int((head - np.arange(32) == ascending[-1] - len(ascending) + 1).argmax())
        if start:
            return [ascending[:start], as_index(ascending[start:])]
    return [as_index(ascending)]


def gather(array: A, index: Index) -> A:
    """`array[index]`, by the faster route. It may be a view."""
    result: Any = array[index] if isinstance(index, slice) else array.take(index, axis=0)
    return result  # type: ignore[no-any-return]


def distinct(rows: Rows) -> Rows:
    """The rows in ascending order, once each."""
    ordered = rows.copy()
    ordered.sort(kind="stable")
    return ordered[run_starts(ordered)]


def merge(*groups: Rows) -> Rows:
    """The union of sets of distinct, ascending rows."""
    union = NO_ROWS
    for group in groups:
        if len(group) > len(union):
            union, group = group, union
        if len(group) and group is not union and not _holds(union, group):
            union = distinct(np.concatenate([union, group]))
    return union


def _holds(large: Rows, small: Rows) -> bool:
    """A quick look, which may miss: whether all of a few rows are among many."""
    if len(small) > 256 or small.item(-1) > large.item(-1):
        return False
    return large[large.searchsorted(small)].tobytes() == small.tobytes()


def run_starts(values: NDArray[Any]) -> Rows:
    """Where each run of equal neighbours begins."""
    starts = np.empty(len(values), bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts.nonzero()[0]


def runs(values: NDArray[Any]) -> list[tuple[int, int]]:
    """The start and stop of each run of equal neighbours."""
    starts = run_starts(values).tolist()
    return list(zip(starts, [*starts[1:], len(values)], strict=False))


def ranges(firsts: Rows | int, counts: Rows) -> tuple[Rows, Rows]:
    """Each number of some ranges in turn, and the place of its range."""
    owners = np.arange(len(counts)).repeat(counts)
    return (firsts + counts - counts.cumsum())[owners] + np.arange(len(owners)), owners


def narrowed(firsts: Rows, counts: Rows, kept: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """What becomes of some ranges of a list when only some of its items are kept."""
    before = np.append(0, kept.cumsum())
    return before[firsts], before[firsts + counts] - before[firsts]


def differences(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    """Where `b`, in the type of `a`, differs from it. Bits are compared, so NaN equals itself."""
    bits = f"u{a.itemsize}"
    result: NDArray[np.bool_] = a.view(bits) != b.astype(a.dtype, copy=False).view(bits)
    return result


def changed_rows(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows differ. If all of a long table's do, its first column mostly shows that."""
    likely = a.ndim == 2 and len(a) > 1024 and differences(a[::64, 0], b[::64, 0]).all()
    if likely and (first := differences(a[:, 0], b[:, 0])).all():
        return first
    return any_in_row(differences(a, b))


def any_in_row(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`any` over all axes but the first; numpy's own is slow on short rows."""
    if len(mask) <= 64 or not 0 < (width := mask.size // len(mask)) <= 16:
        found: NDArray[np.bool_] = np.logical_or.reduce(mask, tuple(range(1, mask.ndim)))
        return found
    first, *rest = np.ascontiguousarray(mask).reshape(-1, width).view(f"u{gcd(width, 8)}").T
    for column in rest:
        first = first | column
    return first.astype(bool)  # type: ignore[no-any-return]


def spans(rows: Rows, gap: int, most: int = 64) -> list[tuple[int, int]]:
    """At most `most` (start, stop) ranges that cover ascending rows, bridging gaps up to `gap`."""
    if isinstance(whole := as_index(rows), slice):
        return [(whole.start, whole.stop)]
    gaps = np.diff(rows)
    cuts = np.flatnonzero(gaps > gap + 1)
    if len(cuts) >= most:
        cuts = np.sort(cuts[np.argsort(gaps[cuts])[1 - most :]])
    starts = [int(rows[0]), *rows[cuts + 1].tolist()]
    return list(zip(starts, [*(rows[cuts] + 1).tolist(), int(rows[-1]) + 1], strict=True))


def grown(array: A, size: int, fill: Any = 0) -> A:
    """The array, with at least `size` rows. It doubles while small, and then gains an eighth."""
    if size <= len(array):
        return array
    more = max(min(len(array), 4096), len(array) // 8)
    larger: Any = np.zeros((max(size, len(array) + more), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if np.count_nonzero(fill):
        larger[len(array) :] = fill
    return larger  # type: ignore[no-any-return]


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array


def unique_columns(rows: list[NDArray[Any]]) -> tuple[list[list[Any]], Rows, list[int]]:
    """The distinct columns of a table, which of them each column is, and how often each occurs."""
    table = np.array(rows)
    count = table.shape[1]
    varying = table[(table != table[:, :1]).any(axis=1)]
    if not len(varying):
        return table[:, :1].T.tolist(), np.zeros(count, np.intp), [count][:count]
    order = np.lexsort(varying)
    starts = np.ones(count, bool)
    starts[1:] = (varying[:, order[1:]] != varying[:, order[:-1]]).any(axis=0)
    which = np.empty(count, np.intp)
    which[order] = starts.cumsum() - 1
    return table[:, order[starts]].T.tolist(), which, np.bincount(which).tolist()
