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
    meshes = [first for mesh in model.meshes for first in mesh.meshes()]
    faces = [mesh.faces for mesh in meshes if mesh.faces is not None]
    bounds = model.bounds
    return {
        "triangles": sum(len(rows) * (rows.shape[1] - 2) for rows in faces),
        "points": sum(len(mesh.positions) for mesh in meshes if mesh.faces is None),
        "bounds": None if bounds is None else bounds.tolist(),
        "animations": len(model.animations),
    }


def _box(corners: list[list[float]] | None) -> str:
    return " to ".join(f"({x:g}, {y:g}, {z:g})" for x, y, z in corners or ()) or "none"
