"""Interpolation: what the latest tick moved is drawn part of the way. The world is not written.

A step that is a whole number of ticks shows the latest one, and then nothing is kept here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ecsgl.components.spatial.transform import Transform
from ecsgl.core.interrupts import tearing
from ecsgl.core.signals import Value
from ecsgl.ecs.columns import ColumnTable
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, any_in_row, as_index, gather, grown, merge
from ecsgl.world.clock import Clock
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms
from ecsgl.world.world import World


class DrawnTransforms(GlobalTransforms):
    """One app's world matrices as they are drawn. Without ticks, they are the world's own.

    `behind` is the seconds from what is drawn to the latest tick.
    """

    def __init__(self, world: World) -> None:
        self._world, self._ticking = world, False
        self._ticks = 0  # The clock's count, as of the tick that is interpolated.
        self.progress = Value((0, 1.0))  # The latest tick, and the fraction of it that is drawn.
        super().__init__(world.store)

    @property
    def current_tick(self) -> int | None:
        """The number of the tick that is running, if one is."""
        return self._ticks if self._ticking else None

    def _reset(self) -> None:
        self._between: _Interpolation | None = None
        self._fraction, self.behind = 1.0, 0.0
        self._shown: float | None = None  # The fraction that the fields were blended for.
        self._short = NO_ROWS, NO_ROWS  # The slots drawn short of their places, and their turns.
        super()._reset()

    def update(self) -> None:
        """Catch up with the world. Anyone may ask, any number of times."""
        self._world.sync()
        super().update()

    @contextmanager
    def tick(self, clock: Clock) -> Iterator[None]:
        """Only a step's last tick is interpolated. A picture within one shows the world as is."""
        interpolated = self._begin(clock)
        self.progress.set((clock.ticks, 1.0))
        try:
            self._ticking = True
            yield
        finally:
            self._ticking = False
        if interpolated:
            self._end()

    def reach(self, clock: Clock) -> None:
        """A step's ticks are over."""
        if clock.ticks != self._ticks:  # The latest tick had nothing to run.
            self._between = None
        self._fraction = clock.fraction
        self.behind = (1 - self._fraction) / clock.rate if self._between else 0.0
        self.progress.set((clock.ticks, self._fraction if self._between else 1.0))

    @tearing
    def _begin(self, clock: Clock) -> bool:
        """Returns whether this tick is to be interpolated."""
        self._world.sync()
        self._mend()
        self._shown, self._ticks = None, clock.ticks
        if clock.whole:
            self._between = None
        for field in self._between.fields if self._between else ():
            field.arrive()
        if clock.whole or clock.owed:
            return False
        self._store.flush()
        self._between = self._between or _Interpolation(self._store)
        self._between.update(ticked=False)
        return True

    @tearing
    def _end(self) -> None:
        self._world.sync()
        self._store.flush()
        self._mend()
        if self._between:
            self._between.update(ticked=True)

    def _local_transforms(self) -> tuple[list[Floats], Rows, Rows]:
        arrays, moved, turned = super()._local_transforms()
        short = NO_ROWS, NO_ROWS
        if self._between and not self._ticking:
            jumped = self._between.update(ticked=False)
            position, rotation, scale = fields = self._between.fields
            arrays = [field.drawn for field in fields]
            if self._shown == self._fraction and not len(jumped):
                return arrays, moved, turned
            for field in fields:
                field.blend(self._fraction)
            short, self._shown = (position.rows, merge(rotation.rows, scale.rows)), self._fraction
        else:
            self._shown = None
            if not (len(self._short[0]) or len(self._short[1])):
                return arrays, moved, turned
        before, self._short = self._short, short
        return arrays, _union(moved, before[0], short[0]), _union(turned, before[1], short[1])


class _InterpolatedField:
    """One field of all transforms as it is drawn: as stored, but for the interpolated `rows`."""

    def __init__(self, table: ColumnTable, index: int) -> None:
        self._table, self._field = table, table.fields[index]
        self._written = table.written[index].reader()
        self.drawn = table.arrays[index].copy()
        self.rows = NO_ROWS
        self._start = self._way = self.drawn[:0]

    def begin(self, jumped: Rows, restructured: Rows) -> None:
        """After a tick: what it wrote is interpolated from where it was."""
        rows = self._written.take()
        self._catch_up(NO_ROWS)
        index = as_index(rows)
        start, end = gather(self.drawn, index).copy(), gather(self._stored, index)
        if self._field is Transform.fields["rotation"]:
            start, end = linalg.normalized(start), linalg.normalized(end)
            end *= np.where(np.einsum("ni,ni->n", start, end) < 0, -1, 1)[:, None]  # The short way.
        self.rows, self._start, self._way = rows, start, end - start
        self._stop(merge(jumped, rows[any_in_row(~np.isfinite(self._way))]))
        self._renew(restructured)

    def follow(self, jumped: Rows, restructured: Rows) -> None:
        """Between ticks: what is written is drawn as it is."""
        self._stop(merge(self._written.take(), jumped))
        self._renew(restructured)

    def arrive(self) -> None:
        self._stop(self.rows)

    def blend(self, fraction: float) -> None:
        self.drawn[as_index(self.rows)] = self._start + self._way * fraction

    @property
    def _stored(self) -> Floats:
        return self._table.arrays[self._field.index]

    def _stop(self, rows: Rows) -> None:
        self._catch_up(rows)
        if len(rows) and len(self.rows):
            going = NO_ROWS if rows is self.rows else ~np.isin(self.rows, rows, kind="table")
            self.rows, self._start, self._way = (
                array[going] for array in (self.rows, self._start, self._way)
            )

    def _renew(self, restructured: Rows) -> None:
        if len(restructured):
            self._catch_up(np.setdiff1d(restructured, self.rows, assume_unique=True))

    def _catch_up(self, rows: Rows) -> None:
        self.drawn = grown(self.drawn, len(self._stored), self._field.default)
        if len(rows):
            index = as_index(rows)
            self.drawn[index] = gather(self._stored, index)


class _Interpolation:
    """Position, rotation and scale are interpolated apart, so other systems may write the rest."""

    def __init__(self, store: Store) -> None:
        table, self._parents = store.table(Transform), store.links["parent"]
        self.fields = [_InterpolatedField(table, index) for index in range(len(table.fields))]
        self._jumped, self._restructured = table.jumped.reader(), store.restructured.reader()
        self._was_child = self._parents.of != 0

    def update(self, *, ticked: bool) -> Rows:
        """Returns the slots that have stopped short, though they may not have been written."""
        restructured = self._restructured.take()
        self._was_child = grown(self._was_child, len(self._parents.of))
        child = self._parents.of[restructured] != 0
        # Under another parent, the old numbers mean another place.
        jumped = merge(self._jumped.take(), restructured[child | self._was_child[restructured]])
        self._was_child[restructured] = child
        with np.errstate(all="ignore"):
            for field in self.fields:
                (field.begin if ticked else field.follow)(jumped, restructured)
        return jumped


def _union(*groups: Rows) -> Rows:
    """Mostly, the same crowd moves frame after frame, and needs no sorting."""
    largest = max(groups, key=len)
    return merge(largest, *(rows for rows in groups if not np.array_equal(rows, largest)))
