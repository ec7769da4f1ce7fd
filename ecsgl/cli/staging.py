"""How `view` and `render` show a model: which way is up, the camera, the light, the background."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import numpy as np

import ecsgl as eg
from ecsgl.app import BACKGROUND
from ecsgl.cli import scans
from ecsgl.components.mesh.geometry import triangles
from ecsgl.core.errors import BadValueError, NotFoundError
from ecsgl.formats.meshes.corners import face_areas
from ecsgl.maths.linalg import Floats

UPRIGHT = {"y": (0, 0, 0), "z": (-90, 0, 0)}  # The rotation for each --up.
PALE = eg.Color(0.85, 0.86, 0.88, 1)  # Behind a model that would be lost in the dark.
_FREESURFER = (".pial", ".white", ".inflated", ".orig", ".smoothwm", ".sphere")
_BRAINS = (".gii", ".gii.gz", ".nii", ".nii.gz", ".mgh", ".mgz", ".trk", ".tck", *_FREESURFER)
_Z_UP = (".stl", ".3mf", *_BRAINS)
_FRONT = np.array((0.62, 0.58, 1))  # Where the eye is, unless the model has a better side.
_LEFT_OF_HEAD = np.array((-1, 0.35, -0.4))
_DARK = 60  # Of 255. A model that is nearly all below this needs the pale background.
_POSES = 12  # A clip is framed by this many of its poses,
_ANGLES = 16  # and a turntable by this many of its angles.


class Showroom:
    """One model at a time in an app's window."""

    def __init__(self, app: eg.App, options: Namespace) -> None:
        self.app, self._options = app, options
        self.animator: eg.Animator | None = None
        self.steps = 1  # Of a series of meshes or volumes.
        self._materials: list[eg.Material] = []
        self._volume: eg.Volume | None = None
        self._shape: eg.Mesh | None = None
        self._wireframe: bool = options.wireframe
        self._eye, self._extent = _FRONT, np.ones(2)
        self._root, self._centre, self._sliced = 0, np.zeros(3), False
        self._entities: list[int] = []
        self._is_world, self._turned = False, 0.0

    def show(
        self,
        model: eg.Model,
        file: Path,
        clip: str | None,
        time: float | None = None,
        *,
        again: bool = False,
    ) -> None:
        """With `again`, it is a new version of the same model, and the camera stays where it is."""
        if (bounds := model.bounds) is None:
            raise BadValueError(f"{file} holds nothing to draw.")
        if clip is None and time is not None and model.animations:
            clip = "0"
        number = None if clip is None else _clip_number(model, clip)
        name, world = file.name.lower(), self.app.world
        up = self._options.up or ("z" if name.endswith(_Z_UP) else "y")
        turn = eg.Transform(rotation=UPRIGHT[up])
        self._upright = turn.rotation
        world.despawn(list(world) if self._is_world else self._entities)
        self._is_world = False
        if not again:  # At the origin, where a camera's 32 bits are the most precise.
            self._centre = bounds.mean(axis=0, dtype=float)
        self._entities = [world.spawn(turn)]
        holder = world.spawn(eg.Parent(self._entities[0]), eg.Transform(-self._centre))
        self._root = model.spawn(world, eg.Parent(holder))
        if name.endswith((".tmx", ".tmj")):
            world.add(self.app.view.entity, eg.PanZoom())
        self._materials, self._extent = model.materials, np.ptp(bounds, axis=0)[:2].clip(1)
        if physical := any(own.lit and own.batch_key.physical for own in self._materials):
            self._entities.append(world.spawn(eg.Environment(sky=False)))  # For metal to reflect.
        self._volume = world.get(self._root, eg.Volume, None)
        if self._volume is not None:
            self._volume, self._shape = scans.presented(self._volume)
            self.sliced = self._sliced if again else self._shape is None
        self.steps = max([1, *(len(mesh.steps) for mesh in model.meshes)])
        self.steps = len(self._volume.steps.parts) if self._volume else self.steps
        self.wireframe = self._wireframe
        self.animator = world.get(self._root, eg.Animator, None)
        if self.animator and number is not None:
            self.animator.play(number)
        if not again:
            self.app.view.state.time = 0
            if self._volume is not None:
                self._eye = _LEFT_OF_HEAD * (1, 2, 2 if self._sliced else 1)
            elif name.endswith(_BRAINS):  # A right hemisphere is seen from the right.
                self._eye = _LEFT_OF_HEAD * (-1 if bounds[0, 0] > -0.1 * bounds[1, 0] else 1, 1, 1)
            else:
                self._eye = _best_side(model, turn.rotation)
            self.frame()
        if time is not None:
            self._seek(time)
        self._choose_background(physical)

    def show_world(self, clip: str | None = None, time: float | None = None) -> None:
        """The app's own world, with its saved camera and lights, `time` seconds later."""
        if clip is not None:
            raise BadValueError("--clip is for models. A saved world goes on playing what it was.")
        app, self._is_world = self.app, True
        self.animator, self.steps, self._volume = None, 1, None
        self._materials = list({own: None for _, (own,) in app.world.query(eg.Material)})
        if self._wireframe:
            self.wireframe = True
        self._set_background(self._options.background or BACKGROUND, False)
        for _ in range(round((time or 0) * app.clock.rate)):
            app.step(1 / app.clock.rate, render=False)
        app.window.read()  # This frames it, if it has no camera.
        app.view.orbit = True

    @property
    def wireframe(self) -> bool:
        return self._wireframe

    @wireframe.setter
    def wireframe(self, value: bool) -> None:
        self._wireframe = value
        for material in self._materials:
            material.wireframe = value

    @property
    def sliced(self) -> bool:
        """Whether a volume is shown as three slices."""
        return self._sliced

    @sliced.setter
    def sliced(self, value: bool) -> None:
        if self._volume is not None:
            self._sliced = value
            self._draw(scans.cross_sections(self._volume) if value else self._volume)

    def frame(self) -> None:
        """Place the camera to see the model, all through its clip."""
        view, animator = self.app.view, self.animator
        if self._is_world:
            view.fit()
            return
        view.camera2d.zoom = max(1e-6, min(self.app.window.size / self._extent))  # For a tile map.
        view.camera2d.position = 0, 0
        view.look_at(self._eye)
        if self._volume is not None and self._shape is not None:
            self._draw(self._shape)  # Not its box, whose corners are bare.
        view.fit()
        self.sliced = self._sliced
        view.orbit = True
        if animator is None or animator.clip is None:
            return
        now, eyes = animator.time, []
        for time in np.linspace(0, animator.clip.duration, _POSES):
            animator.seek(time)
            view.fit()
            eyes.append(view.transform.position)
        animator.seek(now)
        self._see_from_all(eyes)

    def turn(self, degrees: float) -> None:
        """Stand the model at an angle about the vertical through its centre."""
        if self._is_world:  # The camera goes round instead.
            view, spin = self.app.view, eg.Quat.from_axis(self.app.up, self._turned - degrees)
            view.look_at(
                view.target + spin.apply(view.transform.position - view.target), view.target
            )
            self._turned = degrees
            return
        turn = self.app.world.get(self._entities[0], eg.Transform)
        turn.rotation = eg.Quat.from_axis((0, 1, 0), degrees) * self._upright

    def frame_all_round(self) -> None:
        """Place the camera to see the model however it is turned."""
        if self._is_world:
            return
        eyes = []
        for degrees in np.linspace(360, 0, _ANGLES + 1)[1:]:
            self.turn(degrees)
            self.frame()
            eyes.append(self.app.view.transform.position)
        self._see_from_all(eyes)

    def _see_from_all(self, eyes: list[eg.Vec3]) -> None:
        view = self.app.view
        axes = np.array([view.transform.rotation.apply(axis) for axis in np.eye(3)])
        extent = view.camera.extent(self.app.window.size)
        eye = _behind_all(np.array(eyes) @ axes.T, extent[1::2]) @ axes
        view.look_at(eye, eye - axes[2] * (axes[2] @ (eye - view.target)))

    def _draw(self, drawable: eg.Drawable) -> None:
        """In place of the volume."""
        world = self.app.world
        for kind in (eg.Volume, eg.Compound, eg.Mesh):
            if world.has(self._root, kind):
                world.remove(self._root, kind)
        world.add(self._root, drawable)

    def _seek(self, time: float) -> None:
        if self.animator and self.animator.clip:
            self.animator.seek(time)
        elif self.steps > 1 and (time % 1 or time >= self.steps):
            raise BadValueError(f"It has no step {time:g}. Its steps are 0 to {self.steps - 1}.")
        else:
            self.app.view.state.time = int(time) if self.steps > 1 else 0

    def _choose_background(self, physical: bool) -> None:
        given = self._options.background
        self._set_background(given or BACKGROUND, physical)
        picture = self.app.window.read()[::2, ::2, :3]  # What cannot be drawn raises here, too.
        if given is None and self._volume is None:
            drawn = picture[(picture != picture[0, 0]).any(axis=2)]
            if len(drawn) and np.percentile(drawn @ (0.3, 0.55, 0.15), 90) < _DARK:
                self._set_background(PALE, physical)

    def _set_background(self, color: eg.Color, physical: bool) -> None:
        view = self.app.view
        view.background, view.effects = color, eg.ToneMap() if physical else None


