"""Round points, spheres and tubes, and sizes in the world's units."""

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind
from tests.never_stale.rules.placement import COLORS

SHAPES = {
    "point_shape": ("sphere", "round"),
    "line_shape": ("tube",),
    "world_size": (0.3, 0.4, 3),
}


class Points(Machine):
    kinds = (Kind(eg.Material, {"color": COLORS} | SHAPES, chance=0.9),)
