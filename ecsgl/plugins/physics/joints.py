"""Rapier's joints, kept equal to the hinges and springs."""

from __future__ import annotations

import math
from functools import partial
from itertools import chain, product
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from ecsgl import Parent, Quat, Transform, Vec3, World
from ecsgl.plugins.physics.bodies import Bodies
from ecsgl.plugins.physics.components import Character, Hinge, Joint, RigidBody, Spring
from ecsgl.plugins.physics.poses import ORIGIN, Pose
from ecsgl.plugins.physics.space import Space, keep_alert, rapier
from ecsgl.toolkit import Changes, errors, was_spawned

_Mask, _TURNING = rapier.JointAxesMask, rapier.JointAxis.ANG_X
_GRIP = 1e4  # How hard a motor takes up its speed.


class Link(NamedTuple):
    """A joint. It keeps the frames that it began with while it `joins` the same things.

    Rapier's joint is made again when the bodies that it is `fixed_by` or its `settings` change.
    """

    handle: Any
    planar: bool
    fixed_by: str
    settings: str
    frames: tuple[bytes, ...]
    joins: str = ""
    seats: tuple[Any, ...] = ()  # The poses of the ends on their bodies, as it began.


class _Ends(NamedTuple):
    """The other's, and then its own. An end with no body is a post in the ground."""

    space: Space
    handles: tuple[Any, ...]
    posts: list[Pose]  # In the world.
    seats: list[Pose]  # On its body or post, with the scale of that.

    @property
    def offsets(self) -> list[Any]:
        return list(map(self.space.isometry, self.posts))


class Joints:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies, self._world = bodies, bodies.world
        self._changes = Changes(bodies.world, Hinge, Spring)
        self.links: dict[tuple[int, str], Link] = {}
        self.doubted: set[int] = set()  # To be looked at, though no change may name them.
        self._posts: set[int] = set()  # Ends that are no body, and what carries them.
        self._moves: Changes | None = None  # Most games have many, and no post.
        self._waiting: dict[int, set[int]] = {}  # Whose joints hold on to each entity.

    def update(self) -> None:
        entities, self.doubted = {*self._changes.take().tolist(), *self.doubted}, set()
        shifted = {post for post in self._posts if post not in self._world}
        if self._moves and len(moved := self._moves.take()):
            shifted.update(moved[np.isin(moved, list(self._posts))].tolist())
        self._posts -= shifted
        for entity in self._waiting.keys() & (self._bodies.touched | shifted):
            entities |= self._waiting.pop(entity)
        for entity in sorted(entities):
            for cls in (Hinge, Spring):
                has = self._world.has(entity, cls)
                self._make(entity, cls.__name__, self._world.get(entity, cls) if has else None)

    def _make(self, entity: int, name: str, joint: Joint | None) -> None:
        link, ends = self.links.get((entity, name)), self._ends(entity, joint) if joint else None
        if not (joint and ends):
            return self._drop(entity, name)
        space, handles, posts, seats = ends
        own = [joint.other, *(getattr(joint, n, None) for n in ("anchor", "axis", "other_anchor"))]
        fixed_by, joins = repr([handles, *own]), repr([space.planar, *own])
        kept = link if link and (link.fixed_by == fixed_by or link.joins == joins) else None
        began = [Pose.of(one) for one in kept.seats] if kept and kept.seats else seats
        moved = [one for one in posts if one != ORIGIN] + seats * (seats != began)
        settings = repr(joint) + "".join(map(repr, moved))
        if kept:
            frames = [rapier.Isometry3.from_bytes(frame) for frame in kept.frames]
        else:
            places = map(mul, (space.bodies[one].position for one in handles), ends.offsets)
            frames = self._frames(entity, joint, space, *places)
        if kept and (kept.fixed_by, kept.settings) == (fixed_by, settings):
            handle = kept.handle
        else:
            self._drop(entity, name)
            handle = _insert(joint, ends, frames, began)
        plain = tuple(f.to_bytes() for f in frames), joins, tuple(one.plain() for one in began)
        self.links[entity, name] = Link(handle, space.planar, fixed_by, settings, *plain)
        return None

    def _drop(self, entity: int, name: str) -> None:
        if link := self.links.get((entity, name)):
            self._bodies.spaces[link.planar].world.impulse_joints.remove(link.handle)
            del self.links[entity, name]

    def _ends(self, entity: int, joint: Joint) -> _Ends | None:
        """None if both are posts, or one is gone."""
        bodies, tree, ends = self._bodies, self._bodies.tree, (joint.other, entity)
        owners = [None if end is None else bodies.owner(end) for end in ends]
        carriers = set(chain(*map(tree.lineage, ends, owners)))
        for one in {*ends, *owners, *carriers}:
            if one is not None:
                self._waiting.setdefault(one, set()).add(entity)
        if not (any(owners) and (joint.other is None or joint.other in self._world)):
            return None
        if carriers:
            self._posts |= carriers
            self._moves = self._moves or Changes(self._world, Transform, Parent)
        held, own = (bodies.bodies[owner] if owner else None for owner in owners)
        if held and own and (held is own or held.planar != own.planar):
            raise errors.StateError(
                f"The {type(joint).__name__} of entity {entity} cannot hold on to entity "
                f"{joint.other}. They must be two bodies, and both 2D or both 3D."
            )
        space = bodies.spaces[any(body.planar for body in (held, own) if body)]
        handles = tuple(body.handle if body else space.ground for body in (held, own))
        posts, seats = [], []
        for body, pose in zip((held, own), map(tree.pose, ends, owners), strict=True):
            posts.append(ORIGIN if body else pose)
            seats.append(
                Pose(scale=Vec3.of(body.scale)).then(pose) if body else Pose(scale=pose.scale)
            )
        sound = all(pose.sound for pose in posts + seats)
        return _Ends(space, handles, posts, seats) if sound else None

    def _frames(self, entity: int, joint: Joint, space: Space, *places: Any) -> list[Any]:
        """Each end in the space of its body or post, and then the way from one to the other."""
        pose = self._bodies.tree.pose(entity)
        own = other = space.isometry(Pose(pose.point(joint.anchor)))
        if isinstance(joint, Hinge):  # Rapier's hinges turn about X.
            along = joint.axis * [side or 1.0 for side in pose.scale]
            along *= math.copysign(1, along.dot(joint.axis))  # A mirror does not reverse a motor.
            axis = Vec3(0, 0, 1) if space.planar else pose.rotation.apply(along)
            turn = Quat.looking(axis) * Quat.from_axis((0, 1, 0), 90)
            own = other = rapier.Isometry3(own.translation, tuple(turn))
        elif isinstance(joint, Spring):
            other = space.isometry(
                Pose(self._bodies.tree.pose(joint.other).point(joint.other_anchor))
            )
        return [places[0].inverse() * other, places[1].inverse() * own, own.inverse() * other]


