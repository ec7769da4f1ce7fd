"""The table of all that plays, heard or not, and `Voice`, a handle on one of its rows."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.plugins.audio.components import Sound, as_pitch, as_volume, source_of
from ecsgl.toolkit import checks

UNPLACED, IN_3D, IN_2D, AS_THE_SCENE = range(4)
_FLOATS = ("rate", "pitch", "volume", "pan", "near", "far", "slope", "level", "time")
_ROW = np.dtype(
    [
        *((name, "i8") for name in ("id", "entity", "frames", "space")),  # An id of 0: it is free.
        *((name, "f8") for name in _FLOATS),  # A `near` or `far` of 0 suits the scene.
        ("position", "f8", 3),
        *((name, "?") for name in ("loop", "paused", "begun", "ended")),
    ],
    align=True,
)
FIELDS = _ROW.names or ()
Rows = NDArray[np.intp]


class Voices:
    def __init__(self) -> None:
        self.rows = np.zeros(16, _ROW)
        self.data: dict[int, Any] = {}  # By row.
        self._ids = itertools.count(1)

    def add(self, sound: Sound, **values: Any) -> int:
        if self.rows["id"].all():
            self.rows = np.concatenate([self.rows, np.zeros_like(self.rows)])
        row = int(self.rows["id"].argmin())
        self.rows[row] = np.zeros((), _ROW)
        self.data[row], frames = source_of(sound)
        self.set(row, **{"frames": frames, "rate": sound.rate, "level": 1} | values)
        self.set(row, ended=not frames, id=next(self._ids))
        return row

    def set(self, row: int, **values: Any) -> None:
        for name, value in values.items():
            self.rows[name][row] = value

    def free(self, row: int) -> None:
        self.rows["id"][row] = 0
        self.data.pop(row, None)

    def advance(self, dt: float, *, paused: bool) -> tuple[Rows, list[int]]:
        """Returns the rows that play, and the ids of those that have just come to their end."""
        rows = self.rows
        held = rows["paused"] | (paused & (rows["entity"] != 0))
        live = (rows["id"] != 0) & ~rows["ended"]
        passed = dt * (rows["begun"] & live)  # One that is held from now on played until now.
        time = rows["time"] + passed * rows["pitch"]
        length = rows["frames"] / np.maximum(rows["rate"], 1)
        rows["time"] = time = np.where(rows["loop"], time % np.maximum(length, 1e-9), time)
        over = time >= length
        if np.count_nonzero(slope := rows["slope"]):
            rows["level"] = level = (rows["level"] + passed * slope).clip(0, 1)
            over |= (slope < 0) & (level <= 0)
        rows["ended"] |= (ended := live & over)
        rows["begun"] = going = live & ~held & ~ended
        ids = rows["id"][ended].tolist()
        for row in (rows["ended"] & (rows["entity"] == 0) & (rows["id"] != 0)).nonzero()[0]:
            self.free(row)  # A speaker keeps its row, so as not to start again.
        return going.nonzero()[0], ids


def _field(name: str, check: Any) -> Any:
    def write(voice: Voice, value: Any) -> None:
        voice._values[name] = value = check(f"Voice.{name}", value)
        if voice.playing:
            voice._voices.set(voice._row, **{name: value})

    return property(lambda voice: voice._values[name], write)


class Voice:
    """One playing of a sound. Assign or tween its `volume`, `pitch`, `pan`, `loop` and `paused`."""

    __slots__ = ("_id", "_row", "_values", "_voices")
    volume: float = _field("volume", as_volume)
    pitch: float = _field("pitch", as_pitch)
    pan: float = _field("pan", checks.number(-1, 1))
    loop: bool = _field("loop", checks.flag)
    paused: bool = _field("paused", checks.flag)

    def __init__(self, voices: Voices, sound: Sound, fields: dict[str, Any], **others: Any) -> None:
        self._voices, self._row, self._id, self._values = voices, 0, -1, dict[str, Any]()
        for name, value in fields.items():
            setattr(self, name, value)
        self._row = voices.add(sound, **self._values, **others)
        self._id = voices.rows["id"].item(self._row)

    @property
    def playing(self) -> bool:
        """Whether it has yet to end, or to be stopped. A pause is no end."""
        return bool(self._voices.rows["id"].item(self._row) == self._id)

    @property
    def time(self) -> float:
        """Seconds into the sound, as of the latest step. 0 once it has ended."""
        return float(self._voices.rows["time"][self._row]) if self.playing else 0.0

    def stop(self, fade: float = 0.0) -> None:
        """End it, fading out over some seconds. Twice is harmless."""
        fade = checks.not_negative("fade", fade)
        if self.playing:
            stop(self._voices, self._row, fade)


def stop(voices: Voices, row: int, fade: float) -> None:
    own = voices.rows[row]
    if fade < 1e-6 or own["paused"] or not own["level"]:
        voices.free(row)
    else:  # Asking again in each frame must not draw it out.
        own["slope"] = min(own["slope"], -own["level"] / fade)
