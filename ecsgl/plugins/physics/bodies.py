"""Rapier's bodies and colliders, kept equal to the components.

What has changed is only a hint of where to look: each entity is compared with what Rapier has, and
nothing is touched unless they differ. So a restored world, where all is looked at, runs the same.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import ecsgl as eg
from ecsgl.plugins.physics.components import Character, Collider, RigidBody
from ecsgl.plugins.physics.fitting import APART, UNFITTED, Fitter, digest
from ecsgl.plugins.physics.poses import Ancestry, Pose, has_any
from ecsgl.plugins.physics.space import CollisionGroups, Space, keep_alert, rapier, same
from ecsgl.toolkit import Changes, Teleports, errors, schema

_Type, _Axes = rapier.RigidBodyType, rapier.LockedAxes
_TYPES = {"dynamic": _Type.DYNAMIC, "fixed": _Type.FIXED}
# With Z locked too, Rapier has no friction at all. `Space.flatten` keeps bodies at Z = 0.
_IN_PLANE = _Axes.ROTATION_LOCKED_X | _Axes.ROTATION_LOCKED_Y
_Pairs = rapier.ActiveCollisionTypes
_MOVING = _Pairs.default_types() | _Pairs.KINEMATIC_FIXED | _Pairs.KINEMATIC_KINEMATIC
_IMPLIED = Collider()  # Of a character that has none.
_RADIAN = math.pi / 180


@dataclass
class Body:
    """An entity with a `RigidBody` or a `Character`, or with a `Collider` and neither above it."""

    handle: Any
    planar: bool
    motion: str  # "character", or a kind of `RigidBody`.
    scale: tuple[float, ...] = ()
    settings: tuple[Any, ...] = ()
    solids: set[int] = field(default_factory=set)


@dataclass
class Attachment:
    """An entity's `Collider`, as Rapier's colliders on some entity's body."""

    body: int
    handles: list[Any]
    digest: int


