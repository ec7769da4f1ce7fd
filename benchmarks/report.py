"""Turns a run, as it is saved in JSON, into ratios and Markdown tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from benchmarks import timing
from benchmarks.routes import ROUTES, belongs

Run = dict[str, Any]
Grid = dict[str, dict[str, Any]]  # By row, then by column.

TITLES = {
    "ms": "Milliseconds",
    "to_floor": "Times the faster floor (lower is better)",
    "speedup": "Times faster than the best per-object peer (bulk: than its moving)",
    "setup_s": "Seconds to make the context and every object, and draw two frames",
}


def add_ratios(run: Run) -> None:
    """Give each ecsgl figure `to_floor`, and with `no_raster` `speedup`, where there is a rival."""
    workloads = run["workloads"]

    def fastest(workload: str, counts: Callable[[str], bool]) -> str | None:
        cases = workloads.get(workload, {})
        rows = [row for row, case in cases.items() if counts(row) and "ms" in case]
        return min(rows, key=lambda row: cases[row]["ms"], default=None)

    for workload, cases in workloads.items():
        floor = fastest(workload, lambda row: belongs(row, "floor"))
        same_job = "moving" if workload == "bulk" else workload
        peer = fastest(same_job, lambda row: ROUTES[row].per_object)
        for row, case in cases.items():
            if not belongs(row, "ecsgl") or "ms" not in case:
                continue
            if floor:
                case["floor"] = floor
                case["to_floor"] = timing.ratio(case["rounds"], cases[floor]["rounds"])
            if peer and run["no_raster"]:
                case["peer"] = peer
                case["speedup"] = timing.ratio(workloads[same_job][peer]["rounds"], case["rounds"])


def render(run: Run, saved: Run | None = None) -> str:
    """The tables. Beside a figure that `saved` also has stands its change since then."""
    parts = [f"{'CPU side' if run['no_raster'] else 'Drawn'}, n = {run['n']}: {_hardware(run)}"]
    if saved:
        parts.append(f"In brackets, the change since {saved['date']}: {_hardware(saved)}")
    before = _grids(saved) if saved else {}
    for title, grid in _grids(run).items():
        parts += [title, _table(grid, before.get(title, {}))]
    return "\n\n".join(parts)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _hardware(run: Run) -> str:
    return "{cpu}, {cores} cores, {renderer}".format(**run["machine"])


def _grids(run: Run) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    for figure, title in TITLES.items():
        for workload, cases in run["workloads"].items():
            for row, case in cases.items():
                value = case.get(figure, case.get("failed") if figure == "ms" else None)
                if value is not None:
                    grids.setdefault(title, {}).setdefault(row, {})[workload] = value
    if programs := run.get("mixed"):  # Older saved runs have none.
        grids["Mixed programs"] = programs
    studies = run["studies"].items()
    return grids | {f"{name}: {study['title']}": study["rows"] for name, study in studies}


def _cell(value: float | str | None, before: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    if not before or isinstance(before, str):
        return number(value) + (" (was 0)" if before == 0 != value else "")
    return f"{number(value)} ({value / before - 1:+.0%})"


def _table(grid: Grid, before: Grid) -> str:
    columns = list(dict.fromkeys(column for cells in grid.values() for column in cells))
    lines = [["", *columns]]
    for row, cells in grid.items():
        lines.append([row, *(_cell(cells.get(c), before.get(row, {}).get(c)) for c in columns)])
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    padded = ([row.ljust(first), *map(str.rjust, cells, widths)] for row, *cells in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)
