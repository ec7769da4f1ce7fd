"""Detect: find out what has changed in the world since the last frame."""

from __future__ import annotations

from functools import cached_property

import esper
import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.hierarchy import Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import collector
from ecsgl.ecs.dirty_set import DirtyReader
from ecsgl.maths.rows import Rows, distinct, merge
from ecsgl.render.scene.render_world import Changes, RenderWorld


class ExtractSystem(esper.Processor):
    """Reads the world's marks. Python runs once for each changed asset, and never per entity."""

    def __init__(self, scene: RenderWorld) -> None:
        self._scene = scene
        store = scene.store
        self._restructured = store.restructured.reader()
        self._position, self._rotation, self._scale = (
            marks.reader() for marks in store.table(Transform).written
        )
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
        changes.restructured = self._restructured.take()
        changes.moved = self._position.take()
        changes.turned = merge(self._rotation.take(), self._scale.take())
        if Tint in scene.store.tables:
            changes.tinted = self._tint.take()
        for role, reader in self._assets.items():
            if len(links := reader.take()):
                with collector.paused():
                    self._assets_changed(role, links)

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
