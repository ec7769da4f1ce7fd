"""The lights of one view: the kinds, which go into program keys, and the block of numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ecsgl.components.hierarchy import Layers
from ecsgl.components.lights import DEFAULT_RIG, Light
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.maths import Floats
from ecsgl.shaders.key import LightKind
from ecsgl.systems.lens import Lens
from ecsgl.systems.scene import Scene

MAX_VECTORS = 1024  # The 16 KiB that every driver allows a uniform block.


class Lighting:
    def __init__(self) -> None:
        self.kinds: tuple[LightKind, ...] = ()
        self.block = np.zeros((0, 4), np.float32)
        self._inputs: object = None
        self._on_camera = True  # Whether the default rig is in use.

    def update(self, scene: Scene, lens: Lens, layers: Layers | None) -> None:
        links = scene.links["light"]
        inputs = (scene.epochs.lights, links.departures, layers)
        if (inputs, self._on_camera and lens.axes) == self._inputs:
            return
        slots = scene.in_layers(links.users_of(links.numbers()), layers)
        self._on_camera = not len(slots)
        if self._on_camera:
            pose = lens.pose
            self._pack((light, pose) for light in DEFAULT_RIG)
        else:
            slots = slots[~scene.hidden[slots] & np.isfinite(scene.matrix[slots]).all(axis=(1, 2))]
            slots = slots[scene.store.entity_at[slots].argsort()]
            self._pack((one, scene.matrix[s]) for s in slots for one in links.at(s).members)
        self._inputs = inputs, self._on_camera and lens.axes

    def _pack(self, lights: Iterable[tuple[Light, Floats]]) -> None:
        by_kind: dict[tuple[str, str, tuple[tuple[str, int], ...]], list[list[float]]]
        by_kind = defaultdict(list)
        for light, pose in lights:
            name = type(light).__name__
            values = {
                k: _floats(f"{name}'s uniform {k!r}", v) for k, v in light.uniforms(pose).items()
            }
            fields = tuple((field, len(value)) for field, value in values.items())
            padded = [number for value in values.values() for number in (*value, 0, 0, 0)[:4]]
            by_kind[name, light.glsl, fields].append(padded)
        kinds, numbers = [], []
        for description, members in sorted(by_kind.items()):
            kind = LightKind(*description, LightKind.capacity_for(len(members)))
            own = [len(members), 0, 0, 0, *(number for member in members for number in member)]
            kinds.append(kind)
            numbers += own + [0] * (4 * kind.size - len(own))
        if len(numbers) > 4 * MAX_VECTORS:
            counts = ", ".join(f"{len(members)} of {key[0]}" for key, members in by_kind.items())
            raise BadValueError(f"One view has too many lights: {counts}. Hide or despawn some.")
        self.kinds, self.block = tuple(kinds), np.array(numbers, np.float32)


def _floats(label: str, value: object) -> list[float]:
    values: list[float] = checks.numbers(label, value).ravel().tolist()
    if not 1 <= len(values) <= 4:
        raise BadValueError(f"{label} must be 1 to 4 numbers, not {len(values)}.")
    return values
