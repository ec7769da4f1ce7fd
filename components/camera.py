"""The lens of a view."""

from __future__ import annotations

import math
from typing import Any

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.tracking import Setting, Tracked

_distance = checks.optional(checks.positive)


class Camera(Tracked):
    """A perspective lens with a vertical field of view, or an orthographic one.

    Unless `near` and `far` are given, they follow what is in view, at any scale.
    """

    role = "camera"
    projection = Setting(checks.choice("perspective", "orthographic"), "perspective", "camera")
    fov = Setting(checks.number(0, 180, strict=True), 45.0, "camera")
    height = Setting(checks.positive, 2.0, "camera")
    near = Setting(_distance, None, "camera")
    far = Setting(_distance, None, "camera")

    def __init__(
        self, fov: float = 45.0, *, near: float | None = None, far: float | None = None
    ) -> None:
        self._assign(fov=fov)
        self.near, self.far = near, far

    @classmethod
    def orthographic(
        cls, height: float, *, near: float | None = None, far: float | None = None
    ) -> Camera:
        """A lens without perspective, which sees `height` world units from bottom to top."""
        camera = cls(near=near, far=far)
        camera.projection, camera.height = "orthographic", height
        return camera

    @property
    def perspective(self) -> bool:
        return self.projection == "perspective"

    def extent(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """Left, right, bottom and top of a picture of this size, at distance 1 from the eye."""
        top = math.tan(math.radians(self.fov) / 2) if self.perspective else self.height / 2
        right = top * size[0] / size[1]
        return -right, right, -top, top

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        planes = {"near": self.near, "far": self.far} | {name: value}
        if (planes["near"] or 0) >= (planes["far"] or math.inf):
            raise BadValueError(
                f"Camera.near ({planes['near']:g}) must be less than far ({planes['far']:g}). "
                "Leave either as None to have it chosen."
            )
        super()._store(name, value, old, part)

    def __repr__(self) -> str:
        return (
            f"Camera({self.fov:g})" if self.perspective else f"Camera.orthographic({self.height:g})"
        )
