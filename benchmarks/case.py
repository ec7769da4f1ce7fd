"""A case is one row on one workload: what a row implements, and how its frames are timed."""

from __future__ import annotations

import importlib
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks import pictures, scenes, timing
from benchmarks.scenes import Floats, Pixels, Scene

WARM_UP_FRAMES = 2
Point = Sequence[float]


class Peer:
    """One way to draw a `Scene` with one library. Only what its workloads call need exist."""

    takes_arrays = False  # If true, moves go to `move_all`; if not, to `move`.
    encodes_srgb = False  # If true, it shades in linear space and encodes the result.

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def move(self, ids: list[int], positions: list[Point]) -> None:
        raise NotImplementedError

    def move_all(self, positions: Floats) -> None:
        raise NotImplementedError

    def respawn(self, ids: list[int], positions: list[Point]) -> None:
        """Destroy each object and create a new one of the same colour."""
        raise NotImplementedError

    def draw(self, eye: Floats) -> None:
        """Draw a frame and return only once the GPU has finished it."""
        raise NotImplementedError

    def image(self) -> Pixels:
        """The last frame as RGB, top row first."""
        raise NotImplementedError

    def sense(self, eyes: list[Floats]) -> tuple[Sequence[Any], Sequence[Any]]:
        """One RGB array and one linear depth array per camera."""
        raise NotImplementedError

    def close(self) -> None:
        """Free the GL context. Only the rows that the tests run in their own process need to."""


class Case:
    """A peer, set up and warm. `target` is `module:Class` within `benchmarks.peers`."""

    def __init__(self, target: str, workload: str, n: int) -> None:
        scene = scenes.build(workload, n)
        module, name = target.split(":")
        peer_class = getattr(importlib.import_module(f"benchmarks.peers.{module}"), name)
        start = time.perf_counter()
        self.peer: Peer = peer_class(scene)
        self.frames = 0
        for _ in range(1 if workload == "first_image" else WARM_UP_FRAMES):
            self.frame()
        self.setup_s = time.perf_counter() - start

    def frame(self) -> float:
        """Milliseconds for the next frame. Its inputs are made before the clock starts."""
        peer, scene = self.peer, self.peer.scene
        eyes = scene.eyes(self.frames)
        ids, positions = scene.changes(self.frames)
        whole = len(ids) == len(scene) and (peer.takes_arrays or scene.workload in scenes.IN_BULK)
        id_list: list[int] = [] if whole else ids.tolist()
        points: list[Point] = [] if whole else [tuple(row) for row in positions.tolist()]
        self.frames += 1

        start = time.perf_counter()
        if scene.workload == "churn":
            peer.respawn(id_list, points)
        elif whole:
            peer.move_all(positions)
        elif id_list:
            peer.move(id_list, points)
        if scene.workload == "sensor":
            peer.sense(eyes)
        else:
            peer.draw(eyes[0])
        return 1000 * (time.perf_counter() - start)

    def turn(self, seconds: float) -> float:
        return timing.turn(self.frame, seconds)

    def picture(self) -> Pixels:
        """What was drawn, in the floor's levels; for `sensor`, each colour above its depth."""
        peer = self.peer
        levels = pictures.decode if peer.encodes_srgb else np.asarray
        if peer.scene.workload != "sensor":
            return levels(peer.image())
        colors, depths = peer.sense(peer.scene.eyes(0))
        depth = np.hstack(depths)
        grey = np.where((depth > 0) & (depth < 0.99 * scenes.FAR), 400 - 2.5 * depth, 0)
        grey = grey.clip(0, 255).astype(np.uint8)
        return np.vstack([levels(np.hstack(colors)), np.dstack([grey] * 3)])
