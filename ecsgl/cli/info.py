"""Count what model files and saved worlds hold, and measure them."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

import ecsgl as eg
from ecsgl.cli import options, saved
from ecsgl.cli.report import Report


def configure(parser: ArgumentParser) -> None:
    options.add_files(parser)
    text = 'print a JSON object; for several files, one to a line, each with its "file"'
    parser.add_argument("--json", action="store_true", help=text)


def run(arguments: Namespace, report: Report) -> None:
    several = len(arguments.files) > 1
    for file in report.progress(arguments.files):
        with report.attempt(file):
            model = None if saved.is_saved(file) else eg.load(file)
            own = _facts(model) if model else saved.facts(saved.load(file))
            facts = ({"file": str(file)} if several else {}) | own
            text = json.dumps(facts) if arguments.json else _table(facts, model) + "\n" * several
            with report.writing():
                print(text)


def _table(facts: dict[str, Any], model: eg.Model | None) -> str:
    texts = {name: f"{fact:,}" if isinstance(fact, int) else fact for name, fact in facts.items()}
    if model is None:
        texts["components"] = ", ".join(f"{n:,} {name}" for name, n in facts["components"].items())
    else:
        texts["bounds"] = _box(facts["bounds"])
    if model and model.animations:
        texts["animations"] += f": {', '.join(model.animations)}"
    return "\n".join(f"{name:<12}{text}" for name, text in texts.items())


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
