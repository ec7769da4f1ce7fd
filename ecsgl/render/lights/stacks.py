"""Stacks: the lights of one class, as one light whose fields are arrays."""

from __future__ import annotations

from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np

from ecsgl.components.light.lights import Light
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import to_linear
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows

EMITTED = ("color", "ground")  # The uniforms that are a field of that name, times the intensity.
_FIELDS = (*EMITTED, "shadows", "direction", "range", "angle", "inner_angle")


class LightStack:
    """Lights of a class that `_stacks`. `light` stands for the `chosen`, which lie along the end
    of its arrays: those that cast no shadows, and need not be turned upright."""

    def __init__(self, slots: Rows, lights: list[Light], *, turns: bool) -> None:
        cls, self._lights, self._turns = type(lights[0]), lights, turns
        fields = (getattr(cls, name, None) for name in _FIELDS)
        self._fields = [field for field in fields if isinstance(field, Setting)]
        self._values = values = self._read()
        self.chosen = ~(np.array(values["shadows"]) | np.array(values["turned"]))
        self.slots, self.light = slots[self.chosen], cls.__new__(cls)
        for field in self._fields:
            vars(self.light)[field.name] = field.stacked(values[field.name])[self.chosen].T
        self._linear: dict[str, Floats] = {}
        self._gather_intensities()

    def follow(self) -> bool:
        """Take on their intensities. False if more than those has changed."""
        if follows := self._read() == self._values:
            self._gather_intensities()
        return follows

    def emitted(self, name: str) -> Floats:
        if name not in self._linear:
            self._linear[name] = to_linear(getattr(self.light, name)[:3])
        return self.light.intensity * self._linear[name]

    def _read(self) -> dict[str, Any]:
        turned = self._turns and list(map(bool, map(attrgetter("upright"), self._lights)))
        return {"turned": turned} | {one.name: one.values(self._lights) for one in self._fields}

    def _gather_intensities(self) -> None:
        vars(self.light)["intensity"] = type(self.light).intensity.gather(self._lights)[self.chosen]


def stacks_of(slots: Rows, lights: list[Light], *, turns: bool) -> tuple[list[LightStack], Rows]:
    """One for each class, and the slots that are left."""
    types: list[type[Light]] = list(map(type, lights))
    singly, stacks = np.ones(len(slots), bool), []
    for cls in dict.fromkeys(types):
        if cls._stacks:
            own = np.fromiter(map(id, types), np.intp) == id(cls)
            stacks.append(LightStack(slots[own], list(compress(lights, own.tolist())), turns=turns))
            singly[own] = ~stacks[-1].chosen
    return stacks, slots[singly]
