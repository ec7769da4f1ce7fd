"""Picking: from what the id pass holds at a pixel to a place, a face and a voxel."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.maths import linalg
from ecsgl.maths.vectors import Vec2, Vec3
from ecsgl.render.views.camera_view import CameraView


def describe_hit(
    view: CameraView, pixel: tuple[int, int], slot: int, face: int, depth: float
) -> dict[str, Any]:
    """The fields of a `Hit` that the id pass does not give as they are."""
    scene, settings, rect = view.scene, view.settings, view.settings.rect.get()
    x, y = Vec2(pixel[0] + 0.5, pixel[1] + 0.5) - rect[:2]
    if scene.keys.at(slot).space:
        camera = settings.camera_state_2d()
        spot = Vec3(*camera.unproject(x, y, 0)[:2], scene.matrix.origins[slot][2])
        return {"face": face, "position": spot, "depth": 0.0}
    if lens := view.lens.get():
        x, y = lens.in_source(lens.unproject(x, y)).tolist()
    position, batch = view.camera.get().unproject(x, y, depth), view.batch_of(slot)
    assert batch is not None
    for piece in batch.pieces:  # Faces are numbered on through a drawable's pieces.
        if face < piece.mesh.geometry.faces or piece is batch.pieces[-1]:
            break
        face -= piece.mesh.geometry.faces
    if (order := piece.mesh.geometry.order) is not None:
        face = int(order[face])
    if piece.walk.cut is not None:
        face = int(piece.walk.cut.faces[face])
    found: dict[str, Any] = {"face": face, "position": position, "depth": depth}
    walk, matrix = piece.walk, scene.matrix[slot]
    if walk.volume is None and not walk.overlays:
        return found
    local = np.linalg.pinv(matrix[:, :3]) @ (np.array(position) - matrix[:, 3])
    values = [
        _value(layer.source, local if layer.local or walk.volume else position, walk.state.time)
        for layer in walk.overlays or ()
        if hasattr(layer.source, "voxels")
    ]
    if walk.volume is not None:
        if walk.ray_cast and walk.volume.rendering == "isosurface":
            local = _within_surface(walk.volume, local, walk.state.time)
        values.insert(0, _value(walk.volume, local, walk.state.time))
        found |= {"voxel": walk.volume.voxel_at(local), "value": values[0]}
    return found | {"values": tuple(values)}


def _within_surface(volume: Any, position: Any, time: int) -> Any:
    """An isosurface runs between voxels: the centre of the nearest one on its inner side."""
    if volume.rgb or volume.filter == "nearest" or volume.palette.lookup.kind == "labels":
        return position
    at = np.linalg.solve(volume.affine, (*position, 1))[:3]
    corners = np.floor(at) + linalg.CORNERS
    shares = (1 - abs(corners - at)).prod(axis=1)
    corners = corners.clip(0, np.subtract(volume.shape, 1)).astype(int)
    values = volume.steps.at(time).values[tuple(corners.T)].astype(float)
    values = abs(values) if volume.palette.centered else values
    shares[~np.isfinite(values)] = 0
    level = shares @ np.nan_to_num(values) / (shares.sum() or 1)
    inner = values >= level - 1e-9 * abs(level)
    return (volume.affine @ (*corners[(shares * inner).argmax()], 1))[:3]


def _value(volume: Any, position: Any, time: int) -> Any:
    if (voxel := volume.voxel_at(position)) is None:
        return None
    value = volume.steps.at(time).values[voxel].tolist()
    return tuple(value) if volume.rgb else value
