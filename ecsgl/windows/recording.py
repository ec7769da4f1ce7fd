"""Filming a window: one frame of a video for each step."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, FileError, StateError
from ecsgl.core.files import PathLike, as_path
from ecsgl.core.pixels import Bytes
from ecsgl.core.progress import progress_bar
from ecsgl.formats.video import encoder_for

if TYPE_CHECKING:
    from ecsgl.windows.window import Window

SLOWEST = 0.01  # Frames a second.


class Recording:
    """A video being written. Use it as a context manager, or call `close`.

    It also ends with its window, and with the program. `frames` counts those taken so far. It films
    `window` into `path`, at `fps` frames a second.
    """

    __slots__ = (
        *("__weakref__", "_bar", "_encoder", "_ending", "_file", "_finish", "_limit", "_size"),
        *("fps", "frames", "path", "window"),
    )

    def __init__(
        self, window: Window, path: PathLike, fps: float | None, frames: int | None, ticks: float
    ) -> None:
        self.window, self.path, self.frames = window, as_path(path), 0
        encoder = encoder_for(self.path)
        fps = min(ticks, encoder.fastest) if fps is None else fps
        self.fps = checks.number(SLOWEST)("fps", fps)
        if self.fps > encoder.fastest:
            raise BadValueError(
                f"{self.path}: fps is {self.fps:g}, but a {self.path.suffix} file plays at most "
                f"{encoder.fastest} frames a second. Pass fps={encoder.fastest} or less."
            )
        self._limit = checks.optional(checks.whole(1))("frames", frames)
        self._encoder = encoder(self.fps)
        if any(other.path.resolve() == self.path.resolve() for other in window.display.recordings):
            raise StateError(f"{self.path} is being recorded already. Close that recording first.")
        self._ending = ending = ExitStack()
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch()
                ending.callback(_remove_if_empty, self.path)
            self._file = ending.enter_context(self.path.open("r+b"))  # An old video lasts, so far.
        self._bar = ending.enter_context(progress_bar(frames, "frame", self.path.name))
        self._finish = weakref.finalize(self, _close_in, os.getpid(), ending)
        window.display.recordings.append(self)

    @property
    def closed(self) -> bool:
        """Whether the file is finished."""
        return not self._finish.alive

    def capture(self) -> None:
        """Add the window's picture as it is now. Each step that draws does this itself."""
        if self.closed:
            raise StateError(f"The recording of {self.path} was closed.")
        rgba = self.window.read()
        try:
            with self._writing():
                self._write(rgba)
        except Exception:
            with suppress(Exception):  # Finishing may well fail too, and says no more.
                self.close()
            raise
        self.frames += 1
        self._bar.update()
        if self.frames == self._limit:
            self.close()

    def close(self) -> None:
        """Finish the file. If no frame was taken, the path is left as it was."""
        if not self.closed:
            self.window.display.recordings.remove(self)
            with self._writing():
                self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _write(self, rgba: Bytes) -> None:
        if not self.frames:
            self._size = rgba.shape[1], rgba.shape[0]
            self._file.truncate()
            self._encoder.start(self._file, self._size)
            self._ending.callback(self._encoder.finish)
        self._encoder.add(_fitted(rgba, self._size))
        self._file.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(f"{self.path} cannot be written: {error.strerror or error}.") from None


def _fitted(rgba: Bytes, size: tuple[int, int]) -> Bytes:
    """RGB over black. The picture of a window that was resized is scaled to fit, between bars."""
    from PIL import Image, ImageOps

    image = Image.fromarray(rgba)
    if image.size != size:
        image = ImageOps.pad(image, size)
    flat = Image.new("RGB", size)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def _close_in(process: int, ending: ExitStack) -> None:
    if os.getpid() == process:  # A fork has the same file open, and must not write its end.
        ending.close()


def _remove_if_empty(path: Path) -> None:
    if path.exists() and not path.stat().st_size:
        path.unlink()
