"""For studies: what a change costs, with the frame that shows it."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

import ecsgl as eg
from benchmarks import timing
from benchmarks.scenes import DEFAULT_N, f32
from benchmarks.studies import Rows

Change = Callable[[int], object]  # It is given a new number each time.
SIZE = (640, 360)
TURN = 0.1  # Seconds, at the default size.


def compare(app: eg.App, changes: Mapping[str, Change], n: int) -> Rows:
    """Each change's median milliseconds and uploaded bytes, from turns in one app."""
    numbers = itertools.count(1)
    uploads: dict[str, list[int]] = {label: [] for label in changes}

    def frame(label: str) -> float:
        start = time.perf_counter()
        changes[label](next(numbers))
        app.step()
        app.finish()
        uploads[label].append(app.stats.uploaded_bytes)
        return 1000 * (time.perf_counter() - start)

    def turn(label: str) -> float:
        frame(label)  # Not counted: it may pay for the rival that went before.
        uploads[label].pop()
        return timing.turn(partial(frame, label), TURN * n / DEFAULT_N)

    rounds = timing.ROUNDS if n >= DEFAULT_N else 1
    times = timing.interleave({label: partial(turn, label) for label in changes}, rounds)
    return {
        label: {
            "ms": statistics.median(times[label]),
            "bytes uploaded": statistics.median(uploads[label]),
        }
        for label in changes
    }


def terrain(vertices: int, phase: float = 0) -> eg.Mesh:
    """A rippled square, 2 units across, of at least this many vertices. Normals are computed."""
    flat = eg.Mesh.plane(2, segments=max(1, int(np.ceil(vertices**0.5)) - 1))
    x, _, z = flat.positions.T
    heights = 0.05 * np.sin(12 * np.hypot(x, z) - phase)
    return eg.Mesh(f32(np.column_stack([x, heights, z])), flat.faces, uvs=flat.uvs)
