"""Time ecsgl, the floor (hand-written OpenGL) and the installed peers on the same seeded scenes.

The exit status is 1 if a case of ecsgl or the floor fails, or if their pictures differ.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks import chart, machine, report, studies, timing
from benchmarks.measure import Job, Settings, measure
from benchmarks.mixed import table
from benchmarks.mixed.programs import PROGRAMS
from benchmarks.routes import ROUTES, belongs, installed
from benchmarks.scenes import DEFAULT_N, WORKLOADS

PACKAGES = {name: name for name in table.LIBRARIES} | {row: r.package for row, r in ROUTES.items()}


def parse(argv: list[str] | None) -> argparse.Namespace:
    known, commas = [*WORKLOADS, *PROGRAMS, *studies.names()], partial(str.split, sep=",")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"the workloads by default; mixed, or any of {', '.join(known)}")
    add("--all", action="store_true", help="every workload, mixed program and study")
    add("--only", type=commas, default=[], help="libraries or rows, comma-separated")
    add("--skip", type=commas, default=[], help="libraries, rows or row:workload, comma-separated")
    add("--n", type=int, default=DEFAULT_N, help="cubes; the other counts scale with it")
    add("--seconds", type=float, default=2.0, help="time spent measuring each case")
    add("--rounds", type=int, default=timing.ROUNDS, help="turns that this time is split into")
    add("--timeout", type=float, default=120.0, help="seconds allowed for a set-up or a turn")
    add("--no-raster", action="store_true", help="time the CPU side alone (Mesa; not pygfx)")
    add("--json", type=Path, default=Path("benchmarks.json"), metavar="FILE", help="to write")
    add("--compare", type=Path, metavar="FILE", help="show the changes since a saved run")
    add("--save-images", type=Path, metavar="DIR")
    args = parser.parse_args(argv)
    names = args.names or (known if args.all else WORKLOADS)
    args.names = [each for name in names for each in (PROGRAMS if name == "mixed" else [name])]

    skipped = [case.partition(":") for case in args.skip]
    for name in [*args.names, *(workload for _, _, workload in skipped if workload)]:
        if name not in known:
            parser.error(f"nothing is called {name!r}; choose from mixed, {', '.join(known)}")
    for choice in [*args.only, *(row for row, _, _ in skipped)]:
        packages = [package for row, package in PACKAGES.items() if belongs(row, choice)]
        if not packages:
            parser.error(f"no row is called {choice!r}; choose from {', '.join(PACKAGES)}")
        if choice in args.only and not installed(packages[0]):
            parser.error(f"{packages[0]} is not installed; `make bench-peers` installs it")
    if min(args.n, args.rounds, args.timeout) <= 0:
        parser.error("--n, --rounds and --timeout must be above 0")
    args.saved = None
    if args.compare:
        try:
            args.saved = json.loads(args.compare.read_bytes())
            n, no_raster = args.saved["n"], args.saved["no_raster"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read a saved run from {args.compare}: {error}")
        if (n, no_raster) != (args.n, args.no_raster):
            mode = "with" if no_raster else "without"
            parser.error(f"{args.compare} was run at --n {n} {mode} --no-raster; run this one so")
    return args


def wanted(args: argparse.Namespace, workload: str, row: str) -> bool:
    skip = [*args.skip, "pygfx"] if args.no_raster else args.skip  # It cannot start on that driver.
    return bool(
        belongs(row, *args.only or PACKAGES)
        and not belongs(row, *skip)
        and f"{row}:{workload}" not in skip
        and installed(PACKAGES[row])
    )


def jobs_for(workload: str, args: argparse.Namespace) -> dict[str, Job]:
    """The rivals are spared the allocator's bad luck. ecsgl runs as its users have it."""
    return {
        row: Job(route.target, workload, args.n, {} if belongs(row, "ecsgl") else timing.KEEP_HEAP)
        for row, route in ROUTES.items()
        if workload in route.workloads.split() and wanted(args, workload, row)
    }


def main(argv: list[str] | None = None) -> int:
    args = parse(argv)
    if args.no_raster:
        os.environ.update(timing.NO_RASTER)
    for folder in filter(None, (args.save_images, args.json.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(
        args.n, args.seconds, args.rounds, args.timeout, args.no_raster, args.save_images
    )
    run: report.Run = {
        "date": time.strftime("%Y-%m-%d %H:%M"),
        "n": args.n,
        "no_raster": args.no_raster,
        "machine": machine.describe(),
        "versions": {name: version for name in PACKAGES.values() if (version := installed(name))},
        "workloads": {},
        "mixed": {},
        "studies": {},
    }
    status = 0
    for count, name in enumerate(args.names, 1):
        progress = partial(print, f"[{count}/{len(args.names)}] {name}:", file=sys.stderr)
        if name in PROGRAMS:
            cells = table.line(name, partial(wanted, args, name), settings, progress)
            run["mixed"][name] = cells
            status |= any(isinstance(cells.get(column), str) for column in table.OURS)
        elif name not in WORKLOADS:
            progress("running")
            run["studies"][name] = studies.run(name, args.n)
        elif jobs := jobs_for(name, args):
            run["workloads"][name] = cases = measure(name, jobs, settings, progress)
            status |= any("failed" in cases[row] for row in jobs if belongs(row, "ecsgl", "floor"))
        report.add_ratios(run)
        args.json.write_text(json.dumps(run, indent=1) + "\n")  # An interrupted run keeps its part.
    print(report.render(run, args.saved))
    if run["workloads"]:
        args.json.with_suffix(".svg").write_text(chart.svg(run))
    print(f"Wrote {args.json}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
