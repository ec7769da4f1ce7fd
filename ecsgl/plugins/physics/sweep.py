"""One character's way through one tick, in metres: casts of its shape, and slides.

Rapier's own controller stalls for a tick now and then on level ground, and fails on high steps.
Here the ground is kept at a whole gap and walls at half of one, so that no cast grazes either.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ecsgl.plugins.physics.space import Space, rapier

_Vec3 = rapier.Vec3
_SLIDES = 4
_NOTHING = 1e-6


class CastHit(NamedTuple):
    distance: float
    normal: Any
    point: Any
    collider: Any


class Sweep:
    """For one `collider`. `position` is that of its shape, and `walls` are what has stopped it."""

    def __init__(self, collider: Any, space: Space) -> None:
        self.collider, own = collider, space.colliders[collider]
        self._space, self._gap = space, space.gap
        self._shape, self._offset = own.shape, own.position_wrt_parent
        solid = rapier.QueryFilterFlags.EXCLUDE_SENSORS
        self._filter = self._others = rapier.QueryFilter(
            solid, own.collision_groups, exclude_rigid_body=own.parent
        )
        self.load: list[Any] = []
        self.walls: list[CastHit] = []
        self.ground: Any = None  # The collider that it last looked down upon.

    def ignore(self, load: list[Any]) -> None:
        """Pass through these bodies, and no others."""
        if load or self.load:
            own = self._others
            self.load = load
            self._filter = own.predicate(lambda _, one: one.parent not in load) if load else own

    def begin(self, body: Any, max_slope: float | None, dropping: bool) -> Any:
        """From a body's pose; returns `position`. With no slope it has no ground: all is wall."""
        pose, space, self.ground = body * self._offset, self._space, None
        self.position: Any = pose.translation
        self._rotation, self._queries, self._dropping = pose.rotation, space.queries(), dropping
        self._up = _Vec3.zeros() if max_slope is None else space.upward
        self._level = 2.0 if max_slope is None else math.cos(math.radians(max_slope)) - 1e-3
        (x, y, z), (u, v, w) = self._shape.compute_aabb(pose).half_extents.to_tuple(), space.up
        self._half: float = abs(x * u) + abs(y * v) + abs(z * w)
        return self.position

    def walk(self, way: Any, max_step: float) -> bool:
        """Along the ground, over a step if that gets it further. Returns whether it stands."""
        step = 2 * self._half * max_step
        start, reach = self.position, step + way.norm() * 1.5
        walls = self.walls = self.slide(way)
        stands = self._land(reach + self._gap) is not None
        if step and any(not self._space.body_of(hit.collider).is_dynamic for hit in walls):
            low, self.position = self.position, start
            roof = self._cast(self._up, step, self._gap / 2)
            self.position += self._up * (lift := roof.distance if roof else step)
            self.slide(way)
            ground = self._land(lift + self._gap)
            further = (self.position - low).dot(way) > 0.01 * way.norm_squared()
            highest = step - self._half + self._gap
            if ground and further and (ground.point - start).dot(self._up) <= highest:
                return True
            self.position = low
        return stands

    def fly(self, way: Any, climb: float) -> tuple[bool, bool]:
        """Through the air. Returns whether it has landed, and whether it has hit its head."""
        self.walls = self.slide(way)
        if climb < 0 and self._land(self._gap - climb):
            return True, False
        start, hits = self.position, self.slide(self._up * climb, upright=False)
        wedged = bool(hits) and (self.position - start).dot(self._up) / climb < 0.01
        bumped = any(hit.normal.dot(self._up) < -0.7 for hit in hits)
        return wedged and climb < 0, (wedged or bumped) and climb > 0

    def carry(self, way: Any, carrier: Any) -> None:
        """With a body that has yet to move, and so is in the way."""
        load = self.load
        self.ignore([*load, carrier])
        self.slide(way, upright=False)
        self.ignore(load)

    def slide(self, way: Any, *, upright: bool = True) -> list[CastHit]:
        """Returns the walls. If `upright`, it keeps its pace on slopes, and climbs no wall."""
        walls, up, wanted = [], self._up, way
        for attempt in range(1, _SLIDES + 1):
            if (length := way.norm()) < _NOTHING or way.dot(wanted) <= 0:
                break
            if not (hit := self._cast(way / length, length, self._gap / 2)):
                self.position += way
                break
            self.position += way * (hit.distance / length)
            way, normal = way * (1 - hit.distance / length), hit.normal
            steepness = normal.dot(up)
            if upright and steepness >= self._level:
                way -= up * (way.dot(normal) / steepness)
            else:
                walls.append(hit)
                if upright and (flat := normal - up * steepness).norm() > 0.01:
                    way, normal = way - up * way.dot(up), flat.normalize()
                way -= normal * min(way.dot(normal), 0)
            way += normal * (way.norm() * 0.003 * attempt**2)  # Normals are not exact.
        return walls

    def _land(self, reach: float) -> CastHit | None:
        """Come to a gap above the ground, if there is some within reach."""
        up = self._up
        if not (hit := self._cast(-up, reach, 0.0)):
            return None
        self.ground = hit.collider
        if not hit.distance and self._dig_out(hit.collider):
            return hit
        if (steepness := hit.normal.dot(up)) < self._level:
            # A round foot on an edge has any normal. That of the top beside it counts.
            inward = (hit.normal - up * steepness) * -self._gap
            if steepness < 0.02 or not self._is_level(hit.point + inward, 4 * self._gap):
                at_its_foot = self._is_level(self.position - up * self._half, 3 * self._gap)
                return hit._replace(distance=0.0) if at_its_foot else None
        self.position += up * (self._gap / max(steepness, 0.5) - hit.distance)
        return hit

    def _dig_out(self, collider: Any) -> bool:
        """One that was put into the ground comes up at once."""
        ray, height = rapier.Ray(self.position + self._up * self._half, -self._up), 2 * self._half
        top = self._queries.cast_ray_and_get_normal(ray, height, True, self._filter)
        if buried := bool(top and top[0] == collider and top[1].normal.dot(self._up) > 0.5):
            self.position += self._up * (height - top[1].toi + self._gap)
        return buried

    def _is_level(self, point: Any, reach: float) -> bool:
        """Whether there is ground just above or below a point."""
        ray = rapier.Ray(point + self._up * reach, -self._up)
        top = self._queries.cast_ray_and_get_normal(ray, 2 * reach, True, self._filter)
        return bool(top and top[1].normal.dot(self._up) >= self._level)

    def _cast(self, direction: Any, reach: float, gap: float) -> CastHit | None:
        """It passes through a one-way collider, unless it comes on to the top."""
        pose, chosen, passed = rapier.Isometry3(self.position, self._rotation), self._filter, []
        options = rapier.ShapeCastOptions(reach, gap, False)
        while found := self._queries.cast_shape(pose, direction, self._shape, options, chosen):
            handle, hit = found
            normal, far = hit.normal1, hit.time_of_impact
            if self._space.planar:
                normal = _Vec3(normal.x, normal.y, 0)
            lands = far > 0 and not self._dropping and normal.dot(self._up) > 0.5
            if lands or self._space.colliders[handle].active_hooks.is_empty():
                return CastHit(far, normal, _Vec3(*hit.witness1), handle)
            passed.append(handle)
            chosen = self._filter.predicate(lambda one, collider: one not in passed)
        return None
