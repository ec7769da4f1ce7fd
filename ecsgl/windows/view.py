"""A camera's picture in a rectangle of a window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ecsgl.components.camera import Camera
from ecsgl.components.hierarchy import Parent
from ecsgl.components.transform import Transform
from ecsgl.components.view_state import ViewState
from ecsgl.core import checks, maths
from ecsgl.core.colors import Color, as_color
from ecsgl.core.errors import BadValueError, StateError, brief
from ecsgl.core.vectors import Quat, Vec2, Vec3, Y, as_direction, as_vec3, floats
from ecsgl.systems.frame import Frame
from ecsgl.systems.viewpoint import Viewpoint
from ecsgl.windows import framing, orbit

if TYPE_CHECKING:
    from ecsgl.windows.window import Window

T = TypeVar("T")
Viewport = tuple[float, float, float, float]

_FIRST_LOOK = Quat.looking((-0.62, -0.45, -1))
_UNPLACED = (0.0, 0.0, 2.0**-40)  # Not the origin, so that assigning the origin counts as placing.


class View:
    """An entity with a `Transform`, a `Camera` and a `ViewState`, and a place in a window.

    Until its camera is placed, it frames the first picture that is not empty, and orbits by mouse.
    """

    __slots__ = (
        *("_background", "_frame", "_framed", "_orbit", "_target", "_up", "_viewport", "_world"),
        *("closed", "viewpoint", "window"),
    )

    def __init__(self, frame: Frame, window: Window, viewport: Any) -> None:
        self._viewport = _as_viewport(viewport)
        self._frame, self._world, self.window = frame, frame.scene.world, window
        self.closed = False
        self._background: Color | None = None
        self._orbit: bool | None = None
        self._target, self._up = Vec3(0, 0, 0), Y
        self._framed: tuple[Vec3, Quat] | None = None  # The pose that the view last gave itself.
        frame.device.context.activate()
        self.viewpoint = Viewpoint(frame.device, self._world.attach_view())
        self.transform.position = _UNPLACED

    @property
    def entity(self) -> int:
        """Its number changes if `esper.clear_database()` is called; the view itself lives on."""
        if self.closed:
            raise StateError("This view was closed.")
        return self._world.view_entity(self.viewpoint.tag)

    @property
    def transform(self) -> Transform:
        return self._world.get(self.entity, Transform)

    @property
    def camera(self) -> Camera:
        return self._world.get(self.entity, Camera)

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._replace("camera", Camera, camera)

    @property
    def state(self) -> ViewState:
        return self._world.get(self.entity, ViewState)

    @state.setter
    def state(self, state: ViewState) -> None:
        self._replace("state", ViewState, state)

    def _replace(self, name: str, cls: type[T], component: T) -> None:
        self._world.add(self.entity, checks.instance(cls)(f"view.{name}", component))

    @property
    def viewport(self) -> Viewport:
        """(x, y, width, height) as fractions of the window, from its top left."""
        return self._viewport

    @viewport.setter
    def viewport(self, value: Any) -> None:
        self._viewport = _as_viewport(value)

    @property
    def background(self) -> Color:
        """The window's, until it is given its own."""
        return self._background or self.window.background

    @background.setter
    def background(self, value: Any) -> None:
        self._background = checks.optional(as_color)("view.background", value)

    @property
    def target(self) -> Vec3:
        """The point that the mouse orbits about."""
        return self._target

    @target.setter
    def target(self, value: Any) -> None:
        self._target = as_vec3("view.target", value)

    @property
    def orbit(self) -> bool:
        """Whether the mouse moves the camera. Unless set, it does until a program moves it."""
        return self._pose() == self._framed if self._orbit is None else self._orbit

    @orbit.setter
    def orbit(self, value: bool) -> None:
        self._orbit = checks.flag("view.orbit", value)

    def look_at(self, eye: Any, target: Any = (0, 0, 0), up: Any = Y) -> None:
        """Place the camera. If the view has a `Parent`, all three are in that one's space."""
        eye, target = as_vec3("The eye", eye), as_vec3("The target", target)
        if eye == target:
            raise BadValueError(f"The eye and the target are both {eye}. Move one of them.")
        up = as_direction("up", up)
        transform = self.transform
        transform.position, transform.rotation = eye, Quat.looking(target - eye, up)
        self._target, self._up = target, up

    def fit(self) -> None:
        """Move the camera, without turning it, so that it sees all that is drawn."""
        self.window.lay_out()
        self._frame.update()
        self._fit(resize=True)

    def close(self) -> None:
        """Take the view out of its window."""
        if not self.closed:
            self.window.drop_view(self)
            self.closed = True
            self.viewpoint.release()
            if not self._world.closed:
                self._world.detach_view(self.viewpoint.tag)

    def lay_out(self, size: tuple[int, int], pixel_ratio: float) -> None:
        """Find the view's pixels. Neighbours meet without a gap, since edges are rounded alike."""
        (x, y, width, height), point = self._viewport, self.viewpoint
        left, top = min(round(x * size[0]), size[0] - 1), min(round(y * size[1]), size[1] - 1)
        right, bottom = round((x + width) * size[0]), round((y + height) * size[1])
        point.rect = left, top, max(1, right - left), max(1, bottom - top)
        point.pixel_ratio, point.background = pixel_ratio, self.background

    def frame_if_unplaced(self) -> bool:
        """True if it moved the camera."""
        return self._unplaced() and self._fit(resize=False)

    def drag(self, button: str, delta: Vec2) -> None:
        if self.orbit:
            if button == "mouse_left":
                orbit.turn(self, delta, self._up)
            else:
                orbit.pan(self, delta, self.viewpoint.rect[3] / self.viewpoint.pixel_ratio)
            self._framed = self._pose()

    def zoom(self, notches: float) -> None:
        if self.orbit:
            orbit.zoom(self, notches)
            self._framed = self._pose()

    def _pose(self) -> tuple[Vec3, Quat]:
        transform = self.transform
        return transform.position, transform.rotation

    def _unplaced(self) -> bool:
        transform = self.viewpoint.tag.kept[Transform]
        return (
            transform.position == _UNPLACED
            and transform.rotation == (0, 0, 0, 1)
            and not self._world.has(self.entity, Parent)
        )

    def _fit(self, *, resize: bool) -> bool:
        scene, camera, transform = self._frame.scene, self.camera, self.transform
        if not len(scene.bins.drawn):
            return False
        points, radii = framing.outline(scene, scene.bins.drawn, self.state.look)
        if not len(points):
            return False
        if parent := self._world.get(self.entity, Parent, None):
            matrix = scene.matrix[scene.store.slot_of[parent.entity]]
            if not np.isfinite(matrix).all():
                return False
            points = (points - matrix[:, 3]) @ np.linalg.pinv(matrix[:, :3]).T
        rotation = _FIRST_LOOK if self._unplaced() else transform.rotation
        axes = maths.rotation_matrices(np.array([rotation]))[0].T
        extent = camera.extent(self.viewpoint.rect[2:])
        centre, distance, height = framing.frame(points, radii, axes, extent, camera.perspective)
        transform.position, transform.rotation = centre + axes[2] * distance, rotation
        if resize and not camera.perspective:
            camera.height = height
        self._target, self._framed = centre, self._pose()
        return True


def _as_viewport(value: Any) -> Viewport:
    x, y, width, height = floats("A viewport", value, (4,), "(x, y, width, height)")
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1 + 1e-9:
        raise BadValueError(
            f"The viewport {brief(value)} does not lie in the window. It is (x, y, width, height) "
            "in fractions, from the top left: the right half is (0.5, 0, 0.5, 1)."
        )
    return x, y, width, height
