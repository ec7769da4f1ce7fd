"""One group as one view draws it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ecsgl.components.drawable import resolve
from ecsgl.components.view_state import Plane, State
from ecsgl.core import maths
from ecsgl.gpu.draws import Draw
from ecsgl.shaders.key import LightKind
from ecsgl.systems.bins import Bin
from ecsgl.systems.holdings import Holdings
from ecsgl.systems.recipes import Recipe, recipes
from ecsgl.systems.resources import Resources
from ecsgl.systems.scene import Scene


class Group(NamedTuple):
    """A bin's entities; or if it depends on the plane, those that have it in one place."""

    bin: Bin
    plane: Plane | None = None  # In the entities' own space, if that is not the world's.

    def state(self, view_state: State) -> State:
        state = self.bin.state or view_state
        return state._replace(plane=self.plane) if self.plane else state


class Setup(NamedTuple):
    """What a batch is made for."""

    state: State
    lights: tuple[LightKind, ...]
    sink: int  # How many sliced groups lie over this one.


class Batch:
    """It remembers what it was made from, and is remade if any of that changes.

    Remaking costs little: whatever has not changed is a hit in the cache.
    """

    def __init__(self, scene: Scene, resources: Resources, bin: Bin, setup: Setup) -> None:
        self._device, self._setup = resources.device, setup
        self._held = held = Holdings(resources, scene.materials)
        self._draws: dict[str, list[Draw]] = {}
        self.recipes: list[Recipe] = []
        self.pieces, held.fields = resolve(
            bin.drawable,
            setup.state,
            overlays=bin.overlays,
            memory=resources.cache.state_memory,
            views=len(scene.links["camera"]) + len(scene.links["state"]),
        )
        held.follow(bin.drawable)
        if bin.overlays is not None:
            held.follow(bin.overlays)
        try:
            for index, piece in enumerate(self.pieces):
                self.recipes += recipes(held, bin, piece, index, setup.sink)
        except BaseException:
            self.release()
            raise

    @property
    def box(self) -> maths.Box | None:
        return maths.union([piece.mesh.bounds for piece in self.pieces])

    @property
    def is_section(self) -> bool:
        return all(key.volume == "section" for key, _ in self.recipes)

    def is_current(self, setup: Setup) -> bool:
        old = self._setup
        return self._held.is_current() and (
            setup == old
            or (
                all(getattr(setup.state, f) == getattr(old.state, f) for f in self._held.fields)
                and (setup.lights == old.lights or not any(key.lit for key, _ in self.recipes))
                and (setup.sink == old.sink or not any(key.volume for key, _ in self.recipes))
            )
        )

    def draws(self, output: str) -> list[Draw]:
        """A draw for each recipe. Those of an output are made when it is first asked for."""
        if output not in self._draws:
            keys = [
                replace(key, output=output, lights=self._setup.lights) for key, _ in self.recipes
            ]
            programs = list(map(self._held.program, keys))
            self._draws[output] = [
                Draw(self._device, program, inputs)
                for program, (_, inputs) in zip(programs, self.recipes, strict=True)
            ]
        return self._draws[output]

    def release(self) -> None:
        for draws in self._draws.values():
            for draw in draws:
                draw.release()
        self._draws = {}
        self._held.release()
