"""Materials and textures."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.placement import COLORS

MATERIAL = {
    "color": COLORS,
    "lit": (True, False),
    "double_sided": (True, False),
    "alpha_mode": ("auto", "opaque", "blend"),
    "point_size": (3, 8),
    "depth_offset": (0, 0, 2),
}
NOISE = np.random.default_rng(0).integers(0, 256, (300, 300, 4), np.uint8)
SOLID = NOISE | np.uint8([0, 0, 0, 255])  # Too large to be shared, so it is edited in place.
TEXTURE = {
    "pixels": (NOISE[:2, :2, :3], NOISE[:2, :2], NOISE[:5, :3, 0], NOISE[..., :3], NOISE, SOLID),
    "filter": ("nearest", "linear"),
    "wrap": ("auto", "repeat", "clamp", "mirror"),
    "anisotropy": (None, 1),
}
TEXTURES = Kind(eg.Texture, TEXTURE, chance=0.3)
MATERIALS = Kind(eg.Material, MATERIAL, chance=0.8)


class Materials(Machine):
    kinds = (MATERIALS, TEXTURES)

    @edit()
    def map_a_material(self):
        if materials := self.in_use(eg.Material):
            spec, texture = self.pick(materials), self.some(self.kind(eg.Texture))
            if spec.values.get("textures") and self.coin():
                self.assign(spec, "textures", {})
            else:
                spec.values["textures"] = spec.values.get("textures", {}) | {"color": texture}
                self.real(spec).textures["color"] = self.real(texture)

    @edit(weight=2)
    def paint_a_texture(self):
        spec = self.some(self.kind(eg.Texture))
        if self.coin():
            self.put(self.pick(self.things), spec)
            self.pause("step")
        region = np.s_[: len(spec.values["pixels"]) // 2, 1:]
        self.paint(spec, "pixels", region, self.pick([255, 90]), self.real(spec).edit(region))

    @edit(weight=2)
    def cut_a_hole_in_a_texture(self):
        spec = self.some(self.kind(eg.Texture))
        self.assign(spec, "pixels", SOLID)
        self.put(self.pick(self.things), spec)
        self.pause("step")
        region = np.s_[:, 100:]
        self.paint(spec, "pixels", region, 0, self.real(spec).edit(region))
