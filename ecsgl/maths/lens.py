"""OpenCV's lens distortion, and the wider pinhole picture that a distorted one is sampled from."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ecsgl.maths.linalg import Floats

Extent = tuple[float, float, float, float]  # Left, right, bottom and top, at distance 1.
Size = tuple[int, int]

_DENSITY = 2.0  # Of the pinhole picture's pixels, to a pixel in the middle of the distorted one.
_WIDEST = math.tan(math.radians(85))
_MARGIN = 2  # Pixels of the pinhole picture, for filters to read.
_STEP = 1e-7


class Lens:
    """Points are (x, y) at distance 1 from the eye, with +y up. Pixels count from the top left.

    `rays` (2, height, width) has the point that each pixel's centre sees, or NaN. The pinhole
    picture that holds them all has `source_extent`, `source_size`, and pixels `scale` as dense.
    """

    def __init__(self, coefficients: tuple[float, ...], extent: Extent, size: Size, limit: int):
        self._coefficients, self.extent, self.size = (*coefficients, *[0.0] * 14)[:14], extent, size
        self._reach = self._find_reach()
        rows, columns = np.indices(size[::-1]) + 0.5
        bands = zip(*(np.array_split(a, 1 + a.size // 2**14) for a in (columns, rows)), strict=True)
        self.rays = np.concatenate([self.unproject(*band) for band in bands], axis=1)
        seen = self.rays[:, np.isfinite(self.rays[0])]
        low, high = (seen.min(axis=1), seen.max(axis=1)) if seen.size else np.zeros((2, 2))
        focal = np.array(size) / np.diff(extent)[::2]
        room = np.minimum(4 * np.array(size), limit - 2 * _MARGIN - 1)
        self.scale = 1 / max(1 / _DENSITY, float(((high - low) * focal / room).max()))
        sides = np.ceil((high - low) * focal * self.scale) + 2 * _MARGIN
        low = low - _MARGIN / (focal * self.scale)
        (left, bottom), (right, top) = low.tolist(), (low + sides / (focal * self.scale)).tolist()
        self.source_extent = left, right, bottom, top
        self.source_size = int(sides[0]), int(sides[1])

    def project(self, x: Any, y: Any) -> Floats:
        """The pixels of some points; NaN for those past where the polynomial folds back."""
        with np.errstate(all="ignore"):
            pixels = to_pixels(self._distort(x, y), self.extent, self.size)
            return np.where(x * x + y * y < self._reach**2, pixels, np.nan)

    def unproject(self, column: Any, row: Any) -> Floats:
        """The inverse of `project`, by Newton's method."""
        goal = from_pixels(column, row, self.extent, self.size)
        point = goal
        with np.errstate(all="ignore"):
            for _ in range(16):
                point = point * np.minimum(1, 0.999 * self._reach / np.hypot(*point))
                miss = (here := self._distort(*point)) - goal
                if not (abs(miss) > 1e-10).any():
                    break
                (a, c), (b, d) = self._slopes(point, here)
                turned = np.array([d * miss[0] - b * miss[1], a * miss[1] - c * miss[0]])
                point = point - turned / (a * d - b * c)
            return np.where((abs(miss) < 1e-7).all(axis=0), point, np.nan)

    def in_source(self, points: Floats) -> Floats:
        """The pixels of some points in the pinhole picture."""
        return to_pixels(points, self.source_extent, self.source_size)

    def from_source(self, column: float, row: float) -> Floats:
        """The pixel that shows one of the pinhole picture."""
        return self.project(*from_pixels(column, row, self.source_extent, self.source_size))

    def _distort(self, x: Any, y: Any) -> Floats:
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tau_x, tau_y = self._coefficients
        y, r2 = -y, x * x + y * y
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        if k4 or k5 or k6:
            radial = radial / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        radial = radial + 2 * (p1 * y + p2 * x)
        x, y = x * radial + r2 * (p2 + s1 + r2 * s2), y * radial + r2 * (p1 + s3 + r2 * s4)
        if tau_x or tau_y:  # A tilted sensor.
            cx, sx, cy, sy = math.cos(tau_x), math.sin(tau_x), math.cos(tau_y), math.sin(tau_y)
            w = sy * x - cy * sx * y + cy * cx
            x, y = cx * x / w, (cy * y - sx * sy * x) / w
        return np.array([x, -y])

    def _slopes(self, point: Floats, here: Floats) -> tuple[Floats, Floats]:
        x, y = point
        across, up = self._distort(x + _STEP, y), self._distort(x, y + _STEP)
        return (across - here) / _STEP, (up - here) / _STEP

    def _find_reach(self) -> float:
        """The radius within which no two points share a pixel."""
        radii, angles = np.geomspace(0.01, _WIDEST, 1024), np.arange(16)[:, None] * np.pi / 8
        points = radii * np.array([np.cos(angles), np.sin(angles)])
        with np.errstate(all="ignore"):
            (a, c), (b, d) = self._slopes(points, self._distort(*points))
            folded = ~((a * d > b * c) & (a + d > 0)).all(axis=0)
        return float(radii[max(folded.argmax() - 1, 0)]) if folded.any() else _WIDEST


lens_of = lru_cache(4)(Lens)  # Equal sensors share one.


def to_pixels(points: Any, extent: Extent, size: tuple[int, ...]) -> Floats:
    (x, y), (left, right, bottom, top) = points, extent
    return np.array([(x - left) * size[0] / (right - left), (top - y) * size[1] / (top - bottom)])


def from_pixels(column: Any, row: Any, extent: Extent, size: tuple[int, ...]) -> Floats:
    left, right, bottom, top = extent
    return np.array(
        [left + column * (right - left) / size[0], top - row * (top - bottom) / size[1]]
    )
