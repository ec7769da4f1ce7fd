"""Particle components: an emitter's settings, and the particles that its entity has in flight."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.instances import Instances, Instancing
from ecsgl.components.spatial.motion import flight
from ecsgl.core import checks
from ecsgl.core.checks import Check
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.schema import Attribute
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import WHITE, as_color
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec3, Y, as_direction, as_vec3

MAX_AT_ONCE = 1_000_000  # In a burst, or in a second.
MAX_ALIVE = 16_000_000
_PARTICLE = np.dtype(
    [
        *((name, float) for name in ("birth", "life", "drag")),
        *((name, float, (3,)) for name in ("start", "velocity", "acceleration")),
        ("sizes", np.float32, (2, 1)),  # At birth and at death.
        ("colors", np.float32, (2, 4)),
    ]
)


def _as_range(check: Check[float]) -> Check[tuple[float, float]]:
    def as_range(label: str, value: Any) -> tuple[float, float]:
        ends = checks.several(check)(label, value if np.iterable(value) else (value, value))
        if len(ends) != 2 or ends[0] > ends[1]:
            raise BadValueError(f"{label} must be a number or (least, most), not {brief(value)}.")
        return ends[0], ends[1]

    return as_range


class Emitter(Tracked, Instancing):
    """Draws its entity's mesh as particles, `rate` new ones a second, which fly in world space.

    They start within `radius` of the entity, and leave within `spread` degrees of `direction`,
    which turns with it. `speed` and `lifetime` are a number or (least, most). With `align`, their
    -Z points along their flight. Any other change reaches only those born after it.

    `acceleration` and `drag` are as in `Velocity`. From birth to death, `color` and `size` go to
    `end_color` and `end_size`, unless those are None. `seed` and the entity decide all that is
    random.
    """

    rate = Setting(checks.number(0, MAX_AT_ONCE), 100.0, "emitter")
    lifetime = Setting(_as_range(checks.positive), (1.0, 1.0), "emitter")
    speed = Setting(_as_range(checks.not_negative), (1.0, 1.0), "emitter")
    direction = Setting(as_direction, Y, "emitter")
    spread = Setting(checks.number(0, 180), 15.0, "emitter")
    radius = Setting(checks.not_negative, 0.0, "emitter")
    acceleration = Setting(as_vec3, Vec3(0, 0, 0), "emitter")
    drag = Setting(checks.not_negative, 0.0, "emitter")
    color = Setting(as_color, WHITE, "emitter")
    end_color = Setting(checks.optional(as_color), None, "emitter")
    size = Setting(checks.not_negative, 1.0, "emitter")
    end_size = Setting(checks.optional(checks.not_negative), None, "emitter")
    seed = Setting(checks.count, 0, "emitter")
    align = Setting(checks.flag, False, "emitter")
    _owed = Attribute(checks.finite, 0.0)  # The part of a particle that the last tick left over.
    _burst = Attribute(checks.count, 0)

    def __init__(self, rate: float = 100.0, **settings: Any) -> None:
        """Every field can be given by name."""
        self._assign(rate=rate, **settings)

    def burst(self, count: int) -> None:
        """Have the next tick emit so many more, at each entity that has this emitter."""
        self._burst += checks.whole(0, MAX_AT_ONCE - self._burst)("The count of a burst", count)

    def births(self, dt: float) -> Floats:
        """How long before a tick's end each is born. Born all at once, they would fly in clumps."""
        self._owed += self.rate * dt
        born = int(self._owed + 1e-9)
        ages = (self._owed - np.arange(1, born + 1)).clip(0) / (self.rate or 1)
        self._owed -= born
        burst, self._burst = self._burst, 0
        return np.concatenate([ages, np.zeros(burst)])

    def newborn(self, rng: np.random.Generator, matrix: Floats, births: Floats) -> NDArray[Any]:
        rows = np.empty(count := len(births), _PARTICLE)
        rows["birth"], rows["life"] = births, rng.uniform(*self.lifetime, count)
        aims = _in_cone(rng, count, self.direction, self.spread) @ matrix[:, :3].T
        rows["velocity"] = linalg.normalized(aims) * rng.uniform(*self.speed, (count, 1))
        starts = _in_cone(rng, count, Y, 180) * self.radius * np.cbrt(rng.random((count, 1)))
        rows["start"] = linalg.transform_points(matrix, starts)
        rows["acceleration"], rows["drag"] = self.acceleration, self.drag
        rows["sizes"] = [self.size], [self.size if self.end_size is None else self.end_size]
        rows["colors"] = self.color, self.end_color or self.color
        return rows

    def check_beside(self, components: Mapping[type, Any]) -> None:
        own = components.get(Particles)
        if own is None or not own.fills(components[Instances]):
            raise BadValueError(
                "An Emitter draws its particles as its entity's Instances, so that entity cannot "
                "have others. Give one of them an entity of its own, with Parent(...)."
            )

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        new: dict[str, Any] = {"rate": self.rate, "lifetime": self.lifetime, name: value}
        if (alive := new["rate"] * new["lifetime"][1]) > MAX_ALIVE:
            raise BadValueError(
                f"This Emitter would keep {alive:,.0f} particles alive, of at most {MAX_ALIVE:,}. "
                "Lower its rate or its lifetime."
            )
        super()._store(name, value, old, part)


class Particles:
    """The particles of one entity, as they were born. They fly on if it loses its `Emitter`."""

    instances: Instances | None = None  # Those that it fills. With None, it takes over any.

    def __init__(self, instances: Instances) -> None:
        self.instances = instances
        self.rows = np.empty(0, _PARTICLE)
        self.now, self.ticks, self.align = 0.0, 0, False
        self.shown: object = None

    def fills(self, instances: Instances) -> bool:
        return self.instances in (None, instances)

    def at(self, time: float, space: Floats) -> dict[str, Any]:
        """The arrays of `Instances`. `space` is from the world to the entity."""
        ages = time - self.rows["birth"]
        alive = (ages > -1e-9) & (ages < self.rows["life"] - 1e-9)
        rows, ages = self.rows.compress(alive), ages[alive, None].clip(0)
        way, velocity = flight(rows["velocity"], rows["acceleration"], rows["drag"], ages)
        part = (ages / rows["life"][:, None]).astype(np.float32)
        sizes, colors = (
            ends[:, 0] + (ends[:, 1] - ends[:, 0]) * part
            for ends in (rows["sizes"], rows["colors"])
        )
        turns = None
        if self.align:
            turns = linalg.looking_quaternions(velocity @ space[:, :3].T, np.array([Y]))
            turns[np.isnan(turns[:, 0])] = (0, 0, 0, 1)
        positions = linalg.transform_points(space, rows["start"] + way)
        return {
            "positions": positions,
            "rotations": turns,
            "scales": sizes,
            "colors": colors.clip(0, 1),
        }


def _in_cone(rng: np.random.Generator, count: int, axis: Vec3, degrees: float) -> Floats:
    """Unit vectors, evenly over the directions within an angle of an axis."""
    along = rng.uniform(math.cos(math.radians(degrees)), 1, (count, 1))
    around = rng.uniform(0, 2 * math.pi, (count, 1))
    side = axis.cross(np.eye(3)[np.abs(axis).argmin()].tolist()).normalized()
    across = np.cos(around) * np.array(side) + np.sin(around) * np.array(axis.cross(side))
    directions: Floats = along * np.array(axis) + np.sqrt(1 - along**2) * across
    return directions
