"""Runs ruff, mypy and the rules on imports, in a checkout with or without symlinks."""

import os
import shutil
import subprocess
import sys
import sysconfig
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).resolve().parents[1]
BESIDE = ("components", "systems")


def lay_out(folder):
    """The package as it installs, since mypy and import-linter know a module only by its path."""
    shutil.rmtree(folder / "ecsgl", ignore_errors=True)
    shutil.copytree(
        ROOT / "ecsgl",
        folder / "ecsgl",
        ignore=lambda parent, names: BESIDE if Path(parent) == ROOT / "ecsgl" else (),
    )
    for name in BESIDE:
        shutil.copytree(ROOT / name, folder / "ecsgl" / name)
    shutil.copy(ROOT / "pyproject.toml", folder)
    return folder


def passes(folder, tool, *arguments):
    program = Path(sysconfig.get_path("scripts"), tool)
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return not subprocess.call([program, *arguments], cwd=folder, env=environment)


def has_no_circles(folder):
    """Among modules, TYPE_CHECKING included. The layers see only those between packages."""
    sys.path.insert(0, str(folder))
    graph = grimp.build_graph("ecsgl", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    while True:
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            print("A circle of imports:", " -> ".join(circle))
            imports = {name: own for name, own in imports.items() if name not in circle}
        else:
            return len(imports) == len(graph.modules)


if __name__ == "__main__":
    laid_out = lay_out(ROOT / "build" / "lint")
    results = [
        passes(ROOT, "ruff", "check", "."),
        passes(ROOT, "ruff", "format", "--check", "."),
        passes(laid_out, "mypy", "--strict"),
        passes(laid_out, "lint-imports"),
        has_no_circles(laid_out),
    ]
    sys.exit(not all(results))
