"""Transform propagation: each entity's world matrix, from its own `Transform` and its parents'."""

from __future__ import annotations

from bisect import bisect_left
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.spatial.transform import Transform, basis_of
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.maths.linalg import IDENTITY, Floats, determinants, inverse
from ecsgl.maths.poses import joined
from ecsgl.maths.rows import Index, Rows, as_index, as_indices, gather, grown, merge
from ecsgl.world import rules
from ecsgl.world.store import Store
from ecsgl.world.transforms.hierarchy import Hierarchy


class GlobalTransforms:
    """World matrices by slot, as of the latest `update`, which costs in proportion to what moved.

    `bases` (n, 3, 3) and `origins` (n, 3) lie apart, since most that moves does not turn. An update
    may replace them, and `hierarchy`. Each matrix is its parent's times its own, so not a bit of it
    depends on the history of edits.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._table = store, store.table(Transform)
        self._moved, self._turned = DirtySet(), DirtySet()
        self._reset()

    def _reset(self) -> None:
        store = self._store
        self.bases, self.origins = np.zeros((0, 3, 3)), np.zeros((0, 3))
        self.hierarchy = Hierarchy(store)
        self._descents = lru_cache(8)(partial(_descent, self.hierarchy))
        self._position, self._rotation, self._scale = (one.reader() for one in self._table.written)
        self._restructured = store.restructured.reader()
        self._restructured.unread = np.arange(store.capacity)
        self._generation = store.generation

    def __getitem__(self, slots: Any) -> Floats:
        """A copy of whole (..., 3, 4) matrices, for a slot or an array of them."""
        bases, origins = self.bases.take(slots, axis=0), self.origins.take(slots, axis=0)
        return np.concatenate([bases, origins[..., None]], axis=-1)

    def to_parents(self, slots: Rows) -> Floats:
        """From the world to the space that each slot's transform is in."""
        spaces, parents = IDENTITY[None].repeat(len(slots), 0), self.hierarchy.parents(slots)
        if (children := parents >= 0).any():
            with np.errstate(all="ignore"):
                spaces[children] = inverse(self[parents[children]])
        return spaces

    def matrix(self, entity: Any) -> Floats:
        """The 4x4 matrix of an entity of esper's current world, or (n, 4, 4) of several."""
        if not np.iterable(entity):
            return np.vstack([self[self._store.slot_of[rules.living(entity)[0]]], (0, 0, 0, 1)])
        entities = np.array(rules.entity_list(entity), np.intp)
        slots = self._store.slots_of(entities)
        for missing in entities[slots < 0]:
            rules.living(missing)
        return joined(self.bases[slots], self.origins[slots])

    def reader(self) -> MoveReader:
        """A reader of what updates change. To a new one, every slot has moved and turned."""
        return MoveReader(self._moved, self._turned, self._store.capacity)

    @tearing
    def update(self) -> None:
        """Catch up with the store, which must be in step with esper: see `World.sync`."""
        self._store.flush()
        self._mend()
        if len(restructured := self._restructured.take()):
            self.bases = grown(self.bases, self._store.capacity, np.eye(3))
            self.origins = grown(self.origins, self._store.capacity)
            if self.hierarchy.update(restructured):
                self._descents.cache_clear()
        (position, rotation, scale), moved, turned = self._local_transforms()
        if not (len(moved) or len(turned) or len(restructured)):
            return
        spread = self.hierarchy.with_descendants
        turned = merge(spread(turned), spread(restructured))
        moved = merge(spread(moved), turned)
        with np.errstate(all="ignore"):  # An entity with a NaN in its transform is not drawn.
            if len(turned):
                self._turn(turned, rotation, scale)
            self._move(moved, position)
        self._moved.hand(moved)
        self._turned.hand(turned)

    def tear(self) -> None:
        self._generation = -1

    def _mend(self) -> None:
        if self._generation != self._store.generation:
            self._reset()

    def _local_transforms(self) -> tuple[list[Floats], Rows, Rows]:
        """Positions, rotations and scales; and the slots that have moved, and turned, in them."""
        turned = merge(self._rotation.take(), self._scale.take())
        return self._table.arrays, self._position.take(), turned

    def _turn(self, slots: Rows, rotation: Floats, scale: Floats) -> None:
        bases, skins = self.bases, self._store.links["skin"]
        if len(roots := self.hierarchy.roots(slots)):
            index = as_index(roots)
            bases[index] = basis_of(gather(rotation, index), gather(scale, index))
            if len(skins):
                _thicken(bases, roots[skins.of[roots] != 0])
        if len(roots) < len(slots):
            children, _, levels = self._descents(slots.tobytes())
            local = basis_of(gather(rotation, children), gather(scale, children))
            skinned = skins.of[children].nonzero()[0].tolist() if len(skins) else []
            for rows, own, parents in levels:
                bases[own] = gather(bases, parents) @ local[rows]
                if end := bisect_left(skinned, rows.stop):
                    _thicken(bases, children[skinned[:end]])
                    del skinned[:end]

    def _move(self, slots: Rows, position: Floats) -> None:
        origins, roots = self.origins, self.hierarchy.roots(slots)
        for index in as_indices(roots):
            origins[index] = gather(position, index)
        if len(roots) < len(slots):
            children, above, levels = self._descents(slots.tobytes())
            offsets = np.einsum("nij,nj->ni", gather(self.bases, above), gather(position, children))
            for rows, own, parents in levels:
                origins[own] = gather(origins, parents) + offsets[rows]


