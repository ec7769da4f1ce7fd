"""The process that draws one point cloud with one library.

`python -m benchmarks.clouds LIBRARY POINTS` prints the seconds, by the clock and of the CPU, from
arrays to pixels in memory. Opening the window, compiling and framing count, and imports do not.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

SIZE, POINT_SIZE = (1280, 720), 2
FROM = np.array((0.0, -1.0, 1.0))  # The direction of the eye. Each library frames the cloud itself.

Draw = Callable[[Any, Any], Any]


def ecsgl() -> Draw:
    from ecsgl import App, Material, Mesh

    def draw(points: Any, colors: Any) -> Any:
        app = App(size=SIZE, headless=True, samples=1, background="black", up="z")
        app.world.spawn(Mesh(points, colors=colors), Material(point_size=POINT_SIZE))
        app.view.look_at(FROM, (0, 0, 0))
        app.view.fit()
        return app.window.read()

    return draw


def pyvista() -> Draw:
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    pv = import_module("pyvista")
    plotter_type = pv.Plotter  # It is imported on first use.

    def draw(points: Any, colors: Any) -> Any:
        plotter = plotter_type(off_screen=True, window_size=SIZE)
        plotter.disable_anti_aliasing()
        plotter.background_color = "black"
        plotter.add_points(points, scalars=colors, rgb=True, point_size=POINT_SIZE, lighting=False)
        plotter.view_vector(FROM, (0, 0, 1))
        return plotter.screenshot()

    return draw


LIBRARIES = {library.__name__: library for library in (ecsgl, pyvista)}


def scan(count: int) -> tuple[Any, Any]:
    """Hills in map coordinates, row by row as a scanner gives them, with a colour for each."""
    rng = np.random.default_rng(0)
    x, y = np.arange(count) * 0.61803 % 1000, np.linspace(0, 1000, count)
    z = 60 * np.sin(x / 130) * np.cos(y / 170) + rng.random(count)
    colors = rng.integers(64, 256, (count, 3), np.uint8)
    return np.column_stack([x + 512_000, y + 5_403_000, z]), colors


def main(library: str, count: str) -> None:
    draw, cloud = LIBRARIES[library](), scan(int(count))
    start, cpu = time.perf_counter(), time.process_time()
    picture = draw(*cloud)
    seconds = time.perf_counter() - start, time.process_time() - cpu
    covered = picture[..., :3].any(axis=2).mean()
    if "GALLIUM_NOOP" not in os.environ and int(count) > 1e6 and not 0.1 < covered < 0.7:
        sys.exit(f"{library} drew the cloud on {covered:.0%} of the picture.")
    print(*seconds, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
