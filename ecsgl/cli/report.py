"""What a command tells its user on standard error: faults, warnings and progress."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import ecsgl as eg
from ecsgl.core import progress

_TICK = 0.25


class Report:
    def __init__(self, command: str) -> None:
        self._command = command
        self._bar: Any = None
        self.failed = False

    def line(self, text: object) -> None:
        with self.writing():
            print(f"ecsgl {self._command}:", *str(text).splitlines(), file=sys.stderr)

    def writing(self) -> AbstractContextManager[None]:
        """The bar stands aside for what the block prints."""
        shown = self._bar is not None and self._bar.format_dict["elapsed"] >= progress.PATIENCE
        return self._bar.external_write_mode() if shown else nullcontext()

    @contextmanager
    def attempt(self, file: Path | None = None) -> Iterator[None]:
        """Each warning in the block is one line. So is an error, which ends only the block."""
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: self.line(f"warning: {message}")
            try:
                yield
            except (eg.EcsglError, MemoryError) as error:
                self.failed, cause = True, str(error) or "There is not enough memory."
                self.line(cause if file is None or str(file) in cause else f"{file}: {cause}")

    def progress(self, files: Sequence[Path]) -> Iterator[Path]:
        """The files, under a bar if this is a terminal and they take long."""
        if not sys.stderr.isatty():
            yield from files
            return
        done = threading.Event()
        with progress.progress_bar(len(files), "file") as bar:

            def tick() -> None:  # One large file keeps the clock running too.
                while not done.wait(_TICK):
                    bar.update(0)

            self._bar, ticker = bar, threading.Thread(target=tick, daemon=True)
            ticker.start()
            try:
                for file in files:
                    bar.set_description(file.name, refresh=False)
                    yield file
                    bar.update()
            finally:
                done.set()
                ticker.join()
                self._bar = None
