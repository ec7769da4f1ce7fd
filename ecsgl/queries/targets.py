"""What rays may hit: each entity's solids and box, and a tree over those that is kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import Drawable, resolve
from ecsgl.components.mesh.instances import Instances
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import BoxTree
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, distinct, gather, grown, merge, unique_columns
from ecsgl.queries.capsules import Capsules, radii_of
from ecsgl.queries.solids import InstancedSolid, Solid, placed_boxes
from ecsgl.queries.spreads import Spreads
from ecsgl.world.animation.rigs import Rigs
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms

_ROLES = ("drawable", "state", "instances")
_SHAPING = ("positions", "faces")
_MOST_RADII = 16  # For one mesh: a radius that is animated must not fill the memory.
_NOWHERE = np.full((2, 3), np.nan)
_ANYWHERE = np.array([[-1e100] * 3, [1e100] * 3])


class SolidKey(NamedTuple):
    """Entities with equal shapes have the same triangles, each in its own space."""

    drawable: Drawable
    state: State
    instances: Instances | None
    posed: int  # Its slot, or -1 if it has no pose.
    radii: tuple[float, float]  # That its material gives to points and to lines.


class Targets:
    """The shapes of entities, where `transforms` has them. `state` is for those that have none."""

    def __init__(self, store: Store, transforms: GlobalTransforms, state: State) -> None:
        self.store, self.transforms, self._state = store, transforms, state
        self.rigs = Rigs(store, transforms)
        self._posed: dict[int, list[Solid]] = {}  # By slot, until its pose or shape changes.
        self._rigid: dict[SolidKey, list[Solid]] = {}  # Until any shape does.

    def shapes(self, slots: Rows) -> tuple[list[SolidKey], Rows]:
        """The distinct shapes of some slots that have drawables, and which of them each has."""
        drawables, states, instances = links = [self.store.links[role] for role in _ROLES]
        posed = np.where(self._has_pose(slots), slots, -1)
        materials = self.store.links["material"]
        rounding = np.where(self._radii(slots).any(axis=1), materials.of[slots], 0)
        keys, which, _ = unique_columns([*(one.of[slots] for one in links), posed, rounding])
        shapes: dict[SolidKey, int] = {}
        numbers = []
        for drawable, own, rows, slot, material in keys:
            state = states.components[own].batch_key if own else self._state
            key = drawables.components[drawable].batch_key
            radii = radii_of(materials.components[material])
            shape = SolidKey(key, state, instances.components[rows], slot, radii)
            numbers.append(shapes.setdefault(shape, len(shapes)))
        return list(shapes), np.array(numbers, np.intp)[which]

    def solids(self, shape: SolidKey) -> list[Solid] | list[InstancedSolid]:
        if (slot := shape.posed) < 0:
            if (solids := self._rigid.get(shape)) is None:
                solids = self._rigid[shape] = [_solid(*part) for part in self._meshes(shape)]
        elif slot in self._posed:
            solids = self._posed[slot]
        else:
            solids = self._posed[slot] = [
                _made(mesh, self.rigs.positions(slot, mesh), radius)
                for mesh, radius in self._meshes(shape)
            ]
        return (
            [InstancedSolid(one, shape.instances.part) for one in solids]
            if shape.instances
            else solids
        )

    def _meshes(self, shape: SolidKey) -> Iterator[tuple[Mesh, float]]:
        """Those that are neither 2D nor a volume's box: of triangles, or else with a radius."""
        drawable, state = shape.drawable, shape.state._replace(mode="3d")
        for piece in () if drawable.planar else resolve(drawable, state)[0]:
            geometry, own = piece.mesh.geometry, piece.walk.material
            if piece.walk.volume is None and geometry.faces:
                if geometry.corners > 2:
                    yield piece.mesh, 0.0
                elif radius := (radii_of(own) if own else shape.radii)[geometry.corners - 1]:
                    yield piece.mesh, radius

    def _radii(self, slots: Rows) -> Floats:
        materials = map(self.store.links["material"].at, slots.tolist())
        return np.reshape(list(map(radii_of, materials)), (-1, 2))

    def _has_pose(self, slots: Rows) -> NDArray[np.bool_]:
        links = self.store.links
        return (links["skin"].of[slots] | links["morph"].of[slots]).astype(bool)


