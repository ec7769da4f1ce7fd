"""A texture that follows a view's picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Texture
from ecsgl.core.errors import EcsglError, StateError
from ecsgl.ecs.parts import Array

if TYPE_CHECKING:
    from ecsgl.windows.views.view import View


class RenderTextureSource:
    """The source of a `RenderTexture`."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._picture = view.render_view.picture = RenderTexture(self)
        self.texture = Texture.of(self._picture)
        self._drawings = 0
        self._reading = False

    @property
    def size(self) -> tuple[int, int]:
        self.view.window.lay_out()
        return self.view.render_view.rect[2:]

    @property
    def translucent(self) -> bool:
        return self.view.background.a < 1

    def read(self) -> Array:
        if self._reading:
            raise StateError(
                "A view's texture is needed to draw that same view, as the image of its own "
                "Environment is. Keep that entity out of it with Layers, or use texture.copy()."
            )
        self._reading = True
        try:
            picture = self.view.window.read()
        finally:
            self._reading = False
        x, y, width, height = self.view.render_view.rect
        return picture[y : y + height, x : x + width].copy()

    def locate(self) -> Any:
        canvas = self.view.window.canvas
        target = canvas.targets.get("color")
        drawn = target is not None and target.size == canvas.size and self._drawings
        return (target, self.view.render_view.rect) if drawn else None

    def refresh(self) -> bool:
        """Tell the texture's users if the view has been drawn again. True if it has."""
        if self._drawings == self.view.render_view.drawings:
            return False
        self._show(self.view.render_view.drawings)
        return True

    def blank(self) -> None:
        self._show(0)

    def rest(self) -> None:
        """Keep the copies that have been made, though the view has been drawn since."""
        self._drawings = self.view.render_view.drawings

    def _show(self, drawings: int) -> None:
        self._picture.renew()
        self.texture.show(self._picture)
        self._drawings = drawings

    def freeze(self) -> None:
        """Leave the texture with the view's last picture, as pixels of its own."""
        try:
            self.texture.show(self._picture.copy())
        except EcsglError:  # The view cannot be drawn, but it must still close.
            self.texture.show(Texture(np.zeros((1, 1), np.uint8)).batch_key.image)
