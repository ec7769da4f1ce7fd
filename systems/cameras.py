"""The cameras plugin: rigs steer their views late in each step, in real time, paused or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.camera_rigs import (
    BEHIND,
    UNPLACED,
    Fly,
    Follow,
    Orbit,
    PanZoom,
    swing,
)
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.upright import TURNS
from ecsgl.components.two_d.spaces import CANVAS, Camera2D
from ecsgl.core.errors import StateError
from ecsgl.ecs.columns import Column
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Quat, Vec3
from ecsgl.queries.obstacles import Obstacles
from ecsgl.render.views.camera_2d import Pose2D, kept_within
from ecsgl.world.schedule import Host
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms
from ecsgl.world.world import World

C = TypeVar("C", bound=Column)
View = Any  # Windows import the systems, so their classes cannot be named here.
SPRINT = 4


class RigHost(Host, Protocol):
    """An app, as camera rigs need it."""

    @property
    def views(self) -> Sequence[View]: ...
    @property
    def windows(self) -> Sequence[Any]: ...
    @property
    def input(self) -> Any: ...


def plugin(app: RigHost) -> None:
    for rig, steer in (
        (Fly, partial(fly, app)),
        (Orbit, partial(orbit, app)),
        (Follow, partial(follow, app, WeakSet())),
        (PanZoom, lambda world, dt: _check_on_views(world, PanZoom)),  # The mouse does the rest.
    ):
        name, awake = f"ecsgl.{rig.__name__}", rig is not PanZoom
        app.system(steer, stage="camera", when=rig, name=name, keep_awake=awake)


def follow(app: RigHost, followed: WeakSet[Camera2D], world: World, dt: float) -> None:
    _check_on_views(world, Follow)
    store, drawn = world.store, app.transforms
    drawn.update()
    with world.query(Transform, Follow, Camera) as (t, rig, _), np.errstate(all="ignore"):
        targets = store.slots_of(rig.entity)
        matrices, spaces = drawn[targets], drawn.to_parents(store.slots_of(t.entities))
        axes = linalg.normalized(matrices[..., :3].swapaxes(1, 2))
        unset = (rig.offset == BEHIND).all(axis=1)[:, None]
        offset = np.where(unset, TURNS[world.up] * BEHIND, rig.offset)
        offset = np.where(rig.chase[:, None], np.einsum("nji,nj->ni", axes, rig.offset), offset)
        aims = np.where(rig.chase[:, None], np.einsum("nji,nj->ni", axes, rig.aim), rig.aim)
        points = matrices[:, None, :, 3] + np.stack([aims, offset], axis=1)
        aim, eye = linalg.transform_points(spaces, points).swapaxes(0, 1)
        live = ((targets >= 0) & np.isfinite(eye).all(axis=1))[:, None]
        for row in (live[:, 0] & _in_2d_world(drawn, store, targets)).nonzero()[0].tolist():
            live[row], entity = False, t.entities[row]
            for view in (view for view in app.views if view.entity == entity):
                goal = points[row, 0 if unset[row, 0] else 1, :2]
                left = np.exp(-dt / rig.lag[row]) if rig.lag[row] else 0
                _follow_2d(view, goal, left, followed)
        if not live.any():
            return
        lagging = (rig.lag > 0) & (t.position != UNPLACED[0]).any(axis=1)
        behind = np.where(lagging, np.exp(-dt / rig.lag), 0)[:, None]
        t.position = np.where(live, eye + (t.position - eye) * behind, t.position)
        for view in (view for window in app.windows for view in window.views):
            for row in ((t.entities == view.entity) & live[:, 0]).nonzero()[0].tolist():
                if rig.clearance[row] and rig.offset[row].any() and view.camera.perspective:
                    arm = t.position[row] - aim[row]
                    share = _clear_share(world, drawn, view, points[row, 0], spaces[row], arm)
                    t.position[row] -= (1 - share) * arm
        ahead = np.where(
            (rig.offset != rig.aim).any(axis=1)[:, None], aim - t.position, -axes[:, 2]
        )
        t.look_along(np.where(live, ahead, 0), rig.up)


def _clear_share(
    world: World, drawn: GlobalTransforms, view: View, aim: Floats, space: Floats, arm: Floats
) -> float:
    """`aim` is in the world. `arm` goes from it to the eye, in the `space` of the view's parent."""
    rig, layers = world.get(view.entity, Follow), view.layers and view.layers.names
    way = Vec3.of(np.linalg.solve(space[:, :3], arm).tolist())
    obstacles, slot = Obstacles.of(world.store, drawn), world.store.slot_of[rig.entity]
    return obstacles.clear_share(slot, aim, way, world.up, rig.clearance, layers)


