"""What is set on a view itself, and is no component of its entity."""

from __future__ import annotations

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
        self.pixel_ratio = Value(1.0)
        self.background = Value(BLACK)
        self.camera2d = DrawnCamera2D()
        self.letterboxed = Value(False)  # Whether it has a resolution of its own.
        self.picture = Value[RenderTexture | None](None)  # If a texture shows this view.
        self.occluded = Value(False)  # Whether one of its passes `occludes`.
        # The one pixel whose ids are wanted, if not all are. A window's views share this value.
        self.picked = Value[tuple[int, int] | None](None)

    def camera_state_2d(self) -> CameraState:
        return self.camera2d.state(self.rect.get()[2:], self.pixel_ratio.get())
