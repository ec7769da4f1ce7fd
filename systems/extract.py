"""Extract: find out what has changed in the world since the last frame."""

from __future__ import annotations

from functools import cached_property

import esper
import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.hierarchy import Tint
from ecsgl.core import collector
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, as_index, distinct, gather, merge
from ecsgl.render.scene.gpu_scene import record
from ecsgl.render.scene.render_world import Changes, RenderWorld


class ExtractSystem(esper.Processor):
    """Reads the world's marks. Python runs once for each changed asset, and never per entity."""

    def __init__(self, scene: RenderWorld) -> None:
        self._scene = scene
        store = scene.store
        self._restructured = store.restructured.reader()
        self._moves = scene.matrix.reader()
        self._heights = np.zeros(0)  # By slot, while anything is 2D.
        self._assets = {role: links.changed.reader() for role, links in scene.links.items()}
        # What the world held before this app came to it is news too.
        self._restructured.unread = store.entity_at.nonzero()[0]
        for role, reader in self._assets.items():
            reader.unread = np.sort(np.array(scene.links[role].numbers(), np.intp))

    @cached_property
    def _tint(self) -> DirtyReader:
        """Not before the first tint, since a table has a row for every entity."""
        return self._scene.store.table(Tint).written[0].reader()

    def process(self) -> None:
        scene = self._scene
        scene.reserve()
        changes = scene.changes = Changes()
        spread = scene.hierarchy.with_descendants
        changes.tinted = changes.restructured = spread(self._restructured.take())
        changes.moved, changes.turned = self._moves.take()
        if Tint in scene.store.tables:
            changes.tinted = merge(spread(self._tint.take()), changes.restructured)
        for role, reader in self._assets.items():
            if len(links := reader.take()):
                with collector.paused():
                    self._assets_changed(role, links)
        with np.errstate(all="ignore"):  # An entity with a NaN in its transform is not drawn.
            if len(changes.tinted):
                self._inherit(changes.tinted)
            record(scene)
        if scene.bins.layers_in_use or len(self._heights):
            self._note_heights(changes.moved)

    def _note_heights(self, moved: Rows) -> None:
        scene, index = self._scene, as_index(moved)
        heights = scene.matrix.origins[: None if scene.bins.layers_in_use else 0, 2]
        if len(heights) != len(self._heights):
            self._heights = heights.copy()
            scene.epochs.heights += 1
        elif (heights[index] != self._heights[index]).any():
            self._heights[index] = heights[index]
            scene.epochs.heights += 1

    def _inherit(self, changed: Rows) -> None:
        scene, tints = self._scene, self._scene.store.tables.get(Tint)
        for slots, parents in scene.hierarchy.levels(changed):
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

    def _assets_changed(self, role: str, links: Rows) -> None:
        scene, changes = self._scene, self._scene.changes
        scene.epochs.anything += 1
        scene.epochs.lights += role == "light"
        scene.epochs.layers += role == "layers"
        if role not in scene.bins.looks:
            return
        users = scene.bins.looks[role].update(links.tolist())
        scene.epochs.assets += role != "state"  # A state's look says all that there is to it.
        if role in ("drawable", "table"):
            assets = map(scene.links[role].components.__getitem__, links.tolist())
            scene.materials.foresee(
                one for one in assets if one is not None and type(one) is not Mesh
            )
        if role == "drawable":
            scene.bounds.note(links=links)
        elif role == "sprite":
            users = np.concatenate([users, scene.sprites.resized(links)])
        elif role == "material":
            scene.epochs.numbers += 1
            relocated = scene.materials.update(links.tolist(), scene.epochs.numbers)
            users = np.concatenate([users, relocated])
        changes.restyled = merge(changes.restyled, distinct(users))
