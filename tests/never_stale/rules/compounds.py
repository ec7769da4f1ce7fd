"""Drawables that delegate to others, a user's own, and levels of detail."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind
from tests.never_stale.rules.materials import MATERIALS, TEXTURES
from tests.never_stale.rules.meshes import MESHES, RINGS, SHEETS
from tests.never_stale.rules.states import PLANES


class Drifting(eg.Drawable):
    """A copy of a mesh that moves with time, beside a drawable that it only borrows."""

    depends_on = ("time",)

    def __init__(self, source, speed, borrowed):
        self.source, self.speed, self.borrowed = source, speed, borrowed

    def build(self, state):
        shift = np.array((1, 0, 0.3)) * self.speed * (1 + state.time)
        moved = eg.Mesh(self.source.positions + shift, self.source.faces)
        return [moved, self.borrowed] if self.borrowed else moved


def compound(children):
    return eg.Compound(*children)


def lod(levels):
    return eg.Lod(*levels)


PAINTED = {"source": (MESHES,), "material": (None, MATERIALS), "texture": (None, TEXTURES)}
PAINTINGS = Kind(eg.Painted, PAINTED, chance=0.15, slot="Mesh")
DRIFTING = {"source": (SHEETS,), "speed": (0.1, -0.3), "borrowed": (None, RINGS)}
LEVELS = ([[MESHES, 18], [RINGS, 0]], [[RINGS, 25], [MESHES, 12]], [[PAINTINGS, 15], [SHEETS, 5]])


class Compounds(Machine):
    kinds = (
        PAINTINGS,
        Kind(compound, {"children": ([MESHES, RINGS], [RINGS, PAINTINGS], [])}, slot="Mesh"),
        Kind(eg.Slice, {"source": (MESHES, RINGS), "plane": (None, *PLANES)}, slot="Mesh"),
        Kind(Drifting, DRIFTING, chance=0.2, slot="Mesh"),
        Kind(lod, {"levels": LEVELS}, chance=0.2, slot="Mesh"),
    )
