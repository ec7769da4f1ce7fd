"""A space: one of Rapier's worlds, for the 3D entities or for the 2D ones, and its units."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl import Quat, Vec3
from ecsgl.plugins.physics.poses import Floats, Pose
from ecsgl.toolkit import errors, require

rapier = require("rapier3d", "physics")

PIXELS = 32.0  # In a metre of Rapier's, whose tolerances suit things of about that size.
DEPTH = 16.0  # Half of that of 2D shapes, in metres: the way out of an overlap is never along Z.
_STRAY = 1e-3  # How far a 2D body may be from its plane, in metres.
_FASTEST = 1e4  # Metres a second. Rapier's own limit is slower than a bullet.
_MOTIONS = ("fixed", "kinematic", "coasting", "character", "dynamic")  # The third has velocities.
_BY_POSITION = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
_BY_VELOCITY = rapier.RigidBodyType.KINEMATIC_VELOCITY_BASED
_ALL = 2**32 - 1
_STATE = itemgetter(slice(24, 120))  # In a serialised body: its pose, its next, and its velocities.


class Space:
    """Bodies and colliders have their entities as `user_data`. `unit` is a metre in the world."""

    def __init__(self, planar: bool, saved: dict[str, Any] | None) -> None:
        self.planar, self.unit = planar, PIXELS if planar else 1.0
        self.gap = 0.005 if planar else 0.02  # That a character keeps, in metres.
        self.world = rapier.PhysicsWorld.restore(saved["world"]) if saved else rapier.PhysicsWorld()
        self.world.set_num_threads(1)  # Equal runs on any number of cores.
        self.world.integration_parameters.normalized_max_linear_velocity = _FASTEST
        self.world.event_handler = self.events = rapier.ChannelEventCollector()
        self.world.physics_hooks = self._one_way = _OneWay()
        self.bodies, self.colliders = self.world.rigid_bodies, self.world.colliders
        self.ground = rapier.RigidBodyHandle()  # What joints to the world hold on to.
        if not saved:
            self.world.add_body(rapier.RigidBody.fixed())
        self.gravity = self.up = Vec3(0, 0, 0)
        # Whether queries would miss a collider that has come or moved.
        self.outdated = bool(saved and saved["outdated"])
        self._was_awake = np.array(saved["awake"] if saved else (), np.intp)
        self._roll = np.zeros((0, 2), np.intp)  # By a body's index: its entity, and its motion.
        self._views: dict[int, Any] = {}
        self.platforms: set[int] = set()  # The indices of kinematic bodies, but for characters.

    def save(self) -> dict[str, Any]:
        awake = self._was_awake.tolist()
        return {"world": self.world.snapshot(), "awake": awake, "outdated": self.outdated}

    def enrol(self, handle: Any, entity: int, motion: str) -> None:
        """Note whose a body is, or with 0, that it has gone."""
        if (index := handle.index) >= len(self._roll):
            self._roll = np.pad(self._roll, ((0, index + 16), (0, 0)))
        view = self._views[index] = self.bodies.get(handle)
        if not entity:
            del self._views[index]
        if motion == "kinematic" and view.body_type == _BY_VELOCITY:
            motion = "coasting"
        self._roll[index] = entity, _MOTIONS.index(motion)
        (self.platforms.add if motion in ("kinematic", "coasting") else self.platforms.discard)(
            index
        )

    def steer(self, handle: Any, *, by_velocity: bool) -> None:
        """Have a kinematic body go by its velocities, or else to where it is put."""
        view = self.bodies[handle]
        if by_velocity != (view.body_type == _BY_VELOCITY):
            view.linvel = view.angvel = (0, 0, 0)
            view.body_type = _BY_VELOCITY if by_velocity else _BY_POSITION
            self.enrol(handle, view.user_data, "kinematic")

    def step(self, dt: float) -> bool:
        """False if it has no body, and has told of the last one's going."""
        if self._views or self.outdated:
            self.world.integration_parameters.dt = dt
            self.world.step()
            self.outdated = False
            return True
        return False

    def awake(self) -> Iterator[tuple[str, NDArray[np.intp], list[Any]]]:
        """The entities and bodies of each motion that are awake, or have just fallen asleep."""
        handles, either = self.world.active_bodies(), np.zeros(len(self._roll), bool)
        now = np.fromiter(map(attrgetter("index"), handles), np.intp, len(handles))
        either[now] = either[self._was_awake[self._was_awake < len(either)]] = True
        self._was_awake, indices = now, either.nonzero()[0]
        entities, motions = self._roll[indices].T
        for number in filter(None, np.bincount(motions).nonzero()[0].tolist()):  # Not the fixed.
            own = motions == number
            yield _MOTIONS[number], entities[own], list(map(self._views.get, indices[own].tolist()))

    def set_gravity(self, gravity: Vec3, up: Vec3) -> None:
        """`up` serves when there is none."""
        if gravity == self.gravity and any(self.up):
            return
        self.gravity, self.up = gravity, -gravity.normalized() if any(gravity) else up
        self.upward = self._one_way.up = rapier.Vec3(*self.up)
        if not same(self.world.gravity, pull := self.metres(gravity)):
            self.world.gravity = pull
            self.world.wake_up_all()

    def metres(self, vector: Iterable[float]) -> tuple[float, float, float]:
        x, y, z = vector
        return (x / PIXELS, y / PIXELS, 0.0) if self.planar else (x, y, z)

    def spin(self, vector: Iterable[float], factor: float) -> tuple[float, float, float]:
        x, y, z = vector
        return (0.0, 0.0, z * factor) if self.planar else (x * factor, y * factor, z * factor)

    def turn(self, rotation: Quat) -> tuple[float, ...]:
        """In 2D, only the part about Z."""
        x, y, z, w = (0.0, 0.0, *rotation[2:]) if self.planar else rotation
        length = math.hypot(x, y, z, w)
        return (x / length, y / length, z / length, w / length) if length else (0.0, 0.0, 0.0, 1.0)

    def isometry(self, pose: Pose) -> Any:
        return rapier.Isometry3(self.metres(pose.position), self.turn(pose.rotation))

    def is_at(self, thing: Any, isometry: Any) -> bool:
        turns = self.turn(thing.rotation.to_tuple()), isometry.rotation.to_tuple()
        return self.alike(thing.translation, isometry.translation) and same(*turns)

    def alike(self, a: Iterable[float], b: Iterable[float]) -> bool:
        """As `same`, for places or velocities. In 2D, Z is only what rounding has left."""
        return same(tuple(a)[:2], tuple(b)[:2]) if self.planar else same(a, b)

    def flatten(self, bodies: list[Any], *state: Floats) -> None:
        """Put back 2D bodies that have strayed from the plane, as those in a heap are squeezed,
        and clear what rounding has left in their `states`."""
        places, turns, velocities, spins = state
        for at in (abs(places[:, 2]) > _STRAY).nonzero()[0].tolist():
            bodies[at].translation = (*places[at, :2].tolist(), 0.0)
            bodies[at].linvel = (*velocities[at, :2].tolist(), 0.0)
        turns[:, :2] = velocities[:, 2] = spins[:, :2] = 0

    def queries(self) -> Any:
        if self.outdated:
            self.world.update_query_pipeline()
            self.outdated = False
        return self.world.query_pipeline

    def cast_ray(self, start: Vec3, way: Vec3, reach: float, chosen: Any) -> Any:
        """The entity, the normal and the distance; or None."""
        ray = rapier.Ray(self.metres(start), self.metres(way))
        if found := self.queries().cast_ray_and_get_normal(ray, reach, True, chosen):
            return self.colliders[found[0]].user_data, Vec3.of(found[1].normal), found[1].toi
        return None

    def within(self, center: Vec3, radius: float, chosen: Any) -> set[int]:
        hits: list[Any] = []
        ball, pose = rapier.SharedShape.ball(radius / self.unit), self.isometry(Pose(center))
        self.queries().intersect_shape(pose, ball, hits.append, chosen)
        return {self.colliders[handle].user_data for handle in hits}

    def body_of(self, collider: Any) -> Any:
        return self.bodies[self.colliders[collider].parent]

    def contacts_of(self, collider: Any) -> Iterator[tuple[Any, Any]]:
        """The handle of each body that it touches, and their contact."""
        for pair in self.world.narrow_phase.contact_pairs_with(collider):
            other = pair.collider2 if pair.collider1 == collider else pair.collider1
            if pair.has_any_active_contact and (found := self.colliders.get(other)) is not None:
                yield found.parent, pair


