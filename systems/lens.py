"""A camera at one moment: its pose, its frustum and its matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ecsgl.components.camera import Camera
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.maths import Floats
from ecsgl.core.vectors import Quat, Vec2, Vec3, X, Y, Z


@dataclass(frozen=True)
class Lens:
    eye: Vec3
    axes: tuple[Vec3, Vec3, Vec3]  # Right, up and back, in the world.
    perspective: bool
    extent: tuple[float, float, float, float]  # Left, right, bottom and top, at distance 1.
    size: tuple[int, int]  # In pixels.
    near: float | None
    far: float | None

    @classmethod
    def of(cls, camera: Camera, matrix: Floats, size: tuple[int, int]) -> Lens:
        """Scale and shear in the matrix are ignored."""
        _, up, back, eye = map(Vec3.of, matrix.T.tolist())
        back = back.normalized()
        right = up.cross(back).normalized()
        axes = (right, back.cross(right), back) if right.length > 0.5 else (X, Y, Z)
        return cls(
            eye, axes, camera.perspective, camera.extent(size), size, camera.near, camera.far
        )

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

    def planes(self, margin: float) -> Floats:
        """Rows (a, b, c, d) that give a point's distance inside each side, then its depth.

        The sides are moved out by `margin` pixels.
        """
        left, right, bottom, top = self.extent
        slack = margin * (top - bottom) / self.size[1]
        rows = []
        for x, y, edge in ((1, 0, -left), (-1, 0, right), (0, 1, -bottom), (0, -1, top)):
            reach = edge + slack
            length = math.hypot(1, reach)
            rows.append(
                (x / length, y / length, -reach / length, 0)
                if self.perspective
                else (x, y, 0, reach)
            )
        planes = np.array([*rows, (0, 0, -1, 0)], float)
        planes[:, :3] = planes[:, :3] @ np.array(self.axes)
        planes[:, 3] -= planes[:, :3] @ np.array(self.eye)
        return planes

    def projection(self, near: float, far: float, *, zero_to_one: bool) -> Floats:
        """From the camera's space to clip space, with depth 1 at `near` and its least at `far`."""
        left, right, bottom, top = self.extent
        sx, sy = 2 / (right - left), 2 / (top - bottom)
        ox, oy, span = (right + left) * sx / 2, (top + bottom) * sy / 2, far - near
        if self.perspective:
            rows = [
                (sx, 0, ox, 0),
                (0, sy, oy, 0),
                (0, 0, near / span, far * near / span),
                (0, 0, -1, 0),
            ]
        else:
            rows = [(sx, 0, 0, -ox), (0, sy, 0, -oy), (0, 0, 1 / span, far / span), (0, 0, 0, 1)]
        matrix = np.array(rows, float)
        if not zero_to_one:
            matrix[2] = 2 * matrix[2] - matrix[3]
        return matrix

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
    return Vec3(*np.linalg.solve(turn, -matrix[:3, 3])), Quat.looking(turn[2], -turn[1])
