"""What is set on a view itself, and is no component of its entity."""

from __future__ import annotations

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.two_d.spaces import Camera2D
from ecsgl.core.signals import Value
from ecsgl.gpu.target import Rect
from ecsgl.imaging.colors import BLACK
from ecsgl.world.views import IsView


class ViewSettings:
    def __init__(self) -> None:
        self.tag = IsView()
        self.rect = Value[Rect]((0, 0, 1, 1))
        self.pixel_ratio = Value(1.0)
        self.background = Value(BLACK)
        self.camera2d = Value(Camera2D())
        self.picture = Value[RenderTexture | None](None)  # If a texture shows this view.
        # The one pixel whose ids are wanted, if not all are. A window's views share this value.
        self.picked = Value[tuple[int, int] | None](None)
