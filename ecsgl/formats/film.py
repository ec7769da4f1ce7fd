"""A video on its way to its name. However that ends, it plays, and an older file is whole."""

from __future__ import annotations

import errno
import itertools
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ecsgl.core import files
from ecsgl.core.errors import FileError
from ecsgl.formats.video import VideoEncoder
from ecsgl.imaging.pixels import Bytes
from ecsgl.maths.linalg import Floats


class Film:
    """It grows under its own name if that is free, and else beside the older file."""

    def __init__(self, path: Path, encoder: VideoEncoder) -> None:
        self._path, self._encoder = path, encoder
        self._file: BinaryIO | None = None
        self._frames = 0
        self._playable = 0  # Bytes, up to the end of the last whole frame.
        try:
            self._target = files.destination(path)
            if self._target.exists() and not self._target.is_file():
                raise OSError(errno.EINVAL, "It is not a regular file")
            self._claim().unlink()  # To refuse at once. A kill is to leave no empty file.
        except OSError as error:
            raise files.unwritable(path, error) from None

    def add(self, frame: Bytes, sound: Floats | None = None) -> None:
        try:
            if self._file is None:
                self._draft = self._claim()
                self._file = self._draft.open("r+b")
                self._encoder.start(self._file, (frame.shape[1], frame.shape[0]))
            self._encoder.add(frame, sound)
            self._file.flush()
        except OSError as error:
            raise self._salvage(error) from None
        self._frames += 1
        if self._frames > self._encoder.lag:
            self._playable = self._file.tell()

    def finish(self, *, whole: bool) -> str:
        """Unless it is whole, an older file stays. The sentence that is returned then says so."""
        if self._file is None:
            return ""
        try:
            if not self._frames:
                self._abandon()
                return ""
            self._encoder.finish()
            self._playable = self._file.tell()
            self._file.close()
            if whole and self._draft != self._target:
                files.publish(self._draft, self._target)
                return ""
        except OSError as error:
            raise self._salvage(error) from None
        return self._whereabouts()

    def _claim(self) -> Path:
        """A new file. What an earlier run left unfinished is an older file too."""
        stem = os.fsencode(self._target.stem)[:200].decode(errors="ignore")  # Names have a limit.
        for number in itertools.count():
            name = f"{stem}.unfinished{f'-{number}' if number > 1 else ''}{self._path.suffix}"
            draft = self._target.with_name(name) if number else self._target
            with suppress(FileExistsError):
                files.create(draft, like=self._target)
                break
        return draft

    def _salvage(self, error: OSError) -> FileError:
        if self._file is None:
            return files.unwritable(self._path, error)
        self._abandon()
        return files.unwritable(self._path, error, self._whereabouts())

    def _abandon(self) -> None:
        """Cut the file back to its last whole frame, which takes no room on the disk."""
        file, self._file = self._file, None
        assert file is not None
        with suppress(Exception):  # It may well fail again, and says no more.
            self._encoder.finish()
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            if not self._playable:
                self._draft.unlink()
                return
            with self._draft.open("r+b") as file:
                file.truncate(self._playable)
                file.seek(self._playable - len(self._encoder.end))
                file.write(self._encoder.end)

    def _whereabouts(self) -> str:
        if self._draft == self._target or not self._draft.exists():
            return ""
        return f"The older {self._path.name} is kept. The frames so far are in {self._draft}."
