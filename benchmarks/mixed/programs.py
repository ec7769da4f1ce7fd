"""The programs, the seeded inputs that every library is given, and how a frame is timed."""

from __future__ import annotations

import importlib
import os
import time
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from benchmarks import scenes, timing
from benchmarks.scenes import Pixels

SIZE, DT = (640, 360), 1 / 60
SENSOR_SIZE, SENSOR_EYE, SENSORS_SHOWN = (84, 84), (2.0, -2.0, 2.0), 8
LIMBS, LIMB_RADIUS, LIMB_LENGTH = 13, 0.08, 0.4  # Capsules along Z, without their caps.
# Frames are counted, since in a long run things would drift out of view and clips would end.
WARM_UP, ROUNDS, TURN = 35, 5, 5
FRAMES = WARM_UP + ROUNDS * TURN

Frames = Generator[None, int, None]  # It builds its scene, and is then sent each frame's number.


class Program(NamedTuple):
    count: int  # At the default `n`.
    peer: str = "panda3d"
    against: str = ""  # The peer's program, if that is another one.
    draws: bool = True
    warm_up: int = 2  # Frames that it gets however slow they are.


PROGRAMS = {
    "town": Program(3000),
    "chunks": Program(2000),
    "counters": Program(1000),
    "bars": Program(1000),
    "bars_batch": Program(1000, "arcade", against="bars"),
    "units": Program(1000),
    "torches": Program(200, warm_up=WARM_UP),  # The emitters must fill.
    "props": Program(1000),
    "panes": Program(2000),
    "ray": Program(50_000, draws=False),
    "lamps": Program(1000, against="town"),
    "robots": Program(256, "mujoco"),
}


class Stage:
    """One library's empty window. Each program is a method from a count to `Frames`."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def finish(self) -> None:
        """Return only once the GPU has drawn the frame."""
        raise NotImplementedError

    def image(self) -> Pixels:
        """The last frame as RGB, top row first."""
        raise NotImplementedError

    def points(self, count: int, reach: float = 20) -> list[list[float]]:
        return self.rng.uniform(-reach, reach, (count, 3)).tolist()

    def places(self, count: int) -> list[list[float]]:
        """In pixels, from the centre of the window."""
        return (self.rng.uniform(-1, 1, (count, 3)) * (310, 170, 0)).tolist()

    def rock(self, *, fine: bool = False) -> scenes.Mesh:
        """A shape of its own, of 54 vertices, or of 527."""
        return scenes.ellipsoid(self.rng.uniform(0.3, 0.8, 3), *((31, 17) if fine else (9, 6)))

    def noise(self, side: int) -> Pixels:
        colors = self.rng.integers(256, size=(side, side, 3), dtype=np.uint8)
        return np.pad(colors, ((0, 0), (0, 0), (0, 1)), constant_values=255)


def eye(frame: int) -> tuple[float, float, float]:
    return 10 * float(np.sin(frame / 50)), 10, 75


def limb_poses(robots: int, frame: int) -> tuple[Any, Any]:
    """A position and an xyzw quaternion for each limb, robot by robot. Z is up."""
    angles = np.arange(robots * LIMBS) + frame / 20
    sin, cos, zero = np.sin(angles), np.cos(angles), np.zeros_like(angles)
    positions = np.column_stack([0.6 * cos, 0.6 * sin, zero + 0.5])
    return positions, np.column_stack([sin, zero, zero, cos])


class Case:
    """A library's program, set up and warm."""

    def __init__(self, library: str, name: str, n: int) -> None:
        program, stage = PROGRAMS[name], importlib.import_module(f"{__package__}.{library}").Stage
        self._drawn = program.draws and "GALLIUM_NOOP" not in os.environ
        start = time.perf_counter()
        self.stage, self.frames = stage(), 0
        self._program = getattr(self.stage, name)(max(1, program.count * n // scenes.DEFAULT_N))
        next(self._program)
        spent = sum(self.frame() for _ in range(program.warm_up))
        while self.frames < WARM_UP and spent < 1000:
            spent += self.frame()
        self.setup_s = time.perf_counter() - start

    def frame(self) -> float:
        """Milliseconds for the next frame: until it is finished, or else of CPU time."""
        clock = time.perf_counter if self._drawn else time.process_time
        start = clock()
        self._program.send(self.frames)
        if self._drawn:
            self.stage.finish()
        self.frames += 1
        return 1000 * (clock() - start)

    def turn(self, seconds: float) -> float:
        return timing.turn(self.frame, seconds, most=TURN)

    def picture(self) -> Pixels:
        return self.stage.image() if self._drawn else np.zeros((1, 1, 3), np.uint8)
