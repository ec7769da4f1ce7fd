"""The cameras plugin: rigs steer their views late in each step, in real time, paused or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.camera import UNPLACED, Camera
from ecsgl.components.spatial.camera_rigs import (
    BEHIND,
    Fly,
    Follow,
    Orbit,
    PanZoom,
    swing,
)
from ecsgl.components.spatial.hierarchy import Parent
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
    def world(self) -> World: ...
    @property
    def views(self) -> Sequence[View]: ...
    @property
    def windows(self) -> Sequence[Any]: ...
    @property
    def input(self) -> Any: ...


def plugin(app: RigHost) -> None:
    followed = WeakSet[Camera2D]()  # Those that have been placed, though perhaps at the origin.

    def restore(flags: list[bool] | None) -> None:
        followed.clear()
        followed.update(view.camera2d for view in compress(app.views, flags or ()))

    app.world.add_state(
        "ecsgl.followed", lambda: [view.camera2d in followed for view in app.views], restore
    )
    for rig, steer in (
        (Fly, partial(fly, app)),
        (Orbit, partial(orbit, app)),
        (Follow, partial(follow, app, followed)),
        (PanZoom, lambda world, dt: _check_on_views(world, PanZoom)),  # The mouse does the rest.
    ):
        name, awake = f"ecsgl.{rig.__name__}", rig is not PanZoom
        app.system(steer, stage="camera", when=rig, name=name, keep_awake=awake)


def follow(app: RigHost, followed: WeakSet[Camera2D], world: World, dt: float) -> None:
    _check_on_views(world, Follow)
    store, drawn = world.store, app.transforms
    drawn.update()
    with world.query(Transform, Follow, Camera) as (t, rig, _), np.errstate(all="ignore"):
        entities, targets, lag = t.entities, store.slots_of(rig.entity), rig.lag
        matrices, spaces = drawn[targets], drawn.to_parents(store.slots_of(entities))
        own = np.array([rig.aim, offset := rig.offset]).swapaxes(0, 1)  # From each target.
        unset = (offset == BEHIND).all(axis=1)
        points = own.copy()
        if unset.any():
            points[unset, 1] = TURNS[world.up] * BEHIND
        if len(chasing := rig.chase.nonzero()[0]):
            points[chasing] = np.einsum("nji,nkj->nki", _axes(matrices[chasing]), own[chasing])
        points += matrices[:, None, :, 3]
        aim, eye = linalg.transform_points(spaces, points).swapaxes(0, 1)
        live = (targets >= 0) & np.isfinite(eye).all(axis=1)
        behind = np.exp(-dt / np.where(lag > 0, lag, 1)) * (lag > 0)
        for row in (live & _in_2d_world(drawn, store, targets)).nonzero()[0].tolist():
            live[row] = False
            for view in (view for view in app.views if view.entity == entities[row]):
                _follow_2d(view, points[row, 0 if unset[row] else 1, :2], behind[row], followed)
        if not live.any():
            return
        before = t.position
        behind = np.where((before != UNPLACED[0]).any(axis=1), behind, 0)[:, None]
        position = np.where(live[:, None], eye + (before - eye) * behind, before)
        wary = live & (rig.clearance != 0) & offset.any(axis=1)
        for view in (view for window in app.windows for view in window.views):
            for row in ((entities == view.entity) & wary).nonzero()[0].tolist():
                if view.camera.perspective:
                    way = arm = position[row] - aim[row]
                    if world.has(view.entity, Parent):  # Obstacles are in the world.
                        way = np.linalg.solve(spaces[row, :, :3], arm)
                    share = Obstacles.of(store, drawn).clear_share(
                        view.entity,
                        targets.item(row),
                        points[row, 0],
                        Vec3.of(way.tolist()),
                        world.up,
                        rig.clearance.item(row),
                        view.layers and view.layers.names,
                    )
                    position[row] -= (1 - share) * arm
        t.position, ahead = position, aim - position
        if len(inside := (own[:, 0] == offset).all(axis=1).nonzero()[0]):  # It looks as they do.
            ahead[inside] = -_axes(matrices[inside])[:, 2]
        t.look_along(np.where(live[:, None], ahead, 0), rig.up)


def _axes(matrices: Floats) -> Floats:
    return linalg.normalized(matrices[..., :3].swapaxes(1, 2))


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
    links = drawables.of[slots]
    shapes = np.where(sprites.of[slots] | (links == 0), ~slots, links).tolist()
    asked = dict(zip(shapes[::-1], slots.tolist()[::-1], strict=True))
    flat = {shape: slot >= 0 and is_flat(slot) for shape, slot in asked.items()}
    return np.fromiter(map(flat.__getitem__, shapes), bool)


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
