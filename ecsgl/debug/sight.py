"""What one view shows now, and where points of the world fall in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.windows.window import View

_SIDES = (
    "to the left of",
    "to the right of",
    "below",
    "above",
)  # As `CameraState.planes` has them.
_HIDDEN = 0.9  # Of the probes. On an outline, rays and the rasteriser may disagree.
_RAYS = 96  # Along each side of the patch that is probed.


class Evidence:
    def __init__(self, view: View) -> None:
        self.view, window, settings = view, view.window, view.tile.settings
        pictures = [window.read(what) for what in ("color", "depth", "entity")]
        left, top, width, height = settings.rect.get()
        colors, self.depths, self.ids = (
            picture[top : top + height, left : left + width] for picture in pictures
        )
        self.colors = colors[..., :3]
        self.corner, self.size = (
            np.reshape(settings.rect.get(), (2, 2)) / settings.pixel_ratio.get()
        )
        self.camera = view.tile.view.camera.get()

    def beyond(self, points: Floats) -> Iterator[str]:
        """The bounds of the view that all these points lie beyond."""
        camera, planes = self.camera, np.array(self.camera.planes(0)[:5])
        if not np.isfinite(planes).all():
            yield "cannot be seen, since the camera has a NaN in its Transform."
        *sides, depths = (points @ planes[:, :3].T + planes[:, 4]).T
        if depths.max() <= 0:
            yield "is behind the camera."
        for side, inside in zip(_SIDES, sides, strict=True):
            if inside.max() < 0:
                yield f"is outside the view, {side} it. view.fit() frames all that is drawn."
        if camera.near is not None and depths.max() < camera.near:
            yield f"is nearer than the camera's near plane, at {camera.near:g}."
        if camera.far is not None and depths.min() > camera.far:
            yield f"is beyond the camera's far plane: {depths.min():.3g} away, past {camera.far:g}."

    def span(self, points: Floats) -> float:
        """How many pixels they reach across."""
        pixels, depths = self._project(points)
        return float(np.ptp(pixels, axis=0).max()) if depths.min() > 0 else np.inf

    def rays(self, points: Floats) -> tuple[Floats, Floats]:
        """Origins and directions, through the centres of pixels around the points."""
        camera, (pixels, depths) = self.camera, self._project(points)
        last = np.subtract(camera.size, 1)
        patch = pixels.clip(0, last) if depths.min() > 0 else np.array([(0, 0), last])
        columns, rows = np.linspace(patch.min(axis=0), patch.max(axis=0), _RAYS).T.astype(int)
        grid = np.stack(np.meshgrid(np.unique(columns), np.unique(rows)), -1).reshape(-1, 2)
        left, right, bottom, top = camera.extent
        flat = (grid + 0.5) / camera.size * (right - left, bottom - top) + (left, top)
        across, ahead = flat @ np.array(camera.axes[:2]), -np.array(camera.axes[2])
        if camera.perspective:
            return np.tile(camera.eye, (len(grid), 1)), linalg.normalized(across + ahead)
        return across + np.array(camera.eye), np.tile(ahead, (len(grid), 1))

    def covers(self, points: Floats) -> tuple[int, list[int]]:
        """How many of the points are in view, and what hides them all, the widest first."""
        pixels, depths = self._project(points)
        inside = (depths > 0) & ((pixels >= 0) & (pixels < self.camera.size)).all(axis=1)
        columns, rows = pixels[inside].astype(int).T
        ids = self.ids[rows, columns]
        nearer = ~(self.depths[rows, columns] > depths[inside] * 1.001) & (ids != 0)
        counts = Counter(ids[nearer].tolist() if nearer.sum() >= _HIDDEN * len(rows) else ())
        return len(rows), [entity for entity, _ in counts.most_common()]

    def _project(self, points: Floats) -> tuple[Floats, Floats]:
        camera = self.camera
        left, right, bottom, top = camera.extent
        local = (points - np.array(camera.eye)) @ np.array(camera.axes).T
        flat = local[:, :2] / (-local[:, 2:] if camera.perspective else 1)
        return (flat - (left, top)) / (right - left, bottom - top) * camera.size, -local[:, 2]
