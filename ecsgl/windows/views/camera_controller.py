"""Moves a view's camera for it: framing, facing the slice, and orbiting by mouse."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from ecsgl.components.scientific.volume import Volume
from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.camera_rigs import UNPLACED
from ecsgl.components.spatial.hierarchy import Layers, Parent
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import Plane, ViewState
from ecsgl.core.interrupts import completed
from ecsgl.ecs.tracked import held_by
from ecsgl.maths import linalg
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat, Vec2, Vec3, Y
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.windows.views import framing, orbit

if TYPE_CHECKING:
    from ecsgl.windows.views.view import View

T = TypeVar("T")
Pose = tuple[Vec3, Quat]

FIRST_LOOK = Quat.looking((-0.62, -0.58, -1))


class Stance(NamedTuple):
    """All that views linked by camera have in common."""

    pose: Pose
    camera: Camera
    target: Vec3
    up: Vec3
    chosen: Pose | None


class CameraController:
    """It has the camera for as long as that stays in the pose that it last chose."""

    def __init__(self, view: View, scene: RenderWorld) -> None:
        self._view, self._scene = view, scene
        self.target, self.up = Vec3(0, 0, 0), Y
        self._nothing_since: object = None  # A 2D program never has anything for it to frame.
        self.by_mouse: bool | None = None  # None: while it has the camera.
        self._chosen: Pose | None = None
        self._faced: Plane | None = None
        self.pose = UNPLACED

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
        self.pose, camera, self.target, self.up, self._chosen = stance
        self._scene.world.add(self._view.entity, camera)

    @property
    def orbits(self) -> bool:
        return self.pose == self._chosen if self.by_mouse is None else self.by_mouse

    def place(self) -> bool:
        """`steer`, before the frame does. False if there is nothing to frame yet."""
        if self.pose == UNPLACED or self._slice() != self._faced:
            self._view.window.lay_out()
            self._view.window.display.frame.update()  # Framing needs the bounds of what is drawn.
            self.steer()
        return self.pose != UNPLACED

    def steer(self) -> bool:
        """Frame the first picture, and keep facing the slice. True if it moved the camera."""
        if self._chosen is None and self._view.tag.kept[Transform].position != UNPLACED[0]:
            return False  # A program has placed it.
        if self._chosen is None and self._content() == self._nothing_since:
            return False
        pose, plane, faced = self.pose, self._slice(), self._faced
        if pose == UNPLACED:
            return not self._scene.world.has(self._view.entity, Parent) and self.fit(turn=True)
        if plane == faced or pose != self._chosen:
            return False
        if not (plane and faced and plane.normal == faced.normal):
            return self.fit(turn=True)
        shift = plane.normal * (plane.point - faced.point).dot(plane.normal)
        self.target += shift
        self._choose((pose[0] + shift, pose[1]))
        return True

    def fit(self, *, turn: bool = False, resize: bool = False) -> bool:
        view, scene, plane = self._view, self._scene, self._slice()
        content = self._content()
        if content == self._nothing_since or not len(slots := scene.drawn_in("", view.layers)):
            self._nothing_since = content
            return False
        points, radii = framing.outline(scene, slots, self._own(ViewState).batch_key)
        if plane:
            points = points - np.outer((points - plane.point) @ plane.normal, plane.normal)
        if parent := scene.world.get(view.entity, Parent, None):
            matrix = scene.matrix[scene.store.slot_of[parent.entity]]
            if not np.isfinite(matrix).all():
                return False
            points = (points - matrix[:, 3]) @ np.linalg.pinv(matrix[:, :3]).T
        if not len(points):
            return False
        rotation = self.pose[1]
        if turn or self.pose == UNPLACED:
            rotation = self._facing(plane, slots) if plane else FIRST_LOOK
        axes, camera = linalg.rotation_matrices(np.array([rotation]))[0].T, self._own(Camera)
        extent = camera.extent(view.render_view.rect[2:])
        framed = framing.frame(points, radii, axes, extent, camera.perspective)
        self.target = framed.centre
        if resize and not camera.perspective:
            camera.height = framed.height
        self._choose((self.target + axes[2] * framed.distance, rotation))
        return True

    def drag(self, button: str, delta: Vec2) -> None:
        view = self._view
        if self.orbits:
            if button == "mouse_left" and not self._slice():
                orbit.turn(view, delta, self.up)
            else:
                orbit.pan(view, delta, view.render_view.rect[3] / view.render_view.pixel_ratio)
            self._choose(self.pose)

    def zoom(self, notches: float) -> None:
        if self.orbits:
            orbit.zoom(self._view, notches)
            self._choose(self.pose)

    def adopt(self) -> None:
        """Take the camera, where it is."""
        self._choose(self.pose)

    def _facing(self, plane: Plane, slots: Rows) -> Quat:
        """Unless `up` was given, a body's slice has superior up, or if axial, anterior."""
        scene, up = self._scene, self.up
        _, firsts = np.unique(scene.bins.of[slots], return_index=True)
        for slot in slots[np.sort(firsts)] if up is Y else ():
            held = held_by(scene.bins[scene.bins.of[slot]].drawable)
            axes = linalg.normalized(scene.matrix[slot][:, :3].T)
            placed = np.isfinite(axes).all() and axes.any(axis=1).all()
            if placed and any(isinstance(one, Volume) and one.anatomical for one in held):
                up = Vec3(*axes[1 if abs(axes @ plane.normal).argmax() == 2 else 2])
                break
        return Quat.looking(-plane.normal, up)

    def _content(self) -> object:
        epochs = self._scene.epochs
        return epochs.bins, epochs.structure, epochs.layers, self._view.tag.kept.get(Layers)

    @completed
    def _choose(self, pose: Pose) -> None:
        self.pose = pose
        self._chosen, self._faced = self.pose, self._slice()

    def _slice(self) -> Plane | None:
        state = self._own(ViewState)
        return state.batch_key.cutting_plane if state.mode == "slice" else None

    def _own(self, cls: type[T]) -> T:
        component: T = self._scene.world.view_components(self._view.tag)[cls]
        return component
