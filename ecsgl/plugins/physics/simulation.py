"""The simulation: a step, the writing of its outcome to the world, and its state as plain data."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl import Drawable, Parent, Quat, Sprite, Transform, Vec3, World
from ecsgl.plugins.physics.bodies import Attachment, Bodies, Body
from ecsgl.plugins.physics.characters import Characters
from ecsgl.plugins.physics.components import Character, Collider, Joint, RigidBody
from ecsgl.plugins.physics.contacts import Contacts
from ecsgl.plugins.physics.fitting import UNFITTED
from ecsgl.plugins.physics.joints import Joints, Link
from ecsgl.plugins.physics.poses import Pose
from ecsgl.plugins.physics.space import Space, rapier, states
from ecsgl.toolkit import Changes

_INPUTS = (RigidBody, Character, Collider, Joint), (*UNFITTED, Transform, Parent, Drawable, Sprite)


class Simulation:
    """All of it can be made again from the components, but for what the solver carries over."""

    def __init__(self, world: World, contacts: Contacts, saved: dict[str, Any] | None) -> None:
        self._world, self._contacts = world, contacts
        self.spaces = {flat: Space(flat, saved and saved["spaces"][flat]) for flat in (False, True)}
        self.bodies = Bodies(world, self.spaces)
        self._joints, self._characters = Joints(self.bodies), Characters(self.bodies)
        self.moves = 0  # Counts the steps in which anything may have moved.
        self._asleep = self._unedited = False
        self._edits: list[Changes] = []  # Since the latest tick, if all slept through that.
        contacts.start_again({})
        if saved:
            self._restore(saved)

    def update(self) -> None:
        """Bring Rapier up to date with the components."""
        self.bodies.update()
        self._joints.update()
        if self.bodies.touched:
            self._characters.disturb(self.bodies.touched)
            self.bodies.touched, self.moves = set(), self.moves + 1

    def asleep(self, *, surely: bool) -> bool:
        """Whether all slept through the latest tick, and no body has been edited since.

        With `surely`, no other entity may have been moved or reshaped either. It leaves Rapier
        alone, so that a run does not depend on when this is asked.
        """
        if self._asleep and self._edits:
            physical, others = (one.take() for one in self._edits)
            self._unedited &= not len(others)
            self._asleep = not (len(physical) or self.bodies.go_by(others.tolist()))
        return self._asleep and (self._unedited or not surely)

    def step(self, dt: float) -> None:
        before = self.moves
        self._contacts.press(self._characters.move(dt))
        moved: list[int] = []
        for space in self.spaces.values():
            if space.step(dt):
                self._contacts.hear(space)
                moved += self._write(space)
        self.bodies.written(moved)
        self._asleep = self._unedited = self.moves == before
        if self._asleep:
            self._edits = self._edits or [Changes(self._world, *one) for one in _INPUTS]
            for one in self._edits:
                one.take()
        for pair in self._contacts.news():
            self._characters.at_rest.difference_update(pair)
            self._world.emit(self._contacts.event(pair))

    def _write(self, space: Space) -> list[int]:
        """Write what has moved to its components, with no Python for each but for children."""
        tree = self.bodies.tree
        moved, parents = list[int](), tree.parents
        children: dict[int, Pose] = {}
        awake = list(space.awake())
        # What goes by its velocities is carried too, so its way counts from where its parent was.
        coasting = (e for motion, own, _ in awake if motion == "coasting" for e in own.tolist())
        carriers = {e: tree.pose(parents[e]) for e in coasting if e in parents} if parents else {}
        for motion, entities, views in awake:
            self.moves += 1
            if motion == "kinematic":
                continue
            places, turns, velocities, spins = states(views)
            if space.planar and motion == "dynamic":
                space.flatten(views, places, turns, velocities, spins)
            places *= space.unit
            moved += (listed := entities.tolist())
            mover = Character if motion == "character" else RigidBody
            with self._world.query(Transform, mover) as (transforms, movers):
                every = np.array_equal(transforms.entities, entities)
                rows = None if every else transforms.entities.searchsorted(entities)
                if motion == "dynamic":
                    _assign(movers, "velocity", rows, velocities * space.unit)
                    _assign(movers, "angular_velocity", rows, np.degrees(spins))
                if parents and (under := parents.keys() & listed):
                    own = np.isin(entities, list(under))
                    found = zip(
                        *(one[own].tolist() for one in (entities, places, turns)), strict=True
                    )
                    children |= {e: Pose(Vec3.of(p), Quat.of(q)) for e, p, q in found}
                    rows = transforms.entities.searchsorted(entities[~own])
                    places, turns = places[~own], turns[~own]
                if space.planar:
                    places[:, 2] = transforms.z if rows is None else transforms.z[rows]
                _assign(transforms, "position", rows, places)
                if motion != "character":
                    _assign(transforms, "rotation", rows, turns)
        self._write_children(children, carriers, space.planar)
        return moved

    def _write_children(
        self, poses: dict[int, Pose], carriers: dict[int, Pose], planar: bool
    ) -> None:
        tree = self.bodies.tree
        for entity in sorted(poses, key=lambda one: len(list(tree.lineage(one)))):
            pose, transform = poses[entity], self._world.get(entity, Transform)
            if planar:
                pose = pose._replace(
                    position=Vec3(*pose.position[:2], tree.pose(entity).position.z)
                )
            local = (carriers.get(entity) or tree.pose(tree.parents[entity])).local(pose)
            transform.position = local.position
            if self.bodies.bodies[entity].motion != "character":
                transform.rotation = local.rotation

    def save(self) -> dict[str, Any]:
        bodies, characters = self.bodies, self._characters
        return {
            "spaces": [space.save() for space in self.spaces.values()],
            "groups": list(bodies.groups.names),
            "bodies": [
                (entity, _plain(one.handle), one.planar, one.motion, one.scale, one.settings)
                for entity, one in bodies.bodies.items()
            ],
            "solids": [
                (entity, one.body, list(map(_plain, one.handles)), one.digest)
                for entity, one in bodies.solids.items()
            ],
            "joints": [
                (*key, _plain(one.handle), *one[1:]) for key, one in self._joints.links.items()
            ],
            "contacts": [
                (planar, sorted(map(_plain, handles)), pair)
                for (planar, handles), pair in self._contacts.pairs.items()
            ],
            "teleported": sorted(bodies.note_teleports()),
            "at rest": sorted(characters.at_rest) if characters.revision == bodies.revision else [],
            "pulls": characters.pulls,
        }

    def _restore(self, saved: dict[str, Any]) -> None:
        bodies, collider = self.bodies, rapier.ColliderHandle
        bodies.groups.names = list(saved["groups"])
        for entity, handle, planar, motion, scale, settings in saved["bodies"]:
            handle = rapier.RigidBodyHandle(*handle)
            bodies.bodies[entity] = Body(handle, planar, motion, tuple(scale), tuple(settings))
            self.spaces[planar].enrol(handle, entity, motion)
        for entity, body, handles, digest in saved["solids"]:
            bodies.solids[entity] = Attachment(body, [collider(*one) for one in handles], digest)
            bodies.bodies[body].solids.add(entity)
        for entity, name, handle, *rest in saved["joints"]:
            self._joints.links[entity, name] = Link(rapier.ImpulseJointHandle(*handle), *rest)
        # What went just before the save is in no world now, and so in no change.
        bodies.doubted, self._joints.doubted = (
            {*bodies.bodies, *bodies.solids},
            {e for e, _ in self._joints.links},
        )
        self._characters.at_rest, bodies.teleported = (
            set(saved["at rest"]),
            set(saved["teleported"]),
        )
        self._characters.pulls = saved.get("pulls")
        pairs = {
            (planar, frozenset(collider(*one) for one in handles)): (first, second)
            for planar, handles, (first, second) in saved["contacts"]
        }
        self._contacts.start_again(pairs)


def _assign(batch: Any, name: str, rows: Any, values: Any) -> None:
    """None stands for all rows, which need no working copy."""
    if rows is None:
        setattr(batch, name, values)
    else:
        getattr(batch, name)[rows] = values


def _plain(handle: Any) -> tuple[int, int]:
    return handle.index, handle.generation
