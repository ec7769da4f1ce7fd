"""Lights, which need no rule of their own."""

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind

LIGHT = {"color": ("white", "orange"), "intensity": (0.6, 0.2, 0)}


class Lights(Machine):
    kinds = (
        Kind(eg.DirectionalLight, LIGHT | {"direction": ((0, 0, -1), (1, -1, -1))}, chance=0.15),
        Kind(eg.AmbientLight, LIGHT),
        Kind(eg.HemisphereLight, LIGHT | {"ground": ("black", "green")}),
    )
