"""Ray casts against the triangles, spheres and tubes of a world's drawables. No GL is needed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs import field_types
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import Rays, shared
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows, run_starts
from ecsgl.maths.vectors import Vec3
from ecsgl.queries.ray_filter import RayFilter
from ecsgl.queries.solids import Crossings, crossings_in, ranked, row_matrices, spaces_of
from ecsgl.queries.targets import Targets, TargetTree
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms
from ecsgl.world.world import World


@dataclass(frozen=True)
class RayHit:
    """For many rays, each field is an array, and a miss has entity 0 and an infinite distance.

    `face` is a row of the mesh's faces, and `normal` points out of its front. `position` is on
    `entity`, at `distance` along the ray.
    """

    entity: Any
    face: Any
    distance: Any
    position: Any
    normal: Any


def raycast(
    world: World,
    origin: Any,
    direction: Any,
    *,
    max_distance: float | None = None,
    layers: Any = None,
    ignore: Any = (),
    only: Any = None,
) -> RayHit | None:
    """The nearest surface, front or back, along one ray or each of many. None if one ray misses.

    It passes through hidden entities, those in other `layers`, and those in `ignore` with their
    descendants. `only` names all that it may hit, with their descendants: component types,
    entities or names of layers. Many rays in one call cost far less each.
    """
    checks.instance(World)("The world of a ray cast", world)
    given = [
        checks.all_finite(label, field_types.VEC3.many(label, value))
        for label, value in (("A ray's origin", origin), ("A ray's direction", direction))
    ]
    if len({len(array) for array in given if array.ndim == 2} - {1}) > 1:
        raise BadValueError(f"There are {len(given[0])} origins for {len(given[1])} directions.")
    if not given[1].any(axis=-1).all():
        raise BadValueError("A ray's direction is (0, 0, 0), which points nowhere.")
    reach = checks.optional(checks.not_negative)("max_distance", max_distance)
    wanted, transforms = RayFilter(layers, ignore, only), world.transforms()
    search = Search(given[0], linalg.normalized(given[1]), reach)
    with np.errstate(all="ignore"):  # What has a NaN is never met.
        targets = TargetTree.of(world.store, transforms)
        search.through(targets, partial(wanted.allows, world.store, transforms.hierarchy))
    hits = search.hits()
    if max(array.ndim for array in given) == 2:
        return hits
    if not hits.entity[0]:
        return None
    entity, face, distance = (array.item() for array in (hits.entity, hits.face, hits.distance))
    return RayHit(
        entity, face, distance, *(Vec3(*v[0].tolist()) for v in (hits.position, hits.normal))
    )


def cast(
    store: Store,
    transforms: GlobalTransforms,
    slots: Rows,
    origins: Floats,
    directions: Floats,
    state: State,
) -> RayHit:
    """Unit rays against each of a few slots that have drawables, where `transforms` has them."""
    targets, search = Targets(store, transforms, state), Search(origins, directions, None)
    which, rays = np.indices((len(slots), len(origins))).reshape(2, -1)
    with np.errstate(all="ignore"):
        if targets.rigs.in_use:
            targets.rigs.update(slots, slots)
        search.test(targets, slots, which, rays, np.zeros(len(rays)))
    return search.hits()


def copies(store: Store, slots: Rows, matrices: Floats) -> tuple[Rows, Floats]:
    """The same, but with a slot that has `Instances` once for each of their rows."""
    links = store.links["instances"]
    plain = links.of[slots] == 0
    found = [(slots[plain], matrices[plain])]
    for slot, matrix in zip(slots[~plain], matrices[~plain], strict=True):
        with np.errstate(all="ignore"):
            own = linalg.compose(matrix, row_matrices(links.at(slot).part))
        found.append((np.full(len(own), slot), own))
    every, placed = map(np.concatenate, zip(*found, strict=True))
    return every, placed


class Search:
    """Some rays, and the nearest crossings so far. Of a tie, the lowest entity and face win."""

    def __init__(self, origins: Floats, directions: Floats, reach: float | None) -> None:
        origins, directions = origins.reshape(-1, 3), directions.reshape(-1, 3)
        count = len(directions if len(origins) == 1 else origins)
        self.rays = Rays(shared(origins.T.copy()), np.empty((3, count)))
        self.rays.ways[:] = directions.T
        self.best = np.full(count, math.inf if reach is None else reach, float)
        self._found: list[tuple[Any, ...]] = []  # The arrays of `Crossings`, and the entities.

    def through(self, targets: TargetTree, allows: Callable[[Rows], Mask]) -> None:
        """Against all slots that are allowed."""
        for rays, slots, enters in targets.tree.crossed(self.rays, self.best):
            met, which = ranked(slots, targets.store.capacity)
            if not (allowed := allows(met)).all():
                kept, ranks = allowed[which], allowed.cumsum() - 1
                met, which = met[allowed], ranks[which[kept]]
                rays, enters = rays[kept], enters[kept]
            self.test(targets, met, which, rays, enters)

    def test(self, targets: Targets, slots: Rows, which: Rows, rays: Rows, enters: Floats) -> None:
        """Each of `rays` against the one of `slots` that `which` says, whose box it `enters`."""
        if not len(rays):
            return
        shapes, shape_of = targets.shapes(slots)
        spaces, entities = spaces_of(targets.transforms[slots]), targets.store.entity_at[slots]
        groups = shape_of.astype(np.min_scalar_type(len(shapes)))[which]  # These sort by radix.
        order = groups.argsort(kind="stable")
        starts = run_starts(groups[order])
        ends = [*starts.tolist(), len(order)]
        # The nearest first, so that what they hide is neither posed nor tested.
        for number in np.minimum.reduceat(enters[order], starts).argsort().tolist():
            pairs = order[ends[number] : ends[number + 1]]
            if not len(pairs := pairs[enters[pairs] <= self.best[rays[pairs]]]):
                continue
            own, placed = rays[pairs], which[pairs]
            lines, inverses = self.rays.take(own), spaces.take(shared(placed), axis=2)
            for solid in targets.solids(shapes[number]):
                for found in crossings_in(inverses, solid, lines, self.best[own]):
                    self._note(found._replace(rays=own[found.rays]), entities[placed[found.rays]])

    def hits(self) -> RayHit:
        count = len(self.best)
        entity, face, normal = np.zeros(count, np.intp), np.full(count, -1), np.zeros((3, count))
        if self._found:
            columns = (np.concatenate(own, axis=-1) for own in zip(*self._found, strict=True))
            rays, faces, along, normals, entities = columns
            won = (along == self.best[rays]).nonzero()[0]
            ranks, lowest = entities[won] << 32 | faces[won], np.full(count, 2**63 - 1)
            np.minimum.at(lowest, rays[won], ranks)
            own = rays[won := won[ranks == lowest[rays[won]]]]
            entity[own], face[own] = entities[won], faces[won]
            normal[:, own] = linalg.normalized(normals.take(won, axis=1).T).T
        hit = entity != 0
        position = self.rays.origins + self.rays.ways * np.where(hit, self.best, np.nan)
        distance = np.where(hit, self.best, np.inf)
        return RayHit(entity, face, distance, position.T.copy(), normal.T.copy())

    def _note(self, found: Crossings, entities: Rows) -> None:
        np.minimum.at(self.best, found.rays, found.along)
        self._found.append((*found, entities))
