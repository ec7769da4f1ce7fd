"""A soak: memory and GL objects through many frames of churn, and many apps opened and closed."""

from __future__ import annotations

import gc
from collections import defaultdict, deque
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

    FEWEST_FRAMES = 1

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


class Game:
    """The same with physics, sound, widgets, panels, particles, saves and each of the passes."""

    FEWEST_FRAMES = 8  # That start every plugin.

    def __init__(self, app: eg.App) -> None:
        self._app, self._rng, self._frame = app, np.random.default_rng(0), 0
        self._lasting: dict[str, deque[int]] = defaultdict(deque)
        world = app.world
        self._floor = world.spawn(eg.Mesh.plane(20), eg.Transform((0, -1, 0)), eg.Collider())
        self._menu = world.spawn(eg.Stack(size=(0, 40)), eg.Hud("right"), eg.Unsaved())
        app.view.look_at((0, 1, 8))

    def step(self) -> None:
        app, rng, frame = self._app, self._rng, self._frame
        place = eg.Transform(rng.uniform(-1, 1, 3))
        match frame % 10:
            case 0:
                self._spawn("crate", place, eg.Mesh.cube(rng.uniform(0.3, 1)), *self._body())
            case 1:
                joint = (eg.Hinge, eg.Spring)[rng.integers(2)](self._floor)
                self._spawn("jointed", place, eg.Mesh.cube(0.3), joint, *self._body())
            case 2:
                self._spawn("walker", place, eg.Mesh.cube(0.5), eg.Character(rng.uniform(-1, 1, 3)))
            case 3:
                self._spawn("speaker", place, eg.Speaker(self._sound()))
                app.audio.play(self._sound())
            case 4:
                widget = (eg.Button, eg.Toggle, eg.TextField)[rng.integers(3)](f"{frame % 1000}")
                self._spawn("widget", widget, eg.Parent(self._menu))
            case 5:
                app.input.move(*rng.uniform(0, SIZE))
                (app.input.press, app.input.release)[frame // 10 % 2]("mouse_left")
            case 6:
                app.panel("Panel", position=(0, 0)).tune(place, "scale").plot("x", rng.random)
            case 7:
                self._spawn("sparks", place, eg.Mesh.quad(0.1), eg.Emitter(50))
                app.tween(place, 0.2, y=2)
            case 8 if frame % 100 == 98:
                app.world.restore(app.world.snapshot())
            case 9 if frame % 200 == 199:
                self._change_passes(frame // 200 % 8)
        self._frame += 1
        app.step(1 / 60)

    def _change_passes(self, turn: int) -> None:
        view = self._app.view
        view.effects = [[eg.AmbientOcclusion()], [eg.EyeDome(), eg.Bloom()], []][min(turn, 2)]
        view.camera.distortion = (-0.2, 0, 0, 0) if turn == 2 else None
        scenery = {
            3: [eg.Sky(self._rng.uniform(10, 60), shadow_size=64)],
            4: [eg.Mesh.cube(), eg.Material(transmission=1, roughness=0.3)],
            5: [eg.Circle(9), eg.Light2D(radius=20)],
            6: [eg.Volume(self._rng.random((4, 4, 4)))],
        }
        self._spawn("scenery", eg.Transform(), *scenery.get(turn, ()), most=1)
        if turn == 7:
            self._app.window.read(refine=2)
            self._app.window.annotations()

    def _spawn(self, kind: str, *components: object, most: int = 3) -> None:
        own = self._lasting[kind]
        own.append(self._app.world.spawn(*components))
        if len(own) > most:
            self._app.world.despawn(own.popleft())

    def _body(self) -> tuple[eg.RigidBody, eg.Collider]:
        return eg.RigidBody(velocity=self._rng.uniform(-2, 2, 3)), eg.Collider()

    def _sound(self) -> eg.Sound:
        return eg.Sound(self._rng.uniform(-0.1, 0.1, 4000))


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


def _soak(scene: type[Churn | Game], label: str, frames: int, apps: int) -> Rows:
    def frame() -> int:
        lasting.step()
        return _gl_objects(app)

    def visit() -> int:
        with _open() as app:
            brief = scene(app)
            for _ in range(scene.FEWEST_FRAMES):
                brief.step()
        return _gl_objects(app)

    with _open() as app:
        lasting = scene(app)
        rows = _repeat(f"frames{label}", frames, frame)
    return rows | _repeat(f"apps{label}", apps, visit)


def run(n: int) -> Rows:
    return _soak(Churn, "", 10 * n, 3 * n // 100) | _soak(Game, " of a game", 4 * n // 5, n // 200)
