"""A camera's picture in a rectangle of a window."""

from __future__ import annotations

import copy
import math
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import ViewState
from ecsgl.components.two_d.anchors import as_anchor
from ecsgl.components.two_d.spaces import Camera2D, as_point
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, NotFoundError, StateError, brief
from ecsgl.core.interrupts import completed
from ecsgl.core.typo_hints import Strict
from ecsgl.imaging.colors import Color, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import read_only
from ecsgl.maths.vectors import Vec2, Vec3, as_direction, as_vec3, facing
from ecsgl.render.passes.order import PlacedPass, in_order, placed
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.view_target import ViewTarget
from ecsgl.render.views.camera_state import CameraState, pose_of_extrinsics
from ecsgl.shaders.key import COLOR_PASS
from ecsgl.windows.drawing import Drawing
from ecsgl.windows.views import linking, render_texture
from ecsgl.windows.views.camera_controller import MARGIN, CameraController
from ecsgl.windows.views.viewport import Viewport, as_viewport, letterbox, pixels_of
from ecsgl.world import rules

if TYPE_CHECKING:
    from ecsgl.windows.views.host import ViewHost

T = TypeVar("T")


class BaseView(Strict):
    """All of a `View` that does not name the class of its window."""

    _elsewhere: ClassVar = {
        "position": "Place it with view.look_at(eye, target), or view.transform.position.",
        **{name: f"That is view.camera.{name}." for name in ("fov", "near", "far")},
        **{name: f"That is view.state.{name}." for name in ("mode", "time", "plane")},
    }
    __slots__ = (
        *("_background", "_drawing", "_effects", "_frame", "_links", "_passes", "_settings"),
        *("_resolution", "_scaling"),
        *("_source", "_viewport", "_world", "closed", "controller", "tile", "window"),
    )

    def __init__(self, drawing: Drawing, window: ViewHost, viewport: Any) -> None:
        self._viewport = as_viewport(viewport)
        self._drawing, self._frame, self._world = drawing, drawing.frame, drawing.frame.world
        self.window, self.closed = window, False
        self._background: Color | None = None
        self._resolution: tuple[int, ...] | None = None
        self._scaling = "integer"
        self._links: dict[str, linking.ViewLink] = {}
        self._effects: tuple[Pass, ...] = ()
        self._passes: tuple[PlacedPass, ...] = ()
        self._source: render_texture.RenderTextureSource | None = None
        self.tile = ViewTarget()
        self._settings = self.tile.settings
        self._settings.camera2d.transforms = self._frame.transforms
        self.controller: CameraController

    def open(self) -> None:
        """Join the world and the frame. `close` undoes any part of this."""
        self._world.attach_view(self._settings.tag)
        self._frame.add_view(self.tile)
        self.controller = CameraController(self._frame, self.window, self._settings)
        self._settings.tag.states.add("ecsgl.camera", self.controller.state, self.controller.resume)
        self.lay_out()
        if self._drawing.passes:
            self.order_passes()

    @property
    def entity(self) -> int:
        """Its number changes if `esper.clear_database()` is called; the view itself lives on."""
        self._components()
        return self._settings.tag.entity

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
        return self._settings.camera2d.get()

    @camera2d.setter
    def camera2d(self, camera: Camera2D) -> None:
        self._settings.camera2d.set(checks.instance(Camera2D)("view.camera2d", camera))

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
        self._place(as_viewport(value), self._background)

    @property
    def resolution(self) -> tuple[int, ...] | None:
        """A fixed (width, height) in 2D units, whatever the window's size; None follows that.

        The picture and its HUD are scaled as `scaling` says, and centred between black bars.
        """
        return self._resolution

    @resolution.setter
    def resolution(self, value: Any) -> None:
        check = checks.optional(checks.by_axis(checks.whole(1, 2**20)))
        self._rescale(check("view.resolution", value), self._scaling)

    @property
    def scaling(self) -> str:
        """How `resolution` is enlarged: by a whole number with "integer", or by any with "fit"."""
        return self._scaling

    @scaling.setter
    def scaling(self, value: str) -> None:
        self._rescale(self._resolution, checks.choice("integer", "fit")("view.scaling", value))

    @completed
    def _rescale(self, resolution: tuple[int, ...] | None, scaling: str) -> None:
        self._resolution, self._scaling = resolution, scaling
        self.lay_out()

    @property
    def background(self) -> Color:
        """The window's, until it is given its own."""
        return self._background or self.window.targets.background.get()

    @background.setter
    def background(self, value: Any) -> None:
        self._place(self._viewport, checks.optional(as_color)("view.background", value))

    @property
    def title(self) -> str:
        """The text at its top. It takes a string, or a `Title` with its size and colour."""
        from ecsgl.components.scientific.guides import Title

        title = self._components().get(Title)
        return title.text if title else ""

    @title.setter
    def title(self, value: Any) -> None:
        from ecsgl.components.scientific.guides import Title

        own = self._components().get(Title)
        if isinstance(value, Title):
            self._world.add(self.entity, value)
        elif not (text := checks.optional(checks.text)("view.title", value)):
            if own:
                self._world.remove(self.entity, Title)
        elif own:
            own.text = text
        else:
            self._world.add(self.entity, Title(text))

    @property
    def effects(self) -> tuple[Pass, ...]:
        """Passes over the picture, in order. They get light without a limit of 1."""
        return self._effects

    @effects.setter
    def effects(self, value: Any) -> None:
        effects = [value] if isinstance(value, Pass) else () if value is None else value
        self._use_passes(
            checks.several(checks.instance(Pass))("view.effects", effects), self._passes
        )

    @property
    def passes(self) -> tuple[str, ...]:
        """The names of all its passes, in order. Only those that a picture needs are run."""
        return tuple(one.name for one in self.tile.passes.get())

    def add_pass(self, it: Pass, /, *, before: str | None = None, after: str | None = None) -> None:
        """Put a pass just before or after the one with a name in `passes`."""
        self._use_passes(self._effects, (*self._passes, placed(it, before, after)))

    def remove_pass(self, it: Pass, /) -> None:
        """Undo `add_pass`."""
        others = tuple(one for one in self._passes if one.it is not it)
        if len(others) == len(self._passes):
            raise NotFoundError(f"{brief(it)} is no pass that add_pass has given this view.")
        self._use_passes(self._effects, others)

    def order_passes(self) -> None:
        self._use_passes(self._effects, self._passes)

    @completed
    def _use_passes(self, effects: tuple[Pass, ...], passes: tuple[PlacedPass, ...]) -> None:
        ordered = in_order(effects, (*self._drawing.passes, *passes))
        refiner = self._drawing.refiners.get(self)
        self.tile.passes.set(refiner.among(ordered) if refiner else ordered)
        self._settings.occluded.set(any(one.occludes for one in ordered))
        self._effects, self._passes = effects, passes

    @property
    def refine(self) -> int | None:
        """While nothing changes, each step adds a drawing to its picture, up to so many."""
        refiner = self._drawing.refiners.get(self)
        return refiner.goal if refiner else None

    @refine.setter
    def refine(self, value: int | None) -> None:
        self._components()
        if (goal := checks.optional(checks.whole(1))("view.refine", value)) != self.refine:
            self._refine_to(goal)

    @completed
    def _refine_to(self, goal: int | None) -> None:
        from ecsgl.windows.refining import Refiner

        self._drawing.refiners.pop(self, None)
        if goal:
            self._drawing.refiners[self] = Refiner(self._frame, self.tile, goal)
        self.order_passes()

    @property
    def texture(self) -> Texture:
        """Its picture, always current, for use as any other texture. In itself, it is left out."""
        self._components()
        self._source = self._source or render_texture.RenderTextureSource(self.window, self.tile)
        self._drawing.textures[self._source] = None
        return self._source.texture

    def glsl(self, entity: int) -> str:
        """The generated source of the programs that draw an entity that is in this view."""
        self.window.read()
        batch = self.tile.view.batch_of(self._world.store.slot_of.get(entity, -1))
        if batch is None:
            raise NotFoundError(
                f"This view does not draw entity {brief(entity)}, so it has no program."
            )
        keys = (spec.program_key(COLOR_PASS).canonical() for spec in batch.specs)
        return "\n".join(str(key.source()) for key in keys)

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

    def look_at(self, eye: Any, target: Any = (0, 0, 0), up: Any = None) -> None:
        """Place the camera. If the view has a `Parent`, all three are in that one's space."""
        eye, target = as_vec3("The eye", eye), as_vec3("The target", target)
        if eye == target:
            raise BadValueError(f"The eye and the target are both {eye}. Move one of them.")
        up, transform = self._world.up if up is None else as_direction("up", up), self.transform
        x, y, z = target[0] - eye[0], target[1] - eye[1], target[2] - eye[2]
        way = math.hypot(x, y, z)
        transform.position, transform.rotation = eye, facing(x / way, y / way, z / way, up)
        self.controller.target, self.controller.up = target, up

    def fit(self, entity: Any = None, *, margin: float = MARGIN) -> None:
        """Move the camera, without turning it, so that it sees what shows of an entity and its
        descendants, of several, or of all. `margin` is the part of the view left at each side."""
        self._components()
        margin, slots = checks.number(0, 0.49)("margin", margin), None
        entities = None if entity is None else rules.entity_list(entity)
        for one in entities or ():
            self._world.components(one)
        self.settle()
        self.window.lay_out()
        self._frame.update()
        if entities is not None:
            own = np.unique(np.array([self._world.store.slot_of[one] for one in entities], np.intp))
            slots = self._frame.transforms.hierarchy.with_descendants(own)
        if not self.controller.fit(slots, margin, asked=True) and entities is not None:
            raise BadValueError(
                f"This view draws nothing of entity {brief(entity)} in 3D, so it cannot fit it. "
                "app.explain(entity) says why."
            )

    def to_world(self, position: Any) -> Vec2:
        """The point of the 2D world at a position in the window, such as `app.input.mouse`."""
        camera, corner = self._camera_state_2d(), self._settings.rect.get()[:2]
        x, y = as_point("The position", position) * self.window.pixel_ratio - corner
        return Vec2.of(camera.unproject(x, y, 0)[:2])

    def to_screen(self, point: Any) -> Vec2:
        """The position in the window of a point of the 2D world."""
        return self._in_window(self._camera_state_2d().project(as_vec3("The point", point)))

    @property
    def hud_size(self) -> Vec2:
        """Its width and height in the HUD's units."""
        self.window.lay_out()
        (*_, width, height), ratio = self._settings.whole_rect(), self._settings.pixel_ratio.get()
        return Vec2(width / ratio, height / ratio)

    def to_hud(self, position: Any, anchor: Any = "center", window: bool = False) -> Vec2:
        """Where an entity with `Hud(anchor, window)` must be, to lie at a position in a window."""
        self.window.lay_out()
        whole = 0, 0, *self.window.targets.size.get()
        left, top, width, height = (
            whole if checks.flag("window", window) else self._settings.rect.get()
        )
        x, y = as_point("The position", position) * self.window.pixel_ratio - (left, top)
        start = map(math.floor, as_anchor("The anchor", anchor) * (width, height))
        return (Vec2(x, height - y) - tuple(start)) / self._settings.pixel_ratio.get()

    def locate(self, entities: Any) -> tuple[Floats, Floats]:
        """Where 2D entities lie, for finding what is under the mouse without drawing.

        It gives (n, 2, 3) matrices from each one's own (x, y, 1) to a position in the window, NaN
        if this view does not show it; and (n, 5) keys that sort them from the back to the front:
        its 2D space; the z, -y and entity of its `YSort`, or its own z, -inf and itself; and its z.
        """
        from ecsgl.windows.views.locating import locate

        self._frame.update()
        return locate(self, self._frame.scene, checks.numbers("The entities", entities).ravel())

    def project(self, point: Any) -> Vec2 | None:
        """The position in the window of a point of the 3D scene; None if it is behind the eye."""
        camera = self._camera_state()
        point = as_vec3("The point", point)
        if not (camera.eye - point).dot(camera.axes[2]) > 0:
            return None
        pixel = camera.project(point)
        if lens := self.tile.view.lens.get():
            pixel = Vec2.of(lens.from_source(*pixel).tolist())
        return None if math.isnan(pixel.x) else self._in_window(pixel)

    @property
    def intrinsics(self) -> Floats:
        """OpenCV's 3x3 camera matrix, for this view's pixels. Assigning one replaces the camera."""
        self.window.lay_out()
        return read_only(self.camera.intrinsics(self._settings.rect.get()[2:]))

    @intrinsics.setter
    def intrinsics(self, matrix: Any) -> None:
        kept = {name: getattr(self.camera, name) for name in ("distortion", "near", "far")}
        self.camera = Camera.from_intrinsics(matrix, **kept)

    @property
    def extrinsics(self) -> Floats:
        """The 4x4 matrix from the world to OpenCV's camera: +X right, +Y down, +Z ahead.

        If the view has a `Parent`, an assigned one is taken as from that entity's space.
        """
        return read_only(self._camera_state().extrinsics)

    @extrinsics.setter
    def extrinsics(self, matrix: Any) -> None:
        transform = self.transform
        transform.position, transform.rotation = pose_of_extrinsics(matrix)

    def _camera_state(self) -> CameraState:
        self.settle()
        self._components()
        self.window.lay_out()
        self._frame.update()
        if self.controller.steer():
            self._frame.update()
        return self.tile.view.camera.get()

    def _in_window(self, pixel: Vec2) -> Vec2:
        return (pixel + self._settings.rect.get()[:2]) / self.window.pixel_ratio

    def _camera_state_2d(self) -> CameraState:
        self.window.lay_out()
        return self._settings.camera_state_2d()

    def link(self, other: Self, *aspects: str) -> None:
        """Take on another view's "camera", "state", "mode", "time" or "plane", and keep it equal
        from now on, whichever of them changes. Without aspects, it is camera and state."""
        if checks.instance(type(self))("The view to link to", other) is self:
            raise BadValueError("A view cannot be linked to itself.")
        self._components()
        other._components()
        for aspect in linking.as_aspects(aspects or ("camera", "state")):
            if aspect not in other._links:
                other._links[aspect] = linking.ViewLink(aspect, other)
            link = other._links[aspect]
            self._drawing.links[link] = None
            for view in self._links[aspect].views if aspect in self._links else [self]:
                if view not in link.views:
                    link.join(view)
                    self._drawing.links.pop(view._links.get(aspect), None)  # type: ignore[arg-type]
                    view._links[aspect] = link

    def unlink(self, *aspects: str) -> None:
        """Go its own way in some aspects, or in all."""
        self.settle()
        for aspect in self._links.keys() & linking.as_aspects(aspects or tuple(linking.ASPECTS)):
            self._leave(self._links.pop(aspect))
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
                self._leave(link)
            self._links.clear()
            self._drawing.textures.pop(self._source, None)  # type: ignore[arg-type]
            self._drawing.refiners.pop(self, None)
            self.closed = True
            self.window.drop_view(self)
            self._frame.drop_view(self.tile)

    def _leave(self, link: linking.ViewLink) -> None:
        link.views = [view for view in link.views if view is not self]
        if not link.views:
            self._drawing.links.pop(link, None)

    def _leave_world(self) -> None:
        try:
            if self._source is not None and not self.closed:
                self._source.freeze()
            self.unlink()
        finally:
            self._world.detach_view(self._settings.tag)

    def settle(self) -> None:
        """Catch up with the views that it is linked to."""
        for link in self._links.values():
            link.settle()

    def lay_out(self) -> None:
        """Take on its window's size, pixel ratio and background."""
        self._place(self._viewport, self._background)

    @completed
    def _place(self, viewport: Viewport, background: Color | None) -> None:
        self._viewport, self._background = viewport, background
        size = self.window.targets.size.get()
        rect, ratio = pixels_of(viewport, size), self.window.pixel_ratio
        if self._resolution:
            rect, ratio = letterbox(rect, self._resolution, whole=self._scaling == "integer")
        self._settings.rect.set(rect)
        self._settings.window.set((-rect[0], rect[1] + rect[3] - size[1], *size))
        self._settings.pixel_ratio.set(ratio)
        self._settings.letterboxed.set(self._resolution is not None)
        self._settings.background.set(self.background)

    def _components(self) -> dict[type, Any]:
        if self.closed:
            raise StateError("This view was closed.")
        return self._world.view_components(self._settings.tag)

    def _get(self, cls: type[T]) -> T:
        if self._links:
            self.settle()
        component: T = self._components()[cls]
        return component

    def _replace(self, name: str, cls: type[T], component: T) -> None:
        self.settle()
        self._world.add(self.entity, checks.instance(cls)(f"view.{name}", component))
