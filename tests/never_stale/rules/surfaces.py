"""Drawing modes, physical materials with their channels, and tables of materials."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, Thing
from tests.never_stale.rules.lights import Shadows, wall
from tests.never_stale.rules.materials import MATERIALS, SOLID, TEXTURES
from tests.never_stale.rules.meshes import CORNERS, FACES, UVS, ring
from tests.never_stale.rules.placement import COLORS
from tests.never_stale.rules.states import PLANES

MODES = {
    "flat": (True, False),
    "wireframe": (True, False),
    "edges": ("black", "#00ffff80", None),
    "outline": ("yellow", None),
    "clip_planes": (PLANES[1:2], PLANES[2:], PLANES[1:], ()),
    "alpha_mode": ("mask", "additive", "oit"),
    "casts_shadows": (False, True),
}
SIZES = {"line_width": (1.5, 4), "outline_width": (2, 3), "alpha_cutoff": (0.5, 0.2)}
FACTORS = {"metallic": (0, 1, None), "roughness": (0.3, 0.8), "emissive": (None, "#402000")}
CHANNELS = ("normal", "metallic_roughness", "occlusion", "emissive")
MAPS = {
    "textures": ({}, *({"color": TEXTURES, channel: TEXTURES} for channel in CHANNELS)),
    "mappings": ({}, {"color": eg.UVMapping(scale=2)}, {"color": eg.UVMapping(second=True)}),
    "normal_scale": (1, 0.3),
    "occlusion_strength": (1, 0.3),
    "emissive_strength": (1, 3),
}
TWO_FACES = {
    "face_materials": ((0, 1), (1, 0), (1, 1), None),
    "uvs2": (UVS[::-1], UVS / 2),
    "tangents": (None, np.tile((1, 0, 0, 1), (4, 1)), np.tile((0, 1, 0, -1), (4, 1))),
}


def two_faces(**values):
    return eg.Mesh(CORNERS, FACES[0], uvs=UVS, **values)


STYLED = Kind(eg.Material, {"color": COLORS} | SIZES, options=MODES, chance=0.7)
PHYSICAL = Kind(eg.Material, {"color": COLORS} | FACTORS | MAPS, chance=0.6)
TABLE = {"materials": ([MATERIALS, MATERIALS], [PHYSICAL, MATERIALS, MATERIALS])}


class Modes(Machine):
    kinds = (STYLED, Kind(ring, {}, chance=0.3, slot="Mesh"))


class Physical(Machine):
    kinds = (
        PHYSICAL,
        Kind(eg.MaterialTable, TABLE, chance=0.25),
        Kind(two_faces, TWO_FACES, chance=0.6, slot="Mesh"),
    )


def leaf():
    mesh = eg.Mesh.quad(1.5)
    mesh.positions = mesh.positions + np.float32([0, 0, 0.1])
    return mesh


class CutOuts(Shadows):
    """Alpha comes and goes in the texture of something whose shadow is in plain sight."""

    kinds = (TEXTURES,)

    @edit(weight=30)
    def cut_or_mend_a_caster(self):
        texture = self.new(TEXTURES)
        texture.values["pixels"] = SOLID
        sun = self.new(Shadows.kinds[0])
        sun.values |= {"shadows": True, "intensity": 0.6, "direction": (1, -1, -1)}
        leaves, behind = (self.new(Kind(make, {}, slot="Mesh")) for make in (leaf, wall))
        for specs in [(leaves, texture), (behind, sun)]:
            held = {self.kind_of[spec].slot: spec for spec in specs}
            self.things.append(Thing(self.world.spawn(*self.real(list(specs))), held))
        region = np.s_[:, 100:]
        for value in self.pick([(0,), (0, 255)]):
            self.pause("step")
            self.paint(texture, "pixels", region, value, self.real(texture).edit(region))
