"""The triangles that entities show now, posed, and where rays cross them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ecsgl.components.animation.deformers import MorphWeight
from ecsgl.components.animation.rigging import posed_positions
from ecsgl.components.mesh.drawable import resolve
from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import BoxTree
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, unique_columns
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms

_EDGE = 1e-9  # Triangles are this much larger, so that no ray slips between two.


class Solid:
    """The triangles of one mesh, (n, 3, 3), in their entity's space."""

    def __init__(self, positions: Floats, faces: Rows) -> None:
        self.corners = positions.astype(float)[triangles(faces)]
        self.per_face, self.box = faces.shape[1] - 2, linalg.box_of(positions)
        self._tree: BoxTree | None = None

    def crossings(
        self, origins: Floats, directions: Floats, reach: Floats
    ) -> Iterator[tuple[Rows, Rows, Floats, Floats]]:
        """Rays, the faces that they meet, how far along, and those faces' normals."""
        self._tree = self._tree or BoxTree(
            np.stack([self.corners.min(axis=1), self.corners.max(axis=1)], axis=1)
        )
        for rays, numbers in self._tree.crossed(origins, directions, reach):
            a, b, c = self.corners[numbers].swapaxes(0, 1)
            normals, start = np.cross(b - a, c - a), origins[rays] - a
            twist = np.cross(start, directions[rays])
            with np.errstate(all="ignore"):  # Cramer's rule; a ray in the plane gives NaN.
                scale = -1 / np.vecdot(directions[rays], normals)
                u, v = np.vecdot(c - a, twist) * scale, np.vecdot(a - b, twist) * scale
                along = np.vecdot(start, normals) * scale
                met = (u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE) & (along >= 0)
            yield rays[met], numbers[met] // self.per_face, along[met], normals[met]


def solids_of(
    store: Store, transforms: GlobalTransforms, slots: Rows, state: State
) -> tuple[list[Solid], Rows, Rows]:
    """The distinct solids; and for each use of one, its row of `slots` and its number."""
    links = store.links
    posed = (links["skin"].of[slots] != 0) | (links["morph"].of[slots] != 0)
    keys = [links["drawable"].of[slots], links["state"].of[slots], np.where(posed, slots, -1)]
    distinct, key_of, counts = unique_columns(keys)
    users = np.split(key_of.argsort(kind="stable"), np.cumsum(counts, dtype=np.intp)[:-1])
    alike: dict[Any, list[Rows]] = defaultdict(list)
    for (drawable, own, slot), rows in zip(distinct, users, strict=False):
        own_state = links["state"].components[own]
        look = links["drawable"].components[drawable].batch_key
        alike[look, own_state.batch_key if own_state else state, slot].append(rows)
    solids: list[Solid] = []
    owners: list[Rows] = []
    for (drawable, look, slot), groups in alike.items():
        for piece in () if drawable.planar else resolve(drawable, look._replace(mode="3d"))[0]:
            mesh = piece.mesh
            if piece.walk.volume is None and mesh.geometry.corners > 2 and mesh.geometry.faces:
                owners.append(np.concatenate(groups))
                solids.append(_solid(store, transforms, mesh, slot))
    which = np.arange(len(solids)).repeat(list(map(len, owners)))
    return solids, np.concatenate([NO_ROWS, *owners]), which


def _solid(store: Store, transforms: GlobalTransforms, mesh: Mesh, slot: int) -> Solid:
    geometry = mesh.geometry
    faces = geometry.arrays["faces"]
    if slot < 0:
        return geometry.fact("solid", lambda: Solid(geometry.arrays["positions"], faces))
    palette = weights = None
    if skin := store.links["skin"].at(slot):
        joints = store.slots_of(np.array(skin.joints))
        own = transforms[[slot, *joints]]
        with np.errstate(all="ignore"):
            palette = linalg.compose(linalg.inverse(own[:1]), linalg.compose(own[1:], skin.binds))
        palette[joints < 0] = linalg.IDENTITY
    if morph := store.links["morph"].at(slot):
        targets = store.slots_of(np.array(morph.targets))
        weights = store.table(MorphWeight).arrays[0][targets] * (targets >= 0)
    return Solid(posed_positions(mesh, palette, weights), faces)
