"""A soak: memory and GL objects through many frames of churn, and many apps opened and closed."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable

import numpy as np
import psutil

import ecsgl as eg
from benchmarks.studies import Rows

SIZE = (64, 48)
PARTS = 5
CROWD = 8


class Churn:
    """A scene that never grows, in which nothing lasts. A frame makes one kind of change."""

    def __init__(self, app: eg.App) -> None:
        self._app, self._rng, self._frame = app, np.random.default_rng(0), 0
        self._crowd = deque(self._spawn() for _ in range(CROWD))
        self._sprite, self._text = eg.Sprite(self._texture()), eg.Text("Score 0123456789")
        app.world.spawn(self._sprite)
        app.world.spawn(self._text, eg.Hud("top_left"))
        app.view.look_at((0, 0, 8))

    def step(self) -> None:
        world, rng = self._app.world, self._rng
        entity = self._crowd[rng.integers(CROWD)]
        match self._frame % 16:
            case 0:
                world.despawn(self._crowd.popleft())
                self._crowd.append(self._spawn())
            case 1:
                world.add(entity, self._mesh())
            case 2:
                world.get(entity, eg.Mesh).positions = rng.uniform(-1, 1, (3, 3))
            case 3:
                world.add(entity, self._texture())
            case 4:
                world.add(entity, self._material())
            case 5:
                self._text.text = f"Score {self._frame}"
            case 6:
                self._sprite.texture = self._texture()
            case _:
                world.get(entity, eg.Transform).position = rng.uniform(-1, 1, 3)
        self._frame += 1
        self._app.step()

    def _spawn(self) -> int:
        return self._app.world.spawn(eg.Transform(), self._mesh(), self._material())

    def _mesh(self) -> eg.Mesh:
        return eg.Mesh(self._rng.uniform(-1, 1, (3, 3)), [(0, 1, 2)], uvs=np.eye(3, 2))

    def _texture(self) -> eg.Texture:
        return eg.Texture(self._rng.integers(0, 256, (self._rng.integers(4, 9), 8, 3), np.uint8))

    def _material(self) -> eg.Material:
        return eg.Material(self._rng.random(3), double_sided=True)


def _open() -> eg.App:
    return eg.App(size=SIZE, headless=True, samples=1, gpu_budget=2**18)


def _gl_objects(app: eg.App) -> int:
    return app._display.frame.device.objects


def _repeat(name: str, count: int, once: Callable[[], int]) -> Rows:
    """`once` returns the number of GL objects."""
    rows: Rows = {}
    share = max(1, count // PARTS)
    for done in range(share, count + 1, share):
        objects = max(once() for _ in range(share))
        gc.collect()
        rows[f"after {done:,} {name}"] = {
            "resident MB": psutil.Process().memory_info().rss / 2**20,
            "most GL objects": objects,
            "Python objects": len(gc.get_objects()),
        }
    return rows


def run(n: int) -> Rows:
    def frame() -> int:
        churn.step()
        return _gl_objects(app)

    def visit() -> int:
        with _open() as app:
            Churn(app).step()
        return _gl_objects(app)

    with _open() as app:
        churn = Churn(app)
        rows = _repeat("frames", 10 * n, frame)
    return rows | _repeat("apps", 3 * n // 100, visit)
