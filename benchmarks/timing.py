"""Timing that stands up to a busy machine: rivals take short turns, and medians are compared."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence

ROUNDS = 7
# Mesa's do-nothing driver. With its worker thread left on, partial buffer writes can crash.
NO_RASTER = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"}
# llvmpipe allocates megabytes for each large draw. Whether glibc hands them back to the kernel in
# each frame, to be faulted in again, depends on what the process once freed. This stops it.
KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def turn(sample: Callable[[], float], seconds: float, most: float = math.inf) -> float:
    """The median of as many samples as fit in `seconds`: one at least, and no more than `most`."""
    end = time.perf_counter() + seconds
    samples = [sample()]
    while time.perf_counter() < end and len(samples) < most:
        samples.append(sample())
    return statistics.median(samples)


def interleave(
    rivals: Mapping[str, Callable[[], float]], rounds: int = ROUNDS
) -> dict[str, list[float]]:
    """Each rival's figure in each round. The order alternates, so that drift favours none."""
    figures: dict[str, list[float]] = {name: [] for name in rivals}
    for number in range(rounds):
        for name in list(rivals)[:: -1 if number % 2 else 1]:
            figures[name].append(rivals[name]())
    return figures


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The median ratio within a round: a slow spell hits both sides, or few rounds."""
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
