"""Turning, panning and zooming a view about its target, by mouse."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ecsgl.maths.vectors import Quat, Vec2, Vec3

if TYPE_CHECKING:
    from ecsgl.components.spatial.transform import Transform
    from ecsgl.windows.views.view import View

DEGREES_PER_UNIT = 0.4
ZOOM_PER_NOTCH = 0.88
STEEPEST = 89.0


def turn(view: View, delta: Vec2, up: Vec3) -> None:
    """The scene follows the mouse. The horizon stays level, and the poles cannot be passed."""
    transform, target = view.transform, view.target
    turned = swing(transform, delta * DEGREES_PER_UNIT, up)
    transform.position = target + turned.apply(transform.position - target)
    transform.rotation = turned * transform.rotation


def swing(transform: Transform, degrees: Vec2, up: Vec3) -> Quat:
    """The turn that has a camera look further right and down, short of the poles."""
    elevation = math.degrees(math.asin(max(-1, min(1, -transform.forward.dot(up)))))
    wanted = elevation + degrees.y
    rise = max(min(-STEEPEST, elevation), min(max(STEEPEST, elevation), wanted)) - elevation
    return Quat.from_axis(up, -degrees.x) * Quat.from_axis(transform.right, -rise)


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
