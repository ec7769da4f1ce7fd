"""Components that steer a view's camera. They act last in a step, in real time, paused or not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.fields import AMOUNT, ENTITY, FLAG, NUMBER
from ecsgl.components.spatial.transform import Transform
from ecsgl.core.errors import StateError
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat, Vec3
from ecsgl.windows.views import orbit as orbiting
from ecsgl.windows.views.camera_controller import UNPLACED
from ecsgl.world.placement import ancestry, slots_of

if TYPE_CHECKING:
    from ecsgl.render.scene.render_world import RenderWorld
    from ecsgl.windows.display import Display
    from ecsgl.windows.views.view import View
    from ecsgl.world.world import World

C = TypeVar("C", bound=Column)
SPRINT = 4


class Follow(Column):
    """Keeps a camera at `offset` from where `entity` is drawn, and looking at it.

    With `chase`, the offset turns with the entity. `lag` is the seconds in which the camera closes
    63% of the gap; 0 is rigid. When the entity has gone, the camera stays. `up` keeps it upright.
    """

    __slots__ = ()
    entity = Field(ENTITY)
    offset = Field(field_types.VEC3, (0, 2, 6))
    lag = Field(AMOUNT)
    chase = Field(FLAG)
    up = Field(field_types.VEC3, (0, 1, 0))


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


def follow(display: Display, world: World, dt: float) -> None:
    _check_on_views(world, Follow)
    scene = _as_drawn(display)
    with world.query(Transform, Follow, Camera) as (t, rig, _), np.errstate(all="ignore"):
        targets = slots_of(scene.store, rig.entity)
        matrices, spaces = scene.matrix[targets], _to_parents(scene, t.entities)
        axes = linalg.normalized(matrices[..., :3].swapaxes(1, 2))
        offset = np.where(rig.chase[:, None], np.einsum("nji,nj->ni", axes, rig.offset), rig.offset)
        points = np.stack([matrices[..., 3], matrices[..., 3] + offset], axis=1)
        aim, eye = linalg.transform_points(spaces, points).swapaxes(0, 1)
        live = ((targets >= 0) & np.isfinite(eye).all(axis=1))[:, None]
        lagging = (rig.lag > 0) & (t.position != UNPLACED[0]).any(axis=1)
        behind = np.where(lagging, np.exp(-dt / rig.lag), 0)[:, None]
        t.position = np.where(live, eye + (t.position - eye) * behind, t.position)
        ahead = np.where(rig.offset.any(axis=1)[:, None], aim - t.position, -axes[:, 2])
        t.look_along(np.where(live, ahead, 0), rig.up)


def orbit(display: Display, world: World, dt: float) -> None:
    for view, rig in _views_with(display, world, Orbit):
        scene, controller, transform = _as_drawn(display), view.controller, view.transform
        view.window.lay_out()
        controller.steer()
        if controller.pose == UNPLACED:  # There is nothing to frame yet.
            continue
        arm = transform.position - view.target
        if (slot := scene.store.slot_of.get(rig.entity)) is not None:
            space = _to_parents(scene, np.array([view.entity]))[0]
            centre = linalg.transform_points(space, scene.matrix.origins[slot, None])[0]
            view.target = centre if np.isfinite(centre).all() else view.target
        swing = Quat.from_axis(controller.up, rig.speed * dt)
        if rig.speed or rig.entity:
            transform.position = view.target + swing.apply(arm)
            transform.rotation = swing * transform.rotation
        controller.adopt()


def fly(display: Display, world: World, dt: float) -> None:
    input = display.input
    for view, rig in _views_with(display, world, Fly):
        view.orbit = False
        if view.window is not input.window:
            continue
        if len(view.window.views) > 1 and view.window.view_at(*input.mouse) is not view:
            continue
        transform, up = view.transform, view.controller.up
        if any(delta := input.mouse_delta) and (input.captured or input.held("mouse_right")):
            swing = orbiting.swing(transform, delta * rig.sensitivity, up)
            transform.rotation = swing * transform.rotation
        axes: Any = {"ws": transform.forward, "da": transform.right, "eq": up}.items()
        way = Vec3(0, 0, 0)
        for (more, less), axis in axes:
            way += axis * (input.held(more) - input.held(less))
        transform.position += way.normalized() * rig.speed * SPRINT ** input.held("shift") * dt


def _views_with(display: Display, world: World, cls: type[C]) -> Iterator[tuple[View, C]]:
    _check_on_views(world, cls)
    for view in (view for window in display.windows for view in window.views):
        if (rig := world.get(view.entity, cls, None)) is not None:
            yield view, rig


def _check_on_views(world: World, cls: type) -> None:
    for entity, _ in world.query(cls):  # It leaves views out.
        raise StateError(
            f"{cls.__name__} steers a view, but entity {entity} is none. "
            f"Use world.add(app.view.entity, {cls.__name__}(...))."
        )


def _as_drawn(display: Display) -> RenderWorld:
    display.frame.update()
    return display.frame.scene


def _to_parents(scene: RenderWorld, entities: Rows) -> Floats:
    """From the world to the space that each entity's transform is in."""
    spaces = np.tile(linalg.IDENTITY, (len(entities), 1, 1))
    for rows, parents in list(ancestry(scene.store, slots_of(scene.store, entities)))[1:2]:
        with np.errstate(all="ignore"):
            spaces[rows] = linalg.inverse(scene.matrix[parents])
    return spaces
