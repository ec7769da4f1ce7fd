"""Extract: copy what has changed in the world into the render world, and notify its readers."""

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
from ecsgl.maths.rows import NO_ROWS, Rows, as_index, distinct, gather, merge
from ecsgl.render.features.registry import Features
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SlotChanges


class ExtractSystem(esper.Processor):
    """It reads the world's dirty sets. Python runs for each changed asset, and for no entity."""

    def __init__(self, scene: RenderWorld, features: Features) -> None:
        self._scene, self._features, store = scene, features, scene.store
        self._restructured, self._moves = store.restructured.reader(), scene.transforms.reader()
        self._assets: dict[str, DirtyReader] = {}
        # What the world held before this app came to it is news too.
        self._restructured.unread = store.entity_at.nonzero()[0]
        self._read_roles()

    def _read_roles(self) -> None:
        """A feature that starts may bring another."""
        for role in (*self._scene.keys.roles, "layers"):
            if role not in self._assets:
                reader = self._assets[role] = (index := self._scene.assets[role]).changed.reader()
                reader.unread = np.sort(np.array(index.numbers(), np.intp))

    @cached_property
    def _tints(self) -> DirtyReader:
        """Not before the first tint, since a table has a row for every entity."""
        return self._scene.store.table(Tint).written[0].reader()

    def process(self) -> None:
        scene = self._scene
        scene.reserve()
        self._features.start_for_components()
        if len(self._assets) <= len(scene.keys.roles):
            self._read_roles()
        spread = scene.transforms.hierarchy.with_descendants
        tinted = restructured = spread(self._restructured.take())
        if Tint in scene.store.tables:
            tinted = merge(spread(self._tints.take()), restructured)
        changes = SlotChanges(restructured, *self._moves.take(), rekeyed=NO_ROWS)
        for role, reader in self._assets.items():
            if len(links := reader.take()):
                with collector.paused():
                    changes.rekeyed = merge(changes.rekeyed, self._assets_changed(role, links))
        with np.errstate(all="ignore"):  # An entity with a NaN in its transform is not drawn.
            self._entities_changed(changes, tinted)
            self._features.start_for_keys()
            for table in scene.tables:
                table.update(changes)
        scene.gpu.paint.notify_rows(scene.gpu.instance_uniforms.update(restructured))

    def _assets_changed(self, role: str, links: Rows) -> Rows:
        """Returns the slots whose batch keys or materials' rows may differ."""
        scene, materials = self._scene, self._scene.gpu.materials
        if role == "layers":
            scene.layer_index.update(links)
            return NO_ROWS
        for table in scene.tables:
            table.assets_changed(role, links)
        if role == "material":
            links, recolored = materials.recolor(links)
            scene.gpu.paint.notify_rows(recolored)
        links, users = scene.keys.sift(links) if role == "drawable" else (links, NO_ROWS)
        if not len(links):
            return users
        users = merge(users, distinct(scene.keys.roles[role].update(links.tolist())))
        if role in ("drawable", "table"):
            assets = map(scene.assets[role].components.__getitem__, links.tolist())
            materials.foresee(one for one in assets if one is not None and type(one) is not Mesh)
        if role == "drawable":
            scene.bounds.note(links=links)
        elif role == "material":
            repainted, relocated = materials.update(links.tolist())
            scene.gpu.paint.notify_rows(repainted)
            users = merge(users, relocated)
        return users

    def _entities_changed(self, changes: SlotChanges, tinted: Rows) -> None:
        scene, matrix = self._scene, self._scene.matrix
        matrix.bases.raw, matrix.origins.raw = scene.transforms.bases, scene.transforms.origins
        matrix.origins.signal.notify_rows(changes.moved)
        matrix.bases.signal.notify_rows(changes.turned)
        if len(tinted):
            self._inherit(tinted)
        if len(slots := changes.restructured):
            scene.restructured.notify_rows(slots)
            for role, selection in scene.carriers.items():
                selection.update(slots, scene.assets[role].of[slots] != 0, scene.layers)
        painted = merge(tinted, changes.rekeyed)
        if len(slots := merge(painted, self._flipped(changes.turned))):
            self._rekey(slots)
        if len(moved := self._drawn(changes.moved)):
            turned = self._drawn(changes.turned)
            scene.bounds.note(moved=moved, reshaped=turned)
            scene.gpu.write_matrices(matrix, moved, turned)
        if len(painted := self._drawn(painted)):
            scene.gpu.write_paint(painted, gather(scene.tint, painted))

    def _inherit(self, changed: Rows) -> None:
        """Pass tints, hiding, layers and 2D spaces down the hierarchy."""
        scene, tints = self._scene, self._scene.store.tables.get(Tint)
        for slots, parents in scene.transforms.hierarchy.levels(changed):
            if tints is None:
                tint: Floats = np.ones((len(slots), 4), np.float32)
            else:
                tint = linear_rgba(gather(tints.arrays[0], slots).astype(np.float32))
            hidden = scene.assets["hidden"].of[slots] != 0
            layers, spaces = scene.assets["layers"].of[slots], scene.assets["space"].of[slots]
            if parents is not None:
                layers = np.where(layers, layers, scene.layers[parents])
                spaces = np.where(spaces, spaces, scene.spaces[parents])
                tint *= gather(scene.tint, parents)
                hidden |= scene.hidden[parents]
            scene.tint[slots], scene.layers[slots], scene.spaces[slots] = tint, layers, spaces
            scene.hidden.write(slots, hidden)

    def _flipped(self, turned: Rows) -> Rows:
        """Those that have become mirrored, or stopped being so."""
        scene, mirrored = self._scene, self._scene.keys.mirrored
        if not (len(turned) and len(turned := turned[scene.assets["drawable"].of[turned] != 0])):
            return NO_ROWS
        x, y, z = gather(scene.matrix.bases.raw, as_index(turned)).transpose(1, 2, 0)
        volume = x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2])
        now = volume + x[2] * (y[0] * z[1] - y[1] * z[0]) < 0
        flipped: Rows = turned[now != mirrored[turned]]
        mirrored[turned] = now
        return flipped

    def _rekey(self, slots: Rows) -> None:
        scene, keys = self._scene, self._scene.keys
        shown = keys.has_shape(slots) & ~scene.hidden[slots]
        changed = keys.assign(slots, shown, scene.tint[slots, 3], scene.spaces[slots])
        scene.bounds.note(reshaped=self._drawn(changed))  # Their keys say how they are culled.
        spaces = np.where(shown, keys.space[keys.of[slots]], -1)
        for number, selection in enumerate(scene.drawn.values()):
            selection.update(slots, spaces == number, scene.layers)
        if len(scene.assets["space"].types) > 1:
            scene.drifting.update(slots, (spaces == 1) & (scene.spaces[slots] != 0), scene.layers)

    def _drawn(self, slots: Rows) -> Rows:
        """An entity with nothing to draw costs no upload and no redraw."""
        if not len(slots):
            return slots
        drawn = self._scene.keys.of.raw[as_index(slots)] != 0
        return slots if np.count_nonzero(drawn) == len(slots) else slots[drawn]
