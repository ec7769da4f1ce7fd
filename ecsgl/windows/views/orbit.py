"""Turning, panning and zooming a view about its target, by mouse."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ecsgl.components.spatial.camera_rigs import swing
from ecsgl.maths.vectors import Vec2, Vec3

if TYPE_CHECKING:
    from ecsgl.windows.views.view import View

DEGREES_PER_UNIT = 0.4
ZOOM_PER_NOTCH = 0.88


def turn(view: View, delta: Vec2, up: Vec3) -> None:
    """The scene follows the mouse. The horizon stays level, and the poles cannot be passed."""
    transform, target = view.transform, view.target
    turned = swing(transform, delta * DEGREES_PER_UNIT, up)
    transform.position = target + turned.apply(transform.position - target)
    transform.rotation = turned * transform.rotation


def pan(view: View, delta: Vec2, height: float) -> None:
    """What is at the target's depth follows the mouse. `height` is the view's, in its units."""
    transform, camera = view.transform, view.camera
    _, _, bottom, top = camera.extent(view.render_view.rect[2:])
    reach = (transform.position - view.target).length if camera.perspective else 1
    shift = (transform.up * delta.y - transform.right * delta.x) * (reach * (top - bottom) / height)
    transform.position += shift
    view.target += shift


def zoom(view: View, notches: float) -> None:
    factor = ZOOM_PER_NOTCH ** max(-50, min(50, notches))
    if view.camera.perspective:
        offset = (view.transform.position - view.target) * factor
        if offset.length > 1e-9 * view.target.length:  # Nearer, the eye would land on the target.
            view.transform.position = view.target + offset
    else:
        view.camera.height *= factor
