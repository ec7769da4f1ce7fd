"""Interpolate: draw what the latest tick moved part of the way there. The world is not written.

A step that is a whole number of ticks shows the latest one, and then nothing is kept here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import esper
import numpy as np

from ecsgl.components.spatial.transform import Transform
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.columns import ColumnTable
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, any_in_row, as_index, gather, grown, merge
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.world.clock import Clock


class _Glide:
    """One field of all transforms as it is drawn: as it is stored, but for the gliding `rows`."""

    def __init__(self, table: ColumnTable, index: int) -> None:
        self._table, self._field = table, table.fields[index]
        self._written = table.written[index].reader()
        self.drawn = table.arrays[index].copy()
        self.rows = NO_ROWS
        self._start = self._way = self.drawn[:0]

    def begin(self, jumped: Rows, restructured: Rows) -> None:
        """After a tick: what it wrote glides from where it was."""
        rows = self._written.take()
        self._catch_up(NO_ROWS)
        index = as_index(rows)
        start, end = gather(self.drawn, index).copy(), gather(self._stored, index)
        if self._field is Transform.fields["rotation"]:
            start, end = linalg.normalized(start), linalg.normalized(end)
            end *= np.where(np.einsum("ni,ni->n", start, end) < 0, -1, 1)[:, None]  # The short way.
        self.rows, self._start, self._way = rows, start, end - start
        self._stop(merge(jumped, rows[any_in_row(~np.isfinite(self._way))]))
        self._catch_up(np.setdiff1d(restructured, self.rows, assume_unique=True))

    def follow(self, jumped: Rows, restructured: Rows) -> None:
        """Between ticks: what is written is drawn as it is."""
        self._stop(merge(self._written.take(), jumped))
        self._catch_up(np.setdiff1d(restructured, self.rows, assume_unique=True))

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

    def _catch_up(self, rows: Rows) -> None:
        self.drawn = grown(self.drawn, len(self._stored), self._field.default)
        index = as_index(rows)
        self.drawn[index] = gather(self._stored, index)


class _Glides:
    """Position, rotation and scale each glide on their own, so other systems may write the rest."""

    def __init__(self, scene: RenderWorld) -> None:
        table, self._parents = scene.store.table(Transform), scene.links["parent"]
        self.fields = [_Glide(table, index) for index in range(len(table.fields))]
        self._jumped, self._restructured = table.jumped.reader(), scene.store.restructured.reader()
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


class InterpolateSystem(esper.Processor):
    """Costs in proportion to what ticks move, and nothing without them."""

    def __init__(self, scene: RenderWorld) -> None:
        self._scene, self._table = scene, scene.store.table(Transform)
        self._ticks = 0  # The clock's count, as of the tick that glides.
        self.reset()

    def reset(self) -> None:
        """Show the latest tick, until the next."""
        self._glides: _Glides | None = None
        self._fraction = 1.0
        self.behind = 0.0  # Seconds from what is drawn to the latest tick.
        self._shown: float | None = None
        self._ticking = False
        self._moved = self._turned = NO_ROWS  # Drawn short of where they are.

    def tear(self) -> None:
        self._scene.tear()

    @contextmanager
    def tick(self, clock: Clock) -> Iterator[None]:
        """Only the last tick of a step glides. A picture taken within one shows the world as is."""
        glides = self._begin(clock)
        try:
            self._ticking = True
            yield
        finally:
            self._ticking = False
        if glides:
            self._end(glides)

    @tearing
    def _begin(self, clock: Clock) -> _Glides | None:
        self._shown, self._ticks = None, clock.ticks
        if clock.whole or self._scene.torn:
            self._glides = None
        for field in self._glides.fields if self._glides else ():
            field.arrive()
        if clock.whole or clock.owed:
            return None
        self._scene.store.flush()
        self._glides = self._glides or _Glides(self._scene)
        self._glides.update(ticked=False)
        return self._glides

    @tearing
    def _end(self, glides: _Glides) -> None:
        self._scene.world.sync()
        self._scene.store.flush()
        glides.update(ticked=True)

    def reach(self, clock: Clock) -> None:
        """A step's ticks are over."""
        if clock.ticks != self._ticks:  # The latest tick had nothing to run.
            self._glides = None
        self._fraction = clock.fraction
        self.behind = (1 - self._fraction) / clock.rate if self._glides else 0.0

    def process(self) -> None:
        scene = self._scene
        glides = None if self._ticking else self._glides
        if glides is None:
            scene.transforms, self._shown = self._table.arrays, None
            if len(self._moved) or len(self._turned):
                self._redraw(NO_ROWS, NO_ROWS)
            return
        jumped = glides.update(ticked=False)
        scene.transforms = [field.drawn for field in glides.fields]
        if self._shown != self._fraction or len(jumped):
            position, rotation, scale = glides.fields
            for field in glides.fields:
                field.blend(self._fraction)
            self._redraw(position.rows, merge(rotation.rows, scale.rows))
            self._shown = self._fraction

    def _redraw(self, moved: Rows, turned: Rows) -> None:
        """Have these slots placed again, and those that were gliding until now."""
        changes = self._scene.changes
        changes.moved = _union(changes.moved, self._moved, moved)
        changes.turned = _union(changes.turned, self._turned, turned)
        self._moved, self._turned = moved, turned


def _union(*groups: Rows) -> Rows:
    """Mostly, the same crowd moves frame after frame, and needs no sorting."""
    largest = max(groups, key=len)
    return merge(largest, *(rows for rows in groups if not np.array_equal(rows, largest)))
