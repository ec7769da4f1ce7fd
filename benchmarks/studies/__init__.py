"""Benchmarks that have no peers. A module in this folder is a study, and is found by its name.

Its docstring's first line is its title, and its `run` returns labelled rows of figures:

    def run(n: int) -> Rows:
        return {"one vertex": {"ms": 0.1, "bytes": 12}, "whole mesh": {"ms": 9.0, "bytes": 12 * n}}

Sizes scale with `n`, which is 10,000 by default and tiny in the tests. `benchmarks.timing` times
rivals in turns. A study with `CPU_SIDE = True` runs in a process of its own, on Mesa's do-nothing
driver.
"""

from __future__ import annotations

import importlib
import os
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from benchmarks.timing import NO_RASTER

Rows = dict[str, dict[str, float]]


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def run(name: str, n: int) -> dict[str, Any]:
    module = importlib.import_module(f"{__name__}.{name}")
    found = on_no_driver(module.run, n) if getattr(module, "CPU_SIDE", False) else module.run(n)
    rows = {
        label: {figure: float(value) for figure, value in figures.items()}  # JSON takes no numpy.
        for label, figures in found.items()
    }
    return {"title": (module.__doc__ or name).splitlines()[0], "rows": rows}


def on_no_driver(study: Any, n: int) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn"), _stop_drawing) as pool:
        return pool.submit(study, n).result()


def _stop_drawing() -> None:
    os.environ.update(NO_RASTER)
