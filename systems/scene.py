"""What the systems know of a world between frames, as arrays addressed by slot."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ecsgl.components.hierarchy import Layers
from ecsgl.core import maths
from ecsgl.core.rows import NO_ROWS, Rows, grown
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import Table
from ecsgl.systems.bins import Bins
from ecsgl.systems.bounds import Bounds
from ecsgl.systems.materials import MaterialRows
from ecsgl.world.world import World


class Changes:
    """Ascending slots, from one system to the next. `transform` adds their descendants."""

    restructured: Rows = NO_ROWS  # Spawned or despawned, or given other components.
    moved: Rows = NO_ROWS
    turned: Rows = NO_ROWS  # Rotated or scaled.
    tinted: Rows = NO_ROWS
    restyled: Rows = NO_ROWS  # An asset of theirs has another look.


@dataclass
class Epochs:
    """Counters that rise with each change of their kind. A view remembers those it has seen."""

    structure: int = 0  # A drawn entity came or went, or got other components.
    bins: int = 0  # An entity is in another bin.
    places: int = 0  # A drawn entity has another matrix, or other bounds.
    numbers: int = 0  # Something in the GPU's tables.
    assets: int = 0
    lights: int = 0


class Scene:
    def __init__(self, world: World, device: Device) -> None:
        self.world, self.store, self.links = world, world.store, world.store.links
        self.changes, self.epochs = Changes(), Epochs()
        self.matrix = np.zeros((0, 3, 4))
        self.tint = np.zeros((0, 4), np.float32)  # Linear, with the ancestors' in it.
        self.hidden = np.zeros(0, bool)
        self.layers = np.zeros(0, np.int32)  # The link of its own `Layers`, or of an ancestor's.
        self.bins = Bins(self.links)
        self.bounds = Bounds(self.links["drawable"])
        self.materials = MaterialRows(device, self.links["material"])
        self.entities = Table(device, texels=4)

    def reserve(self) -> None:
        capacity = self.store.capacity
        if capacity > len(self.hidden):
            self.matrix = grown(self.matrix, capacity, maths.IDENTITY)
            self.tint = grown(self.tint, capacity, 1)
            self.hidden = grown(self.hidden, capacity)
            self.layers = grown(self.layers, capacity)
            self.bins.reserve(capacity)
            self.bounds.reserve(capacity)

    def in_layers(self, slots: Rows, layers: Layers | None) -> Rows:
        """Those of the slots that a view with these layers shows."""
        if layers is None:
            return slots
        owns = self.links["layers"].components
        shown = np.array([own is None or not own.names.isdisjoint(layers.names) for own in owns])
        return slots.compress(shown[self.layers[slots]])

    def refresh_bounds(self) -> None:
        self.epochs.places += self.bounds.refresh(self.matrix)

    def release(self) -> None:
        self.entities.release()
        self.materials.table.release()
