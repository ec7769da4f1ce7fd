"""The process that feeds the sound card. It reads scores until the app closes its input.

A thread would need the GIL, which a shader's compile or a large upload holds for many buffers.
"""

import pickle
import signal
import sys
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from importlib import import_module
from typing import Any, BinaryIO

from ecsgl.plugins.audio.mixer import RATE, Mixer, Score

_PERIOD, _PERIODS = 15, 3  # Milliseconds, and how many such the card holds.


def main(backend: str = "") -> None:
    """Without a sound card it ends at once. miniaudio's "null" `backend` is a clock alone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the app's to handle.
    miniaudio = import_module("miniaudio")
    null = miniaudio.Backend.NULL
    backends = [one for one in miniaudio.Backend if (one is null) == (backend == "null")]
    scores: deque[Score] = deque()
    next(blocks := _blocks(scores))
    options = {"buffersize_msec": _PERIOD, "callback_periods": _PERIODS, "backends": backends}
    with (
        suppress(miniaudio.MiniaudioError, EOFError, pickle.UnpicklingError),
        miniaudio.PlaybackDevice(miniaudio.SampleFormat.FLOAT32, 2, RATE, **options) as device,
        open(0, "rb") as pipe,  # A program without a console has no `sys.stdin`.
    ):
        device.start(blocks)
        _listen(pipe, scores)


def _listen(pipe: BinaryIO, scores: deque[Score]) -> None:
    """Each sound comes once, and is then named by a number."""
    sounds: dict[int, Any] = {}
    while True:
        freed, new, cues, ended = pickle.load(pipe)
        for number in freed:
            del sounds[number]
        sounds |= new
        scores.append(Score([cue._replace(data=sounds[cue.data]) for cue in cues], ended))


def _blocks(scores: deque[Score]) -> Generator[bytes, int, None]:
    mixer, count = Mixer(), (yield b"")
    while True:
        while scores:
            mixer.follow(scores.popleft())
        samples = mixer.mix(count)
        count = yield bytes(8 * count) if samples is None else samples.tobytes()


if __name__ == "__main__":
    main(*sys.argv[1:])
