"""Transform: pass matrices, tints, hiding and layers down the hierarchy, and record the outcome."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.components.hierarchy import Tint
from ecsgl.components.transform import basis_of
from ecsgl.core import maths
from ecsgl.core.colors import linear_rgba
from ecsgl.core.rows import Rows, as_index, as_indices, gather, merge
from ecsgl.systems.records import record
from ecsgl.systems.scene import Scene


class TransformSystem(esper.Processor):
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._hierarchy = scene.hierarchy
        self._tints = scene.store.table(Tint)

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
        matrix = self._scene.matrix
        position, rotation, scale = self._scene.transforms
        if len(turned := self._hierarchy.roots(turned)):
            index = as_index(turned)
            matrix[index, :, :3] = basis_of(gather(rotation, index), gather(scale, index))
        for slots, parents in self._hierarchy.levels(moved):
            if parents is None:
                for index in as_indices(slots):
                    matrix[index, :, 3] = gather(position, index)
            else:
                basis = basis_of(gather(rotation, slots), gather(scale, slots))
                local = np.concatenate([basis, gather(position, slots)[..., None]], axis=2)
                matrix[slots] = maths.compose(gather(matrix, parents), local)
            self._scene.poses.thicken(matrix, slots)

    def _inherit(self, changed: Rows) -> None:
        scene = self._scene
        for slots, parents in self._hierarchy.levels(changed):
            tint = linear_rgba(gather(self._tints.arrays[0], slots).astype(np.float32))
            hidden = scene.links["hidden"].of[slots] != 0
            layers, spaces = scene.links["layers"].of[slots], scene.links["space"].of[slots]
            if parents is not None:
                layers = np.where(layers, layers, scene.layers[parents])
                spaces = np.where(spaces, spaces, scene.spaces[parents])
                tint *= gather(scene.tint, parents)
                hidden |= scene.hidden[parents]
            scene.tint[slots], scene.hidden[slots] = tint, hidden
            scene.layers[slots], scene.spaces[slots] = layers, spaces
