"""Transform: pass matrices, tints, hiding and layers down the hierarchy, and record the outcome."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.components.spatial.hierarchy import Tint
from ecsgl.components.spatial.transform import basis_of
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Index, Rows, as_index, as_indices, gather, merge
from ecsgl.render.scene.gpu_scene import record
from ecsgl.render.scene.render_world import RenderWorld


class TransformSystem(esper.Processor):
    def __init__(self, scene: RenderWorld) -> None:
        self._scene = scene
        self._hierarchy = scene.hierarchy

    def process(self) -> None:
        changes, spread = self._scene.changes, self._hierarchy.with_descendants
        if len(changes.restructured):
            self._hierarchy.update()
        changes.restructured = spread(changes.restructured)
        changes.turned = merge(spread(changes.turned), changes.restructured)
        changes.moved = merge(spread(changes.moved), changes.turned)
        changes.tinted = merge(spread(changes.tinted), changes.restructured)
        with np.errstate(all="ignore"):  # An entity with a NaN in its transform is not drawn.
            if len(changes.moved):
                self._place(changes.moved, changes.turned)
            if len(changes.tinted):
                self._inherit(changes.tinted)
            record(self._scene)

    def _place(self, moved: Rows, turned: Rows) -> None:
        bases, origins = self._scene.matrix.bases, self._scene.matrix.origins
        position, rotation, scale = self._scene.transforms
        if len(turned := self._hierarchy.roots(turned)):
            index = as_index(turned)
            bases[index] = basis_of(gather(rotation, index), gather(scale, index))
        for slots, parents in self._hierarchy.levels(moved):
            if parents is None:
                for index in as_indices(slots):
                    self._move(index, gather(position, index))
            else:
                above = gather(bases, parents)
                bases[slots] = above @ basis_of(gather(rotation, slots), gather(scale, slots))
                offsets = np.einsum("nij,nj->ni", above, gather(position, slots))
                self._move(slots, gather(origins, parents) + offsets)
            self._scene.poses.thicken(self._scene.matrix, slots)

    def _move(self, index: Index, places: Floats) -> None:
        scene, origins = self._scene, self._scene.matrix.origins
        if scene.bins.layers_in_use and (origins[index, 2] != places[:, 2]).any():
            scene.epochs.heights += 1
        origins[index] = places

    def _inherit(self, changed: Rows) -> None:
        scene, tints = self._scene, self._scene.store.tables.get(Tint)
        for slots, parents in self._hierarchy.levels(changed):
            if tints is None:
                tint: Floats = np.ones((len(slots), 4), np.float32)
            else:
                tint = linear_rgba(gather(tints.arrays[0], slots).astype(np.float32))
            hidden = scene.links["hidden"].of[slots] != 0
            layers, spaces = scene.links["layers"].of[slots], scene.links["space"].of[slots]
            if parents is not None:
                layers = np.where(layers, layers, scene.layers[parents])
                spaces = np.where(spaces, spaces, scene.spaces[parents])
                tint *= gather(scene.tint, parents)
                hidden |= scene.hidden[parents]
            scene.tint[slots], scene.hidden[slots] = tint, hidden
            scene.layers[slots], scene.spaces[slots] = layers, spaces