class Bodies:
    """`touched` collects the entities whose bodies have come, gone or been put elsewhere."""

    def __init__(self, world: eg.World, spaces: dict[bool, Space]) -> None:
        self.world, self.tree, self.spaces = world, Ancestry(world), spaces
        self.groups = CollisionGroups()
        self.bodies: dict[int, Body] = {}
        self.solids: dict[int, Attachment] = {}
        self.touched: set[int] = set()
        self.revision = 0  # Of the shapes, and of the places of those that are fixed.
        values = {*schema(RigidBody), *schema(Character)} - {"kind"}
        self._made = Changes(world, RigidBody, Character, Collider, ignore=values)
        self._driven = Changes(world, RigidBody, eg.Transform, ignore=["rotation"])
        self._turned = Changes(world, eg.Transform, ignore=["position", "scale"])
        self._teleports = Teleports(world)
        self.teleported: set[int] = set()  # Since the last update.
        looks = ("frame", "flip_x", "flip_y")
        fitted = eg.Drawable, eg.Sprite, eg.TiledObject
        self._drawn = Changes(world, *fitted, *UNFITTED, ignore=looks)
        self._unfitted: set[int] = set()  # The entities that have one of those.
        self._riders: dict[int, set[int]] = {}  # Whose poses go by each entity's, besides its own.
        self._rides: dict[int, list[int]] = {}
        self._carried: set[int] = set()
        self.doubted: set[int] = set()  # To be looked at, though no change may name them.

    def update(self) -> None:
        made = self._remade()
        written, turned = self._driven.take().tolist(), self._turned.take().tolist()
        moved, self._carried = self._carried | self._riders_of(written + turned), set()
        made |= {entity for entity in moved if entity not in self.bodies}
        moved |= self.bodies.keys() & written
        for entity in sorted((self.bodies.keys() & turned) - moved - made):
            quick = self.bodies[entity].motion == "character" and entity not in self.tree.parents
            if not (quick and self._turn(entity, self.world.get(entity, eg.Transform).rotation)):
                moved.add(entity)
        poses = {entity: self.tree.pose(entity) for entity in (self.bodies.keys() & moved) - made}
        for entity, pose in poses.items():
            if pose.scale != (body := self.bodies[entity]).scale or not pose.sound:
                made |= {entity, *body.solids}
        if made:
            self._make(made, poses)
            poses |= {e: self.tree.pose(e) for e in self.touched - poses.keys() if e in self.bodies}
        teleported, self.teleported = self.note_teleports(), set()
        for entity in sorted(poses.keys() & self.bodies.keys()):
            self._drive(entity, poses[entity], teleported=entity in teleported)

    def note_teleports(self) -> set[int]:
        if entities := self._teleports.take().tolist():
            self.teleported |= (self.bodies.keys() & entities) | self._riders_of(entities)
        return self.teleported

    def written(self, entities: Iterable[int]) -> None:
        """The step's outcome has been written to these, which is no news to Rapier."""
        self._driven.take()
        self._turned.take()
        self._carried |= self._riders_of(entities)

    def owner(self, entity: int) -> int | None:
        """The entity whose body this one is part of."""
        if entity in self.solids:
            return self.solids[entity].body
        return next((one for one in self.tree.lineage(entity) if one in self.bodies), None)

    def view(self, entity: int) -> Any:
        body = self.bodies[entity]
        return self.spaces[body.planar].bodies[body.handle]

    def go_by(self, entities: list[int]) -> bool:
        """Whether any of these is, or carries, a body or a collider."""
        return any(
            not own.keys().isdisjoint(entities) for own in (self.bodies, self.solids, self._riders)
        )

    def load_of(self, entity: int) -> list[Any]:
        """The handles of the kinematic bodies that go with an entity, as its descendants."""
        riders = filter(None, map(self.bodies.get, self._riders.get(entity, ())))
        return [body.handle for body in riders if body.motion == "kinematic"]

    def _riders_of(self, entities: Iterable[int]) -> set[int]:
        carriers = self._riders.keys() & entities if self._riders else ()
        return {rider for carrier in carriers for rider in self._riders[carrier]}

    def _remade(self) -> set[int]:
        """The entities whose bodies or colliders may have to be made again."""
        tree, made = self.tree, set[int]()
        parents, changed = tree.update(), [*self._made.take().tolist(), *self.doubted]
        self.doubted = set()
        for entity in changed + [entity for entity, _ in parents]:
            if entity not in made:
                made.update(tree.family(entity))
        drawn = self._drawn.take().tolist()
        members = [old for _, old in parents] + [tree.parents.get(entity) for entity in made]
        for entity in drawn:  # One may have joined or left what its parent is fitted to.
            if has_any(self.world, entity, UNFITTED) != (entity in self._unfitted):
                self._unfitted ^= {entity}
                members.append(tree.parents.get(entity))
        for member in {*members, *(self.solids.keys() & drawn), *(tree.parents.keys() & drawn)}:
            for one in tree.lineage(member):
                if one in self.solids or one in self.bodies:
                    made.add(one)
                    break
                if one not in self.world or has_any(self.world, one, APART):
                    break
        return made

    def _make(self, entities: set[int], poses: dict[int, Pose]) -> None:
        fitter, before = Fitter(self.tree, self.world.up), set[int]()
        owners = {entity: self._find_owner(entity) for entity in entities}
        for entity in sorted(entities | {one for one in owners.values() if one is not None}):
            if entity in self.bodies:
                before |= self.bodies[entity].solids
            if owners.get(entity, entity) == entity:
                poses[entity] = self.tree.pose(entity)
                self._make_body(entity, poses[entity], fitter)
            else:
                self._drop_body(entity)
        for entity in sorted(entities | (before - self.solids.keys())):
            owner = owners[entity] if entity in owners else self._find_owner(entity)
            self._make_solid(entity, owner, fitter)
            self._ride(entity, owner)

    def _find_owner(self, entity: int) -> int | None:
        if entity not in self.world:
            return None
        held = set(map(type, self.world.components(entity)))
        if RigidBody in held or Character in held:
            return entity
        if Collider not in held:
            return None
        above = self.tree.lineage(self.tree.parents.get(entity))
        has = self.world.has
        return next((one for one in above if has(one, RigidBody) or has(one, Character)), entity)

    def _ride(self, entity: int, owner: int | None) -> None:
        for carrier in self._rides.pop(entity, ()):
            self._riders[carrier].remove(entity)
            if not self._riders[carrier]:
                del self._riders[carrier]
        if owner is not None:
            line = list(self.tree.lineage(entity))
            if owner != entity:  # Rapier carries it along with its body.
                line = line[: line.index(owner)]
            elif entity in self.bodies:
                line = line[1:]
            for carrier in self._rides.setdefault(entity, line) if line else ():
                self._riders.setdefault(carrier, set()).add(entity)

    def _make_body(self, entity: int, pose: Pose, fitter: Fitter) -> None:
        world = self.world
        rigid, walks = world.get(entity, RigidBody, None), world.has(entity, Character)
        if rigid and walks:
            raise errors.StateError(
                f"Entity {entity} has a Character and a RigidBody, which would both move it. "
                "Remove one."
            )
        motion, planar = (
            "character" if walks else rigid.kind if rigid else "fixed",
            fitter.planar(entity),
        )
        body = self.bodies.get(entity)
        if body and not (pose.sound and (body.planar, body.motion) == (planar, motion)):
            self._drop_body(entity)
        if not pose.sound:  # It is not drawn either.
            return
        if motion != "fixed" and not world.has(entity, eg.Transform):
            world.add(entity, eg.Transform())
        if entity not in self.bodies:
            space = self.spaces[planar]
            builder = rapier.RigidBody.new_body(_TYPES.get(motion, _Type.KINEMATIC_POSITION_BASED))
            handle = space.world.add_body(builder.position(space.isometry(pose)).user_data(entity))
            self.bodies[entity] = Body(handle, planar, motion)
            self.touched.add(entity)
            space.enrol(handle, entity, motion)
        self.bodies[entity].scale = tuple(pose.scale)

    def _drop_body(self, entity: int) -> None:
        if body := self.bodies.get(entity):
            for solid in sorted(body.solids):
                self._drop_solid(solid)
            self.spaces[body.planar].world.remove_body(body.handle)
            self.spaces[body.planar].enrol(body.handle, 0, "fixed")
            self.touched.add(entity)
            del self.bodies[entity]

    def _make_solid(self, entity: int, owner: int | None, fitter: Fitter) -> None:
        if owner is None or not (body := self.bodies.get(owner)):
            return self._drop_solid(entity)
        motion = body.motion if entity == owner or body.motion != "character" else "kinematic"
        collider = self.world.get(entity, Collider, _IMPLIED if motion == "character" else None)
        pose = Pose(scale=eg.Vec3.of(body.scale)).then(self.tree.pose(entity, under=owner))
        if collider is None or not pose.sound:
            return self._drop_solid(entity)
        space, members = self.spaces[body.planar], fitter.members(entity, collider, body.planar)
        source = [getattr(collider, name) for name in schema(Collider) if name != "mesh"]
        source += [owner, pose, [figure.digest for _, figure in members]]
        source += [digest(self.world.get(entity, eg.Instances, None))]
        source += [[*self.tree.lineage(one, entity)] for one, _ in members if one != entity]
        wanted = zlib.crc32(repr(source).encode())
        if entity in self.solids and self.solids[entity].digest == wanted:
            return None
        self._drop_solid(entity)
        frame, handles = space.isometry(pose), []
        groups = self.groups.of(collider.group, collider.only, collider.ignores)
        for part in fitter.parts(entity, collider, members, space, pose.scale, motion):
            builder = _surface(rapier.Collider.new(part.shape), collider, part.one_way)
            builder = builder.position(frame * part.pose).collision_groups(groups).user_data(entity)
            if body.motion != "fixed":
                builder = builder.active_collision_types(_MOVING)
            if motion == "character":  # So that it touches what it keeps its distance from.
                builder = builder.contact_skin(0.45 * space.gap)
            handles.append(space.world.add_collider(builder, body.handle))
        self.solids[entity] = Attachment(owner, handles, wanted)
        body.solids.add(entity)
        return self._reshaped(owner)

    def _drop_solid(self, entity: int) -> None:
        if solid := self.solids.pop(entity, None):
            body = self.bodies[solid.body]
            for handle in solid.handles:
                self.spaces[body.planar].world.remove_collider(handle)
            body.solids.remove(entity)
            self._reshaped(solid.body)

    def _reshaped(self, entity: int) -> None:
        body = self.bodies[entity]
        body.settings, self.spaces[body.planar].outdated = (), True
        self.revision += body.motion == "fixed"
        self.touched.add(entity)

    def _drive(self, entity: int, pose: Pose, *, teleported: bool) -> None:
        body, view = self.bodies[entity], self.view(entity)
        space, rigid = self.spaces[body.planar], self.world.get(entity, RigidBody, None)
        place, steered = space.isometry(pose), body.motion == "kinematic"
        if rigid and body.motion != "fixed":
            pushes = rigid.force, rigid.torque, rigid.angular_impulse
            if not math.isfinite(sum(map(sum, (rigid.velocity, rigid.angular_velocity, *pushes)))):
                raise errors.StateError(f"Entity {entity} has a {rigid!r}, which is not finite.")
            if not steered:
                self._configure(body, view, rigid, space)
            velocity, spin = (
                space.metres(rigid.velocity),
                space.spin(rigid.angular_velocity, _RADIAN),
            )
            if steered:
                steered = not any(velocity + spin)
                space.steer(body.handle, by_velocity=not steered)
            agrees = space.alike(view.linvel, velocity) and same(space.spin(view.angvel, 1), spin)
            if not (steered or agrees):
                view.linvel, view.angvel = velocity, spin
                view.wake_up()
        if steered and not teleported:
            if not space.is_at(view.next_position, place):
                view.set_next_kinematic_position(place)
        elif body.motion == "character" and same(view.translation, place.translation):
            self._turn(entity, pose.rotation)
        elif not space.is_at(view, place):
            view.position = place
            view.wake_up()
            space.outdated = True
            self.touched.add(entity)
            if body.motion in ("fixed", "kinematic"):
                self.revision += body.motion == "fixed"
                for collider in view.colliders:
                    for resting, _ in space.contacts_of(collider):
                        space.world.wake_up(resting)

    def _turn(self, entity: int, rotation: eg.Quat) -> bool:
        """The quick way for a character, which faces anew in each tick. False for a NaN."""
        view, turn = self.view(entity), self.spaces[self.bodies[entity].planar].turn(rotation)
        if (sound := math.isfinite(sum(turn))) and not same(view.rotation.to_tuple(), turn):
            view.rotation = turn
        return sound

    def _configure(self, body: Body, view: Any, rigid: RigidBody, space: Space) -> None:
        squared = space.unit**-2
        damping = rigid.drag, rigid.angular_drag, rigid.gravity_scale
        force, torque = space.metres(rigid.force), space.spin(rigid.torque, squared)
        settings = rigid.mass, rigid.upright, rigid.bullet, *damping, *force, *torque
        if settings != body.settings:
            if settings[:2] != body.settings[:2]:
                locked = _Axes.ROTATION_LOCKED if rigid.upright else _Axes.empty()
                if rigid.upright and any(view.angvel) and view.locked_axes != locked:
                    rigid.angular_velocity = eg.Vec3(0, 0, 0)  # No contact could slow it now.
                view.locked_axes = locked | _IN_PLANE if body.planar else locked
                _weigh(view, rigid.mass, space)
            view.linear_damping, view.angular_damping, view.gravity_scale = damping
            view.ccd_enabled, view.allow_fast_rotation = rigid.bullet, True
            if any(force + torque) or abs(rigid.gravity_scale) < 1:
                keep_alert(view)
            view.reset_forces()
            view.reset_torques()
            view.add_force(force)
            view.add_torque(torque)
            view.wake_up()
            body.settings = settings
        if any(rigid.angular_impulse):
            view.angvel = space.spin(rigid.angular_velocity, _RADIAN)
            view.apply_torque_impulse(space.spin(rigid.angular_impulse, squared))
            rigid.angular_velocity = eg.Vec3.of(view.angvel) / _RADIAN
            rigid.angular_impulse = eg.Vec3(0, 0, 0)


