"""A MuJoCo model as entities, once for each environment, and its cameras as sensors."""

from __future__ import annotations

import itertools
import os
from copy import copy
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg
from ecsgl.plugins.mujoco import lights
from ecsgl.plugins.mujoco.looks import Looks
from ecsgl.toolkit import checks, errors, require

Array = NDArray[Any]
MAX_COUNT = 4096


class MujocoScene:
    """Draws MuJoCo's states. Each of `count` environments is a copy, in a layer of its own.

    `model` is an `MjModel`, an `MjSpec`, or the path of an MJCF or URDF file. Only geoms in
    `groups` are shown. Without `shadows`, no light casts any.
    """

    model: Any
    """The `MjModel`. It is read once: later edits of its colours and sizes do not show."""
    count: int
    """Of environments."""
    layers: tuple[str, ...]
    """Each environment's. Give one to an entity or a view of your own, to put it there."""
    geoms: Array
    """(count, ngeom) entities. Each has its geom's name, and its id plus 1 as a `ClassLabel`."""
    lights: Array
    """(count, nlight) `Light` components, to edit."""
    headlights: Array
    """(count, 2) `Light` components: the one on the camera, and the ambient one."""

    def __init__(
        self,
        app: eg.App,
        model: Any,
        count: int = 1,
        *,
        groups: Any = (0, 1, 2),
        shadows: bool = True,
    ) -> None:
        self._mujoco = mujoco = require("mujoco", "mujoco")
        self._app, self._world = checks.instance(eg.App)("The app of a MujocoScene", app), app.world
        self.count = checks.whole(1, MAX_COUNT)("The count of environments", count)
        groups = checks.several(checks.whole(0, 5))("groups", groups)
        shadows = checks.flag("shadows", shadows)
        self.model = model = _compiled(mujoco, model)
        number = _free_number(self._world)
        self.layers = tuple(f"mujoco {number}.{env}" for env in range(self.count))
        self._looks, self._entities = Looks(mujoco, model), list[int]()
        self._sensors: list[tuple[eg.Sensors, int]] = []
        self._views: dict[eg.View, tuple[int, int]] = {}  # An environment, and a camera.
        self._directions = np.zeros((self.count, model.nlight, 3))
        self._places = np.full_like(self._directions, np.nan)
        self._closed = False
        try:
            self._spawn_geoms(groups)
            self._spawn_lights(shadows)
            data = mujoco.MjData(model)
            mujoco.mj_fwdKinematics(model, data)
            self.update(data)
        except BaseException:
            self.close()
            raise
        self._world.add_state(self.layers[0], self._save, self._restore)
        for view in (view for window in app.windows for view in window.views[:1]):
            if self.count > 1 and view.layers is None:
                view.layers = self.layers[0]
            if view.transform.position.length < 1e-9:  # Framing would take in the whole floor.
                self._overlook(view)
                view.orbit = True

    def update(self, data: Any) -> None:
        """Take the poses of one `MjData` for all environments, or of a list with one for each."""
        self._check_open()
        model = self.model
        if isinstance(data, list | tuple) and len(data) != self.count:
            raise errors.BadValueError(
                f"This scene has {self.count} environments, but was given {len(data)} states."
            )
        places = self._gather(data, "geom_xpos", model.ngeom, 3)
        turns = self._gather(data, "geom_xquat", model.ngeom, 4)[..., [1, 2, 3, 0]]
        cameras = np.tile(np.eye(4), (self.count, model.ncam, 1, 1))
        cameras[..., :3, 3] = self._gather(data, "cam_xpos", model.ncam, 3)
        cameras[..., :3, :3] = self._gather(data, "cam_xmat", model.ncam, 3, 3)
        lamps = [self._gather(data, f"light_x{name}", model.nlight, 3) for name in ("pos", "dir")]
        if not (turns[:, -1:].any(axis=2).all() and cameras[..., 0].any(axis=2).all()):
            raise errors.BadValueError(
                "This state has no poses yet. Call mujoco.mj_forward(model, data) or mj_step first."
            )
        sums = sum(one.reshape(self.count, -1).sum(axis=1) for one in (places, turns, cameras))
        if len(lost := np.flatnonzero(~np.isfinite(sums))):
            raise errors.BadValueError(
                f"The state of environment {lost[0]} has poses that are not finite. "
                "Reset it with mujoco.mj_resetData and mj_forward."
            )
        with self._world.query(eg.Transform, eg.Tint) as (transforms, _):
            if np.array_equal(transforms.entities, self.geoms.ravel()):
                transforms.position, transforms.rotation = (
                    places.reshape(-1, 3),
                    turns.reshape(-1, 4),
                )
            else:
                rows, kept = _rows(transforms.entities, self.geoms)
                transforms.position[rows], transforms.rotation[rows] = places[kept], turns[kept]
        self._move_lights(*lamps)
        self._cameras = cameras
        self._move_cameras()

    def add_sensors(self, camera: Any = None, size: tuple[int, int] = (128, 128)) -> eg.Sensors:
        """A sensor in each environment, which follows the model's camera of this name or id.

        Without a camera, they start where MuJoCo's free one does, and are yours to move.
        """
        self._check_open()
        number = None if camera is None else self._id("camera", camera)
        lens = None if number is None else _lens(self._mujoco, self.model, number)
        sensors = self._app.add_sensors(self.count, size=size)
        for view, layer in zip(sensors.views, self.layers, strict=True):
            view.layers = layer
            if lens is None:
                self._overlook(view)
            else:
                view.camera = copy(lens)
        if number is not None:
            self._sensors.append((sensors, number))
            self._move_cameras()
        return sensors

    def look_through(self, camera: Any, view: eg.View | None = None, *, env: int = 0) -> None:
        """Have a view, or `app.view`, show one environment and follow a camera. None frees it."""
        self._check_open()
        view = self._app.view if view is None else checks.instance(eg.View)("The view", view)
        env = checks.whole(0, self.count - 1)("env", env)
        if camera is None:
            self._views.pop(view, None)
        else:
            view.camera = _lens(self._mujoco, self.model, number := self._id("camera", camera))
            self._views[view] = env, number
        view.layers, view.orbit = self.layers[env], camera is None
        self._move_cameras()

    def set_colors(self, colors: Any, geoms: Any = None) -> None:
        """Recolour the geoms of these names or ids, or all of them.

        It takes one colour, one for each environment, or an array of (count, geoms, 3 or 4).
        """
        entities = self._chosen(geoms)
        if getattr(colors, "ndim", 0) == 3 and colors.shape[:2] == entities.shape:
            colors = colors.reshape(entities.size, -1)
        rgba: Array = eg.Tint.many(color=colors).arrays["color"].reshape(-1, 4)
        if len(rgba) not in (1, self.count, entities.size):
            raise errors.BadValueError(
                f"set_colors takes one colour, {self.count}, or an array of shape "
                f"({self.count}, {entities.shape[1]}, 3 or 4), not {len(rgba)} colours."
            )
        rgba = rgba.reshape(min(len(rgba), self.count), -1, 4)
        with self._world.query(eg.Tint) as (tints,):
            rows, kept = _rows(tints.entities, entities)
            tints.color[rows] = np.broadcast_to(rgba, (*entities.shape, 4))[kept]

    def set_textures(self, textures: Any, geoms: Any = None) -> None:
        """Give geoms one `Texture`, or a list of one for each environment. None is the model's."""
        entities, world = self._chosen(geoms), self._world
        each = textures if isinstance(textures, list | tuple) else [textures] * self.count
        each = checks.several(checks.optional(checks.instance(eg.Texture)))("The textures", each)
        if len(each) != self.count:
            raise errors.BadValueError(
                f"This scene has {self.count} environments, but was given {len(each)} textures."
            )
        for geom, column in zip(self._ids(geoms), entities.T.tolist(), strict=True):
            own, plain = self._looks.material(geom), self._looks.material(geom, mapped=False)
            for entity, texture in zip(column, each, strict=True):
                if entity in world:
                    world.add(entity, *([plain, texture] if texture else [own]))
                    if texture is None and world.has(entity, eg.Texture):
                        world.remove(entity, eg.Texture)

    def close(self) -> None:
        """Despawn its entities, and close the sensors that follow its cameras."""
        if not (self._closed or self._app.closed):
            for sensors, _ in self._sensors:
                sensors.close()
            for view in self._app.views:
                if view.layers and view.layers.names <= set(self.layers):
                    view.layers = None
            self._world.despawn(self._entities)
            # So that the world lets go of this scene and its model.
            self._world.add_state(self.layers[0], lambda: None, lambda _: None)
        self._closed = True

    def _save(self) -> list[Array]:
        """What it last gave its lights and cameras, since it writes only what differs."""
        return [self._places, self._directions, self._cameras]

    def _restore(self, saved: list[Array] | None) -> None:
        own = self._places, self._directions, self._cameras
        if saved and [one.shape for one in saved] == [one.shape for one in own]:
            self._places, self._directions, self._cameras = saved

    def _spawn(self, env: int, *components: Any) -> int:
        self._entities.append(self._world.spawn(eg.Layers(self.layers[env]), *components))
        return self._entities[-1]

    def _spawn_geoms(self, groups: tuple[int, ...]) -> None:
        model, looks, shared = self.model, self._looks, list[Any]()
        for geom in range(model.ngeom):
            rgba, name = looks.rgba(geom), model.geom(geom).name
            own: list[Any] = [looks.mesh(geom), looks.material(geom), *[eg.Name(name)] * bool(name)]
            if not rgba[3] or np.clip(model.geom_group[geom], 0, 5) not in groups:
                own.append(eg.Hidden())
            shared.append((eg.Tint(rgba), eg.ClassLabel(geom + 1), own))
        entities = [
            self._spawn(env, eg.Transform(), tint.copy(), label.copy(), *own)
            for env in range(self.count)
            for tint, label, own in shared
        ]
        self.geoms = np.array(entities, np.intp).reshape(self.count, model.ngeom)
        self.geoms.flags.writeable = False

    def _spawn_lights(self, shadows: bool) -> None:
        model, mujoco, head = self.model, self._mujoco, self.model.vis.headlight
        kinds = [mujoco.mjtLightType(kind).name for kind in model.light_type]
        active = model.light_active.astype(bool)
        ambient = model.light_ambient[active].sum(axis=0) + head.ambient * bool(head.active)
        diffuse = head.diffuse * bool(head.active)
        total = max(diffuse + ambient)
        self.lights = np.empty((self.count, model.nlight), object)
        self.headlights = np.empty((self.count, 2), object)
        size = 1024 if self.count <= 16 else 512 if self.count <= 64 else 256  # Of a shadow map.
        self._lamps = np.zeros(self.lights.shape, np.intp)
        for env in range(self.count):
            for number, kind in enumerate(kinds):
                one = self.lights[env, number] = lights.light(model, number, kind, shadows * size)
                off = [] if active[number] else [eg.Hidden()]
                self._lamps[env, number] = self._spawn(env, eg.Transform(), one, *off)
            self.headlights[env] = (
                lights.Headlight(**lights.strength(diffuse, total)),
                eg.AmbientLight(**lights.strength(ambient, total)),
            )
            self._spawn(env, *self.headlights[env])
        for image in np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))[:1]:
            sky = lights.Skybox(lights.panorama(self._looks.pixels(image)))
            upright = eg.Transform(rotation=(90 * self._world.up.y, 0, 0))
            self._entities.append(self._world.spawn(sky, upright, eg.Layers(*self.layers)))

    def _gather(self, data: Any, name: str, *shape: int) -> Array:
        """(count, *shape), of one array of the state or states."""
        states = data if isinstance(data, list | tuple) else [data]
        try:
            found = np.array(list(map(attrgetter(name), states)), float)
            return np.broadcast_to(found.reshape(len(states), *shape), (self.count, *shape))
        except AttributeError:
            raise errors.BadTypeError(
                f"update takes an MjData or a list of them, not {errors.brief(data)}."
            ) from None
        except ValueError:
            raise errors.BadValueError(
                f"This state's {name} does not have the {shape[0]} rows of the scene's model. "
                "Make each with mujoco.MjData(scene.model)."
            ) from None

    def _move_lights(self, places: Array, directions: Array) -> None:
        """Only those that MuJoCo has moved, so that a randomised one stays as it was put."""
        for at in zip(*(directions != self._directions).any(axis=2).nonzero(), strict=True):
            if hasattr(self.lights[at], "direction"):
                self.lights[at].direction = directions[at]
        if (moved := (places != self._places).any(axis=2)).any():
            with self._world.query(eg.Transform) as (transforms,):
                rows, kept = _rows(transforms.entities, self._lamps[moved])
                transforms.position[rows] = places[moved][kept]
        self._places, self._directions = places, directions

    def _move_cameras(self) -> None:
        self._sensors = [pair for pair in self._sensors if not pair[0].views[0].closed]
        for sensors, camera in self._sensors:
            sensors.poses = self._cameras[:, camera]
        for view, at in self._views.items():
            if not view.closed:
                view.transform.matrix = self._cameras[at]

    def _overlook(self, view: eg.View) -> None:
        """As MuJoCo's free camera does at first."""
        stat, free = self.model.stat, self.model.vis.global_
        ahead = eg.Quat.from_euler(0, -free.elevation, free.azimuth).apply((1, 0, 0))
        view.camera = (eg.Camera.orthographic if free.orthographic else eg.Camera)(free.fovy)
        view.look_at(stat.center - ahead * (1.5 * stat.extent), stat.center, up=(0, 0, 1))

    def _id(self, kind: str, key: Any) -> int:
        total = getattr(self.model, {"camera": "ncam", "geom": "ngeom"}[kind])
        if total and not isinstance(key, str):
            return checks.whole(0, total - 1)(f"The id of a {kind}", key)
        names = [getattr(self.model, kind)(number).name for number in range(total)]
        if not isinstance(key, str) or key not in names:
            known = errors.brief([name for name in names if name])
            raise errors.NotFoundError(f"The model has no {kind} {key!r}. Its {kind}s are {known}.")
        return names.index(key)

    def _ids(self, geoms: Any) -> list[int]:
        keys = range(self.model.ngeom) if geoms is None else geoms
        several = np.iterable(keys) and not isinstance(keys, str)
        return [self._id("geom", key) for key in (keys if several else [keys])]

    def _chosen(self, geoms: Any) -> Array:
        self._check_open()
        return self.geoms[:, self._ids(geoms)]

    def _check_open(self) -> None:
        if self._closed or self._app.closed:
            raise errors.StateError("This MujocoScene, or its app, was closed.")


