"""Runs ruff, mypy and the rules on imports, in a checkout with or without symlinks."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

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


if __name__ == "__main__":
    laid_out = lay_out(ROOT / "build" / "lint")
    results = [
        passes(ROOT, "ruff", "check", "."),
        passes(ROOT, "ruff", "format", "--check", "."),
        passes(laid_out, "mypy", "--strict"),
        passes(laid_out, "lint-imports"),
    ]
    sys.exit(not all(results))
