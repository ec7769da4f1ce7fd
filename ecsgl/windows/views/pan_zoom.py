"""Moving a view's 2D camera by mouse."""

from __future__ import annotations

import math

from ecsgl.components.spatial.camera_rigs import PanZoom
from ecsgl.maths.vectors import Vec2, Vec3
from ecsgl.render.views.camera_2d import Pose2D, kept_within
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.view_settings import ViewSettings

_NOTCH = 2**0.25  # So that four notches double it, and pixel art comes back to whole sizes.


def pan(settings: ViewSettings, pixels: Vec2) -> None:
    """What is under the mouse goes with it."""
    _move(settings, _state(settings), (0, 0), pixels)


def zoom(settings: ViewSettings, rig: PanZoom, notches: float, pixel: Vec2) -> None:
    """What is under the mouse stays there."""
    camera, before = settings.camera2d.get(), _state(settings)
    wanted = camera.zoom * _NOTCH ** max(-64, min(64, notches))
    wanted = round(wanted) if math.isclose(wanted, round(wanted)) else wanted
    camera.zoom = min(max(wanted, min(rig.min_zoom, camera.zoom)), max(rig.max_zoom, camera.zoom))
    pixel -= settings.rect.get()[:2]
    _move(settings, before, pixel, pixel)


def _move(
    settings: ViewSettings, before: CameraState, source: tuple[float, ...], pixel: Vec2
) -> None:
    """Bring what was at one pixel to another."""
    camera, now = settings.camera2d.get(), _state(settings)
    eye = now.eye + before.unproject(source[0], source[1], 0) - now.unproject(pixel.x, pixel.y, 0)
    camera.position = kept_within(now._replace(eye=eye), camera.bounds)


def _state(settings: ViewSettings) -> CameraState:
    """Not snapped, or a slow drag would be rounded away."""
    camera = settings.camera2d.get()
    state = Pose2D.of(camera).state(settings.rect.get()[2:], settings.pixel_ratio.get())
    return state._replace(eye=Vec3(*kept_within(state, camera.bounds), 0))
