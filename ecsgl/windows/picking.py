"""What is under a pixel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ecsgl.components.drawable import Piece
from ecsgl.core.vectors import Vec2, Vec3
from ecsgl.systems.scene import Scene

if TYPE_CHECKING:
    from ecsgl.windows.view import View
    from ecsgl.windows.window import Window


@dataclass(frozen=True)
class Hit:
    """`face` is a row of the mesh's faces, or a point's number. A volume gives the last two."""

    entity: int
    face: int
    position: Vec3
    depth: float
    view: View
    voxel: tuple[int, int, int] | None = None
    value: float | None = None


@dataclass(frozen=True)
class Clicked:
    """A mouse button went down and up in a view, without dragging."""

    window: Window
    view: View
    position: Vec2
    button: str

    @property
    def hit(self) -> Hit | None:
        """What is there. Asking draws the ids, if they are stale."""
        return self.window.pick(*self.position)


def hit(
    scene: Scene, view: View, pixel: tuple[int, int], entity: int, face: int, depth: float
) -> Hit:
    """From what the id pass holds at a pixel of the window."""
    point, slot = view.viewpoint, scene.store.slot_of[entity]
    assert point.lens is not None
    x, y = (pixel[axis] + 0.5 - point.rect[axis] for axis in (0, 1))
    position = point.lens.unproject(x, y, depth)
    pieces = _pieces(view, slot)
    matrix = scene.matrix[slot]
    for piece in pieces:
        if (volume := piece.walk.volume) is not None:
            local = np.linalg.pinv(matrix[:, :3]) @ (np.array(position) - matrix[:, 3])
            if voxel := volume.voxel_at(local):
                value = volume.steps.at(piece.walk.state.time).values[voxel].item()
                return Hit(entity, face, position, depth, view, voxel, value)
    if len(pieces) == 1 and (cut := pieces[0].walk.cut) is not None:
        face = int(cut.faces[face])
    return Hit(entity, face, position, depth, view)


def _pieces(view: View, slot: int) -> list[Piece]:
    point = view.viewpoint
    place = int((point.order == slot).argmax())
    group = next(group for group, (start, stop) in point.groups.items() if start <= place < stop)
    return point.batches[group].pieces
