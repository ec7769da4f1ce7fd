"""Lights, which need no rule of their own."""

import ecsgl as eg
from tests.never_stale.machine import Machine
from tests.never_stale.model import Kind, one_of

LIGHT = {"color": one_of("white", "orange"), "intensity": one_of(0.6, 0.2, 0)}


class Lights(Machine):
    kinds = (
        Kind(eg.DirectionalLight, LIGHT | {"direction": one_of((0, 0, -1), (1, -1, -1))}),
        Kind(eg.AmbientLight, LIGHT),
        Kind(eg.HemisphereLight, LIGHT | {"ground": one_of("black", "green")}),
    )