def _free_number(world: eg.World) -> int:
    """For the names of its layers. It goes by the world alone, which may be from another run."""
    used = {name for one in {own for _, (own,) in world.query(eg.Layers)} for name in one.names}
    return next(number for number in itertools.count(1) if f"mujoco {number}.0" not in used)


def _compiled(mujoco: Any, model: Any) -> Any:
    if isinstance(model, str | os.PathLike):
        try:
            return mujoco.MjModel.from_xml_path(os.fspath(model))
        except ValueError as error:
            raise errors.FormatError(
                f"MuJoCo cannot read {errors.brief(model)}: {error}"
            ) from error
    if not isinstance(model, mujoco.MjModel | mujoco.MjSpec):
        raise errors.BadTypeError(
            f"The model must be an MjModel, an MjSpec or a path, not {errors.brief(model)}. "
            "A Gymnasium environment's is env.unwrapped.model."
        )
    return model.compile() if isinstance(model, mujoco.MjSpec) else model


def _lens(mujoco: Any, model: Any, camera: int) -> eg.Camera:
    projection, fovy = (
        mujoco.mjtProjection(model.cam_projection[camera]).name,
        model.cam_fovy[camera],
    )
    if projection == "mjPROJ_ORTHOGRAPHIC":
        return eg.Camera.orthographic(fovy)
    if projection != "mjPROJ_PERSPECTIVE":
        raise errors.BadValueError(
            f"Camera {model.camera(camera).name or camera!r} is a fisheye, which cannot be drawn. "
            "Give it a perspective projection."
        )
    if not model.cam_sensorsize[camera].all():
        return eg.Camera(fovy)
    size = model.cam_resolution[camera]
    (fx, fy), shift = (
        model.cam_intrinsic[camera].reshape(2, 2) * size / model.cam_sensorsize[camera]
    )
    cx, cy = (size - 1) / 2 - shift
    return eg.Camera.from_intrinsics([(fx, 0, cx), (0, fy, cy), (0, 0, 1)], size)


def _rows(found: Array, entities: Array) -> tuple[Array, Array]:
    """Where some entities are in a query's batch, and which of them are there at all."""
    rows = found.searchsorted(entities)
    kept = np.append(found, -1)[rows] == entities
    return rows[kept], kept
