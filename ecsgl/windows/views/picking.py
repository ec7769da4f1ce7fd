"""What is under a pixel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ecsgl.maths.vectors import Vec2, Vec3
from ecsgl.render.batching.batch import DrawBatch
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import RenderView

if TYPE_CHECKING:
    from ecsgl.windows.views.view import View
    from ecsgl.windows.window import Window


@dataclass(frozen=True)
class Hit:
    """`face` is a row of the mesh's faces, or a point's number. A volume gives its voxel.

    For a 2D entity, `position` is in the 2D world, and `depth` is 0.

    `entity` is what `view` shows there, and `instance` is its row of `Instances`, if it has any.
    `value` is that of a volume's `voxel`.
    """

    entity: int
    face: int
    position: Vec3
    depth: float
    view: View
    voxel: tuple[int, int, int] | None = None
    value: float | None = None
    instance: int | None = None  # The row, if the entity has `Instances`.


@dataclass(frozen=True)
class Clicked:
    """A mouse button went down and up in a view, without dragging.

    `position` counts from the top left of `window`, and lies in `view`. `button` is a key's name.
    """

    window: Window
    view: View
    position: Vec2
    button: str

    @property
    def hit(self) -> Hit | None:
        """What is there. Asking draws the ids, if they are stale."""
        return self.window.pick(*self.position)


def hit(
    scene: RenderWorld, view: View, pixel: tuple[int, int], entity: int, face: int, depth: float
) -> Hit:
    """From what the id pass holds at a pixel of the window."""
    point, slot = view.render_view, scene.store.slot_of[entity]
    assert point.lens is not None
    centre = Vec2(pixel[0] + 0.5, pixel[1] + 0.5)
    if scene.bins[scene.bins.of[slot]].space:
        spot = view.to_world(centre / point.pixel_ratio)
        return Hit(entity, face, Vec3(*spot, scene.matrix.origins[slot, 2]), 0.0, view)
    x, y = centre - point.rect[:2]
    position = point.lens.unproject(x, y, depth)
    batch = batch_of(point, slot)
    assert batch is not None
    for piece in batch.pieces:  # Faces are numbered on through a drawable's pieces.
        if face < piece.mesh.geometry.faces:
            break
        face -= piece.mesh.geometry.faces
    if (order := piece.mesh.geometry.order) is not None:
        face = int(order[face])
    if piece.walk.cut is not None:
        face = int(piece.walk.cut.faces[face])
    if (volume := piece.walk.volume) is not None:
        matrix = scene.matrix[slot]
        local = np.linalg.pinv(matrix[:, :3]) @ (np.array(position) - matrix[:, 3])
        if voxel := volume.voxel_at(local):
            value = volume.steps.at(piece.walk.state.time).values[voxel].item()
            return Hit(entity, face, position, depth, view, voxel, value)
    return Hit(entity, face, position, depth, view)


def batch_of(view: RenderView, slot: int) -> DrawBatch | None:
    """What draws a slot in a view, as of its last frame."""
    for part in (view, *view.overlays.values()):
        for place in np.flatnonzero(part.order == slot):
            spans = part.groups.items()
            return next(part.batches[g] for g, (start, stop) in spans if start <= place < stop)
    return None
