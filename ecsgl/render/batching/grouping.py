"""Sorting a view's visible slots into the groups that are drawn together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, resolve
from ecsgl.components.mesh.lod import MAX_LEVELS
from ecsgl.components.spatial.view_state import Plane, State
from ecsgl.maths import linalg
from ecsgl.maths.rows import NO_ROWS, Rows, runs
from ecsgl.maths.vectors import Vec3
from ecsgl.render.batching.batch import Group
from ecsgl.render.scene.batch_keys import BatchKeys
from ecsgl.render.scene.render_world import RenderWorld

Groups = dict[Group, tuple[int, int]]  # Start and stop in the order.


def by_bin(bins: BatchKeys, visible: Rows, levels: Rows | None) -> tuple[Rows, Groups]:
    """The slots in order of their bins and levels, and those in order of their first slots."""
    order, numbers, each = visible, bins.of[visible], 1
    if levels is not None:
        numbers, each = numbers * MAX_LEVELS + levels, MAX_LEVELS
    if len(order) and numbers.min() != numbers.max():
        # BatchKey numbers depend on history; first slots do not change when a part is swapped.
        first = np.full(len(bins) * each, len(order))
        first[numbers[::-1]] = np.arange(len(order))[::-1]
        ranks = first.argsort().argsort().astype(np.min_scalar_type(len(first)))
        by_rank = ranks[numbers].argsort(kind="stable")  # A radix sort, for small types.
        order, numbers = order[by_rank], numbers[by_rank]
    spans = [(divmod(int(numbers[start]), each), (start, stop)) for start, stop in runs(numbers)]
    return order, {Group(bins[number], level): span for (number, level), span in spans}


def by_plane(scene: RenderWorld, order: Rows, groups: Groups, state: State) -> tuple[Rows, Groups]:
    """Split the groups that depend on the plane by where it lies in each entity's own space."""
    members, split, start = [NO_ROWS], {}, 0
    for group, span in groups.items():
        for plane, slots in _planes(scene, group.drawable, group.state(state), order[slice(*span)]):
            members.append(slots)
            split[group._replace(plane=plane)] = start, start + len(slots)
            start += len(slots)
    return np.concatenate(members), split


def _planes(
    scene: RenderWorld, drawable: Drawable, state: State, slots: Rows
) -> Iterator[tuple[Plane | None, Rows]]:
    plane = state.cutting_plane
    if plane is None or (state.mode == "3d" and drawable.only_on_plane):
        yield None, slots
        return
    normal, point = np.array(plane.normal), np.array(plane.point)
    if drawable.only_on_plane:
        spheres = scene.bounds.spheres[:, slots]
        reach = spheres[3] + 1e-6 * abs(spheres).max(axis=0)
        slots = slots[abs((spheres[:3].T - point) @ normal) <= reach]
    matrices = scene.matrix[slots]
    if (matrices == linalg.IDENTITY).all() or (
        state.mode == "3d" and "plane" not in resolve(drawable, state)[1]
    ):
        if len(slots):
            yield None, slots
        return
    usable = np.isfinite(matrices).all(axis=(1, 2))
    slots, bases, offsets = slots[usable], matrices[usable, :, :3], matrices[usable, :, 3]
    points = np.einsum("nij,nj->ni", np.linalg.pinv(bases), point - offsets)
    planes = np.hstack([points, linalg.normalized(normal @ bases)]) + 0.0  # No negative zeros.
    distinct, which = np.unique(planes, axis=0, return_inverse=True)
    by_plane = which.ravel().argsort(kind="stable")
    for row, span in zip(distinct.tolist(), runs(which.ravel()[by_plane]), strict=True):
        if any(row[3:]):  # Else the entity is flattened, parallel to the plane.
            yield Plane(Vec3.of(row[:3]), Vec3.of(row[3:])), slots[by_plane[slice(*span)]]
