"""Tweens: timers that move fields while they wait. Fields that move alike are rows of arrays."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Any

import numpy as np

from ecsgl.core.errors import EcsglError
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, ColumnTable, is_bound, table_of
from ecsgl.imaging.colors import Color
from ecsgl.maths.linalg import Floats, euler_quaternions, normalized, slerp
from ecsgl.maths.rows import Rows, grown
from ecsgl.maths.vectors import Quat
from ecsgl.world.scripting.easing import eased
from ecsgl.world.scripting.moves import Move
from ecsgl.world.scripting.targets import TimerTarget
from ecsgl.world.scripting.timers import Timeline, Timer

# Columns that take any floats, or any from 0 to 1, and so can be written unchecked.
_PLAIN = (field_types.VEC3, field_types.SCALE, field_types.QUAT, field_types.COLOR)
_PLAIN_FLOAT = field_types.BY_ANNOTATION[float]


class Tween(Timer):
    __slots__ = ("_ease", "_legs", "_moves", "_seconds", "_tweens")

    def __init__(
        self,
        tweens: Tweens,
        target: TimerTarget,
        due: float,
        seconds: float,
        ease: Any,
        then: Any,
        legs: int = 0,
    ) -> None:
        """One that loops is `due` after each round, of one leg, or of two: there and back."""
        super().__init__(tweens.timeline, due, then, target, seconds * legs)
        self._tweens, self._seconds, self._ease, self._legs = tweens, seconds, ease, legs
        self._moves: dict[Move, tuple[_Crowd, int]] = {}

    def cancel(self) -> None:
        for move in list(self._moves):
            self._tweens.drop(self, move)
        super().cancel()

    def _ring(self) -> None:
        moves, then = list(self._moves), self._function
        if not self._legs:
            self.cancel()
            for move in moves:
                move.finish()
        if then is not None:
            then()


class Tweens:
    """Those of one timeline. The two of an app share `moving`: tweens by the id of their object."""

    def __init__(self, timeline: Timeline, moving: dict[int, dict[Tween, None]]) -> None:
        self.timeline, self._moving = timeline, moving
        self.crowds: dict[Hashable, _Crowd] = {}

    def start(self, tween: Tween, moves: list[Move]) -> Tween:
        """Each field is taken from any tween that has it."""
        self.timeline.add(tween)
        for move in moves:
            field, item = move.place
            for other in list(self._moving.get(id(move.thing), ())):
                for old in [one for one in other._moves if one.place[0] == field]:
                    if item is None or old.place[1] in (None, item):
                        other._tweens.drop(other, old)
                if not other._moves and other is not tween:
                    other.cancel()
            table = _plain_table(move.thing, field) if tween._target.entity else None
            kind = type(move.start) if isinstance(move.start, Quat | Color) else None
            key = (tween._ease, table, table and move.place, kind, np.size(move.ends[0]))
            if key not in self.crowds:
                self.crowds[key] = _Crowd(*key)
            tween._moves[move] = self.crowds[key], self.crowds[key].add(tween, move)
            self._moving.setdefault(id(move.thing), {})[tween] = None
        return tween

    def drop(self, tween: Tween, move: Move) -> None:
        crowd, row = tween._moves[move]
        crowd.remove(row, move)
        del tween._moves[move]
        if not tween._moves:
            self._moving.get(id(move.thing), {}).pop(tween, None)
            if not self._moving.get(id(move.thing)):
                self._moving.pop(id(move.thing), None)

    def advance(self) -> None:
        for key, crowd in list(self.crowds.items()):
            crowd.advance(self.timeline.time)
            if not crowd.members:
                del self.crowds[key]


class _Crowd:
    """Moves of one ease and width: of one column of a table, or else of any objects."""

    def __init__(
        self, ease: Any, table: ColumnTable | None, place: Any, kind: type | None, width: int
    ) -> None:
        self._ease, self._table, self._place, self._kind = ease, table, place, kind
        self.members: dict[int, tuple[Tween, Move]] = {}  # By row.
        self._free, self._fresh = list[int](), itertools.count()
        self._used, self._slots = np.zeros(0, bool), np.zeros(0, np.intp)
        self._spans, self._ends = np.zeros((0, 3)), np.zeros((0, 2, width))
        self._detached = table.jumped.reader() if table else None
        self._shown: float | None = None

    def add(self, tween: Tween, move: Move) -> int:
        row = self._free.pop() if self._free else next(self._fresh)
        if row >= len(self._used):
            arrays: Any = self._slots, self._spans, self._ends, self._used
            self._slots, self._spans, self._ends, self._used = (grown(a, row + 1) for a in arrays)
        self._slots[row] = move.thing._slot if self._table else 0
        self._spans[row] = tween._due, max(tween._seconds, 1e-9), tween._legs
        self._ends[row] = np.reshape(move.ends, (2, -1))
        self.members[row], self._used[row] = (tween, move), True
        return row

    def remove(self, row: int, move: Move) -> None:
        """It may be run twice."""
        if row in self.members and self.members[row][1] is move:
            self._used[row] = False
            del self.members[row]
            self._free.append(row)

    def retime(self) -> None:
        for row, (tween, _) in self.members.items():
            self._spans[row, 0] = tween._due
        self._shown = None

    def relocate(self) -> None:
        for row, (_, move) in self.members.items() if self._table else ():
            self._slots[row] = move.thing._slot if is_bound(move.thing) else self._slots[row]

    def hold(self, time: float) -> None:
        """Write nothing until the time is another."""
        self._shown = time

    def advance(self, time: float) -> None:
        rows = self._used.nonzero()[0]
        if self._detached:  # Only a row that has jumped can have lost its handle.
            jumped = self._detached.take()
            rows = rows[np.isin(self._slots[rows], jumped)] if len(jumped) else jumped
        for tween, _ in [self.members[row] for row in rows.tolist()]:
            if not tween._target.alive:
                tween.cancel()
        if time == self._shown or not len(rows := self._used.nonzero()[0]):
            return
        due, seconds, legs = self._spans[rows].T
        share = 1 - (due - time) / seconds
        if legs.any():  # The slack puts a time that is all but a round's end into the next round.
            turn = (share - 1 + 1e-9) % legs.clip(1) - 1e-9
            share = np.where(legs, 1 - abs(1 - turn), share)
        way = eased(self._ease, share.clip(0, 1))
        (self._store if self._table else self._assign)(rows, way)
        self._shown = time

    def _values(self, rows: Rows, way: Floats) -> Floats:
        start, end, way = self._ends[rows, 0], self._ends[rows, 1], way[:, None]
        if self._kind is Quat and start.shape[1] == 4:
            return slerp(normalized(start), normalized(end), way)
        values: Floats = start + (end - start) * way
        if self._kind is Quat:
            return euler_quaternions(values)
        return values.clip(0, 1) if self._kind is Color else values

    def _store(self, rows: Rows, way: Floats) -> None:
        table, (name, item), slots = self._table, self._place, self._slots[rows]
        assert table is not None
        table.settle()
        field, values = table.type.fields[name], self._values(rows, way)
        column = table.array(name) if item is None else table.array(name)[:, item]
        table.written[field.index].mark_many(slots)
        values = values.clip(0, 1) if field.kind is field_types.COLOR else values
        column[slots] = values.reshape(-1, *column.shape[1:])

    def _assign(self, rows: Rows, way: Floats) -> None:
        members = [self.members[row] for row in rows.tolist()]
        both = self._values(rows, way), self._values(rows, way.clip(0, 1))
        for (tween, move), value, within in zip(members, *both, strict=True):
            if move not in tween._moves:  # A setter has cancelled it.
                continue
            try:
                try:
                    move.write(value)
                except EcsglError:  # The ease overshoots what the field takes.
                    move.write(within)
            except Exception:
                tween.cancel()
                raise


def _plain_table(thing: Any, name: str) -> ColumnTable | None:
    field = thing.fields.get(name) if isinstance(thing, Column) else None
    return table_of(thing) if field and field.kind in (*_PLAIN, _PLAIN_FLOAT) else None
