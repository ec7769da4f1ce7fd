"""Picking: from what the id pass holds at a pixel to a place, a face and a voxel."""

from __future__ import annotations

from typing import Any

import numpy as np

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
    if (volume := piece.walk.volume) is not None:
        matrix = scene.matrix[slot]
        local = np.linalg.pinv(matrix[:, :3]) @ (np.array(position) - matrix[:, 3])
        if voxel := volume.voxel_at(local):
            value = volume.steps.at(piece.walk.state.time).values[voxel].item()
            found |= {"voxel": voxel, "value": value}
    return found
