"""The app's end of the pipe to the player. Nothing here waits for it, or fails with it."""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from ecsgl.plugins.audio.mixer import Score

# A frozen program is its own interpreter, and PyInstaller's run-time hook looks for this variable.
_PLAYER = "ECSGL_AUDIO_PLAYER"
_ARGUMENTS = ["-P", "-m", "ecsgl.plugins.audio.player"]


class Output:
    def __init__(self) -> None:
        self._scores: SimpleQueue[Score | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="ecsgl.audio", daemon=True)
        if _PLAYER not in os.environ:
            self._thread.start()

    def follow(self, score: Score) -> None:
        if self._thread.is_alive():
            self._scores.put(score)

    def close(self) -> None:
        self._scores.put(None)
        if self._thread.is_alive():
            self._thread.join(1)

    def _run(self) -> None:
        variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), _PLAYER: "1"}
        with (
            suppress(OSError),  # It has found no sound card, or has lost it.
            subprocess.Popen(
                [sys.executable, *_ARGUMENTS],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # ALSA lists every card that is not there.
                env=os.environ | variables | {"OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as player,
        ):
            self._feed(player.stdin)

    def _feed(self, pipe: Any) -> None:
        sent: dict[int, weakref.ref[Any]] = {}
        while score := self._scores.get():
            for number in (freed := [number for number, ref in sent.items() if ref() is None]):
                del sent[number]
            new = {id(cue.data): cue.data for cue in score.cues if id(cue.data) not in sent}
            sent |= {number: weakref.ref(data) for number, data in new.items()}
            cues = [cue._replace(data=id(cue.data)) for cue in score.cues]
            pickle.dump((freed, new, cues, score.ended), pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()
