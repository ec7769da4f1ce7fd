"""Measures one program's line of the table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks import timing
from benchmarks.measure import Job, Progress, Result, Settings, measure
from benchmarks.mixed.programs import PROGRAMS, ROUNDS

LIBRARIES = {"ecsgl": "ecsgl", "panda3d": "Panda3D", "arcade": "Arcade", "mujoco": "MuJoCo"}
GROWN = "ecsgl-tenfold"
OURS = CPU, TENFOLD, DRAWN = "CPU side, ms", "ms at 10 times the count", "drawn, ms"  # Columns.


def line(
    name: str, wanted: Callable[[str], bool], settings: Settings, progress: Progress
) -> dict[str, float | str]:
    """Its cells, by column. A case that fails leaves the word for how, and no ratio."""
    program, n = PROGRAMS[name], settings.n
    jobs = {"ecsgl": Job("ecsgl", name, n)}
    cells: dict[str, float | str] = {}
    if wanted(peer := program.peer):
        jobs[peer] = Job(peer, program.against or name, n)
    run = partial(measure, name, progress=progress)
    settings = replace(settings, rounds=min(settings.rounds, ROUNDS))

    # CPU time would count the threads that numpy's BLAS keeps spinning.
    env = timing.NO_RASTER | {"OPENBLAS_NUM_THREADS": "1"}
    cpu_jobs = jobs | {GROWN: Job("ecsgl", name, 10 * n)}
    cpu_jobs = {row: job._replace(env=env) for row, job in cpu_jobs.items()}
    cases = run(cpu_jobs, replace(settings, no_raster=True))
    cells[CPU] = _ms(cases["ecsgl"])
    if peer in jobs:
        cells["peer"] = LIBRARIES[peer] + (f" `{program.against}`" if program.against else "")
        cells["peer's ms"] = _ms(cases[peer])
        cells["times quicker"] = _ratio(cases[peer], cases["ecsgl"])
    cells[TENFOLD] = _ms(cases[GROWN])
    cells["growth"] = _ratio(cases[GROWN], cases["ecsgl"])

    if program.draws and not settings.no_raster:
        cases = run(jobs, settings)
        cells[DRAWN] = _ms(cases["ecsgl"])
        if peer in jobs:
            cells["drawn, times the peer's"] = _ratio(cases["ecsgl"], cases[peer])
    return cells


def _ms(case: Result) -> float | str:
    return case.get("failed") or case["ms"]


def _ratio(above: Result, below: Result) -> float | str:
    if failed := above.get("failed") or below.get("failed"):
        return failed
    return timing.ratio(above["rounds"], below["rounds"])
