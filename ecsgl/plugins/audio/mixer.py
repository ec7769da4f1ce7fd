"""The mixer: it turns cues into samples, by its own clock, until it is given other cues."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.plugins.audio.decoding import Samples, SoundDecoder

RATE = 48_000
_RAMP = 480  # Frames in which a voice takes on a new gain. A jump would click.
_RELEASE = 1 / RATE  # How fast the limiter lets go, for each frame.


class Cue(NamedTuple):
    """One voice that is heard. A mixer takes `time` and `level` only from its first cue."""

    id: int
    data: Any  # Samples, or the bytes of a file.
    frames: int
    rate: float
    pitch: float
    loop: bool
    placed: bool  # It comes from one point, and so is mono.
    left: float
    right: float
    slope: float  # What a fade adds to `level` in a second.
    level: float
    time: float


class Score(NamedTuple):
    """All that is heard. Voices that have `ended` by the app's clock play on to their own end."""

    cues: list[Cue]
    ended: list[int]


class Mixer:
    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._leaving: list[_Track] = []
        self._limit = 1.0

    def follow(self, score: Score) -> None:
        before, self._tracks = self._tracks, {}
        for cue in score.cues:
            track = self._tracks[cue.id] = before.pop(cue.id) if cue.id in before else _Track(cue)
            track.cue, track.goal = cue, (cue.left, cue.right)
        for number, track in before.items():
            if number not in score.ended:
                track.goal = (0, 0)
            self._leaving.append(track)

    def mix(self, count: int) -> Samples | None:
        """The next (count, 2) samples, or None if there is no voice."""
        if not (self._tracks or self._leaving) or not count:
            self._limit = min(1, self._limit + count * _RELEASE)
            return None
        total, steps = np.zeros((2, count), np.float32), np.arange(count, dtype=float)
        ramp = np.minimum((steps + 1) / min(_RAMP, count), 1).astype(np.float32)
        for track in (*self._tracks.values(), *self._leaving):
            if not track.done:
                total += track.next(steps, ramp)
        self._leaving = [one for one in self._leaving if any(one.goal) and not one.done]
        # Too loud a mix is turned down, since clipping crackles.
        limit = min(1 / max(float(abs(total).max()), 1), self._limit + count * _RELEASE)
        total *= limit if limit < self._limit else self._limit + (limit - self._limit) * ramp
        self._limit = limit
        return np.ascontiguousarray(total.T)


class _Track:
    """A voice's place in its sound."""

    def __init__(self, cue: Cue) -> None:
        self.cue, self.goal = cue, (cue.left, cue.right)
        self._gain = (0.0, 0.0) if cue.time else self.goal  # A sound's own attack is kept.
        self._place, self._level = cue.time * cue.rate, cue.level
        streamed = cue.data.ndim == 1
        self._decoder = SoundDecoder(import_module("miniaudio"), cue.data) if streamed else None

    @property
    def done(self) -> bool:
        faded = self.cue.slope < 0 and self._level <= 0
        return faded or (self._place >= self.cue.frames and not self.cue.loop)

    def next(self, steps: NDArray[np.float64], ramp: Samples) -> Samples:
        cue, pace = self.cue, self.cue.rate * self.cue.pitch / RATE
        first = int(self._place)
        places = self._place - first + steps * pace
        below = places.astype(np.intp)
        source = self._read(first, first + below.item(-1) + 2).T
        if cue.placed and len(source) == 2:
            source = (source[:1] + source[1:]) / 2
        low, high = source.take(below, axis=1), source.take(below + 1, axis=1)
        samples: Samples = low + (high - low) * (places - below).astype(np.float32)
        if cue.slope:
            levels = (self._level + cue.slope / RATE * (steps + 1)).clip(0, 1)
            self._level = levels.item(-1)
            samples *= levels
        start, goal = np.array([self._gain, self.goal], np.float32)[..., None]
        gain = goal if self._gain == self.goal else start + (goal - start) * ramp
        ears: Samples = samples * gain
        self._gain, self._place = self.goal, self._place + len(steps) * pace
        if cue.loop:
            self._place %= cue.frames
        return ears

    def _read(self, start: int, stop: int) -> Samples:
        """Past the end is the start again, or silence."""
        cue = self.cue
        if self._decoder is None:
            if stop <= cue.frames:
                return cue.data[start:stop]  # type: ignore[no-any-return]
            own, whole = cue.data[start:], cue.data
        else:
            own = self._decoder.read(start, min(stop, cue.frames))
            again = min(stop - cue.frames, cue.frames) * cue.loop
            whole = self._decoder.read(0, again) if again > 0 else own
        rest = stop - start - len(own)
        if cue.loop:
            after = whole.take(np.arange(rest), axis=0, mode="wrap")
        else:
            after = np.zeros((rest, own.shape[1]), np.float32)
        joined: Samples = np.concatenate([own, after])
        return joined
