"""The depths of the 3D scene, for all that reads them after its opaque pass."""

from typing import Any

from ecsgl.gpu.target import Rect, Target


class SceneDepths:
    """A depth buffer cannot be sampled, so it is copied when it is first asked for.

    Only glass adds to it after the opaque pass. Asking may change which framebuffer is in use.
    """

    def __init__(self, target: Target, rect: Rect | None) -> None:
        """Drawing into that rectangle has just begun."""
        self._target, self._rect = target, rect
        self.viewport = target.framebuffer.viewport  # The view's part of each texture.
        self._opaque: Any = None
        self._latest: Any = None

    def opaque(self) -> Any:
        """The texture of them, without any glass."""
        return self._opaque or self.so_far()

    def so_far(self) -> Any:
        """The texture of them, with the glass that has been drawn."""
        if self._latest is None:
            self._target.begin(self._rect, None)
            self._latest = self._target.copy_depths("glass" if self._opaque else "opaque")
            self._opaque = self._opaque or self._latest
        return self._latest

    def add_glass(self) -> None:
        """Some has been drawn, over a backdrop for which `so_far` was called."""
        self._latest = None
