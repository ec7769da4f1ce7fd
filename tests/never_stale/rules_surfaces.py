"""Drawing modes, physical materials with their channels, and tables of materials."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind
from tests.never_stale.rules_materials import MATERIALS, TEXTURES
from tests.never_stale.rules_meshes import CORNERS, FACES, UVS, ring
from tests.never_stale.rules_placement import COLORS
from tests.never_stale.rules_states import PLANES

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
