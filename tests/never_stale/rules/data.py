"""Volumes, overlays and their palettes."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, assigned_to
from tests.never_stale.rules.materials import TEXTURES
from tests.never_stale.rules.meshes import SHEETS

NOISE = np.random.default_rng(1).uniform(-1, 2, (4, 4, 4, 3))
GAPS = np.where(NOISE < 0, np.nan, NOISE)
FAR = 1.7e9  # Where float32 steps by 128.
LEVELS = (0, 5, FAR + 1, np.nan, np.inf)
PALETTE = {
    "colors": (
        "viridis",
        ("red", "#00ff0080", "blue"),
        ((0, "red"), (0.2, "navy"), (1, "white")),
    ),
    "range": (None, (0, 1), (2, -1), (FAR - 1, FAR + 2)),
    "centered": (False, True),
    "threshold": (None, 0.4, FAR + 0.4),
}
PALETTES = Kind(eg.Palette, PALETTE, make=assigned_to(eg.Palette))
LABELS = {"colors": ({0: "red", 1: "white"}, {1: "red", int(FAR): "lime"})}
LABELS |= {"threshold": PALETTE["threshold"], "range": PALETTE["range"]}
EITHER = (PALETTES, Kind(eg.Palette, LABELS, make=assigned_to(lambda: eg.Palette.labels(["red"]))))
AFFINE = np.array([(0.3, 0, 0, -0.45), (0, 0.3, 0, -0.45), (0, 0, 0.3, -0.45)])
VOLUME = {
    "voxels": (NOISE, NOISE[..., 0], NOISE[1:, :, :, 1] > 0, GAPS, FAR + NOISE, FAR + GAPS[..., 0]),
    "affine": (AFFINE, AFFINE[::-1] * 1.5),
    "palette": EITHER,
    "filter": ("linear", "nearest"),
    "rendering": ("composite", "maximum", "isosurface"),
    "level": (None, 0.7, FAR + 0.5),
    "density": (0.2, 0.7),
}
VOLUMES = Kind(eg.Volume, VOLUME, chance=0.15, slot="Mesh")

LAYER = {"mode": ("replace", "modulate", "blend", "add", "decal"), "rate": (1, 0.5)}
COLORED = LAYER | {"palette": EITHER}
VALUES = (NOISE[0, 0, :, 0], NOISE[0, 1].T, np.array([0, 1, np.nan, 2]), FAR + GAPS[0, 1].T)
AT_VERTICES = Kind(eg.Overlay, COLORED | {"values": VALUES})
SAMPLED = Kind(eg.Overlay, COLORED | {"values": (VOLUMES,), "local": (False, True)})
MAPPED = Kind(eg.Overlay, LAYER | {"values": (TEXTURES,)})


def stacks(*choices, **options):
    return Kind(eg.Overlays, {"layers": choices}, make=assigned_to(eg.Overlays), **options)


ON_SHEETS = stacks([AT_VERTICES], [AT_VERTICES], [MAPPED, AT_VERTICES], [])
OUTLINES = {"mesh": (SHEETS,), "labels": ((0, 1, 1, 0), (0, 1, 2, 2)), "regions": (None, (1,))}
OUTLINES |= {"color": ("red", "blue"), "width": (1, 3), "smooth": (True, False)}


class Data(Machine):
    kinds = (
        Kind(eg.Painted, {"source": (SHEETS,), "overlays": (ON_SHEETS,)}, chance=0.4, slot="Mesh"),
        Kind(eg.RegionOutlines, OUTLINES, chance=0.1, slot="Mesh"),
        VOLUMES,
        stacks([SAMPLED], [], chance=0.15),
    )

    @edit(weight=8)
    def edit_voxels(self):
        if volumes := [spec for spec in self.held() if self.kind_of[spec] is VOLUMES]:
            spec = self.pick(volumes)
            time = (self.pick([0, 1]),) if spec.values["voxels"].ndim == 4 else ()
            region = np.s_[:2, 1:, :]
            editing = self.real(spec).edit(region, time=sum(time))
            level = 1 if spec.values["voxels"].dtype == bool else self.pick(LEVELS)
            self.paint(spec, "voxels", region + time, level, editing)

    @edit(weight=8)
    def edit_values(self):
        if overlays := [spec for spec in self.held() if self.kind_of[spec] is AT_VERTICES]:
            spec = self.pick(overlays)
            time = (self.pick([0, 1]),) if spec.values["values"].ndim == 2 else ()
            editing = self.real(spec).edit(slice(1, 3), time=sum(time))
            self.paint(spec, "values", (*time, slice(1, 3)), self.pick(LEVELS), editing)


COLOR_VOXELS = {"voxels": (NOISE, GAPS[..., [0, 1, 2, 0]], np.stack([NOISE, -NOISE], 3))}
GASES = {
    "voxels": (NOISE[..., 0], NOISE[..., 1]),
    "affine": VOLUME["affine"],
    "density": (0.2, 0.7),
}


def colored(**values):
    return eg.Volume(rgb=True, **values)


class Media(Machine):
    """Volumes among each other and among translucent meshes, with few programs to compile."""

    kinds = (
        Kind(
            eg.Volume, GASES | {"rendering": ("composite", "isosurface")}, chance=0.4, slot="Mesh"
        ),
        Kind(eg.Volume, GASES | COLOR_VOXELS, colored, chance=0.15, slot="Mesh"),
        Kind(eg.Material, {"color": ("#ff000080", "#00ffffc0")}, chance=0.6),
    )
