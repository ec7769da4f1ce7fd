"""Camera rigs: components that steer a view's camera, and what they share with the mouse."""

from __future__ import annotations

import math
from typing import ClassVar

from ecsgl.components.spatial.fields import AMOUNT, ENTITY, FLAG, NUMBER
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field
from ecsgl.maths.vectors import Quat, Vec2, Vec3

BEHIND = Vec3(0, 2, 6 + 2.0**-40)  # No offset that is typed, so that it can be turned upright.
STEEPEST = 89.0
_ZOOM = field_types.scalar("d", checks.number(1e-9, 1e9))


class Follow(Column):
    """Keeps a camera at `offset` from where `entity` is drawn, and looking at it.

    With `chase`, the offset turns with the entity. `lag` is the seconds in which the camera closes
    63% of the gap; 0 is rigid. When the entity has gone, the camera stays. `up` keeps it upright;
    (0, 0, 0) stands for the world's. The default offset is 6 behind and 2 above, whichever is up.

    It looks at `aim` from the entity, such as its head. A window's perspective camera comes nearer
    while a mesh is in the way, and stays `clearance` off that; with 0 it goes through.

    For an entity of the 2D world it moves the view's `camera2d`, within that one's bounds. The
    offset is then (x, y), and none unless given.
    """

    _elsewhere: ClassVar = {"bounds": "That is view.camera2d.bounds."}
    __slots__ = ()
    entity = Field(ENTITY)
    offset = Field(field_types.VEC3, BEHIND)
    lag = Field(AMOUNT)
    chase = Field(FLAG)
    up = Field(field_types.VEC3)
    aim = Field(field_types.VEC3)
    clearance = Field(AMOUNT, 0.2)


class Orbit(Column):
    """Circles `view.target` at `speed` degrees a second, and lets the mouse turn and zoom.

    With an `entity`, the target moves with that.
    """

    __slots__ = ()
    entity = Field(ENTITY)
    speed = Field(NUMBER)


class Fly(Column):
    """W, A, S and D move the camera, Q and E lower and raise it, and shift hurries.

    The mouse turns it, by `sensitivity` degrees a unit, while captured or right-dragged. `speed` is
    in units a second.
    """

    __slots__ = ()
    speed = Field(AMOUNT, 5.0)
    sensitivity = Field(NUMBER, 0.15)


class PanZoom(Column):
    """Dragging pans a view's `camera2d`, and the wheel zooms it about the mouse.

    The zoom stays between `min_zoom` and `max_zoom`. Without `left_button`, only the middle and the
    right button pan, which leaves the left one to the program.
    """

    __slots__ = ()
    min_zoom = Field(_ZOOM, 1 / 64)
    max_zoom = Field(_ZOOM, 64.0)
    left_button = Field(FLAG, True)


def swing(transform: Transform, degrees: Vec2, up: Vec3) -> Quat:
    """The turn that has a camera look further right and down, short of the poles."""
    elevation = math.degrees(math.asin(max(-1, min(1, -transform.forward.dot(up)))))
    wanted = elevation + degrees.y
    rise = max(min(-STEEPEST, elevation), min(max(STEEPEST, elevation), wanted)) - elevation
    return Quat.from_axis(up, -degrees.x) * Quat.from_axis(transform.right, -rise)