class CollisionGroups:
    """Each name of a group has a bit, in the order in which they first came."""

    def __init__(self) -> None:
        self.names = ["default"]

    def of(self, group: str, only: tuple[str, ...] | None, ignores: tuple[str, ...]) -> Any:
        own, meets = self._bits([group]), _ALL if only is None else self._bits(only)
        meets &= ~self._bits(ignores)
        return rapier.InteractionGroups(rapier.Group(own), rapier.Group(meets))

    def filter(self, only: tuple[str, ...] | None, body: Any, *, triggers: bool) -> Any:
        """For a query, which is in every group."""
        meets = _ALL if only is None else self._bits(set(only) & set(self.names))
        groups = rapier.InteractionGroups(rapier.Group(_ALL), rapier.Group(meets))
        flags = None if triggers else rapier.QueryFilterFlags.EXCLUDE_SENSORS
        return rapier.QueryFilter(flags, groups, exclude_rigid_body=body)

    def _bits(self, names: Iterable[str]) -> int:
        for name in names:
            if name not in self.names:
                if len(self.names) == 32:
                    raise errors.StateError(
                        f"Colliders have 32 groups at most, and {name!r} is one more. Merge some."
                    )
                self.names.append(name)
        return sum({1 << self.names.index(name) for name in names})


def same(a: Iterable[float], b: Iterable[float]) -> bool:
    """As far as Rapier's 32 bits can tell."""
    a, b = tuple(a), tuple(b)
    return math.dist(a, b) <= 3e-7 * math.hypot(*a) + 1e-9


def keep_alert(body: Any) -> None:
    """Have a body sleep only when it is all but still, since a gentle push starts it slowly."""
    own = body.activation
    own.linear_threshold = own.angular_threshold = 1e-4
    body.activation = own


def states(bodies: list[Any]) -> tuple[Floats, ...]:
    """Positions, rotations, velocities and spins. Serialising takes half the time of getters."""
    packed = b"".join(map(_STATE, map(rapier.RigidBody.to_bytes, bodies)))
    rows = np.frombuffer(packed, np.float32).reshape(len(bodies), -1)
    return tuple(rows[:, a:b].astype(float) for a, b in ((4, 7), (0, 4), (18, 21), (21, 24)))


class _OneWay:
    """Rapier calls this for the awake contacts of one-way colliders."""

    up = rapier.Vec3(0, 1, 0)

    def modify_solver_contacts(self, contact: Any) -> None:
        first = contact.colliders[contact.collider1]
        outward = -self.up if first.active_hooks.is_empty() else self.up
        contact.update_as_oneway_platform(first.rotation.inverse().transform_vector(outward), 0.9)
