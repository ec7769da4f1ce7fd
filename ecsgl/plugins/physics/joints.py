"""Rapier's joints, kept equal to the hinges and springs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ecsgl import Quat, Vec3
from ecsgl.plugins.physics.bodies import Bodies
from ecsgl.plugins.physics.components import Hinge, Joint, Spring
from ecsgl.plugins.physics.poses import Pose
from ecsgl.plugins.physics.space import Space, rapier
from ecsgl.toolkit import Changes, errors

_Mask, _TURNING = rapier.JointAxesMask, rapier.JointAxis.ANG_X
_GRIP = 1e4  # How hard a motor takes up its speed.


@dataclass
class Link:
    """A joint. While what it is `fixed_by` stays, it keeps the frames that it began with."""

    handle: Any
    planar: bool
    fixed_by: str
    settings: str
    frames: tuple[bytes, ...]


class Joints:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies, self._world = bodies, bodies.world
        self._changes = Changes(bodies.world, Hinge, Spring)
        self.links: dict[tuple[int, str], Link] = {}
        self.doubted: set[int] = set()  # To be looked at, though no change may name them.
        self._posts: set[int] = set()  # What joints hold on to, though it has no body.
        self._waiting: dict[int, set[int]] = {}  # Whose joints hold on to each entity.

    def update(self) -> None:
        entities, self.doubted = {*self._changes.take().tolist(), *self.doubted}, set()
        gone = {post for post in self._posts if post not in self._world}
        self._posts -= gone
        for entity in self._waiting.keys() & (self._bodies.touched | gone):
            entities |= self._waiting.pop(entity)
        for entity in sorted(entities):
            for cls in (Hinge, Spring):
                has = self._world.has(entity, cls)
                self._make(entity, cls.__name__, self._world.get(entity, cls) if has else None)

    def _make(self, entity: int, name: str, joint: Joint | None) -> None:
        bodies, link = self._bodies, self.links.get((entity, name))
        ends = self._ends(entity, joint) if joint else None
        fixed_by = ""
        if joint and ends:
            names = ("anchor", "axis", "other_anchor")
            fixed_by = repr([ends[1:], joint.other, *(getattr(joint, n, None) for n in names)])
        if link and link.fixed_by == fixed_by and link.settings == repr(joint):
            return
        if link:
            bodies.spaces[link.planar].world.impulse_joints.remove(link.handle)
            del self.links[entity, name]
        if joint and ends:
            space, *handles = ends
            if link and link.fixed_by == fixed_by:
                frames = [rapier.Isometry3.from_bytes(frame) for frame in link.frames]
            else:
                frames = self._frames(entity, joint, space, handles)
            data = (
                _hinge(joint, space) if isinstance(joint, Hinge) else _spring(joint, space, frames)
            )
            data.local_frame1, data.local_frame2 = frames[:2]
            handle = space.world.impulse_joints.insert(*handles, data)
            kept = tuple(frame.to_bytes() for frame in frames)
            self.links[entity, name] = Link(handle, space.planar, fixed_by, repr(joint), kept)

    def _ends(self, entity: int, joint: Joint) -> tuple[Space, Any, Any] | None:
        """The space, the other's body and its own. None if it has none, or the other is gone."""
        bodies, other = self._bodies, joint.other
        owners = bodies.owner(entity), None if other is None else bodies.owner(other)
        for one in {entity, other, *owners}:
            if one is not None:
                self._waiting.setdefault(one, set()).add(entity)
        if owners[0] is None or not (other is None or other in self._world):
            return None
        if other is not None and owners[1] is None:
            self._posts.add(other)
        own, held = bodies.bodies[owners[0]], owners[1] and bodies.bodies[owners[1]]
        if held and (held is own or held.planar != own.planar):
            raise errors.StateError(
                f"The {type(joint).__name__} of entity {entity} cannot hold on to entity {other}. "
                "They must be two bodies, and both 2D or both 3D."
            )
        space = bodies.spaces[own.planar]
        return space, held.handle if held else space.ground, own.handle

    def _frames(self, entity: int, joint: Joint, space: Space, handles: list[Any]) -> list[Any]:
        """Each end in its body's space, and then the way from one to the other."""
        pose = self._bodies.tree.pose(entity)
        own = other = space.isometry(Pose(pose.point(joint.anchor)))
        if isinstance(joint, Hinge):  # Rapier's hinges turn about X.
            axis = Vec3(0, 0, 1) if space.planar else pose.rotation.apply(joint.axis)
            turn = Quat.looking(axis) * Quat.from_axis((0, 1, 0), 90)
            own = other = rapier.Isometry3(own.translation, tuple(turn))
        elif isinstance(joint, Spring):
            other = space.isometry(
                Pose(self._bodies.tree.pose(joint.other).point(joint.other_anchor))
            )
        first, second = (space.bodies[handle].position.inverse() for handle in handles)
        return [first * other, second * own, own.inverse() * other]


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
