"""The process that loads one model file with one library, and draws it.

`python -m benchmarks.loading LIBRARY SMALL_FILE FILE` prints the seconds from the file's name to
pixels in memory. The small file goes first, so that imports and shader compiling are not counted.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import scenes

SIZE = (640, 360)
EYE = np.array((0.0, 2.0, 2.5))

Draw = Callable[[str], Any]


def ecsgl() -> Draw:
    import ecsgl as eg

    app, roots = eg.App(size=SIZE, headless=True, samples=1, background="black"), []
    app.view.camera = eg.Camera(scenes.FOV_Y)
    app.view.look_at(EYE)

    def draw(path: str) -> Any:
        app.world.despawn(roots)
        roots.append(eg.load(path).spawn(app.world))
        return app.window.read()

    return draw


def pygfx() -> Draw:
    import pygfx as gfx

    from benchmarks.peers.pygfx import Pygfx

    peer = Pygfx(scenes.build("static", 1))
    peer.camera.depth_range = 0.1, 10

    def draw(path: str) -> Any:
        model = gfx.Group().add(
            *(gfx.load_gltf_mesh if "glb" in path[-3:] else gfx.load_mesh)(path)
        )
        peer.world.add(model)
        peer.draw(EYE)
        peer.world.remove(model)
        return peer.image()

    return draw


def pyrender() -> Draw:
    import trimesh

    from benchmarks.peers.pyrender import Pyrender, pyrender

    peer = Pyrender(scenes.build("static", 1))
    peer.camera.camera.znear = 0.1

    def draw(path: str) -> Any:
        node = peer.world.add(pyrender.Mesh.from_trimesh(trimesh.load_mesh(path, process=False)))
        peer.draw(EYE)
        peer.world.remove_node(node)
        return peer.image()

    return draw


LIBRARIES = {library.__name__: library for library in (ecsgl, pygfx, pyrender)}


def main(library: str, small: str, path: str) -> None:
    draw = LIBRARIES[library]()
    draw(small)
    start = time.perf_counter()
    picture = draw(path)
    seconds = time.perf_counter() - start
    covered = picture[..., :3].any(axis=2).mean()
    if "GALLIUM_NOOP" not in os.environ and not 0.05 < covered < 0.6:
        sys.exit(f"{library} drew {path} on {covered:.0%} of the picture.")
    print(seconds, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
