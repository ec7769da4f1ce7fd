"""What is set on a view itself, and is no component of its entity."""

from __future__ import annotations

import math

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.core.signals import Value
from ecsgl.gpu.target import Rect
from ecsgl.imaging.colors import BLACK
from ecsgl.render.views.camera_2d import DrawnCamera2D
from ecsgl.render.views.camera_state import CameraState
from ecsgl.world.views import IsView


class ViewSettings:
    def __init__(self) -> None:
        self.tag = IsView()
        self.rect = Value[Rect]((0, 0, 1, 1))
        # If `rect` is but a tile of it: all of it, from the bottom left of that.
        self.whole = Value[Rect | None](None)
        self.overlap = Value(math.inf)  # How many pixels a tile has beyond those that are kept.
        self.focus = Value[float | None](None)  # For all tiles, if the camera has none.
        self.window = Value[Rect]((0, 0, 1, 1))  # From the bottom left of the whole view.
        self.pixel_ratio = Value(1.0)
        self.enlarged = Value(1.0)  # By this much, while it is saved at another size.
        self.background = Value(BLACK)
        self.camera2d = DrawnCamera2D()
        self.letterboxed = Value(False)  # Whether it has a resolution of its own.
        self.picture = Value[RenderTexture | None](None)  # If a texture shows this view.
        self.occluded = Value(False)  # Whether one of its passes `occludes`.
        # The one pixel whose ids are wanted, if not all are. A window's views share this value.
        self.picked = Value[tuple[int, int] | None](None)

    def whole_rect(self) -> Rect:
        return self.whole.get() or (0, 0, *self.rect.get()[2:])

    def window_rect(self) -> Rect:
        """As `whole_rect`, from the bottom left of the part that is drawn."""
        (x, y, *_), (left, bottom, width, height) = self.whole_rect(), self.window.get()
        return x + left, y + bottom, width, height

    def own_size(self) -> tuple[float, float]:
        """In the pixels that a camera matrix counts."""
        (*_, width, height), by = self.whole_rect(), self.enlarged.get()
        return width / by, height / by

    def cropped(self, camera: CameraState) -> CameraState:
        """From the whole view's camera, that of the part which is drawn."""
        if (whole := self.whole.get()) is None:
            return camera
        (left, right, bottom, top), size = camera.extent, self.rect.get()[2:]
        across, up = (right - left) / whole[2], (top - bottom) / whole[3]
        left, bottom = left - whole[0] * across, bottom - whole[1] * up
        extent = left, left + size[0] * across, bottom, bottom + size[1] * up
        return camera._replace(extent=extent, size=size)

    def camera_state_2d(self) -> CameraState:
        return self.cropped(self.camera2d.state(self.whole_rect()[2:], self.pixel_ratio.get()))
