"""Render to texture: a texture that follows a view's picture."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Texture
from ecsgl.core.errors import EcsglError
from ecsgl.ecs.parts import Array
from ecsgl.imaging.pixels import straighten
from ecsgl.render.passes.image import COLOR
from ecsgl.render.view_target import ViewTarget
from ecsgl.windows.views.host import ViewHost


class RenderTextureSource:
    def __init__(self, window: ViewHost, view: ViewTarget) -> None:
        self.window, self.view, self._settings = window, view, view.settings
        self._image = RenderTexture(self)
        self._settings.picture.set(self._image)
        self.texture = Texture.of(self._image)
        self._drawings = 0

    @property
    def size(self) -> tuple[int, int]:
        self.window.lay_out()
        return self._settings.rect.get()[2:]

    @property
    def translucent(self) -> bool:
        self.window.lay_out()
        return self._settings.background.get().a < 1

    def read(self) -> Array:
        target = self.window.drawn(COLOR)
        x, y, width, height = self._settings.rect.get()
        views: Any = self.window.targets.outputs[COLOR].uncovered(target)
        picture: Array = views.read()[y : y + height, x : x + width].copy()
        return picture if self.window.targets.opaque.get() else straighten(picture)

    def locate(self) -> Any:
        output = self.window.targets.outputs.get(COLOR)
        sheet = output and output.sheet.latest
        drawn = sheet and sheet.target.size == self.window.targets.size.get() and self._drawings
        if output and sheet and drawn:
            return output.uncovered(sheet.target), self._settings.rect.get()
        return None

    def refresh(self) -> bool:
        """Tell the texture's users if the view has been drawn again. True if it has."""
        if self._drawings == self.view.drawings:
            return False
        self._show(self.view.drawings)
        return True

    def blank(self) -> None:
        self._show(0)

    def rest(self) -> None:
        """Keep the copies that have been made, though the view has been drawn since."""
        self._drawings = self.view.drawings

    def freeze(self) -> None:
        """Leave the texture with the view's last picture, as pixels of its own."""
        try:
            self.texture.show(self._image.copy())
        except EcsglError:  # The view cannot be drawn, but it must still close.
            self.texture.show(Texture(np.zeros((1, 1), np.uint8)).batch_key.image)

    def _show(self, drawings: int) -> None:
        self._image.renew()
        self.texture.show(self._image)
        self._drawings = drawings
