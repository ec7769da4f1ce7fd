"""Count what a model file holds, and measure it."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

import ecsgl as eg
from ecsgl.cli import options


def configure(parser: ArgumentParser) -> None:
    options.add_file(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    facts = _facts(eg.load(arguments.file))
    if arguments.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        print(f"{name:<12}{_box(value) if name == 'bounds' else format(value, ',')}")


def _facts(model: eg.Model) -> dict[str, Any]:
    bounds = model.bounds
    return {
        "triangles": model.triangles,
        "points": model.points,
        "bounds": None if bounds is None else bounds.tolist(),
        "animations": len(model.animations),
    }


def _box(corners: list[list[float]] | None) -> str:
    return " to ".join(f"({x:g}, {y:g}, {z:g})" for x, y, z in corners or ()) or "none"