def _follow_2d(view: View, goal: Floats, left: float, followed: WeakSet[Camera2D]) -> None:
    """`left` is the part of the gap that stays. A camera that no one has placed starts there."""
    camera, settings = view.camera2d, view.tile.settings
    view.window.lay_out()
    state = Pose2D.of(camera).state(settings.rect.get()[2:], settings.pixel_ratio.get())
    start = kept_within(state, camera.bounds)
    end = kept_within(state._replace(eye=Vec3(*goal, 0)), camera.bounds)
    placed = camera in followed or any(camera.position)
    camera.position = end + (start - end) * (left * placed)
    followed.add(camera)


def _in_2d_world(drawn: GlobalTransforms, store: Store, slots: Rows) -> NDArray[np.bool_]:
    """By an entity's shape; without one, by its descendants'; without any, by all the world's."""
    sprites, drawables, spaces = (store.links[role] for role in ("sprite", "drawable", "space"))

    def are_flat(shaped: Rows) -> bool:
        links = drawables.of[shaped[sprites.of[shaped] == 0]].tolist()
        return all(drawables.components[link].planar for link in links) and any(
            spaces.at(slot) is None or spaces.at(slot).layer == CANVAS.layer for slot in shaped
        )

    def is_flat(slot: int) -> bool:
        if sprites.of[slot] or drawables.of[slot]:
            return are_flat(np.array([slot]))
        family = drawn.hierarchy.with_descendants(np.array([slot]))
        shaped = family[(sprites.of[family] | drawables.of[family]) != 0]
        return are_flat(shaped if len(shaped) else (sprites.of | drawables.of).nonzero()[0])

    # Many views may follow many meshes, so only the first of each drawable is asked.
    shapes = np.where(sprites.of[slots] | (drawables.of[slots] == 0), ~slots, drawables.of[slots])
    _, firsts, which = np.unique(shapes, return_index=True, return_inverse=True)
    return np.array([slot >= 0 and is_flat(slot) for slot in slots[firsts].tolist()], bool)[which]


def orbit(app: RigHost, world: World, dt: float) -> None:
    store, drawn = world.store, app.transforms
    for view, rig in _views_with(app, world, Orbit):
        controller, transform = view.controller, view.transform
        if not controller.place():
            continue
        arm = transform.position - view.target
        if rig.entity in store.slot_of:
            drawn.update()
            space = drawn.to_parents(np.array([store.slot_of[view.entity]]))[0]
            origin = drawn.origins[store.slot_of[rig.entity], None]
            centre = linalg.transform_points(space, origin)[0]
            view.target = centre if np.isfinite(centre).all() else view.target
        turn = Quat.from_axis(controller.up, rig.speed * dt)
        if rig.speed or rig.entity:
            transform.position = view.target + turn.apply(arm)
            transform.rotation = turn * transform.rotation
        controller.adopt()


def fly(app: RigHost, world: World, dt: float) -> None:
    input = app.input
    for view, rig in _views_with(app, world, Fly):
        view.orbit = False
        if view.window is not input.window:
            continue
        if len(view.window.views) > 1 and view.window.view_at(*input.mouse) is not view:
            continue
        transform, up = view.transform, view.controller.up
        if any(delta := input.mouse_delta) and (input.captured or input.held("mouse_right")):
            turn = swing(transform, delta * rig.sensitivity, up)
            transform.rotation = turn * transform.rotation
        axes: Any = {"ws": transform.forward, "da": transform.right, "eq": up}.items()
        way = Vec3(0, 0, 0)
        for (more, less), axis in axes:
            way += axis * (input.held(more) - input.held(less))
        transform.position += way.normalized() * rig.speed * SPRINT ** input.held("shift") * dt


def _views_with(app: RigHost, world: World, cls: type[C]) -> Iterator[tuple[View, C]]:
    _check_on_views(world, cls)
    for view in app.views:
        if (rig := world.get(view.entity, cls, None)) is not None:
            yield view, rig


def _check_on_views(world: World, cls: type) -> None:
    for entity, _ in world.query(cls):  # It leaves views out.
        raise StateError(
            f"{cls.__name__} steers a view, but entity {entity} is none. "
            f"Use world.add(app.view.entity, {cls.__name__}(...))."
        )
