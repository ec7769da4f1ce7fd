"""Orbit controls: turning, panning and zooming a camera about its target, by mouse."""

from __future__ import annotations

from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.camera_rigs import swing
from ecsgl.components.spatial.transform import Transform
from ecsgl.maths.vectors import Vec2, Vec3

DEGREES_PER_UNIT = 0.4
ZOOM_PER_NOTCH = 0.88


def turn(transform: Transform, target: Vec3, delta: Vec2, up: Vec3) -> None:
    """The scene follows the mouse. The horizon stays level, and the poles cannot be passed."""
    turned = swing(transform, delta * DEGREES_PER_UNIT, up)
    transform.position = target + turned.apply(transform.position - target)
    transform.rotation = turned * transform.rotation


def pan(
    transform: Transform, camera: Camera, target: Vec3, pixels: Vec2, size: tuple[int, int]
) -> Vec3:
    """What is at the target's depth follows the mouse. Returns the new target."""
    _, _, bottom, top = camera.extent(size)
    reach = (transform.position - target).length if camera.perspective else 1
    shift = (transform.up * pixels.y - transform.right * pixels.x) * (
        reach * (top - bottom) / size[1]
    )
    transform.position += shift
    return target + shift


def zoom(transform: Transform, camera: Camera, target: Vec3, notches: float) -> None:
    factor = ZOOM_PER_NOTCH ** max(-50, min(50, notches))
    if camera.perspective:
        offset = (transform.position - target) * factor
        if offset.length > 1e-9 * target.length:  # Nearer, the eye would land on the target.
            transform.position = target + offset
    else:
        camera.height *= factor
