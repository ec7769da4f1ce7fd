"""A camera's picture in a rectangle of a window."""

from __future__ import annotations

import copy
import math
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ecsgl.components.material.texture import Texture
from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import ViewState
from ecsgl.components.two_d.spaces import Camera2D, as_point
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, NotFoundError, StateError, brief
from ecsgl.core.interrupts import completed
from ecsgl.core.typo_hints import Strict
from ecsgl.imaging.colors import Color, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec2, Vec3, Y, as_direction, as_vec3, facing
from ecsgl.render.passes.effects import Effect
from ecsgl.render.views.camera_state import CameraState, pose_of_extrinsics
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_2d import planar_lens
from ecsgl.systems.frame import Frame
from ecsgl.windows.views.camera_controller import CameraController
from ecsgl.windows.views.linking import ASPECTS, Link, as_aspects
from ecsgl.windows.views.picking import batch_of
from ecsgl.windows.views.render_texture import RenderTextureSource
from ecsgl.windows.views.viewport import Viewport, as_viewport, pixels_of
from ecsgl.world.views import IsView

if TYPE_CHECKING:
    from ecsgl.windows.window import Window

T = TypeVar("T")


class View(Strict):
    """An entity with a `Transform`, a `Camera` and a `ViewState`, and a place in a window.

    Until its camera is placed, it frames the first picture that is not empty, faces the plane in
    slice mode, and orbits by mouse. It lies in `window` until it is `closed`.
    """

    _elsewhere: ClassVar = {
        "position": "Place it with view.look_at(eye, target), or view.transform.position.",
        **{name: f"That is view.camera.{name}." for name in ("fov", "near", "far")},
        **{name: f"That is view.state.{name}." for name in ("mode", "time", "plane")},
    }
    __slots__ = (
        *("_background", "_frame", "_laid_out", "_links", "_viewport", "_world"),
        *("closed", "mirroring", "controller", "tag", "render_view", "window"),
    )

    def __init__(self, frame: Frame, window: Window, viewport: Any) -> None:
        self._viewport = as_viewport(viewport)
        self._frame, self._world, self.window = frame, frame.scene.world, window
        self.closed = False
        self._background: Color | None = None
        self._laid_out: object = None
        self._links: dict[str, Link] = {}
        frame.device.context.activate()
        self.tag = IsView()
        self.render_view = RenderView(frame.device, self.tag)
        self.mirroring: RenderTextureSource | None = None
        self.controller: CameraController

    def open(self) -> None:
        """Join the world and the frame. `close` undoes any part of this."""
        self._world.attach_view(self.tag)
        self._frame.views.append(self.render_view)
        self.controller = CameraController(self, self._frame.scene)

    @property
    def entity(self) -> int:
        """Its number changes if `esper.clear_database()` is called; the view itself lives on."""
        self._components()
        return self.tag.entity

    @property
    def transform(self) -> Transform:
        """The camera's pose. It looks down its -Z."""
        return self._get(Transform)

    @property
    def camera(self) -> Camera:
        """The lens. It can be edited or replaced."""
        return self._get(Camera)

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._replace("camera", Camera, camera)

    @property
    def camera2d(self) -> Camera2D:
        """What it shows of the 2D world."""
        return self.render_view.camera2d

    @camera2d.setter
    def camera2d(self, camera: Camera2D) -> None:
        self.render_view.camera2d = checks.instance(Camera2D)("view.camera2d", camera)

    @property
    def state(self) -> ViewState:
        """The mode, time and plane that it shows."""
        return self._get(ViewState)

    @state.setter
    def state(self, state: ViewState) -> None:
        self._replace("state", ViewState, state)

    @property
    def layers(self) -> Layers | None:
        """None shows every entity. It takes a `Layers`, a name or a list of names."""
        return self._components().get(Layers)

    @layers.setter
    def layers(self, names: Any) -> None:
        if names is not None:
            names = [names] if isinstance(names, str) else names
            self._world.add(self.entity, Layers(*checks.several(checks.text)("view.layers", names)))
        elif self.layers is not None:
            self._world.remove(self.entity, Layers)

    @property
    def viewport(self) -> Viewport:
        """(x, y, width, height) as fractions of the window, from its top left."""
        return self._viewport

    @viewport.setter
    def viewport(self, value: Any) -> None:
        self._viewport = as_viewport(value)

    @property
    def background(self) -> Color:
        """The window's, until it is given its own."""
        return self._background or self.window.background

    @background.setter
    def background(self, value: Any) -> None:
        self._background = checks.optional(as_color)("view.background", value)

    @property
    def effects(self) -> tuple[Effect, ...]:
        """Passes over the picture, in order. With any, light is gathered without a limit of 1."""
        return self.render_view.effects

    @effects.setter
    def effects(self, value: Any) -> None:
        effects = [value] if isinstance(value, Effect) else () if value is None else value
        self.render_view.effects = checks.several(checks.instance(Effect))("view.effects", effects)

    @property
    def texture(self) -> Texture:
        """Its picture, always current, for use as any other texture. In itself, it is left out."""
        self._components()
        self.mirroring = self.mirroring or RenderTextureSource(self)
        return self.mirroring.texture

    def glsl(self, entity: int) -> str:
        """The generated source of the programs that draw an entity that is in this view."""
        self.window.read()
        batch = batch_of(self.render_view, self._frame.scene.store.slot_of.get(entity, -1))
        if batch is None:
            raise NotFoundError(
                f"This view does not draw entity {brief(entity)}, so it has no program."
            )
        return "\n".join(str(draw.program.source) for draw in batch.draws("color"))

    @property
    def target(self) -> Vec3:
        """The point that the mouse orbits about."""
        return self.controller.target

    @target.setter
    def target(self, value: Any) -> None:
        self.controller.target = as_vec3("view.target", value)

    @property
    def orbit(self) -> bool:
        """Whether the mouse moves the camera. Unless set, it does until a program moves it."""
        return self.controller.orbits

    @orbit.setter
    def orbit(self, value: bool) -> None:
        self.controller.by_mouse = checks.flag("view.orbit", value)

    def look_at(self, eye: Any, target: Any = (0, 0, 0), up: Any = Y) -> None:
        """Place the camera. If the view has a `Parent`, all three are in that one's space."""
        eye, target = as_vec3("The eye", eye), as_vec3("The target", target)
        if eye == target:
            raise BadValueError(f"The eye and the target are both {eye}. Move one of them.")
        up, transform = up if up is Y else as_direction("up", up), self.transform
        x, y, z = target[0] - eye[0], target[1] - eye[1], target[2] - eye[2]
        way = math.hypot(x, y, z)
        transform.position, transform.rotation = eye, facing(x / way, y / way, z / way, up)
        self.controller.target, self.controller.up = target, up

    def fit(self) -> None:
        """Move the camera, without turning it, so that it sees all that is drawn."""
        self._components()
        self.settle()
        self.window.lay_out()
        self._frame.update()
        self.controller.fit(resize=True)

    def to_world(self, position: Any) -> Vec2:
        """The point of the 2D world at a position in the window, such as `app.input.mouse`."""
        lens, point = self._planar_lens(), self.render_view
        x, y = as_point("The position", position) * point.pixel_ratio - point.rect[:2]
        return Vec2.of(lens.unproject(x, y, 0)[:2])

    def to_screen(self, point: Any) -> Vec2:
        """The position in the window of a point of the 2D world."""
        return self._in_window(self._planar_lens(), as_vec3("The point", point))

    def project(self, point: Any) -> Vec2 | None:
        """The position in the window of a point of the 3D scene; None if it is behind the eye."""
        lens = self._lens()
        point = as_vec3("The point", point)
        return self._in_window(lens, point) if (lens.eye - point).dot(lens.axes[2]) > 0 else None

    @property
    def intrinsics(self) -> Floats:
        """OpenCV's 3x3 camera matrix, for this view's pixels. Assigning one replaces the camera."""
        self.window.lay_out()
        return self.camera.intrinsics(self.render_view.rect[2:])

    @intrinsics.setter
    def intrinsics(self, matrix: Any) -> None:
        self.camera = Camera.from_intrinsics(matrix, near=self.camera.near, far=self.camera.far)

    @property
    def extrinsics(self) -> Floats:
        """The 4x4 matrix from the world to OpenCV's camera: +X right, +Y down, +Z ahead.

        If the view has a `Parent`, an assigned one is taken as from that entity's space.
        """
        return self._lens().extrinsics

    @extrinsics.setter
    def extrinsics(self, matrix: Any) -> None:
        transform = self.transform
        transform.position, transform.rotation = pose_of_extrinsics(matrix)

    def _lens(self) -> CameraState:
        slot, scene = self._frame.scene.store.slot_of[self.entity], self._frame.scene
        camera = self.camera
        self.window.lay_out()
        self._frame.update()
        if self.controller.steer():
            self._frame.update()
        return CameraState.of(camera, scene.matrix, slot, self.render_view.rect[2:])

    def _in_window(self, lens: CameraState, point: Vec3) -> Vec2:
        return (lens.project(point) + self.render_view.rect[:2]) / self.render_view.pixel_ratio

    def _planar_lens(self) -> CameraState:
        self.window.lay_out()
        return planar_lens(self.camera2d, self.render_view.rect[2:], self.render_view.pixel_ratio)

    def link(self, other: View, *aspects: str) -> None:
        """Take on another view's "camera", "state", "mode", "time" or "plane", and keep it equal
        from now on, whichever of them changes. Without aspects, it is camera and state."""
        if checks.instance(View)("The view to link to", other) is self:
            raise BadValueError("A view cannot be linked to itself.")
        self._components()
        other._components()
        for aspect in as_aspects(aspects or ("camera", "state")):
            link = other._links.get(aspect) or other._links.setdefault(aspect, Link(aspect, other))
            for view in self._links[aspect].views if aspect in self._links else [self]:
                if view not in link.views:
                    link.join(view)
                    view._links[aspect] = link

    def unlink(self, *aspects: str) -> None:
        """Go its own way in some aspects, or in all."""
        self.settle()
        for aspect in self._links.keys() & as_aspects(aspects or tuple(ASPECTS)):
            self._links.pop(aspect).views.remove(self)
            if aspect == "camera":
                self.camera = copy.copy(self.camera)
            elif aspect == "state":
                self.state = copy.copy(self.state)

    def close(self) -> None:
        """Take the view out of its window."""
        if not self.closed:
            self._close()

    @completed
    def _close(self) -> None:
        try:
            if not self._world.closed:
                self._leave_world()
        finally:
            for link in self._links.values():
                link.views = [view for view in link.views if view is not self]
            self._links.clear()
            self.closed = True
            self.window.drop_view(self)
            self._frame.drop_view(self.render_view)

    def _leave_world(self) -> None:
        try:
            if self.mirroring is not None and not self.closed:
                self.mirroring.freeze()
            self.unlink()
        finally:
            self._world.detach_view(self.tag)

    def settle(self) -> None:
        """Catch up with the views that it is linked to."""
        for link in self._links.values():
            link.settle()

    def lay_out(self, size: tuple[int, int], pixel_ratio: float) -> None:
        point = self.render_view
        point.pixel_ratio = pixel_ratio
        point.background = self._background or self.window.canvas.background
        if self._laid_out != (size, self._viewport):
            self._laid_out, point.rect = (size, self._viewport), pixels_of(self._viewport, size)

    def _components(self) -> dict[type, Any]:
        if self.closed:
            raise StateError("This view was closed.")
        return self._world.view_components(self.tag)

    def _get(self, cls: type[T]) -> T:
        self.settle()
        component: T = self._components()[cls]
        return component

    def _replace(self, name: str, cls: type[T], component: T) -> None:
        self.settle()
        self._world.add(self.entity, checks.instance(cls)(f"view.{name}", component))
