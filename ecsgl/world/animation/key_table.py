"""The key table: the keyframes of all clips that play, which are sampled together."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.clips import FIELDS, INTERPOLATIONS, Clip
from ecsgl.core.memory.refcounts import Shared
from ecsgl.ecs.field_types import QUAT
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.world.animation.pool import RunPool, Span

KINDS = [(field, how) for field in FIELDS.values() for how in INTERPOLATIONS]
# `times` and `values` are its first rows in those pools. The row before that is its rest value.
_TRACK = np.dtype([(name, np.intp) for name in ("kind", "target", "times", "keys", "values")])


class _Entry(NamedTuple):
    tracks: Span
    times: Span
    values: Span


class KeyTable:
    """A clip is copied in for its first player, and freed with its last."""

    def __init__(self) -> None:
        self.tracks, self.values = RunPool(_TRACK), RunPool((float, 4))
        # The first row of a track's times, plus 1j times each. So all ascend, and one search
        # finds every track's key, with no rounding.
        self.times = RunPool(complex)
        self.clips = Shared(self._add, self._free)

    def _add(self, clip: Clip) -> _Entry:
        count = sum(len(curves.times) for curves in clip.curves)
        times = self.times.take(count), count
        tracks, values, first, row = [np.zeros(0, _TRACK)], [np.zeros((0, 4))], times[0], 0
        for curves in clip.curves:
            keys, own = len(curves.times), np.zeros(len(curves.targets), _TRACK)
            self.times.rows[first : first + keys] = first + 1j * curves.times
            block = np.concatenate([curves.rest[:, None], curves.values], axis=1)
            wide = np.zeros((*block.shape[:2], 4))
            wide[..., : block.shape[2]] = block
            own["kind"] = KINDS.index((curves.field, curves.interpolation))
            own["target"], own["times"], own["keys"] = curves.targets, first, keys
            own["values"] = row + 1 + np.arange(len(own)) * block.shape[1]
            tracks.append(own)
            values.append(wide.reshape(-1, 4))
            first, row = first + keys, row + len(values[-1])
        every, stored = np.concatenate(tracks), self.values.add(np.concatenate(values))
        every["values"] += stored[0]
        return _Entry(self.tracks.add(every), times, stored)

    def _free(self, entry: _Entry) -> None:
        for pool, span in zip((self.tracks, self.times, self.values), entry, strict=True):
            pool.free(span)


class KeySampler:
    """Tracks of one kind, each at the time of one of the `players`. It lasts until a clip goes."""

    def __init__(self, table: KeyTable, tracks: NDArray[Any], players: Rows) -> None:
        self._table, self._values = table, tracks["values"].copy()
        self.field, self._interpolation = KINDS[tracks["kind"][0]]
        self._width = sum(self.field.kind.shape) or 1
        self.rests = self._take(self._values - 1)
        # Neighbours with the same times and player share one search.
        times, new = tracks["times"], np.ones(len(tracks), bool)
        new[1:] = (times[1:] != times[:-1]) | (players[1:] != players[:-1])
        self._search_of, self._players = new.cumsum() - 1, players[new]
        self._first = times[new]
        self._last = self._first + tracks["keys"][new] - 1

    def at(self, times: Floats) -> Floats:
        """A row for each track, given each player's time. Outside the keys, the nearest holds."""
        keys, times, of = self._table.times.rows, times[self._players], self._search_of
        before = keys.searchsorted(self._first + 1j * times, side="right") - 1
        before = np.maximum(before, self._first)
        after, each = np.minimum(before + 1, self._last), 3 if self._interpolation == "cubic" else 1
        rows = self._values + ((before - self._first) * each + each // 2)[of]
        a = self._take(rows)
        if self._interpolation == "step":
            return a
        begins, turns = keys.imag[before], self.field.kind is QUAT
        span, later = keys.imag[after] - begins, rows + ((after - before) * each)[of]
        t = (times - begins) / np.where(span > 0, span, np.inf)
        t = np.minimum(np.maximum(t, 0), 1).take(of)[:, None]
        b = self._take(later)
        if self._interpolation == "linear":
            return linalg.slerp(a, b, t) if turns else a + t * (b - a)
        slopes = (1 - t) * self._take(rows + 1) - t * self._take(later - 1)
        curve: Floats = a + t * t * (3 - 2 * t) * (b - a) + span[of, None] * t * (1 - t) * slopes
        return linalg.normalized(curve) if turns else curve

    def _take(self, rows: Rows) -> Floats:
        return self._table.values.rows.take(rows, axis=0)[:, : self._width]
