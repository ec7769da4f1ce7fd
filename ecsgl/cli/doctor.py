"""Try each way of drawing on this machine, and check the pictures that it gives."""

import platform
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

import ecsgl as eg
from ecsgl.backends.connect import WINDOW, attempts, remedy
from ecsgl.backends.context import Context
from ecsgl.cli.report import Report
from ecsgl.core.errors import GraphicsError
from ecsgl.gpu.device import Device
from ecsgl.render.resources import Resources

SIDE = 15  # Of the test pictures, in pixels and in world units. The origin is a pixel's centre.
MIDDLE = SIDE // 2
HALF_WHITE = 188  # Half of white's light, in sRGB.

Check = Callable[[eg.App, eg.Window], tuple[Any, list[int]]]  # What was drawn, and what is right.


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(arguments: Namespace, report: Report) -> None:
    print(f"ecsgl {eg.__version__}, Python {platform.python_version()}, {platform.platform()}")
    wrong: dict[str, list[str]] = {}
    for way, result in attempts(headless=None):
        if isinstance(result, Context):
            wrong[way] = _examine(way, Device(result))
        else:
            print(f"\n{way}: not available\n  {result}")
    if not wrong:
        raise GraphicsError(f"No OpenGL 3.3 context could be made. {remedy()}")
    if faults := [f"{way} ({', '.join(names)})" for way, names in wrong.items() if names]:
        raise GraphicsError(f"Wrong pictures came from {'; '.join(faults)}. Try a newer driver.")


def _examine(way: str, device: Device) -> list[str]:
    """Print a way's facts and results, and return the checks that it failed."""

    class AppOnDevice(eg.App):
        def _connect(self, headless: Any, index: Any, budget: int) -> tuple[Resources, bool]:
            return Resources(device, budget), way == WINDOW

    facts = {
        "device": device.name,
        "vendor": device.info["GL_VENDOR"],
        "OpenGL": device.info["GL_VERSION"],
        "software": "yes: the CPU draws, so large scenes are slow" if device.software else "no",
        "limits": f"{device.max_size} pixels a side, {device.max_samples} samples a pixel",
    }
    checks: dict[str, Check] = {"grey": _grey, "edge": _edge, "id": _id, "NaN": _nan}
    checks |= {"window": _window} if way == WINDOW else {}
    try:
        with AppOnDevice(size=(200, 100), samples=4, background="black") as app:
            results = {name: _result(app, check) for name, check in checks.items()}
    except eg.EcsglError as error:
        results = {"start": f"wrong: {error}"}
    wrong = [name for name, result in results.items() if result != "right"]
    print(f"\n{way}: {'draws wrongly' if wrong else 'works'}")
    for name, value in (facts | results).items():
        print(f"  {name:<10}{value}")
    return wrong


def _result(app: eg.App, check: Check) -> str:
    window = app.add_window((SIDE, SIDE), visible=False)
    window.view.camera = eg.Camera.orthographic(SIDE)
    window.view.look_at((0, 0, 5), (0, 0, 0))
    window.view.layers = check.__name__
    try:
        drawn, right = check(app, window)
    except eg.EcsglError as error:
        return f"wrong: {error}"
    drawn = np.asarray(drawn, int)
    near = np.abs(drawn - right).max() <= (0 if check is _id else 2)
    return "right" if near else f"wrong: it drew {drawn.tolist()}, not {right}"


def _strip(app: eg.App, window: eg.Window, left: float, right: float, *more: Any) -> int:
    """A white band from top to bottom, that only this window shows."""
    return app.world.spawn(
        eg.Transform(((left + right) / 2, 0, 0)),
        eg.Mesh.quad((right - left, 2 * SIDE)),
        eg.Material("white", lit=False),
        eg.Layers(*window.view.layers or ()),
        *more,
    )


def _grey(app: eg.App, window: eg.Window) -> tuple[Any, list[int]]:
    """As a colour, as a texture, and as white blended with black."""
    _strip(app, window, -6, -2, eg.Tint("#808080"))
    _strip(app, window, -2, 2, eg.Texture(np.full((2, 2), 128, np.uint8)))
    app.world.add(_strip(app, window, 2, 6), eg.Material((1, 1, 1, 0.5), lit=False))
    return window.read()[MIDDLE, MIDDLE - 4 : MIDDLE + 5 : 4, 0], [128, 128, HALF_WHITE]


def _edge(app: eg.App, window: eg.Window) -> tuple[Any, list[int]]:
    """An antialiased one, through the middle of a pixel."""
    _strip(app, window, -4, 0)
    return window.read()[MIDDLE, MIDDLE - 1 : MIDDLE + 2, 0], [255, HALF_WHITE, 0]


def _id(app: eg.App, window: eg.Window) -> tuple[Any, list[int]]:
    first, second = _strip(app, window, -4, -0.25), _strip(app, window, -0.25, 0.25)
    return window.read("entity")[MIDDLE, MIDDLE - 1 : MIDDLE + 2], [first, second, 0]


def _nan(app: eg.App, window: eg.Window) -> tuple[Any, list[int]]:
    """Missing data shows what is below it."""
    for left, value in (-4, np.nan), (0, 0.5):
        overlay = eg.Overlay(np.full(4, value), eg.Palette(["black", "black"], range=(0, 1)))
        _strip(app, window, left, left + 4, eg.Overlays(overlay))
    return window.read()[MIDDLE, MIDDLE - 2 : MIDDLE + 3 : 4, 0], [255, 0]


def _window(app: eg.App, _: eg.Window) -> tuple[Any, list[int]]:
    """The copy to the screen keeps a colour as it is."""
    window: Any = app.window
    window.view.layers, window.background = "none", "#4080c0"
    picture = window.surface.read_back(window.drawn("color"))
    return picture[len(picture) // 2, picture.shape[1] // 2, :3], [64, 128, 192]
