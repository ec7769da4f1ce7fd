"""Skinned foxes that run, each at its own time, beside pygfx if that is installed."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import timing
from benchmarks.routes import ROUTES
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

ROOT = Path(__file__).parents[2]
ASSETS = Path(os.environ.get("ECSGL_ASSETS", ROOT.parent / "shared" / "assets"))
FOX = ASSETS / "gltf" / "Fox.glb"


def run(n: int) -> Rows:
    if not FOX.exists():
        return {"not run: ECSGL_ASSETS must name a folder with gltf/Fox.glb": {}}
    count, setups, turns = max(1, n // 20), {}, {}
    with_peer = ROUTES["pygfx"].version and "GALLIUM_NOOP" not in os.environ
    with ExitStack() as stack:
        for name in ("ecsgl", "pygfx") if with_peer else ("ecsgl",):
            command = [sys.executable, "-m", "benchmarks.herd", name, str(FOX), str(count)]
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            child = stack.enter_context(subprocess.Popen(command, cwd=ROOT, **pipes))
            setups[name], turns[name] = _answer(child), partial(_turn, child, 0.3 * n / DEFAULT_N)
        times = timing.interleave(turns)
    return {
        f"{name}, {count:,} foxes": {
            "ms": statistics.median(times[name]),
            "times ecsgl's": timing.ratio(times[name], times["ecsgl"]),
            "set-up ms": setups[name],
        }
        for name in turns
    }


def _turn(child: Any, seconds: float) -> float:
    child.stdin.write(b"%f\n" % seconds)
    return _answer(child)


def _answer(child: Any) -> float:
    if not (line := child.stdout.readline()):
        raise subprocess.CalledProcessError(child.wait(), child.args)
    return float(line)
