"""The camera of a view: its projection."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Quat, Vec3

# A new view's pose. Not the origin, so that assigning the origin counts as placing the camera.
UNPLACED = (Vec3(0, 0, 2.0**-40), Quat(0, 0, 0, 1))
_distance = checks.optional(checks.positive)


def _as_size(value: Any) -> tuple[float, float]:
    width, height = (
        checks.positive("size", side) for side in checks.numbers("size", value, (2,)).tolist()
    )
    return width, height


def _as_distortion(label: str, value: Any) -> tuple[float, ...]:
    numbers = checks.all_finite(label, checks.numbers(label, value))
    if numbers.size not in (4, 5, 8, 12, 14) or numbers.size != max(numbers.shape):
        raise BadValueError(
            f"{label} must be OpenCV's 4, 5, 8, 12 or 14 coefficients, starting with k1, k2, p1 "
            f"and p2, not {brief(value)}."
        )
    return tuple(numbers.astype(float).ravel().tolist())


class Camera(Tracked):
    """A perspective lens with a vertical field of view, or an orthographic one.

    Unless `near` and `far` are given, they follow what is in view, at any scale. `fov` is in
    degrees. An orthographic one sees `height` units from bottom to top.

    In a refined picture, a perspective lens whose `aperture` is that many units wide has depth of
    field. It is sharp at the depth `focus`, or else at that of the middle of the picture.

    `distortion` is OpenCV's (k1, k2, p1, p2, ...). It bends all that a perspective lens gives.
    """

    _elsewhere: ClassVar = dict.fromkeys(
        ("position", "rotation", "target"), "Place it with view.look_at(eye, target)."
    )
    role = "camera"
    projection = Setting(checks.choice("perspective", "orthographic"), "perspective", "camera")
    fov = Setting(checks.number(0, 180, strict=True), 45.0, "camera")
    height = Setting(checks.positive, 2.0, "camera")
    near = Setting(_distance, None, "camera")
    far = Setting(_distance, None, "camera")
    aperture = Setting(checks.not_negative, 0.0, "camera")
    focus = Setting(_distance, None, "camera")
    distortion = Setting(
        checks.optional(checks.described(_as_distortion, type=tuple)), None, "camera"
    )

    _pinhole = Setting(checks.optional(checks.instance(tuple)), None, "camera")  # fx fy cx cy size

    def __init__(
        self,
        fov: float = 45.0,
        *,
        near: float | None = None,
        far: float | None = None,
        aperture: float = 0.0,
        focus: float | None = None,
        distortion: Any = None,
    ) -> None:
        self._assign(fov=fov, aperture=aperture, focus=focus, distortion=distortion)
        self.near, self.far = near, far

    @classmethod
    def orthographic(
        cls, height: float, *, near: float | None = None, far: float | None = None
    ) -> Camera:
        """A lens without perspective, which sees `height` world units from bottom to top."""
        camera = cls(near=near, far=far)
        camera.projection, camera.height = "orthographic", height
        return camera

    @classmethod
    def from_intrinsics(
        cls,
        K: Any,
        size: Any = None,
        *,
        distortion: Any = None,
        near: float | None = None,
        far: float | None = None,
    ) -> Camera:
        """OpenCV's 3x3 camera matrix, in which pixel centres are whole numbers.

        With the `size` that it was measured at, it is scaled to a view of any other size.
        """
        matrix = checks.all_finite("K", checks.numbers("K", K, (3, 3))).astype(float)
        (fx, skew, cx), (low, fy, cy), last = matrix.tolist()
        if min(fx, fy) <= 0 or skew or low or last != [0, 0, 1]:
            raise BadValueError(
                f"K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with fx and fy above 0, not "
                f"{brief(matrix.tolist())}."
            )
        size = None if size is None else _as_size(size)
        camera = cls(math.degrees(2 * math.atan(max(abs(cy + 0.5), 1) / fy)), near=near, far=far)
        camera._pinhole, camera.distortion = (fx, fy, cx, cy, size), distortion
        return camera

    def intrinsics(self, size: Any) -> Floats:
        """OpenCV's camera matrix for a picture of (width, height) pixels."""
        if not self.perspective:
            raise BadValueError(f"{self} has no camera matrix: only a perspective camera has.")
        width, height = _as_size(size)
        left, right, bottom, top = self.extent((width, height))
        fx, fy = width / (right - left), height / (top - bottom)
        return np.array([(fx, 0, -left * fx - 0.5), (0, fy, top * fy - 0.5), (0, 0, 1)])

    @property
    def perspective(self) -> bool:
        """False if it is orthographic."""
        return self.projection == "perspective"

    @property
    def distorts(self) -> bool:
        """Whether it has perspective, and a `distortion` that is not all zeros."""
        return any(self.distortion or ()) and self.perspective

    def extent(self, size: tuple[float, float]) -> tuple[float, float, float, float]:
        """Left, right, bottom and top of a picture of this size, at distance 1 from the eye."""
        if self._pinhole and self.perspective:
            fx, fy, cx, cy, measured_at = self._pinhole
            width, height = measured_at or size
            return (
                -(cx + 0.5) / fx,
                (width - 0.5 - cx) / fx,
                (cy + 0.5 - height) / fy,
                (cy + 0.5) / fy,
            )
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
        if name == "fov" and value != old:
            self._pinhole = None

    def __repr__(self) -> str:
        return (
            f"Camera({self.fov:g})" if self.perspective else f"Camera.orthographic({self.height:g})"
        )
