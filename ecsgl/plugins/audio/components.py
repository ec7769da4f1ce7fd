"""`Sound` and `Speaker`. They are plain data, and only a file needs miniaudio."""

from __future__ import annotations

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ecsgl.plugins.audio.decoding import Samples, SoundDecoder, describe
from ecsgl.toolkit import Setting, Tracked, checks, errors, reading, require

_LONG = 10  # Seconds, from which a file is streamed.
as_volume = checks.number(0, 1000)
as_pitch = checks.number(1 / 64, 64)


def _as_samples(label: str, value: Any) -> Samples:
    array = checks.numbers(label, checks.not_a_path(label, value, "Sound.load"))
    if array.shape[1:] not in ((), (1,), (2,)) or not (array.ndim and len(array)):
        hint = " Pass its transpose." if array.ndim == 2 and len(array) in (1, 2) else ""
        raise errors.BadValueError(
            f"{label} must have shape (frames,) or (frames, 2), not {array.shape}.{hint}"
        )
    samples = checks.all_finite(label, checks.as_float32(array)).reshape(len(array), -1)
    if array.dtype.kind in "iu" and array.itemsize < 8:  # PCM, which fills its type's range.
        samples = samples / 2 ** (8 * array.itemsize - 1) - (array.dtype.kind == "u")
    samples = samples.clip(-1e6, 1e6)
    samples.flags.writeable = False
    return samples


def _as_bytes(label: str, value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(checks.numbers(label, value).tobytes(), np.uint8)


class Sound(Tracked):
    """Audio that any number of voices and speakers may play: `rate` `samples` a second.

    Samples are (frames,) or (frames, 2): floats from -1 to 1, or PCM such as int16. They read as
    (frames, channels), and as None if the sound is streamed.
    """

    _instead_of_spawning = "Spawn Speaker(sound), or call app.audio.play(sound)."
    samples = Setting(checks.optional(_as_samples), None, "sound")
    rate = Setting(checks.number(1, 768_000), 44_100.0, "sound")
    _file = Setting(checks.optional(_as_bytes), None, "sound")
    _length = Setting(checks.count, 0, "sound")  # Of the file, in frames.

    def __init__(self, samples: Any, rate: float = 44_100) -> None:
        self.samples, self.rate = () if samples is None else samples, rate

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, stream: bool | None = None) -> Self:
        """WAV, Ogg Vorbis, MP3 or FLAC. With `stream`, or from 10 s, it is decoded as it plays."""
        miniaudio = require("miniaudio", "audio")
        stream = checks.optional(checks.flag)("stream", stream)
        with reading(path, "WAV, Ogg Vorbis, MP3 or FLAC") as found:
            data = np.frombuffer(content := found.read_bytes(), np.uint8)
            (rate, frames), decoder = describe(miniaudio, content), SoundDecoder(miniaudio, data)
            if not frames:
                raise errors.BadValueError("It has no samples.")
            if not (frames >= _LONG * rate if stream is None else stream):
                samples = decoder.read(0, frames)
                return cls(samples[:, 0] if np.array_equal(*samples.T) else samples, rate)
            sound = cls.__new__(cls)
            sound.rate, sound._file, sound._length = rate, data, frames
        return sound

    @property
    def duration(self) -> float:
        """In seconds."""
        return source_of(self)[1] / self.rate


def source_of(sound: Sound) -> tuple[Any, int]:
    """Its samples or its file's bytes, and its length in frames."""
    if (samples := sound.samples) is not None:
        return samples, len(samples)
    return sound._file, 0 if sound._file is None else sound._length


class Speaker(Tracked):
    """Plays a `sound` from its entity, by distance and side from the view, in 3D or 2D.

    It starts when it is spawned or gets another sound, and holds while it or the clock is `paused`.
    `volume` multiplies it, `pitch` speeds it up, and `loop` repeats it. It is at full volume within
    `near`, and silent beyond `far`; None suits the scene. `planar` overrules whether it is 2D.
    """

    sound = Setting(checks.instance(Sound), None, "sound")
    volume = Setting(as_volume, 1.0, "sound")
    pitch = Setting(as_pitch, 1.0, "sound")
    loop = Setting(checks.flag, True, "sound")
    paused = Setting(checks.flag, False, "sound")
    near = Setting(checks.optional(checks.positive), None, "sound")
    far = Setting(checks.optional(checks.positive), None, "sound")
    planar = Setting(checks.optional(checks.flag), None, "sound")
    _starts = Setting(checks.count, 0, "sound")

    def __init__(
        self,
        sound: Sound,
        volume: float = 1.0,
        *,
        pitch: float = 1.0,
        loop: bool = True,
        paused: bool = False,
        near: float | None = None,
        far: float | None = None,
        planar: bool | None = None,
    ) -> None:
        self.sound, self.volume, self.pitch, self.loop = sound, volume, pitch, loop
        self.paused, self.near, self.far, self.planar = paused, near, far, planar

    def play(self) -> None:
        """Play from the start, also after a pause or the end."""
        self.paused, self._starts = False, self._starts + 1
