"""Where a camera must stand to see all that is drawn."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ecsgl.components.mesh.drawable import Piece, resolve
from ecsgl.components.spatial.view_state import State
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Vec3
from ecsgl.render.scene.render_world import RenderWorld

_LEAST_FILL = 0.4  # That guides leave of it.
_BY_VERTEX = 16  # Up to this many entities are framed by their vertices,
_TIGHT = 512  # or this many if that is asked for;
_BY_CORNER = 20_000  # this many by their boxes, and more by their spheres.


class Framing(NamedTuple):
    centre: Vec3
    distance: float
    height: float  # For an orthographic camera.


def outline(
    scene: RenderWorld, slots: Rows, state: State, *, tight: bool = False
) -> tuple[Floats, Floats]:
    """Points in the world, each with a radius, that stand for some entities.

    A `tight` one has many more by their vertices, and volumes by the voxels that show.
    """
    bounds = scene.bounds
    slots = slots[np.isfinite(bounds.spheres(slots)).all(axis=0)]
    exact = ~bounds.known(slots) | (len(slots) <= (_TIGHT if tight else _BY_VERTEX))
    exact |= scene.assets["instances"].of[slots] != 0
    boxed = slots[~exact]
    if len(boxed) > _BY_CORNER:
        spheres = bounds.spheres(boxed)
        groups, radii = [spheres[:3].T], [spheres[3]]
    else:
        corners = linalg.box_corners(bounds.boxes(boxed))
        groups = [linalg.transform_points(scene.matrix[boxed], corners).reshape(-1, 3)]
        radii = [np.zeros(len(groups[0]))]
    for slot in slots[exact]:
        key = scene.keys.at(slot)
        pieces, fields = resolve(key.drawable, (key.state or state)._replace(mode="3d"))
        local = [scene.positions(slot, piece.mesh) for piece in pieces]
        if fields - {"mode"} and bounds.known(np.array([slot]))[0]:  # Leave room for every state.
            local = [linalg.box_corners(bounds.boxes(np.array([slot]))[0])]
        elif tight:
            local = list(map(_shown, pieces, local))
        if key.instances:
            box = bounds.measure(slot, state)
            local = [] if box is None else [linalg.box_corners(box)]
        for points in map(linalg.thinned, local):
            groups.append(linalg.transform_points(scene.matrix[slot], points))
            radii.append(np.full(len(points), _radius(scene, slot)))
    return np.concatenate(groups), np.concatenate(radii)


def _radius(scene: RenderWorld, slot: int) -> float:
    """Of an entity's points and lines, if they have a size in the world."""
    material, copies = (scene.assets[role].at(slot) for role in ("material", "instances"))
    if not (material and material.world_size):
        return 0.0
    scale = np.linalg.norm(scene.matrix.bases[slot], axis=0).min()
    if copies and not copies.feed and copies.scales is not None:
        scale *= abs(copies.scales).max(initial=0, where=np.isfinite(copies.scales))
    return float(material.world_size / 2 * scale)


def _shown(piece: Piece, positions: Floats) -> Floats:
    """A mesh's vertices that are in faces, or the corners of a volume's outermost voxels."""
    if piece.walk.volume is not None:
        from ecsgl.components.scientific.hull import shown_corners

        return corners if len(corners := shown_corners(piece.walk.volume)) else positions
    if (faces := piece.mesh.geometry.arrays.get("faces")) is None or not len(faces):
        return positions
    return positions.compress(np.bincount(faces.ravel(), minlength=len(positions)) > 0, axis=0)


def margins(margin: float, room: Floats, size: Floats) -> Floats:
    """At the left, right, bottom and top, as fractions: `margin`, or the room that guides need."""
    needed = room.reshape(2, 2) / size[:, None]
    needed *= (1 - _LEAST_FILL) / np.maximum(needed.sum(axis=1, keepdims=True), 1 - _LEAST_FILL)
    sides = np.maximum(needed, margin)
    return np.where(sides.sum(axis=1, keepdims=True) < 1, sides, margin)


def frame(
    points: Floats,
    radii: Floats,
    axes: Floats,
    extent: tuple[float, ...],
    perspective: bool,
    sides: Floats,
    *,
    resize: bool,
) -> Framing:
    """For a camera whose right, up and back are the rows of `axes`. `sides` are its `margins`."""
    spans = np.array([extent[1] - extent[0], extent[3] - extent[2]])
    fill, off_centre = 1 - sides.sum(axis=1), (sides[:, 0] - sides[:, 1]) / 2 * spans
    origin = points[0]  # Far from the world's, small sizes would be lost in rounding.
    local = axes @ (points - origin).T
    low, high = (local - radii).min(axis=1), (local + radii).max(axis=1)
    middle, size = (low + high) / 2, float(np.linalg.norm(high - low)) or 1.0
    half_width, half_height = fill * spans / 2
    height = max(high[1] - low[1], (high[0] - low[0]) * half_height / half_width) / fill[1] or size
    distance = 1.5 * size
    if not perspective:
        middle[:2] -= off_centre * (height / spans[1] if resize else 1)
    else:
        # Sheared, so that the room between the margins is straight ahead.
        local[:2] += np.outer(off_centre, local[2] - middle[2])
        backs = [high[2] + 0.1 * size]
        for axis, slope in enumerate((half_width, half_height)):
            # Push the two sides of the frustum against the points; the eye is where they meet.
            reach = slope * local[2] + radii * np.hypot(1, slope)
            far_side, near_side = (reach + local[axis]).max(), (reach - local[axis]).max()
            middle[axis] = (far_side - near_side) / 2
            backs.append((far_side + near_side) / (2 * slope))
        distance = max(backs) - middle[2] if (high > low).any() else distance
        # Along the axis that has room to spare, centre what is seen and not what is there.
        depths = middle[2] + distance - local[2]
        for axis in (0, 1) * 3:
            seen = (local[axis] - middle[axis]) / depths
            ends = [(seen - radii / depths).argmin(), (seen + radii / depths).argmax()]
            edges = (local[axis, ends] + radii[ends] * (-1, 1)) / depths[ends]
            middle[axis] = edges.sum() / (1 / depths[ends]).sum()
        middle[:2] -= off_centre * distance
    return Framing(Vec3(*origin + middle @ axes), float(distance), float(height))