class MoveReader:
    """One reader's place among the changes of world matrices."""

    def __init__(self, moved: DirtySet, turned: DirtySet, capacity: int) -> None:
        self._moved, self._turned = moved.reader(), turned.reader()
        self._moved.unread = self._turned.unread = np.arange(capacity)

    def take(self) -> tuple[Rows, Rows]:
        """The slots that moved in all updates since the last call, and those of them that turned.

        Both ascend, and include descendants. What was scaled, spawned or despawned, or given other
        components, has turned.
        """
        return self._moved.take(), self._turned.take()


class _Descent(NamedTuple):
    """Children and their parents, from the top down. Then a level costs only one product or sum."""

    children: Rows
    parents: Rows
    levels: list[tuple[slice, Index, Index]]  # Its rows of those two, and the slots in each.


def _descent(hierarchy: Hierarchy, key: bytes) -> _Descent:
    walk = hierarchy.levels(np.frombuffer(key, np.intp))
    children = [own for own, above in walk if above is not None]
    parents = [above for _, above in walk if above is not None]
    rows = [slice(*ends) for ends in pairwise(accumulate(map(len, children), initial=0))]
    levels = zip(rows, map(_index, children), map(_index, parents), strict=True)
    return _Descent(np.concatenate(children), np.concatenate(parents), list(levels))


def _index(slots: Rows) -> Index:
    """Along a chain, slices take half of the time."""
    return slice(slots.item(), slots.item() + 1) if len(slots) == 1 else slots


def _thicken(bases: Floats, skinned: Rows) -> None:
    """Give skinned entities that are scaled flat a trace of size, since joints undo their matrices.

    They are then not mirrored, and as thin as the GPU's floats can still undo.
    """
    if not len(skinned):
        return
    own = bases[skinned]
    flat = abs(determinants(own)) <= 1e-13 * np.maximum.reduce(abs(own), (1, 2)) ** 3
    if np.count_nonzero(flat) and len(skinned := skinned[flat & np.isfinite(own).all(axis=(1, 2))]):
        left, sizes, right = np.linalg.svd(bases[skinned])
        sizes = np.maximum(sizes, np.where(sizes[:, :1] > 0, 1e-4 * sizes[:, :1], 1e-6))
        sizes[:, 2] *= np.sign(np.linalg.det(left @ right))
        bases[skinned] = left * sizes[:, None] @ right
