"""Characters: each tick sweeps those that are not at rest, and has them push and be carried."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.plugins.physics.bodies import Bodies
from ecsgl.plugins.physics.components import Character
from ecsgl.plugins.physics.space import Space, rapier
from ecsgl.plugins.physics.sweep import CastHit, Sweep
from ecsgl.toolkit import errors

Pushes = list[tuple[Space, Any, Any]]  # The collider of a character, and one in its way.


class _Fields(NamedTuple):
    """Those of a `Character`, which are quicker to read for all at once."""

    walk: list[float]
    rise: float
    grounded: bool
    max_slope: float
    max_step: float
    mass: float
    gravity_scale: float
    dropping: bool


class Characters:
    """Those `at_rest` stand on what is fixed, as it was at some `revision`, and cost no Python."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies, self._all = bodies, bodies.world.query(Character)
        self.at_rest: set[int] = set()
        self.revision = 0
        # As of the latest tick: gravity, and each one's entity, gravity scale and steepest slope.
        self.pulls: list[NDArray[Any]] | None = None
        self._sweeps: dict[int, Sweep | None] = {}

    def disturb(self, entities: set[int]) -> None:
        """Their bodies have other shapes or places."""
        self.at_rest -= entities
        for entity in self._sweeps.keys() & entities:
            del self._sweeps[entity]

    def move(self, dt: float) -> Pushes:
        bodies, pushes = self._bodies, Pushes()
        if self.revision != bodies.revision:
            self.at_rest, self.revision = set(), bodies.revision
        if not len(self._all):
            return pushes
        with self._all as (every,):
            entities = every.entities
            if len(lost := entities[~np.isfinite(every.walk).all(axis=1)]):
                raise errors.StateError(f"The Character of entity {lost[0]} has a walk of NaN.")
            self._heed(np.column_stack([entities, every.gravity_scale, every.max_slope]))
            willing = every.walk.any(axis=1) | (every.rise != 0) | every.dropping
            self.at_rest.difference_update(entities[willing].tolist())
            if due := sorted((bodies.bodies.keys() & entities.tolist()) - self.at_rest):
                rows = entities.searchsorted(due)
                columns = (getattr(every, name)[rows].tolist() for name in _Fields._fields)
                moves = zip(due, map(_Fields, *columns), strict=True)
                outcome = np.array([self._move(*one, dt, pushes) for one in moves])
                every.velocity[rows], every.rise[rows] = outcome[:, :3], outcome[:, 3]
                every.grounded[rows] = outcome[:, 4]
        return pushes

    def _heed(self, own: NDArray[Any]) -> None:
        """Wake those that stand under another gravity, or on what may be too steep now."""
        gravity = np.array([space.gravity for space in self._bodies.spaces.values()])
        before, self.pulls = self.pulls or [gravity, own], [gravity, own]
        if not np.array_equal(gravity, before[0]):
            self.at_rest = set()
        elif not np.array_equal(own, before[1]):
            new = set(map(tuple, own.tolist())).difference(map(tuple, before[1].tolist()))
            self.at_rest -= {int(row[0]) for row in new}

    def _move(self, entity: int, own: _Fields, dt: float, pushes: Pushes) -> tuple[float, ...]:
        """Returns its velocity, its rise, and whether it stands."""
        space, view = (
            self._bodies.spaces[self._bodies.bodies[entity].planar],
            self._bodies.view(entity),
        )
        up, weight = space.upward, space.gravity.length * own.gravity_scale
        way = rapier.Vec3(*space.metres(own.walk)) * dt
        climb = (own.rise - weight * dt / 2) * dt / space.unit
        way = way - up * way.dot(up) if weight else way + up * climb
        grounded = bumped = False
        if sweep := self._sweep(entity, space):
            sweep.ignore(self._bodies.load_of(entity))
            start = sweep.begin(view.position, own.max_slope if weight else None, own.dropping)
            if not weight:
                sweep.walls = sweep.slide(way)
            elif own.grounded and own.rise <= 0:
                grounded = sweep.walk(way, own.max_step)
            else:
                grounded, bumped = sweep.fly(way, climb)
            if sweep.walls:
                _push(sweep.walls, way / dt, own.mass, space, dt)
                pushes += [(space, sweep.collider, hit.collider) for hit in sweep.walls]
            if space.platforms:
                _ride(sweep, grounded, space, dt)
            way = sweep.position - start
        elif weight:
            way += up * climb
        rise = 0.0 if grounded or bumped else own.rise - weight * dt
        if rise or any(own.walk) or way.norm() > space.gap / 20:
            view.set_next_kinematic_translation(view.translation + way)
            return *(way * (space.unit / dt)).to_tuple(), rise, grounded
        touched = space.contacts_of(sweep.collider) if sweep else ()
        if all(space.bodies[handle].is_fixed for handle, _ in touched):
            self.at_rest.add(entity)
        return 0.0, 0.0, 0.0, rise, grounded

    def _sweep(self, entity: int, space: Space) -> Sweep | None:
        """None if nothing stops it."""
        if entity not in self._sweeps:
            solid = self._bodies.solids.get(entity)
            stopped = solid and solid.handles and not space.colliders[solid.handles[0]].is_sensor
            self._sweeps[entity] = Sweep(solid.handles[0], space) if solid and stopped else None
        return self._sweeps[entity]


def _push(walls: list[CastHit], velocity: Any, mass: float, space: Space, dt: float) -> None:
    """Bring bodies up to its speed, with no more force than it weighs. They do not tip over."""
    most = mass * max(space.gravity.length / space.unit, 9.81) * dt
    for hit in {hit.collider: hit for hit in walls}.values():
        if (body := space.body_of(hit.collider)).is_dynamic:
            lag = (body.linvel - velocity).dot(hit.normal)
            body.apply_impulse(hit.normal * -min(max(lag, 0) * body.mass, most))


def _ride(sweep: Sweep, grounded: bool, space: Space, dt: float) -> None:
    """Go with a platform, and give way to a wall that moves."""

    def way_of(handle: Any) -> Any:
        body = space.bodies[handle]
        to = body.next_position
        if body.body_type == rapier.RigidBodyType.KINEMATIC_VELOCITY_BASED:
            to = body.predict_position_using_velocity(dt)
        here = rapier.Point3(*sweep.position)
        return (to * body.position.inverse()).transform_point(here) - here

    # One that sinks is not touched in every tick.
    below = [space.colliders[sweep.ground].parent] if grounded and sweep.ground else []
    for handle, pair in space.contacts_of(sweep.collider):
        if handle.index in space.platforms and handle not in sweep.load:
            manifold = max(pair.manifolds, key=lambda one: one.data.num_active_contacts)
            away = manifold.data.normal * (-1 if pair.collider1 == sweep.collider else 1)
            if grounded and space.upward.dot(away) > 0.5:
                below.append(handle)
            else:
                sweep.carry(away * max(way_of(handle).dot(away), 0), handle)
    if carrier := next((one for one in below if one.index in space.platforms), None):
        sweep.carry(way_of(carrier), carrier)