class JointCheck:
    """Refuses, once, a new joint that could never act. It may come to that later, in play."""

    def __init__(self, world: World, *, restored: bool) -> None:
        self._world, self._changes = world, Changes(world, Hinge, Spring)
        self._known: dict[tuple[int, type], int | None] = {}  # The `other` of each.
        self._new = self._take() * (not restored)

    def run(self) -> None:
        self._new += self._take()
        while self._new:
            entity, cls = key = self._new.pop(0)
            if key not in self._known:
                continue
            other, label = self._known[key], f"The {cls.__name__} of entity {entity}"
            if other is not None and other not in self._world:
                if not was_spawned(self._world, other):
                    raise errors.NotFoundError(
                        f"{label} holds on to entity {other}, which was never spawned. "
                        "Give it what world.spawn returned, or None for the world."
                    )
            elif not (self._has_body(entity) or self._has_body(other)):
                raise errors.StateError(f"{label} has no body to move. Add a RigidBody.")

    def _take(self) -> list[tuple[int, type]]:
        new = []
        for key in product(self._changes.take().tolist(), (Hinge, Spring)):
            if not self._world.has(*key):
                self._known.pop(key, None)
            elif self._known.get(key, -1) != (other := self._world.get(*key).other):
                self._known[key] = other
                new.append(key)
        return new

    def _has_body(self, entity: int | None) -> bool:
        world = self._world
        while entity and not (world.has(entity, RigidBody) or world.has(entity, Character)):
            entity = world.get(entity, Parent).entity if world.has(entity, Parent) else None
        return bool(entity)


def _insert(joint: Joint, ends: _Ends, frames: list[Any], began: list[Pose]) -> Any:
    """Returns the handle of Rapier's joint."""
    space = ends.space
    data = _hinge(joint, space) if isinstance(joint, Hinge) else _spring(joint, space, frames)
    if isinstance(joint, Hinge) and joint.speed:
        for handle in ends.handles:
            keep_alert(space.bodies[handle])
    seated = map(partial(_reseated, space), frames, began, ends.seats)
    data.local_frame1, data.local_frame2 = map(mul, ends.offsets, seated)
    return space.world.impulse_joints.insert(*ends.handles, data)


def _reseated(space: Space, frame: Any, began: Pose, now: Pose) -> Any:
    """An end's frame on its body, which goes with its entity as that moves there, or is scaled."""
    if now == began:
        return frame
    own = Pose(Vec3.of(frame.translation) * space.unit, Quat.of(frame.rotation.to_tuple()))
    return space.isometry(now.then(began.local(own)))


def _hinge(hinge: Hinge, space: Space) -> Any:
    locked = _Mask.LIN_Y | _Mask.LIN_Z if space.planar else _Mask.LOCKED_REVOLUTE_AXES
    joint = rapier.GenericJoint(locked)
    joint.contacts_enabled = False
    if hinge.limits:
        joint.set_limits(_TURNING, *map(math.radians, hinge.limits))
    if hinge.speed is not None:
        joint.set_motor_velocity(_TURNING, math.radians(hinge.speed), _GRIP)
        if hinge.torque is not None:
            joint.set_motor_max_force(_TURNING, hinge.torque / space.unit**2)
    return joint


def _spring(spring: Any, space: Space, frames: list[Any]) -> Any:
    length = frames[2].translation.norm() if spring.length is None else spring.length / space.unit
    return rapier.SpringJoint(length, spring.stiffness, spring.damping).data
