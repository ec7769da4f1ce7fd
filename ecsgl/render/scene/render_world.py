"""What the systems know of a world between frames, as arrays addressed by slot."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import resolve
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.core.interrupts import tearing
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths import linalg
from ecsgl.maths.datum import Datum, datum_of
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, grown
from ecsgl.render.features.skinning.poses import Poses
from ecsgl.render.features.two_d.atlas import Atlas
from ecsgl.render.features.two_d.sprites import Sprites
from ecsgl.render.scene.batch_keys import LAYER_NUMBERS, BatchKeys
from ecsgl.render.scene.bounds import Bounds
from ecsgl.render.scene.instance_uniforms import InstanceUniforms
from ecsgl.render.scene.materials import MaterialRows
from ecsgl.world.transforms.hierarchy import Hierarchy
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World


class Changes:
    """Ascending slots, from one system to the next, with their descendants."""

    restructured: Rows = NO_ROWS  # Spawned or despawned, or given other components.
    moved: Rows = NO_ROWS
    turned: Rows = NO_ROWS  # Rotated or scaled.
    tinted: Rows = NO_ROWS
    restyled: Rows = NO_ROWS  # An asset of theirs has another look.


@dataclass(eq=False, repr=False)
class Epochs:
    """Counters that rise with each change of their kind. A view remembers those it has seen."""

    structure: int = 0  # A drawn entity came or went, or got other components.
    bins: int = 0  # An entity is in another bin.
    places: int = 0  # A drawn entity has another matrix, or other bounds.
    heights: int = 0  # A 2D entity may have another z.
    numbers: int = 0  # Something in the GPU's tables.
    assets: int = 0
    lights: int = 0
    layers: int = 0  # The sets of names in use.
    anything: int = 0  # Whatever a picture could depend on, the views' own components included.


class RenderWorld:
    def __init__(self, world: World, matrix: DrawnTransforms, device: Device) -> None:
        self.matrix = matrix
        self.world, self.store, self.links = world, world.store, world.store.links
        self._device, self.epochs, self.time = device, Epochs(), 0.0
        self.reset()

    @property
    def hierarchy(self) -> Hierarchy:
        return self.matrix.hierarchy

    @property
    def torn(self) -> bool:
        """Whether it cannot be trusted, since work on it or on its world was cut short."""
        return self._generation != self.store.generation

    def tear(self) -> None:
        self._generation = -1

    def reset(self) -> None:
        """Forget all that it knows. It frees nothing on the GPU."""
        device, self._generation = self._device, self.store.generation
        self.changes = Changes()
        self.epochs = Epochs(*(epoch + 1 for epoch in astuple(self.epochs)))
        self.tint = np.zeros((0, 4), np.float32)  # Linear, with the ancestors' in it.
        self.hidden = np.zeros(0, bool)
        self.layers = np.zeros(0, np.int32)  # The link of its own `Layers`, or of an ancestor's.
        self.spaces = np.zeros(0, np.int32)  # The same for `Hud` and `Label`.
        self._layer_index: tuple[int, dict[str, list[int]]] = (-1, {})  # AssetIndex, by name.
        # The value of `epochs.numbers` when each slot's matrix, and the rest of its row, changed.
        self.placed, self.dressed = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self.feeds = InstanceUniforms(device, self.store)
        self.poses = Poses(device, self.store)
        self.sprites, self.atlas = Sprites(device, self.store), Atlas(device)
        self.bins = BatchKeys(self.links)
        self.bounds = Bounds(self.bins.looks["drawable"])
        self.materials = MaterialRows(device, self.links["material"])
        self.entities = GpuTable(device, texels=3, needed=self.store.end)
        self.origins = GpuTable(device, texels=1, needed=self.store.end)
        # Until something is far from the origin, all share the first row.
        self.datums, self.has_datums = GpuTable(device, texels=1, needed=self.store.end), False
        self.datums.write_floats(np.array([0]), np.zeros((1, 3)))
        self.has_pivots = False  # Whether any draw has been of vertices with a datum.

    def reserve(self) -> None:
        capacity = self.store.capacity
        if capacity > len(self.hidden):
            self.tint = grown(self.tint, capacity, 1)
            self.hidden = grown(self.hidden, capacity)
            self.layers, self.spaces = grown(self.layers, capacity), grown(self.spaces, capacity)
            self.placed, self.dressed = grown(self.placed, capacity), grown(self.dressed, capacity)
            self.bins.reserve(capacity)
            self.bounds.reserve(capacity)

    def drawn_in(self, layer: str, layers: Layers | None) -> Rows:
        """The drawn slots of a 2D layer, or with "" of the 3D scene, that a view shows."""
        bins, slots = self.bins, self.bins.drawn
        if bins.layers_in_use:
            slots = slots[bins.layer[bins.of[slots]] == LAYER_NUMBERS[layer]]
        return self.in_layers(slots, layers)

    def in_layers(self, slots: Rows, layers: Layers | None) -> Rows:
        """Those of the slots that a view with these layers shows."""
        if layers is None:
            return slots
        links = self.links["layers"]
        if self._layer_index[0] != self.epochs.layers:
            by_name = defaultdict(list)
            for number in links.numbers():
                for name in links.components[number].names:
                    by_name[name].append(number)
            self._layer_index = self.epochs.layers, by_name
        shown = np.zeros(len(links.components), bool)
        shown[[0, *(n for name in layers.names for n in self._layer_index[1].get(name, ()))]] = True
        return slots.compress(shown[self.layers[slots]])

    @property
    def has_unbounded(self) -> bool:
        return bool(self.bounds.unknown or self.bins.has_wild)

    def unbounded(self, slots: Rows) -> NDArray[np.bool_] | None:
        """Which of the slots have no known bounds. None if no slot at all is like that."""
        if not self.has_unbounded:
            return None
        wild = np.isinf(self.bins.reach)
        unknown: NDArray[np.bool_] = ~self.bounds.known[self.links["drawable"].of[slots]]
        return unknown | wild[self.bins.of[slots]]

    def measure(self, slot: int, state: State) -> linalg.Box | None:
        """The box of an entity with no known bounds, in its own space, by building it."""
        bin = self.bins[self.bins.of[slot]]
        pieces, _ = resolve(bin.drawable, (bin.state or state)._replace(mode="3d"))
        box = linalg.union([piece.mesh.bounds for piece in pieces])
        return bin.instances.part.around(box) if bin.instances else box

    def pivot(self, datum: Datum, slot: int) -> tuple[Datum, tuple[float, ...]]:
        """Where a datum of an entity's own space is in the world, as a datum and a remainder."""
        point = self.matrix.origins[slot] + self.matrix.bases[slot] @ datum
        return (own := datum_of(point)), tuple((point - own).tolist())

    def stamp(self, stamps: NDArray[np.int64], changed: Rows) -> None:
        if len(changed):
            self.epochs.numbers += 1
            stamps[as_index(changed)] = self.epochs.numbers

    def changed_since(self, epoch: int, slots: Rows, *, shapes_only: bool) -> bool:
        """Whether the numbers of any of these slots are newer than a value of `epochs.numbers`."""
        if epoch == self.epochs.numbers or not len(slots):
            return False
        index = as_index(slots)
        if self.placed[index].max() > epoch:
            return True
        if shapes_only:
            return False
        materials = self.materials.stamps[self.links["material"].of[index]]
        return bool(self.dressed[index].max() > epoch or materials.max() > epoch)

    @tearing
    def refresh_bounds(self) -> None:
        for slots, boxes in self.poses.measure():
            self.bounds.pose(slots, boxes)
            self.epochs.places += 1
        self.epochs.places += self.bounds.refresh(self.matrix, self.bins, self.sprites)

    def upload(self) -> None:
        """The tables that only some programs read."""
        self.feeds.upload()
        self.poses.upload()
        for table in (self.sprites.table, self.sprites.images, self.atlas.places):
            if table.used:
                table.upload()

    def release(self) -> None:
        self.feeds.sweep()
        self.poses.release()
        self.sprites.release()
        self.atlas.release()
        self.entities.release()
        self.origins.release()
        self.datums.release()
        self.materials.table.release()
