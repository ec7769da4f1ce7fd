"""Runs the rows of one workload, each in its own process, and checks their pictures."""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from benchmarks import pictures, timing
from benchmarks.report import number
from benchmarks.routes import belongs
from benchmarks.scenes import Pixels

Result = dict[str, Any]
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    n: int
    seconds: float
    rounds: int
    timeout: float
    no_raster: bool
    images: Path | None


class Job(NamedTuple):
    """What one process runs."""

    target: str
    workload: str
    n: int
    env: Mapping[str, str] = {}


class Runner:
    """One case's process, which sleeps between its turns. A failure goes into `result`."""

    def __init__(self, row: str, job: Job, settings: Settings, folder: Path) -> None:
        self.row, self.job, self.settings = row, job, settings
        self.result: Result = {}
        self._picture, self._log = folder / f"{row}.npy", folder / f"{row}.log"
        self._start()  # For `first_image`, this start fills the bytecode and shader caches.

    @property
    def picture(self) -> Pixels:
        return np.load(self._picture)

    def fail(self, kind: str, detail: str) -> None:
        self.result |= {"failed": kind, "detail": detail}

    def turn(self) -> float:
        """Milliseconds for a frame, or for `first_image` a start. NaN once it has failed."""
        if "failed" in self.result:
            return math.nan
        if self.job.workload == "first_image":
            self.close()
            return self._start()
        with suppress(BrokenPipeError):  # The missing answer reports it.
            self._child.stdin.write(b"%f\n" % (self.settings.seconds / self.settings.rounds))
        return self._answer() or math.nan

    def close(self) -> None:
        with self._child:
            self._child.kill()

    def _start(self) -> float:
        target, workload, n, env = self.job
        started = time.time()
        with self._log.open("w") as log:
            self._child: Any = subprocess.Popen(
                [sys.executable, "-m", "benchmarks.child", target, workload, str(n), self._picture],
                bufsize=0,
                cwd=Path(__file__).parents[1],
                env=os.environ | {**env, "PYTHONDONTWRITEBYTECODE": ""},  # The peers are compiled.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        if not (ready := self._answer()):
            return math.nan
        self.result["setup_s"] = ready["setup_s"]
        return 1000 * (ready["image_at"] - started)

    def _answer(self) -> Any:
        alarm = threading.Timer(self.settings.timeout, self._child.kill)
        started = time.monotonic()
        alarm.start()
        try:
            line = self._child.stdout.readline()
        finally:
            alarm.cancel()
        if line:
            return json.loads(line)
        if time.monotonic() - started >= self.settings.timeout:
            self.fail("timeout", f"no answer in {self.settings.timeout:g} s")
        else:
            log = self._log.read_text(errors="replace")
            self.fail("error", f"exit {self._child.wait()}\n{log[-1500:]}")
        return None


def measure(
    workload: str, jobs: dict[str, Job], settings: Settings, progress: Progress
) -> dict[str, Result]:
    """For each row, `ms` and the `rounds` that it is the median of, or `failed` and `detail`."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        runners = {}
        for row, job in jobs.items():
            progress(f"setting up {row}")
            runner = Runner(row, job, settings, Path(folder))
            runners[row] = stack.enter_context(closing(runner))
        if not settings.no_raster:
            _check_pictures(workload, [r for r in runners.values() if "failed" not in r.result])
        progress(f"timing {settings.rounds} rounds")
        turns = {row: runner.turn for row, runner in runners.items()}
        for row, rounds in timing.interleave(turns, settings.rounds).items():
            if "failed" not in runners[row].result:
                runners[row].result |= {"ms": statistics.median(rounds), "rounds": rounds}
    for row, runner in runners.items():
        case = runner.result
        outcome = f"FAILED: {case['detail']}" if "failed" in case else f"{number(case['ms'])} ms"
        progress(f"{row} {outcome}")
    return {row: runner.result for row, runner in runners.items()}


def _check_pictures(workload: str, runners: list[Runner]) -> None:
    """No picture may be blank, and ecsgl's must be the floor's. Peers each shade their own way."""
    floor = next((runner for runner in runners if belongs(runner.row, "floor")), None)
    for runner in runners:
        picture = runner.picture
        if images := runner.settings.images:
            Image.fromarray(picture).save(images / f"{workload}-{runner.row}.png")
        if not pictures.covered(picture).any():
            runner.fail("blank", "nothing was drawn")
        elif floor and belongs(runner.row, "ecsgl"):
            if fault := pictures.mismatch(picture, floor.picture, workload):
                runner.fail("wrong", fault)
            else:
                runner.result["picture_matches"] = floor.row
