"""`Physics`, a world's gravity and its queries, and the plugin that steps it in each tick."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from ecsgl import App, Vec3, World
from ecsgl.plugins.physics.components import as_direction, as_groups, as_vector
from ecsgl.toolkit import checks, require

if TYPE_CHECKING:  # These need Rapier, which the public names do not.
    from ecsgl.plugins.physics.contacts import Contacts
    from ecsgl.plugins.physics.simulation import Simulation

_ALL: weakref.WeakKeyDictionary[World, weakref.ref[Physics]] = weakref.WeakKeyDictionary()
_GRAVITY_2D = Vec3(0, -980, 0)


def plugin(app: App) -> None:
    app.system(
        lambda world, dt: physics_of(world)._tick(dt),
        stage="simulate",
        keep_awake=lambda world: not physics_of(world)._sleeps(surely=True),
        name="ecsgl.physics",
    )
    app.system(  # Until then, a joint's body may be yet to come.
        lambda world, dt: physics_of(world)._joints.run(),
        stage="pre_draw",
        keep_awake=False,
        name="ecsgl.joints",
    )
    app.system(  # Colliders may be edited while no tick runs.
        lambda world, dt: physics_of(world)._outline(),
        stage="layout",
        keep_awake=False,
        name="ecsgl.physics.debug",
    )


def physics_of(world: World) -> Physics:
    """The world keeps it alive, as the owner of some of its state."""
    return (_ALL[world]() if world in _ALL else None) or Physics(world)


class ColliderHit(NamedTuple):
    """Where a ray met a collider: its `entity`, the `position`, the `normal` and the `distance`."""

    entity: int
    position: Vec3
    normal: Vec3
    distance: float


class Physics:
    """A world's physics, which is `app.physics`. In a query, a point of two numbers means 2D."""

    _simulation: Simulation | None
    _contacts: Contacts
    _gravity: Vec3 | None
    __slots__ = (
        "__weakref__",
        "_contacts",
        "_gravity",
        "_gravity_2d",
        "_joints",
        "_outlines",
        "_simulation",
        "_world",
    )

    def __init__(self, world: World) -> None:
        require("rapier3d", "physics")
        from ecsgl.plugins.physics.outlines import Outlines

        self._world = checks.instance(World)("The world of Physics", world)
        self._outlines = Outlines(world)
        self._restore(None)
        world.add_state("ecsgl.physics", self._save, self._restore)
        _ALL[world] = weakref.ref(self)

    @property
    def gravity(self) -> Vec3:
        """In 3D: 9.81 units a second squared, against the world's `up`, until it is assigned."""
        return self._world.up * -9.81 if self._gravity is None else self._gravity

    @gravity.setter
    def gravity(self, value: Any) -> None:
        self._gravity = as_vector("physics.gravity", checks.numbers(_HINT, value, (3,)))

    @property
    def gravity_2d(self) -> Vec3:
        """In 2D: 980 pixels a second squared, downwards, until it is assigned."""
        return self._gravity_2d

    @gravity_2d.setter
    def gravity_2d(self, value: Any) -> None:
        self._gravity_2d = as_vector("physics.gravity_2d", value) * (1, 1, 0)

    @property
    def debug(self) -> bool:
        """Whether colliders are shown as lines."""
        return self._outlines.shown

    @debug.setter
    def debug(self, value: bool) -> None:
        self._outlines.shown = checks.flag("physics.debug", value)
        self._outline()

    @property
    def asleep(self) -> bool:
        """Whether all slept through the latest tick, and none has been edited since."""
        return self._sleeps(surely=False)

    def _sleeps(self, *, surely: bool) -> bool:
        if (simulation := self._simulation) is None:
            return False
        pulls = [space.gravity for space in simulation.spaces.values()]
        return pulls == [self.gravity, self._gravity_2d] and simulation.asleep(surely=surely)

    def step(self, dt: float) -> None:
        """Advance by some seconds. An app does this itself, in each tick."""
        self._tick(checks.positive("dt", dt))
        self._joints.run()

    def _tick(self, dt: float) -> None:
        with self._updated() as simulation:
            simulation.step(dt)
            self._outlines.draw(simulation)

    def _outline(self) -> None:
        if self.debug:
            with self._updated() as simulation:
                self._outlines.draw(simulation)

    def touching(self, entity: int) -> list[int]:
        """The entities whose colliders touched or overlapped an entity's, in the latest tick."""
        others = self._contacts.touching.get(checks.entity("The entity", entity), ())
        return [other for other in sorted(others) if other in self._world]

    def raycast(
        self,
        origin: Any,
        direction: Any,
        distance: float = math.inf,
        *,
        ignore: int | None = None,
        only: Any = None,
    ) -> ColliderHit | None:
        """The first solid collider on a ray: not the body of `ignore`, of `only` some groups."""
        start, way = as_vector("The origin", origin), as_direction("The direction", direction)
        reach = 1e30 if distance == math.inf else checks.not_negative("The distance", distance)
        space, chosen = self._query(len(origin) == 2, ignore, only, triggers=False)
        if found := space.cast_ray(start, way := way.normalized(), reach, chosen):
            entity, normal, far = found
            return ColliderHit(entity, start + way * far, normal, far)
        return None

    def within(
        self, center: Any, radius: float, *, ignore: int | None = None, only: Any = None
    ) -> list[int]:
        """The entities whose colliders or triggers reach into a ball, chosen as for a ray."""
        middle, radius = as_vector("The center", center), checks.not_negative("The radius", radius)
        space, chosen = self._query(len(center) == 2, ignore, only, triggers=True)
        return sorted(space.within(middle, radius, chosen))

    def _query(self, planar: bool, ignore: Any, only: Any, *, triggers: bool) -> tuple[Any, Any]:
        ignore = checks.optional(checks.entity)("ignore", ignore)
        only = checks.optional(as_groups)("only", only)
        with self._updated() as simulation:
            bodies, space = simulation.bodies, simulation.spaces[planar]
        body = bodies.bodies.get(bodies.owner(ignore) or 0) if ignore else None
        own = body.handle if body and body.planar == planar else None
        return space, bodies.groups.filter(only, own, triggers=triggers)

    @contextmanager
    def _updated(self) -> Iterator[Simulation]:
        """One that is cut short is dropped, and the next is made from the components."""
        from ecsgl.plugins.physics.simulation import Simulation

        simulation, self._simulation = self._simulation, None
        simulation = simulation or Simulation(self._world, self._contacts, None)
        simulation.spaces[False].set_gravity(self.gravity, self._world.up)
        simulation.spaces[True].set_gravity(self._gravity_2d, Vec3(0, 1, 0))
        simulation.update()
        yield simulation
        self._simulation = simulation

    def _save(self) -> dict[str, Any]:
        return {
            "gravity": self._gravity and tuple(self._gravity),
            "gravity_2d": tuple(self._gravity_2d),
            "touching": self._contacts.told(),
            "outlines": list(self._outlines.entities),
            "rapier": _version(),
            "simulation": self._simulation and self._simulation.save(),
        }

    def _restore(self, saved: dict[str, Any] | None) -> None:
        from ecsgl.plugins.physics.contacts import Contacts
        from ecsgl.plugins.physics.joints import JointCheck
        from ecsgl.plugins.physics.simulation import Simulation

        saved = saved or {}
        self._joints = JointCheck(self._world, restored=bool(saved))
        self._simulation, self._contacts = None, Contacts(saved.get("touching", ()))
        self._gravity = saved.get("gravity") and Vec3.of(saved["gravity"])
        self._gravity_2d = Vec3.of(saved.get("gravity_2d", _GRAVITY_2D))
        self._outlines.entities = list(saved.get("outlines", ()))
        if saved.get("simulation") and saved["rapier"] == _version():  # It reads only its own.
            self._simulation = Simulation(self._world, self._contacts, saved["simulation"])


_HINT = "physics.gravity, unlike gravity_2d,"


def _version() -> str:
    return str(require("rapier3d", "physics").__version__)
