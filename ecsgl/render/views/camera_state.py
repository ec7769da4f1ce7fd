"""The camera state of one frame: its pose, its frustum and its matrices."""

from __future__ import annotations

import math
from array import array
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.spatial.camera import Camera
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.maths.datum import Datum, datum_of
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Quat, Vec2, Vec3, X, Y, Z, frame_of
from ecsgl.render.scene.tracked_array import TrackedMatrices


class CameraState(NamedTuple):
    """Its maths is plain Python, which for one camera is many times quicker than numpy."""

    eye: Vec3
    axes: tuple[Vec3, Vec3, Vec3]  # Right, up and back, in the world.
    perspective: bool
    extent: tuple[float, float, float, float]  # Left, right, bottom and top, at distance 1.
    size: tuple[int, int]  # In pixels.
    near: float | None
    far: float | None

    @classmethod
    def of(
        cls, camera: Camera, matrix: TrackedMatrices, slot: int, size: tuple[int, int]
    ) -> CameraState:
        """Scale and shear in the slot's matrix are ignored."""
        (_, ux, bx), (_, uy, by), (_, uz, bz) = matrix.bases[slot].tolist()
        axes = frame_of(bx, by, bz, ux, uy, uz) or (X, Y, Z)
        eye, extent = tuple.__new__(Vec3, matrix.origins[slot].tolist()), camera.extent(size)
        return cls(eye, axes, camera.perspective, extent, size, camera.near, camera.far)

    @property
    def datum(self) -> Datum:
        return datum_of(self.eye)

    @staticmethod
    def rounded(numbers: Any) -> Any:
        return array("f", numbers)

    @property
    def pose(self) -> Floats:
        return np.array([*self.axes, self.eye]).T

    @property
    def extrinsics(self) -> Floats:
        matrix = np.eye(4)
        matrix[:3, :3] = np.array(self.axes) * [[1], [-1], [-1]]
        matrix[:3, 3] = -matrix[:3, :3] @ self.eye
        return matrix

    @property
    def rays(self) -> tuple[float, ...]:
        """The columns, of four floats each, that take (x, y, 1) in clip space to a direction."""
        left, right, bottom, top = self.extent if self.perspective else (0, 0, 0, 0)
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = self.axes
        w, h, x, y = (right - left) / 2, (top - bottom) / 2, (right + left) / 2, (top + bottom) / 2
        middle = (ax * x + bx * y - cx, ay * x + by * y - cy, az * x + bz * y - cz)
        return (ax * w, ay * w, az * w, 0, bx * h, by * h, bz * h, 0, *middle, 0)

    def planes(self, margin: float) -> list[tuple[float, ...]]:
        """Rows whose product with (x, y, z, radius, 1) is how far a sphere reaches inside each
        side, ahead of the eye, and before `far`. The sides are moved out by `margin` pixels."""
        left, right, bottom, top = self.extent
        (ex, ey, ez), (across, up, (bx, by, bz)) = self.eye, self.axes
        slack = margin * (top - bottom) / self.size[1]
        room = 1e-6 * (abs(ex) + abs(ey) + abs(ez))  # For rounding in 32 bits.
        rows: list[tuple[float, ...]] = []
        for (x, y, z), a, edge in (
            (across, 1, -left),
            (across, -1, right),
            (up, 1, -bottom),
            (up, -1, top),
        ):
            b, d = 0.0, edge + slack
            if self.perspective:
                length = math.hypot(1, d)
                x, y, z, b, d = x / length, y / length, z / length, d / length, 0.0
            x, y, z = a * x - b * bx, a * y - b * by, a * z - b * bz
            rows.append((x, y, z, 1.0, d + room - x * ex - y * ey - z * ez))
        behind = bx * ex + by * ey + bz * ez
        rows.append((-bx, -by, -bz, 1.0, behind + room))
        return rows if self.far is None else [*rows, (bx, by, bz, 1.0, self.far - behind + room)]

    def view_block(self, near: float, far: float, *, zero_to_one: bool) -> list[float]:
        """The start of `View` in view.glsl, up to `eye`. Depth falls from 1 at `near`."""
        left, right, bottom, top = self.extent
        sx, sy, span = 2 / (right - left), 2 / (top - bottom), far - near
        ox, oy = (right + left) * sx / 2, (top + bottom) * sy / 2
        # z and w in clip space, as a slope and a constant by depth.
        za, zb, wa, wb = (
            (-near / span, far * near / span, 1, 0)
            if self.perspective
            else (-1 / span, far / span, 0, 1)
        )
        ca, cb = (za, zb) if zero_to_one else (2 * za - wa, 2 * zb - wb)
        # The eye counts from its datum. It is rounded to 32 bits, and the matrix makes up for that.
        x, y, z = eye = tuple(map(sub, self.eye, self.datum))
        ex, ey, ez = self.rounded(eye)
        dx, dy, dz = ex - x, ey - y, ez - z
        (rx, ry, rz), (ux, uy, uz), (bx, by, bz) = self.axes
        r, u, b = (
            rx * dx + ry * dy + rz * dz,
            ux * dx + uy * dy + uz * dz,
            bx * dx + by * dy + bz * dz,
        )
        wx, wy, wz, w = -wa * bx, -wa * by, -wa * bz, wb - wa * b
        return [
            sx * rx - ox * wx, sy * ux - oy * wx, -ca * bx, wx,
            sx * ry - ox * wy, sy * uy - oy * wy, -ca * by, wy,
            sx * rz - ox * wz, sy * uz - oy * wz, -ca * bz, wz,
            sx * r - ox * w, sy * u - oy * w, cb - ca * b, w,
            -bx, -by, -bz, -b,
            za, zb, wa, wb,
            ex, ey, ez,
        ]  # fmt: skip

    def project(self, point: Vec3) -> Vec2:
        """In pixels from the view's top left."""
        left, right, bottom, top = self.extent
        x, y, z = ((point - self.eye).dot(axis) for axis in self.axes)
        x, y = (x / -z, y / -z) if self.perspective else (x, y)
        return Vec2((x - left) / (right - left), (top - y) / (top - bottom)) * self.size

    def unproject(self, x: float, y: float, depth: float) -> Vec3:
        """The point at a depth behind a position in pixels from the view's top left."""
        left, right, bottom, top = self.extent
        reach = depth if self.perspective else 1
        across = reach * (left + (right - left) * x / self.size[0])
        up = reach * (top - (top - bottom) * y / self.size[1])
        return self.eye + self.axes[0] * across + self.axes[1] * up - self.axes[2] * depth


def pose_of_extrinsics(value: object) -> tuple[Vec3, Quat]:
    """The position and the rotation of a camera, from OpenCV's [R | t]."""
    matrix = checks.all_finite("The extrinsics", checks.numbers("The extrinsics", value))
    turn = matrix[:3, :3] if matrix.shape in ((3, 4), (4, 4)) else np.zeros((3, 3))
    if not np.allclose(turn @ turn.T, np.eye(3), atol=1e-3) or np.linalg.det(turn) < 0:
        raise BadValueError(
            f"The extrinsics must be [R | t], 3x4 or 4x4, where R is a rotation: {brief(value)}."
        )
    if not np.allclose(matrix[3:], (0, 0, 0, 1), atol=1e-3):
        raise BadValueError(
            f"The extrinsics must end with the row (0, 0, 0, 1), not {brief(matrix[3].tolist())}. "
            "If that is the translation, transpose the matrix."
        )
    return Vec3(*np.linalg.solve(turn, -matrix[:3, 3])), Quat.looking(turn[2], -turn[1])