def _clip_number(model: eg.Model, clip: str) -> int:
    names = list(model.animations)
    if clip in names:
        return names.index(clip)
    if clip.isdecimal() and int(clip) < len(names):
        return int(clip)
    known = ", ".join(f"{number} {name!r}" for number, name in enumerate(names)) or "none"
    raise NotFoundError(f"There is no clip {clip!r}. Its clips are: {known}.")


def _best_side(model: eg.Model, rotation: eg.Quat) -> Floats:
    """An open surface, such as a mask, a panel or a room, is seen from the side that it faces."""
    if len(meshes := model.placed(eg.Mesh)) != 1:
        return _FRONT
    ((mesh, matrix),) = meshes
    if mesh.steps or mesh.faces is None or mesh.faces.shape[1] < 3:
        return _FRONT
    positions = np.asarray(mesh.positions) @ matrix[:, :3].T
    areas = face_areas(positions, triangles(np.asarray(mesh.faces)))
    x, _, z = rotation.apply(areas.sum(axis=0) / (np.linalg.norm(areas, axis=1).sum() or 1))
    if (level := np.hypot(x, z)) < 0.1:
        return _FRONT
    return np.array((x + 0.2 * z, 0.15 * level, z - 0.2 * x))


def _behind_all(eyes: Floats, slopes: tuple[float, ...]) -> Floats:
    """The nearest eye that sees all that some do. All are in the axes of their one camera."""
    reach = eyes[:, 2:] * slopes
    far, near = (reach + eyes[:, :2]).max(axis=0), (reach - eyes[:, :2]).max(axis=0)
    return np.append((far - near) / 2, ((far + near) / 2 / slopes).max())
