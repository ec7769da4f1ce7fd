"""The `ecsgl` command. Each subcommand is a module with a docstring, `configure` and `run`."""

import argparse
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import ecsgl as eg
from ecsgl.cli import demo, doctor, info, render, view
from ecsgl.cli.report import Report

COMMANDS = {"demo": demo, "view": view, "render": render, "info": info, "doctor": doctor}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. An error is one line on standard error."""
    parser = _Parser(prog="ecsgl", description="Look at model files, and check this machine.")
    parser.add_argument("--version", action="version", version=f"ecsgl {eg.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    arguments = parser.parse_args(argv)
    report = Report(arguments.command)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack a file's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with report.attempt():
            COMMANDS[arguments.command].run(arguments, report)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Its reader, such as `head`, has had enough.
        sys.stdout = None
    return int(report.failed)