def _surface(builder: Any, collider: Collider, one_way: bool) -> Any:
    """The bouncier of two surfaces counts, and the slipperier weighs more, as people expect."""
    rules = rapier.CoefficientCombineRule
    builder = builder.friction(collider.friction).friction_combine_rule(rules.GEOMETRIC_MEAN)
    builder = builder.restitution(collider.bounce).restitution_combine_rule(rules.MAX)
    if collider.one_way or one_way:
        builder = builder.active_hooks(rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS)
    return builder.sensor(collider.trigger).active_events(rapier.ActiveEvents.COLLISION_EVENTS)


def _weigh(view: Any, mass: float, space: Space) -> None:
    """Share a mass among a body's solid shapes, by volume. With none, it is as a small ball."""
    colliders = [space.colliders[handle] for handle in view.colliders]
    volumes = [0.0 if one.is_sensor else one.volume for one in colliders]
    total = sum(volumes)
    for collider, volume in zip(colliders, volumes, strict=True):
        collider.mass = share = mass * volume / total if total else 0.0
        if space.planar and (ball := collider.shape.as_ball()):  # It stands for a disc.
            inertia = (share * ball.radius**2 / 2,) * 3
            collider.mass_properties = rapier.MassProperties(None, share, inertia)
    own = 0.0 if total else mass
    view.set_additional_mass_properties(rapier.MassProperties(None, own, (own / 10,) * 3))
    view.recompute_mass_properties_from_colliders(space.colliders)
