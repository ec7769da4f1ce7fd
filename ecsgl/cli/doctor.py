"""Try each way of drawing on this machine, and report what it gives."""

import platform
from argparse import ArgumentParser, Namespace
from contextlib import closing

import ecsgl as eg
from ecsgl.backends.connect import attempts, remedy
from ecsgl.backends.context import Context
from ecsgl.cli.report import Report
from ecsgl.core.errors import GraphicsError
from ecsgl.gpu.device import Device


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(arguments: Namespace, report: Report) -> None:
    print(f"ecsgl {eg.__version__}, Python {platform.python_version()}, {platform.platform()}")
    works = False
    for way, result in attempts(headless=None):
        if isinstance(result, Context):
            works = True
            with closing(Device(result)) as device:
                _report(way, device)
        else:
            print(f"\n{way}: not available\n  {result}")
    if not works:
        raise GraphicsError(f"No OpenGL 3.3 context could be made. {remedy()}")


def _report(way: str, device: Device) -> None:
    print(f"\n{way}: works")
    for name, value in {
        "device": device.name,
        "vendor": device.info["GL_VENDOR"],
        "OpenGL": device.info["GL_VERSION"],
        "software": "yes: the CPU draws, so large scenes are slow" if device.software else "no",
        "limits": f"{device.max_size} pixels a side, {device.max_samples} samples a pixel",
    }.items():
        print(f"  {name:<10}{value}")
