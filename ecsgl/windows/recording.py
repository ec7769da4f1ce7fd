"""Filming a window: one frame of a video for each step."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np

from ecsgl.backends.context import keeping_current
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, EcsglError, StateError
from ecsgl.core.files import PathLike, as_path
from ecsgl.core.progress import progress_bar
from ecsgl.formats.film import Film
from ecsgl.formats.video import SOUND_RATE, encoder_for
from ecsgl.gpu.device import Device
from ecsgl.gpu.readback.queue import ReadbackQueue
from ecsgl.imaging.pixels import Bytes, straighten
from ecsgl.maths.linalg import Floats
from ecsgl.windows.window import Window

SLOWEST = 0.01  # Frames a second.


class Recording:
    """A video being written. Use it as a context manager, or call `close`.

    It also ends with its window, and with the program. `frames` counts those taken so far. It films
    `window` into `path`, at `fps` frames a second. An older file there is replaced only when the
    video ends well; until then, and after a failure, the video is `NAME.unfinished.mp4` or `.gif`.
    """

    __slots__ = (
        *("__weakref__", "_bar", "_finish", "_handled", "_limit", "_others", "_reel"),
        *("_soundtracks", "fps", "frames", "path", "window"),
    )

    def __init__(
        self,
        window: Window,
        path: PathLike,
        fps: float | None,
        frames: int | None,
        ticks: float,
        others: list[Recording],
        device: Device,
        soundtracks: list[Callable[[Recording, int], Any]],
    ) -> None:
        """`others` lists the app's open recordings."""
        self._others, self._handled = others, sys.exception()
        self.window, self.path, self.frames = window, as_path(path), 0
        encoder = encoder_for(self.path)
        self._soundtracks = soundtracks if encoder.has_sound else []
        fps = min(ticks, encoder.fastest) if fps is None else fps
        self.fps = checks.number(SLOWEST)("fps", fps)
        if self.fps > encoder.fastest:
            raise BadValueError(
                f"{self.path}: fps is {self.fps:g}, but a {self.path.suffix} file plays at most "
                f"{encoder.fastest} frames a second. Pass fps={encoder.fastest} or less."
            )
        self._limit = checks.optional(checks.whole(1))("frames", frames)
        if os.path.realpath(self.path) in (os.path.realpath(r.path) for r in others):
            raise StateError(f"{self.path} is being recorded already. Close that recording first.")
        self._reel = _Reel(Film(self.path, encoder(self.fps)), device)
        self._bar = progress_bar(frames, "frame", self.path.name)
        self._finish = weakref.finalize(
            self, _end_with_program, os.getpid(), self._reel, self._bar, _uncaught()
        )
        others.append(self)

    @property
    def closed(self) -> bool:
        """Whether the file is finished."""
        return not self._finish.alive

    def capture(self) -> None:
        """Add the window's picture as it is now. Each step that draws does this itself."""
        if self.closed:
            raise StateError(f"The recording of {self.path} was closed.")
        self._reel.expose(self.window, self._sound())
        try:
            self._reel.write()
        except BaseException as error:
            with suppress(Exception):  # Finishing may well fail too, and says no more.
                self._end(error)
            raise
        self.frames += 1
        self._bar.update()
        if self.frames == self._limit:
            self.close()

    def close(self) -> None:
        """Finish the file. If no frame was taken, the path is left as it was."""
        # A window does not say why it closes, but `with App()` may be unwinding.
        error = sys.exception()
        self._end(error if self.window.closed and error is not self._handled else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._end(error)

    def _sound(self) -> Floats | None:
        """Of the next frame. Rounding the clock, and not each count, lets no error add up."""
        start, stop = (round((self.frames + i) * SOUND_RATE / self.fps) for i in (0, 1))
        given = (source(self, stop - start) for source in self._soundtracks)
        shape = (stop - start, 2)
        heard = [checks.numbers("A soundtrack", one, shape) for one in given if one is not None]
        return np.nan_to_num(np.sum(heard, axis=0, dtype="f4")).clip(-1, 1) if heard else None

    def _end(self, error: BaseException | None) -> None:
        if not self._finish.detach():
            return
        self._others.remove(self)
        self._bar.close()
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self._reel.finish(whole=True)
        elif note := _cut_short(self._reel):
            error.add_note(note)


class _Reel:
    """A film, and the pictures that are on their way to it from the GPU."""

    def __init__(self, film: Film, device: Device) -> None:
        self._film, self._queue = film, ReadbackQueue[tuple[bool, Floats | None]](device)
        self._size: tuple[int, int] | None = None

    def expose(self, window: Window, sound: Floats | None) -> None:
        self._queue.put(window.drawn(), (window.targets.opaque.get(), sound))

    def write(self, *, everything: bool = False) -> None:
        try:
            for rgba, (opaque, sound) in self._queue.take(everything=everything):
                self._size = self._size or (rgba.shape[1], rgba.shape[0])
                picture = _fitted(rgba if opaque else straighten(rgba.copy()), self._size)
                self._film.add(picture, sound)
        except BaseException:
            with suppress(EcsglError):
                self._queue.release()  # No frame may follow one that is missing.
            raise

    def finish(self, *, whole: bool) -> str:
        try:
            self.write(everything=True)
        except BaseException:
            with suppress(EcsglError):
                self._film.finish(whole=False)
            raise
        try:
            return self._film.finish(whole=whole)
        finally:
            with suppress(EcsglError):  # Its context may have gone, and the buffers with it.
                self._queue.release()


def _fitted(rgba: Bytes, size: tuple[int, int]) -> Bytes:
    """RGB over black. The picture of a window that was resized is scaled to fit, between bars."""
    from PIL import Image, ImageOps

    image = Image.fromarray(rgba)
    if image.size != size:
        image = ImageOps.pad(image, size)
    flat = Image.new("RGB", size)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def _cut_short(reel: _Reel) -> str:
    """What to tell the user. A second error is not to hide the first."""
    try:
        return reel.finish(whole=False)
    except EcsglError as error:
        return str(error)


def _uncaught() -> object:
    return getattr(sys, "last_value", None)


def _end_with_program(process: int, reel: _Reel, bar: Any, earlier: object) -> None:
    if os.getpid() != process:  # A fork has the same file open, and must not write its end.
        return
    bar.close()
    with keeping_current():
        if _uncaught() is earlier:
            reel.finish(whole=True)
        elif note := _cut_short(reel):
            print(note, file=sys.stderr)
