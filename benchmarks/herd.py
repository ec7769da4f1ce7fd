"""The process that animates many copies of one character with one library.

`python -m benchmarks.herd LIBRARY FILE COUNT [PICTURE]` prints the milliseconds of its set-up, and
then those of a frame for each line that it reads.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks import scenes, timing
from benchmarks.scenes import Floats, Pixels

SIZE, EYE, CLIP, DT = (640, 360), (60.0, 45.0, 45.0), "Run", 1 / 60

Herd = tuple[Callable[[], None], Callable[[], Pixels]]  # The next frame, and the last picture.


def ecsgl(path: str, places: Floats, scale: float, starts: Floats) -> Herd:
    import ecsgl as eg

    app, model = eg.App(size=SIZE, headless=True, samples=1, background="black"), eg.load(path)
    app.view.camera = eg.Camera(scenes.FOV_Y)
    app.view.look_at(EYE)
    app.world.spawn(eg.DirectionalLight(-np.array(scenes.TO_LIGHT), intensity=scenes.DIFFUSE))
    app.world.spawn(eg.AmbientLight(intensity=scenes.AMBIENT))
    for place, start in zip(places, starts, strict=True):
        root = model.spawn(app.world, eg.Transform(place, scale=scale))
        animator = app.world.get(root, eg.Animator)
        animator.play(CLIP)
        animator.seek(start)

    def frame() -> None:
        app.step(DT)
        app.finish()

    return frame, lambda: app.window.read()[..., :3]


def pygfx(path: str, places: Floats, scale: float, starts: Floats) -> Herd:
    """It cannot copy a skeleton, so the file is loaded for each. They then share what they can."""
    import pygfx as gfx

    from benchmarks.peers.pygfx import Pygfx

    peer, mixer, first = Pygfx(scenes.build("static", 1)), gfx.AnimationMixer(), None
    peer.camera.local.position = EYE
    peer.camera.look_at((0, 0, 0))
    for place, start in zip(places, starts, strict=True):
        model = gfx.load_gltf(path, quiet=True)
        (mesh,) = model.scene.iter(lambda one: isinstance(one, gfx.SkinnedMesh))
        first = first or mesh
        mesh.geometry, mesh.material = first.geometry, first.material
        model.scene.local.position, model.scene.local.scale = place, scale
        peer.world.add(model.scene)
        action = mixer.clip_action(next(clip for clip in model.animations if clip.name == CLIP))
        action.play()
        action.time = start

    def frame() -> None:
        mixer.update(DT)
        peer.renderer.render(peer.world, peer.camera, clear=True, flush=False)
        peer.read((1, 1))

    return frame, peer.image


LIBRARIES = {library.__name__: library for library in (ecsgl, pygfx)}


def main(library: str, path: str, count: str, picture_file: str = "") -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    side = int(np.ceil(int(count) ** 0.5))
    rows, columns = np.divmod(np.arange(int(count)), side)
    places = np.column_stack([columns, 0 * rows, rows]) - (side - 1) * np.array((0.5, 0, 0.5))
    starts = np.random.default_rng(0).uniform(0, 1, len(places))
    began = time.perf_counter()
    frame, picture = LIBRARIES[library](path, places * 80 / side, 0.5 / side, starts)
    frame()
    setup, before = time.perf_counter() - began, picture()
    frame()
    if "GALLIUM_NOOP" not in os.environ and np.array_equal(before, picture()):
        sys.exit(f"Nothing moves in {library}'s picture.")
    if picture_file:
        Image.fromarray(picture()).save(picture_file)

    print(1000 * setup, file=answers)
    for seconds in sys.stdin:
        print(timing.turn(lambda: timing.milliseconds(frame), float(seconds)), file=answers)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
