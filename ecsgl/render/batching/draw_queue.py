"""The render queue: a view's draws in order, as rows of its batch table. It is all numpy."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, ranges, run_starts
from ecsgl.render.batching import nesting
from ecsgl.render.batching.batch_table import (
    BLENDED,
    GROUND,
    PHASES,
    RESTS,
    SIDED,
    SORTED,
    BatchTable,
)
from ecsgl.render.batching.grouping import Groups
from ecsgl.render.scene.render_world import RenderWorld


class Queue(NamedTuple):
    """Each draw has a row of the table, and a range of `entries` as its instances."""

    entries: NDArray[np.int32]  # Slots. The complement of one stands for the backs of its faces.
    rows: Rows
    firsts: Rows
    counts: Rows
    serials: Rows  # Of the rows, which may since have been given to other draws.
    starts: tuple[int, ...]  # Of each phase among the draws, and then their end.
    flags: int  # Of all its batches.

    @property
    def rests(self) -> bool:
        """Whether it has lines or points, and opaque surfaces in which they may lie."""
        return self.flags & (RESTS | GROUND) == RESTS | GROUND


class Blended(NamedTuple):
    """The entities that must be sorted."""

    slots: Rows
    batches: Rows


def unsorted_queue(table: BatchTable, groups: Groups, numbers: Rows) -> Queue:
    """All that needs no sorting: phase by phase, and in each, group by group."""
    rows, owners = _rows_of(table, numbers)
    phases = table.rows["phase"].take(rows)
    starts = np.bincount(phases + 1, minlength=len(PHASES) + 1).cumsum().tolist()
    by_phase = phases.argsort(kind="stable")[: starts[BLENDED]]
    rows, owners = rows[by_phase], owners[by_phase]
    firsts = groups.starts[owners]
    return Queue(
        (groups.order if len(rows) else groups.order[:0]).astype(np.int32),
        rows,
        firsts,
        groups.starts[owners + 1] - firsts,
        table.rows["serial"].take(rows),
        (*starts[:-1], len(rows)),
        int(np.bitwise_or.reduce(table.batches["flags"].take(numbers))),
    )


def blended_entities(table: BatchTable, groups: Groups, numbers: Rows) -> Blended:
    each = numbers.repeat(np.diff(groups.starts))
    chosen = table.batches["flags"].take(each) & SORTED != 0
    return Blended(groups.order[chosen], each[chosen])


def nested_pairs(scene: RenderWorld, table: BatchTable, blended: Blended) -> tuple[Rows, Rows]:
    """Pairs of an outer and an inner entity, as places among the blended."""
    return nesting.nested(scene, blended.slots, table.batches["fullness"].take(blended.batches))


def back_to_front(
    scene: RenderWorld,
    table: BatchTable,
    blended: Blended,
    nearness: Floats,
    solids: tuple[Rows, Rows] | None,
) -> tuple[Rows, Rows]:
    """Entries in the order of drawing, and their batches. Ties go by entity.

    `solids` is their `nested_pairs`, in 3D. There a shape with two sides has two entries, and what
    lies inside it goes between.
    """
    entries, numbers = slots, batches = blended
    keys: list[Any] = [entities := scene.entities(slots), nearness]
    if solids:
        outer, inner = solids
        backs = (table.batches["flags"].take(batches) & SIDED).nonzero()[0]
        if len(outer) or len(backs):
            first, last = nearness.copy(), nearness.copy()
            np.minimum.at(first, outer, nearness[inner])
            np.maximum.at(last, outer, nearness[inner])
            sizes = scene.bounds.spheres(slots)[3] * np.isin(np.arange(len(slots)), outer)
            pairs: Any = (entities, entities), (-sizes, sizes), (first, last), (~slots, slots)
            *keys, entries = (np.concatenate([back[backs], front]) for back, front in pairs)
            numbers = np.concatenate([batches[backs], batches])
    by_depth = np.lexsort(keys)
    return entries[by_depth], numbers[by_depth]


def with_blended(queue: Queue, table: BatchTable, entries: Rows, numbers: Rows) -> Queue:
    """Add sorted entries. Neighbours of one batch are one draw, if that has one blended row."""
    blended = table.rows["phase"] == BLENDED
    several = np.bincount(table.rows["batch"][blended], minlength=len(table.batches["first"])) > 1
    starts = run_starts(numbers)
    if several.any():  # An entity's rows must all be drawn before the next entity's.
        starts = np.union1d(starts, several[numbers].nonzero()[0])
    rows, owners = _rows_of(table, numbers[starts])
    one_sided = table.rows["flags"].take(rows) & SIDED == 0
    kept = blended[rows] & ~(one_sided & (entries[starts[owners]] < 0))
    rows, owners = rows[kept], owners[kept]
    counts = np.diff(starts, append=len(numbers))
    return Queue(
        np.concatenate([queue.entries, entries], dtype=np.int32),
        np.concatenate([queue.rows, rows]),
        np.concatenate([queue.firsts, starts[owners] + len(queue.entries)]),
        np.concatenate([queue.counts, counts[owners]]),
        np.concatenate([queue.serials, table.rows["serial"].take(rows)]),
        (*queue.starts[:-1], len(queue.rows) + len(rows)),
        queue.flags,
    )


def expanded(queue: Queue, firsts: Rows, counts: Rows) -> Queue:
    """With a run of consecutive entries, which may be empty, in place of each of its own."""
    entries, starts = ranges(firsts, counts)[0], np.append(0, counts.cumsum())
    first, stop = starts[queue.firsts], starts[queue.firsts + queue.counts]
    return queue._replace(entries=entries.astype(np.int32), firsts=first, counts=stop - first)


def _rows_of(table: BatchTable, numbers: Rows) -> tuple[Rows, Rows]:
    """The rows of some batches, and the place of each one's batch."""
    return ranges(table.batches["first"].take(numbers), table.batches["rows"].take(numbers))
