"""A view's camera controller: framing, facing the slice, and orbiting by mouse."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from ecsgl.components.spatial import camera_rigs
from ecsgl.components.spatial.camera import UNPLACED, Camera
from ecsgl.components.spatial.hierarchy import Layers, Parent
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.upright import TURNS
from ecsgl.components.spatial.view_state import Plane, ViewState
from ecsgl.core.interrupts import completed
from ecsgl.core.schema import field_values
from ecsgl.ecs.tracked import held_by
from ecsgl.maths import linalg
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat, Vec2, Vec3
from ecsgl.render.views.view_settings import ViewSettings
from ecsgl.systems.frame import Frame
from ecsgl.windows.views import framing, orbit, pan_zoom

if TYPE_CHECKING:
    from ecsgl.windows.views.host import ViewHost

T = TypeVar("T")
Pose = tuple[Vec3, Quat]

FIRST_LOOK = Quat.looking((-0.62, -0.58, -1))
MARGIN = 0.05  # Of the picture's width or height, at each side.


class Stance(NamedTuple):
    """All that views linked by camera have in common."""

    pose: Pose
    camera: Camera
    target: Vec3
    up: Vec3
    chosen: Pose | None


class CameraController:
    """It has the camera for as long as that stays in the pose that it last chose."""

    def __init__(self, frame: Frame, window: ViewHost, settings: ViewSettings) -> None:
        self._frame, self._window, self._settings = frame, window, settings
        self._world, self._tag = frame.world, settings.tag
        self.target, self.up = Vec3(0, 0, 0), frame.world.up
        self.by_mouse: bool | None = None  # None: while it has the camera.
        self._chosen: Pose | None = None
        self._faced: Plane | None = None
        if not self._tag.loaded:
            self.pose = UNPLACED
        window.steered[self] = None

    @property
    def pose(self) -> Pose:
        transform = self._own(Transform)
        return transform.position, transform.rotation

    @pose.setter
    def pose(self, pose: Pose) -> None:
        transform = self._own(Transform)
        transform.position, transform.rotation = pose

    @property
    def stance(self) -> Stance:
        return Stance(self.pose, self._own(Camera), self.target, self.up, self._chosen)

    @stance.setter
    def stance(self, stance: Stance) -> None:
        self._window.steered[self] = None
        self.pose, camera, self.target, self.up, self._chosen = stance
        self._world.add(self._tag.entity, camera)

    def state(self) -> dict[str, Any]:
        """What a save keeps of a view, besides its components."""
        up = None if self.up is self._world.up else self.up
        own: dict[str, Any] = {"target": self.target, "up": up, "chosen": self._chosen}
        own |= {"faced": self._faced, "by_mouse": self.by_mouse}
        return own | {"camera2d": field_values(self._settings.camera2d.get())}

    def resume(self, state: dict[str, Any] | None) -> None:
        if state is None:
            return
        self._window.steered[self] = None
        self.target, self.up = state["target"], state["up"] or self._world.up
        self._chosen, self._faced, self.by_mouse = (
            state["chosen"],
            state["faced"],
            state["by_mouse"],
        )
        for name, value in state["camera2d"].items():
            setattr(self._settings.camera2d.get(), name, value)

    @property
    def orbits(self) -> bool:
        return self.pose == self._chosen if self.by_mouse is None else self.by_mouse

    def place(self) -> bool:
        """`steer`, before the frame does. False if there is nothing to frame yet."""
        if self.pose == UNPLACED or self._slice() != self._faced:
            self._window.lay_out()
            self._frame.update()  # Framing needs the bounds of what is drawn.
            self.steer()
        return self.pose != UNPLACED

    def steer(self) -> bool:
        """Frame the first picture, and keep facing the slice. True if it moved the camera."""
        if self._chosen is None and self._tag.kept[Transform].position != UNPLACED[0]:
            self._window.steered.pop(self, None)  # A program has placed it.
            return False
        if self._chosen is None and not len(self._content()):
            return False  # As in any 2D program.
        pose, plane, faced = self.pose, self._slice(), self._faced
        if pose == UNPLACED:
            return not self._world.has(self._tag.entity, Parent) and self.fit(turn=True)
        if plane == faced or pose != self._chosen:
            return False
        if not (plane and faced and plane.normal == faced.normal):
            return self.fit(turn=True)
        shift = plane.normal * (plane.point - faced.point).dot(plane.normal)
        self.target += shift
        self._choose((pose[0] + shift, pose[1]))
        return True

    def fit(
        self,
        among: Rows | None = None,
        margin: float = MARGIN,
        *,
        turn: bool = False,
        asked: bool = False,
    ) -> bool:
        """Frame some slots, or all. If a program has `asked`, tightly, and with any lens."""
        scene, plane, state = self._frame.scene, self._slice(), self._own(ViewState).batch_key
        slots = self._content() if among is None else np.intersect1d(self._content(), among)
        if not len(slots):
            return False
        self._frame.measure()
        points, radii = framing.outline(scene, slots, state, tight=asked)
        guides, from_world = self._guides(), np.eye(4)
        if boxes := guides.corners() if guides and among is None else []:
            points, radii = np.vstack([points, *boxes]), np.append(radii, np.zeros(8 * len(boxes)))
        if plane:
            points = points - np.outer((points - plane.point) @ plane.normal, plane.normal)
        if parent := scene.world.get(self._tag.entity, Parent, None):
            matrix = scene.matrix[scene.store.slot_of[parent.entity]]
            if not np.isfinite(matrix).all():
                return False
            from_world[:3, :3] = inverse = np.linalg.pinv(matrix[:, :3])
            from_world[:3, 3] = -inverse @ matrix[:, 3]
            points = (points - matrix[:, 3]) @ inverse.T
        if not len(points):
            return False
        rotation = self.pose[1]
        if turn or self.pose == UNPLACED:
            rotation = self._facing(plane, slots) if plane else TURNS[self._world.up] * FIRST_LOOK
        axes, camera = linalg.rotation_matrices(np.array([rotation]))[0].T, self._own(Camera)
        extent = camera.extent(self._settings.own_size())
        units = np.divide(self._settings.whole_rect()[2:], self._settings.pixel_ratio.get())

        def within(room: linalg.Floats) -> framing.Framing:
            sides = framing.margins(margin, room, units)
            return framing.frame(
                points, radii, axes, extent, camera.perspective, sides, resize=asked
            )

        framed, room = within(guides.guessed() if guides else np.zeros(4)), np.zeros(4)
        # The numbers on axes depend on the framing, so a tight one finds their room by turns.
        for _ in range(3 if boxes and asked else 0):
            ahead, eye = axes * [[1], [1], [-1]], framed.centre + axes[2] * framed.distance
            zoom = 1 if camera.perspective else framed.height / camera.height
            seen = np.column_stack([ahead, -ahead @ eye]) @ from_world, camera.perspective
            room = np.maximum(room, guides.measured(units, *seen, np.multiply(extent, zoom)))
            framed = within(room)
        self.target = framed.centre
        if asked and not camera.perspective:
            camera.height = framed.height
        self._choose((self.target + axes[2] * framed.distance, rotation))
        return True

    def drag(self, button: str, delta: Vec2) -> None:
        if rig := self._world.view_components(self._tag).get(camera_rigs.PanZoom):
            if rig.left_button or button != "mouse_left":
                pan_zoom.pan(self._settings, delta * self._window.pixel_ratio)
        elif self.orbits:
            transform, size = self._own(Transform), self._settings.rect.get()[2:]
            if button == "mouse_left" and not self._slice():
                orbit.turn(transform, self.target, delta, self.up)
            else:
                pixels = delta * self._window.pixel_ratio
                self.target = orbit.pan(transform, self._own(Camera), self.target, pixels, size)
            self._choose(self.pose)

    def zoom(self, notches: float, mouse: Vec2) -> None:
        if rig := self._world.view_components(self._tag).get(camera_rigs.PanZoom):
            pan_zoom.zoom(self._settings, rig, notches, mouse * self._window.pixel_ratio)
        elif self.orbits:
            orbit.zoom(self._own(Transform), self._own(Camera), self.target, notches)
            self._choose(self.pose)

    def adopt(self) -> None:
        """Take the camera, where it is."""
        self._choose(self.pose)

    def _facing(self, plane: Plane, slots: Rows) -> Quat:
        """Unless `up` was given, a body's slice has superior up, or if axial, anterior."""
        from ecsgl.components.scientific.volume import Volume

        scene, up = self._frame.scene, self.up
        _, firsts = np.unique(scene.keys.of[slots], return_index=True)
        for slot in slots[np.sort(firsts)] if up is self._world.up else ():
            held = held_by(scene.keys.at(slot).drawable)
            axes = linalg.normalized(scene.matrix[slot][:, :3].T)
            placed = np.isfinite(axes).all() and axes.any(axis=1).all()
            if placed and any(isinstance(one, Volume) and one.anatomical for one in held):
                up = Vec3(*axes[1 if abs(axes @ plane.normal).argmax() == 2 else 2])
                break
        return Quat.looking(-plane.normal, up)

    def _guides(self) -> Any:
        """The room that they need, if the world has any."""
        if (room := self._frame.services.views.hooks.room) is None:
            return None
        layers = self._world.view_components(self._tag).get(Layers)
        return room(self._frame.scene, self._tag.entity, layers, self._own(ViewState).batch_key)

    def _content(self) -> Rows:
        return self._frame.scene.drawn[""].within(
            self._world.view_components(self._tag).get(Layers)
        )

    @completed
    def _choose(self, pose: Pose) -> None:
        self._window.steered[self] = None
        self.pose = pose
        self._chosen, self._faced = self.pose, self._slice()

    def _slice(self) -> Plane | None:
        state = self._own(ViewState)
        return state.batch_key.cutting_plane if state.mode == "slice" else None

    def _own(self, cls: type[T]) -> T:
        component: T = self._world.view_components(self._tag)[cls]
        return component
