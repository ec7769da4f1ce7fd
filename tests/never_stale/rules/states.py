"""View states, both views' and pinned, time series, and layers."""

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.meshes import MESHES, RINGS

PLANES = (((0, 0, 0.1), (0, 0, 1)), ((0.1, 0, 0), (1, 0.3, 1)), ((0, 0.1, 0), (0, 1, 0.5)))
STATE = {"mode": ("3d", "3d", "slice"), "time": (0, 1, 2), "plane": (None, *PLANES)}
NAMES = (("a",), ("b",), ("a", "b"))
SERIES = {"steps": ([MESHES, MESHES], [RINGS, MESHES, MESHES]), "state_memory": (None, 0, 1)}


def series(steps, state_memory):
    mesh = eg.Mesh.series(steps)
    mesh.state_memory = state_memory
    return mesh


def layers(names):
    return eg.Layers(*names)


class States(Machine):
    kinds = (
        Kind(eg.ViewState, STATE, on_views=True),
        Kind(eg.ViewState, STATE),
        Kind(series, SERIES, chance=0.25, slot="Mesh"),
        Kind(layers, {}, values=lambda pick: {"names": pick(NAMES)}, chance=0.3),
    )

    @edit(weight=3)
    def change_the_state_of_a_view(self):
        name, values = self.pick(STATE.items())
        self.assign(self.pick(self.eyes).held["ViewState"], name, self.pick(values))

    @edit(weight=2)
    def choose_the_layers_of_a_view(self):
        self.set_on_a_view("layers", self.pick([None, *NAMES]))

    @edit(weight=0.5)
    def change_the_state_memory(self):
        self.app.cache.state_memory = self.pick([0, 1, 8])
