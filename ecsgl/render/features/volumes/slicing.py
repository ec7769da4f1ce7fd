"""Slicing: groups that depend on the plane, split by where it lies in each entity's own space."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, resolve
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import Plane, State
from ecsgl.maths import linalg
from ecsgl.maths.rows import Rows, runs
from ecsgl.maths.vectors import Vec3
from ecsgl.render.batching.grouping import Groups, Variant, unpack
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView


def split_by_plane(view: RenderView, groups: Groups) -> Groups:
    """Variants have a "plane", unless it is the world's. Of sections that may lie on one plane,
    each has the number of those that are to cover it, as "above": the later entity is on top."""
    scene, keys, state = view.scene, view.scene.keys, view.state.get()
    chosen = keys.own_state[keys.of[groups.firsts]] | bool(state.cutting_plane)

    def divide(place: int) -> Iterator[tuple[Variant, Rows]]:
        key, *_ = unpack(keys, groups.key(place))
        return _planes(scene, key.drawable, key.state or state, groups.slots(place))

    split, latest = groups.split(chosen.nonzero()[0], divide), {}
    for place in (keys.own_state[keys.of[split.firsts]] | bool(state.cutting_plane)).nonzero()[0]:
        key, *_ = unpack(keys, split.key(place))
        if (key.state or state).cutting_plane and not isinstance(key.drawable, Mesh):
            latest[place] = scene.entities(split.slots(place)).max()
    above = {place: i for i, place in enumerate(sorted(latest, key=lambda place: -latest[place]))}
    return split.split(
        np.array(list(latest), np.intp),
        lambda place: [((("above", above[place]),), split.slots(place))],
    )


def _planes(
    scene: RenderWorld, drawable: Drawable, state: State, slots: Rows
) -> Iterator[tuple[Variant, Rows]]:
    plane = state.cutting_plane
    if plane is None or (state.mode == "3d" and drawable.only_on_plane):
        yield (), slots
        return
    normal, point = np.array(plane.normal), np.array(plane.point)
    if drawable.only_on_plane:
        spheres = scene.bounds.spheres(slots)
        reach = spheres[3] + 1e-6 * abs(spheres).max(axis=0)
        slots = slots[abs((spheres[:3].T - point) @ normal) <= reach]
    matrices = scene.matrix[slots]
    if (matrices == linalg.IDENTITY).all() or (
        state.mode == "3d" and "plane" not in resolve(drawable, state)[1]
    ):
        if len(slots):
            yield (), slots
        return
    usable = np.isfinite(matrices).all(axis=(1, 2))
    slots, bases, offsets = slots[usable], matrices[usable, :, :3], matrices[usable, :, 3]
    points = np.einsum("nij,nj->ni", np.linalg.pinv(bases), point - offsets)
    # A flattened entity has no inverse, and so its point may miss the plane. Move it there.
    slopes = normal @ bases
    misses = (point - offsets) @ normal - np.einsum("ni,ni->n", slopes, points)
    squares = np.einsum("ni,ni->n", slopes, slopes)
    points += slopes * (misses / np.where(squares > 0, squares, 1))[:, None]
    planes = np.hstack([points, linalg.normalized(slopes)]) + 0.0  # No negative zeros.
    distinct, which = np.unique(planes, axis=0, return_inverse=True)
    by_plane = which.ravel().argsort(kind="stable")
    for row, span in zip(distinct.tolist(), runs(which.ravel()[by_plane]), strict=True):
        if any(row[3:]):  # Else the entity is flattened, parallel to the plane.
            own = Plane(Vec3.of(row[:3]), Vec3.of(row[3:]))
            yield (("plane", own),), slots[by_plane[slice(*span)]]