class TargetTree(Targets):
    """With a tree of all their boxes. An update costs in proportion to what has changed."""

    def __init__(self, store: Store, transforms: GlobalTransforms) -> None:
        super().__init__(store, transforms, State())
        self._generation, self._moves = store.generation, transforms.reader()
        self._restructured = store.restructured.reader()
        self._restructured.unread = store.entity_at.nonzero()[0]
        self._edits = [(store.links[role], store.links[role].changed.reader()) for role in _ROLES]
        self._material_radii = np.zeros((1, 2))  # By link.
        self._repainted = store.links["material"].changed.reader()
        self._repainted.unread = np.array(store.links["material"].numbers(), np.intp)
        # By slot, in its own space: the box of its drawable, and that with its pose and instances.
        self._rest, self._boxes = np.zeros((0, 2, 3)), np.zeros((0, 2, 3))
        self._spreads, self.tree = Spreads(store), BoxTree(np.zeros((2, 3, 0)))

    @classmethod
    def of(cls, store: Store, transforms: GlobalTransforms) -> Self:
        """The store's own, up to date. One whose update is cut short is not put back."""
        kept: Self | None = store.indexes.pop(cls, None)
        if (
            kept is None
            or kept._generation != store.generation
            or kept.transforms is not transforms
        ):
            kept = cls(store, transforms)
        kept._update()
        store.indexes[cls] = kept
        return kept

    def _update(self) -> None:
        restructured, (moved, _) = self._restructured.take(), self._moves.take()
        capacity = self.store.capacity
        self._rest, self._boxes = grown(self._rest, capacity), grown(self._boxes, capacity, np.nan)
        if len(reshaped := merge(restructured, *self._edited())):
            self._rigid.clear()
            self._rest[reshaped] = self._measure(reshaped)
        if len(changed := merge(reshaped, *self._stirred(restructured, reshaped, moved))):
            self._boxes[changed] = self._deformed(changed)
            for slot in self._posed.keys() & changed.tolist():
                del self._posed[slot]
        self._refit(merge(moved[~np.isnan(self._boxes[moved, 0, 0])], changed))

    def _refit(self, slots: Rows) -> None:
        if self.tree.count < (capacity := self.store.capacity):
            boxes, live = np.full((2, 3, capacity), np.nan), self.store.entity_at.nonzero()[0]
            boxes[..., live] = self._placed(live)
            self.tree = BoxTree(boxes)
        elif len(slots):
            self.tree.refit(slots, self._placed(slots))

    def _edited(self) -> Iterator[Rows]:
        for links, reader in self._edits:
            if len(edited := reader.take()):
                yield distinct(links.users_of(edited.tolist()))
        if len(edited := self._repainted.take()):  # Most such edits change no shape.
            links = self.store.links["material"]
            self._material_radii = known = grown(self._material_radii, len(links.components))
            radii = np.array([radii_of(links.components[link]) for link in edited.tolist()])
            resized, known[edited] = edited[(known[edited] != radii).any(axis=1)], radii
            yield distinct(links.users_of(resized.tolist()))

    def _radii(self, slots: Rows) -> Floats:
        return self._material_radii.take(self.store.links["material"].of[slots], axis=0)

    def _stirred(self, restructured: Rows, reshaped: Rows, moved: Rows) -> Iterable[Rows]:
        """The slots whose particles have flown, or whose poses have changed."""
        yield self._spreads.update(reshaped)
        if (rigs := self.rigs).in_use:
            yield rigs.update(restructured, moved)
            yield rigs.extents.outdated()
            for runs in (rigs.joints, rigs.weights):
                yield distinct(runs.owners[runs.written])

    def _measure(self, slots: Rows) -> Floats:
        boxes, drawn = np.full((len(slots), 2, 3), np.nan), self.store.links["drawable"].of[slots]
        shapes, which = self.shapes(slots[drawn != 0])
        boxes[drawn != 0] = np.reshape(list(map(self._box, shapes)), (-1, 2, 3))[which]
        return boxes

    def _box(self, shape: SolidKey) -> Floats:
        box = linalg.union([_solid(*part).box for part in self._meshes(shape)])
        return _NOWHERE if box is None else box

    def _deformed(self, slots: Rows) -> Floats:
        boxes, links = self._rest[slots], self.store.links
        solid = ~np.isnan(boxes[:, 0, 0])
        if len(rows := (solid & self._has_pose(slots)).nonzero()[0]):
            posed = self.rigs.boxes(slots[rows])
            # Weights add up to 1 only as float32, and extents know of no entity's own state.
            posed += 1e-6 * abs(posed).max(axis=(1, 2), keepdims=True) * [[-1], [1]]
            posed += self._radii(slots[rows]).max(axis=1)[:, None, None] * [[-1], [1]]
            posed[links["state"].of[slots[rows]] != 0] = _ANYWHERE
            boxes[rows] = posed
        if len(rows := (solid & (links["instances"].of[slots] != 0)).nonzero()[0]):
            spreads = self._spreads[slots[rows]]
            radii = spreads[:, 6] * np.linalg.norm(abs(boxes[rows]).max(axis=1), axis=1)
            boxes[rows] = spreads[:, :6].reshape(-1, 2, 3) + radii[:, None, None] * [[-1], [1]]
        return boxes

    def _placed(self, slots: Rows) -> Floats:
        return placed_boxes(gather(self._boxes, slots), self.transforms[slots])


def _solid(mesh: Mesh, radius: float) -> Solid:
    """Kept until the mesh has another shape, or has had some other radii."""
    geometry = mesh.geometry
    make = partial(_made, mesh, geometry.arrays["positions"])
    if not radius:
        return geometry.fact("solid", partial(make, 0.0), of=_SHAPING)
    kept = geometry.fact("capsules", dict[float, Solid], of=_SHAPING)
    if radius not in kept:
        if len(kept) == _MOST_RADII:
            del kept[next(iter(kept))]
        kept[radius] = make(radius)
    return kept[radius]


def _made(mesh: Mesh, positions: Floats, radius: float) -> Solid:
    arrays = mesh.geometry.arrays
    if radius:
        return Capsules(positions, arrays.get("faces"), radius)
    return Solid(positions, arrays["faces"])
