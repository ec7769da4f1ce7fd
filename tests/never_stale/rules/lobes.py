"""Glass, and the further lobes of physical materials."""

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind
from tests.never_stale.rules.materials import TEXTURES
from tests.never_stale.rules.placement import COLORS

GLASS = {
    "transmission": (1, 0.7, 0.3, None),
    "roughness": (0, 0.4),
    "thickness": (None, 0.5, 1),
    "attenuation_color": ("white", "teal"),
    "attenuation_distance": (0.5, None),
}
# Each lobe is always on, or there would be too many programs to compile.
LAYERS = {
    "ior": (1.2, 2.4),
    "specular": (0.3, 1),
    "specular_color": (None, "gold"),
    "specular_color_strength": (1, 4),
    "anisotropy": (0.2, 0.9),
    "anisotropy_rotation": (0, 60),
    "iridescence": (0.3, 1),
    "iridescence_ior": (1.3, 2),
    "iridescence_thickness": (250, 400),
    "iridescence_thickness_min": (0, 200),
    "sheen": ("navy", "pink"),
    "sheen_roughness": (None, 0.8),
    "clearcoat": (0.3, 1),
    "clearcoat_roughness": (None, 0.5),
    "clearcoat_normal_scale": (1, 0.2),
    "textures": ({}, {"iridescence_thickness": TEXTURES, "clearcoat_normal": TEXTURES}),
}


class Glass(Machine):
    kinds = (Kind(eg.Material, {"color": COLORS} | GLASS, chance=0.7),)


class Lobes(Machine):
    kinds = (Kind(eg.Material, {"color": COLORS} | LAYERS, chance=0.7),)
