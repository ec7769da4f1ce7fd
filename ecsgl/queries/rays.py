"""Ray casts against the triangles of a world's drawables. No GL is needed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsgl.components.spatial.transform import basis_of
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs import field_types
from ecsgl.maths import linalg
from ecsgl.maths.box_tree import BoxTree
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, run_starts, runs
from ecsgl.maths.vectors import Vec3
from ecsgl.queries.solids import solids_of
from ecsgl.world import rules
from ecsgl.world.store import Store
from ecsgl.world.transforms.hierarchy import Hierarchy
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
) -> RayHit | None:
    """The nearest surface, front or back, along one ray or each of many. None if one ray misses.

    It passes through hidden entities, those in other `layers`, and those in `ignore` with their
    descendants. Each call visits every drawable entity, so cast many rays at once.
    """
    checks.instance(World)("The world of a ray cast", world)
    given = [
        checks.all_finite(label, field_types.VEC3.many(label, value))
        for label, value in (("A ray's origin", origin), ("A ray's direction", direction))
    ]
    if len({len(array) for array in given if array.ndim == 2} - {1}) > 1:
        raise BadValueError(f"There are {len(given[0])} origins for {len(given[1])} directions.")
    origins, directions = np.broadcast_arrays(*np.atleast_2d(*given))
    if not directions.any(axis=1).all():
        raise BadValueError("A ray's direction is (0, 0, 0), which points nowhere.")
    reach = checks.optional(checks.not_negative)("max_distance", max_distance)
    transforms, ignored = world.transforms(), np.array(rules.entity_list(ignore), np.intp)
    slots = _targets(world.store, transforms.hierarchy, layers, ignored)
    hits = cast(world.store, transforms, slots, origins, linalg.normalized(directions), reach)
    if max(array.ndim for array in given) == 2:
        return hits
    if not hits.entity[0]:
        return None
    entity, face, distance = (array.item() for array in (hits.entity, hits.face, hits.distance))
    return RayHit(entity, face, distance, *(Vec3(*v[0]) for v in (hits.position, hits.normal)))


def cast(
    store: Store,
    transforms: GlobalTransforms,
    slots: Rows,
    origins: Floats,
    directions: Floats,
    reach: float | None = None,
    state: State = State(),  # noqa: B008
) -> RayHit:
    """Unit rays against some slots, where `transforms` has them."""
    count = len(origins)
    best = np.full(count, math.inf if reach is None else np.nextafter(reach, math.inf))
    entity, face, normal = np.zeros(count, np.intp), np.full(count, -1), np.zeros((count, 3))
    slots, matrices = copies(store, slots, transforms[slots])
    solids, owners, which = solids_of(store, transforms, slots, state)
    boxes = np.array([solid.box for solid in solids]).reshape(-1, 2, 3)[which]
    with np.errstate(all="ignore"):
        bases, inverses = matrices[owners], linalg.inverse(matrices[owners])
        centres = linalg.transform_points(bases, boxes.mean(axis=1, keepdims=True))
        halves = np.matvec(np.abs(bases[..., :3]), (boxes[:, 1] - boxes[:, 0]) / 2)
        boxes = centres + halves[:, None] * [[-1], [1]]
        sound = np.isfinite(boxes.sum(axis=(1, 2)) + inverses.sum(axis=(1, 2))).nonzero()[0]
    for rays, items in BoxTree(boxes[sound]).crossed(origins, directions, best):
        order = which[sound[items]].argsort(kind="stable")
        rays, items = rays[order], sound[items[order]]
        for start, stop in runs(which[items]):
            own, spaces = rays[start:stop], inverses[items[start:stop]]
            starts = np.matvec(spaces[..., :3], origins[own]) + spaces[..., 3]
            ways = np.matvec(spaces[..., :3], directions[own])  # Distances stay the world's.
            solid = solids[which[items[start]]]
            for rows, faces, along, normals in solid.crossings(starts, ways, best[own]):
                order = np.lexsort((along, own[rows]))
                won = order[run_starts(own[rows[order]])]
                won = won[along[won] < best[own[rows[won]]]]
                ray = own[rows[won]]
                best[ray], face[ray] = along[won], faces[won]
                entity[ray] = store.entity_at[slots[owners[items[start + rows[won]]]]]
                normal[ray] = np.vecmat(normals[won], spaces[rows[won], :, :3])
    hit = entity != 0
    position = origins + directions * np.where(hit, best, np.nan)[:, None]
    return RayHit(entity, face, np.where(hit, best, np.inf), position, linalg.normalized(normal))


def copies(store: Store, slots: Rows, matrices: Floats) -> tuple[Rows, Floats]:
    """The same, but with a slot that has `Instances` once for each of their rows."""
    links = store.links["instances"]
    plain = links.of[slots] == 0
    found = [(slots[plain], matrices[plain])]
    for slot, matrix in zip(slots[~plain], matrices[~plain], strict=True):
        rows = links.at(slot).part.arrays
        count = len(rows["positions"])
        turns = rows.get("rotations", np.tile((0.0, 0, 0, 1), (count, 1))).astype(float)
        with np.errstate(all="ignore"):
            basis = basis_of(turns, rows.get("scales", np.ones((count, 3))))
            own = linalg.compose(matrix, np.dstack([basis, rows["positions"]]))
        found.append((np.full(count, slot), own))
    every, placed = map(np.concatenate, zip(*found, strict=True))
    return every, placed


def _targets(store: Store, hierarchy: Hierarchy, layers: Any, ignored: Rows) -> Rows:
    links = store.links
    slots = links["drawable"].of.nonzero()[0]
    passed, own = np.zeros(len(slots), bool), np.zeros(len(slots), np.intp)
    for rows, above in hierarchy.ancestry(slots):
        passed[rows] |= (links["hidden"].of[above] != 0) | np.isin(store.entity_at[above], ignored)
        own[rows] = np.where(own[rows], own[rows], links["layers"].of[above])
    if layers is not None:
        names = checks.several(checks.text)("layers", [layers] if type(layers) is str else layers)
        apart = [c is not None and c.names.isdisjoint(names) for c in links["layers"].components]
        passed |= np.array(apart)[own]
    return slots[~passed]
