"""From 5,000,000 coloured points to their first picture, beside PyVista if that is installed."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks import timing
from benchmarks.clouds import LIBRARIES
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows


def run(n: int) -> Rows:
    count = 5_000_000 * n**2 // DEFAULT_N**2
    cpu: dict[str, list[float]] = {name: [] for name in LIBRARIES if find_spec(name)}
    turns = {name: partial(_time, name, count, cpu[name]) for name in cpu}
    times = timing.interleave(turns, rounds=3 if n >= DEFAULT_N else 1)
    return {
        f"{name}, {count:,} points": {
            "seconds": median(times[name]),
            "times ecsgl's": timing.ratio(times[name], times["ecsgl"]),
            "CPU seconds": median(cpu[name]),
        }
        for name in times
    }


def _time(library: str, count: int, cpu: list[float]) -> float:
    command = [sys.executable, "-m", "benchmarks.clouds", library, str(count)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    seconds, used = map(float, output.split()[-2:])
    cpu.append(used)
    return seconds
