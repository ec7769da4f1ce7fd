"""The render world: what the renderer knows of a world between frames, as arrays by slot.

The extract system writes it. Views read it, and each read is recorded as a dependency.
"""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.signals import RowSignal, Value, track
from ecsgl.ecs.tracked import Tracked
from ecsgl.gpu.device import Device
from ecsgl.maths.datum import Datum, datum_of
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, grown
from ecsgl.render.scene.batch_keys import SPACES, BatchKeys
from ecsgl.render.scene.bounds import Bounds
from ecsgl.render.scene.gpu_scene import GpuScene
from ecsgl.render.scene.oriented_boxes import OrientedBoxes
from ecsgl.render.scene.scene_table import SceneTable
from ecsgl.render.scene.selection import LayerIndex, Selection
from ecsgl.render.scene.tracked_array import TrackedArray, TrackedMatrices
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

T = TypeVar("T", bound=SceneTable)


class RenderWorld:
    def __init__(
        self, world: World, transforms: DrawnTransforms, device: Device, time: Value[float]
    ) -> None:
        self.world, self.store, self.assets = world, world.store, world.store.links
        self.transforms, self.device, self.time = transforms, device, time
        self.restructured = RowSignal()  # Spawned, despawned, or given other components.
        self.matrix = TrackedMatrices()
        # What passes down the hierarchy.
        self.tint = np.zeros((0, 4), np.float32)  # Linear.
        self.hidden = TrackedArray(np.zeros(0, bool))
        self.layers = np.zeros(0, np.int32)  # The link of its own `Layers`, or of an ancestor's.
        self.spaces = np.zeros(0, np.int32)  # The same for `Hud` and `Label`.

        self.layer_index = layers = LayerIndex(self.assets["layers"])
        self.drawn = {space: Selection(layers) for space in SPACES}
        self.drifting = Selection(layers)  # What is drawn with a `Parallax`.
        self.lit_2d = Value(False)  # Whether the 2D world has lights.
        self.playing: set[object] = set()  # What time will change, though no system runs.
        self.carriers = {role: Selection(layers) for role in ("light", "fog")}
        self.gpu = GpuScene(device, self.store)
        self.keys = BatchKeys(self.assets)
        self.bounds = Bounds(self.keys, self.matrix, self._adjust_boxes)
        self.oriented_boxes = OrientedBoxes(self.bounds, self.matrix)
        self.tables: list[SceneTable] = []  # Those of the features.

    def table(self, cls: type[T]) -> T:
        return next(one for one in self.tables if isinstance(one, cls))

    def positions(self, slot: int, mesh: Mesh) -> Floats:
        """The vertices of a mesh in a slot's pose."""
        posed = (table.positions(slot, mesh) for table in self.tables)
        return next((own for own in posed if own is not None), mesh.geometry.arrays["positions"])

    def component(self, role: str, slot: int) -> Any:
        """The component that an entity has in a role, or None."""
        self.restructured.track_row(slot)
        if isinstance(component := self.assets[role].at(slot), Tracked):
            track(component)
        return component

    def entities(self, slots: Rows) -> Rows:
        self.restructured.track_rows(slots)
        return self.store.entity_at.take(slots)

    def pivot(self, datum: Datum, slot: int) -> tuple[Datum, tuple[float, ...]]:
        """Where a datum of an entity's own space is in the world, as a datum and a remainder."""
        point = self.matrix.origins[slot] + self.matrix.bases[slot] @ datum
        return (own := datum_of(point)), tuple((point - own).tolist())

    def reserve(self) -> None:
        if (capacity := self.store.capacity) > len(self.tint):
            self.tint = grown(self.tint, capacity, 1)
            self.layers, self.spaces = grown(self.layers, capacity), grown(self.spaces, capacity)
            for part in (self.hidden, self.keys, self.bounds):
                part.reserve(capacity)

    def refresh_bounds(self) -> None:
        for table in self.tables:
            table.measure()
        self.bounds.refresh()

    def upload(self) -> None:
        self.gpu.upload()
        for table in self.tables:
            table.upload()

    def release(self) -> None:
        self.gpu.release()
        for table in self.tables:
            table.release()

    def _adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        for table in self.tables:
            table.adjust_boxes(slots, boxes)
