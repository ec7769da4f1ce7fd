"""A view's 2D camera as it is drawn: between two ticks, within its bounds, and at whole pixels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ecsgl.components.two_d.spaces import Camera2D
from ecsgl.core.signals import Signal, untracked
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths.vectors import Vec2, Vec3, Z
from ecsgl.render.views.camera_state import CameraState
from ecsgl.world.transforms.interpolation import DrawnTransforms


class Pose2D(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    zoom: float = 1.0
    rotation: float = 0.0

    @classmethod
    def of(cls, camera: Camera2D) -> Pose2D:
        return cls(camera.position.x, camera.position.y, camera.zoom, camera.rotation)

    def state(self, size: tuple[int, int], pixel_ratio: float) -> CameraState:
        """Its position lies on a corner between pixels, so that whole units fill them."""
        turn, unit = math.radians(self.rotation), self.zoom * pixel_ratio
        cos, sin, left, bottom = math.cos(turn), math.sin(turn), -(size[0] // 2), -(size[1] // 2)
        extent = (left / unit, (left + size[0]) / unit, bottom / unit, (bottom + size[1]) / unit)
        axes = Vec3(cos, sin, 0), Vec3(-sin, cos, 0), Z
        return CameraState(Vec3(self.x, self.y, 0), axes, False, extent, size, 1.0, 2.0)


def kept_within(state: CameraState, bounds: tuple[Vec2, ...] | None) -> Vec2:
    """The nearest position from which it sees nothing outside them, or else their middle."""
    if bounds is None:
        return Vec2.of(state.eye[:2])
    (right, up, _), position = state.axes, []
    corners = [right * x + up * y for x in state.extent[:2] for y in state.extent[2:]]
    for at, low, high, reach in zip(state.eye, *bounds, zip(*corners, strict=True), strict=False):
        low, high = low - min(reach), high - max(reach)
        position.append(min(max(at, low), high) if low < high else (low + high) / 2)
    return Vec2.of(position)


class DrawnCamera2D:
    """As with transforms, what a tick writes is interpolated, and any other write shows at once."""

    def __init__(self) -> None:
        self.transforms: DrawnTransforms | None = None
        self._replaced, self._camera = Signal(), Camera2D()
        self._start = self._last = Pose2D()
        self._tick: int | None = None  # That moved it from `_start`.
        self._camera.watch(self)

    def get(self) -> Camera2D:
        self._replaced.track()
        return self._camera

    def set(self, camera: Camera2D) -> None:
        """Another camera is a cut."""
        if camera is not (old := self._camera):
            self._replaced.notify()
            camera.watch(self)
            self._camera, self._last, self._tick = camera, Pose2D.of(camera), None
            old.unwatch(self)

    def pose(self) -> Pose2D:
        pose = Pose2D.of(self.get())
        if self._tick is None or self.transforms is None:
            return pose
        tick, fraction = self.transforms.progress.get()
        if tick != self._tick:
            self._tick = None
        if tick != self._tick or fraction == 1:
            return pose
        way = [end - start for start, end in zip(self._start, pose, strict=True)]
        way[3] = (way[3] + 180) % 360 - 180  # The short way round.
        return Pose2D(*(start + by * fraction for start, by in zip(self._start, way, strict=True)))

    def state(self, size: tuple[int, int], pixel_ratio: float) -> CameraState:
        camera, pose = self.get(), self.pose()
        state, unit = pose.state(size, pixel_ratio), pose.zoom * pixel_ratio
        eye = Vec3(*kept_within(state, camera.bounds), 0)
        if camera.snap:  # As the shader rounds, so that what it is on never lies a pixel off.
            right, up = (axis * math.floor(eye.dot(axis) * unit + 0.501) for axis in state.axes[:2])
            eye = (right + up) / unit
        return state._replace(eye=eye)

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        with untracked():
            now = Pose2D.of(self._camera)
        tick = self.transforms.current_tick if self.transforms else None
        if tick is None:
            fields = zip(self._start, self._last, now, strict=True)
            self._start = Pose2D(*(start if old == new else new for start, old, new in fields))
        elif tick != self._tick:
            self._start, self._tick = self._last, tick
        self._last = now

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        return iter(())
