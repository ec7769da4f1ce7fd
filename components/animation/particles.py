"""Particle components: an emitter's settings, and the particles that its entity has in flight."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ecsgl.components.animation import ramps
from ecsgl.components.mesh.instances import Feed, Instances, Instancing
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.schema import Attribute
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import WHITE, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec3, as_direction, as_vec3

MAX_AT_ONCE = 1_000_000  # In a burst, or in a second.
MAX_ALIVE = 16_000_000
NUMBERS = 26  # Of a particle, as world/particles/swarm.py names them.
# What an emitter's particles share, whenever they were born: the ramps of their sizes and their
# colours, which are zeros if it has none, and their sheet's columns and rows.
STYLE = (2 + 5) * ramps.STOPS + 2
SETTINGS = np.dtype(
    [
        *(("emits", bool), ("align", bool), ("seed", np.uint64), ("burst", np.intp)),
        *((name, float) for name in ("rate", "cosine", "radius", "fps")),
        *((name, float, (2,)) for name in ("lifetime", "speed", "angle", "spin")),
        ("extra_sizes", float, (2,)),  # Over the least, at most: at birth, and at death.
        ("varies", bool),  # Whether it has those, angles, spins or frames to draw lots for.
        ("style", np.float32, (STYLE,)),
        ("axes", float, (3, 3)),  # Two across its direction, then that.
        ("inherited", float, (14,)),  # Drag, acceleration; size and colour at birth, and at death.
    ],
    align=True,
)


def ramps_in(styles: Floats) -> tuple[Floats, Floats]:
    """Views of the packed ramps of sizes and of colours, in one `STYLE` or in rows of them."""
    both = styles[..., :-2].reshape(*styles.shape[:-1], 2 + 5, ramps.STOPS)
    return both[..., :2, :], both[..., 2:, :]


def with_all_numbers(rows: Floats) -> Floats:
    """Particles that were stored before they could turn or show frames lack the last four."""
    rows = np.pad(rows, ((0, 4), (0, 0))) if rows.shape[:-1] == (NUMBERS - 4,) else rows
    return rows.reshape(NUMBERS, -1)


def _as_size(label: str, value: Any) -> float | tuple[float, float]:
    """One number stays one."""
    ends = checks.interval(checks.not_negative)(label, value)
    return ends if np.iterable(value) else ends[0]


class Emitter(Tracked, Instancing):
    """Draws its entity's mesh as particles, `rate` new ones a second, which fly in world space.

    They start within `radius` of the entity, and leave within `spread` degrees of `direction`,
    which turns with it; None is the world's up. `speed` and `lifetime` are a number or (least,
    most). With `align`, their -Z points along their flight; or on a `Billboard`, their +Y.

    `acceleration` and `drag` are as in `Velocity`. From birth to death, `color` and `size` go to
    `end_color` and `end_size`, unless those are None. `colors` and `sizes` are ramps that multiply
    those: lists, or dicts by times from 0 to 1. They start turned by `angle` degrees about their Z,
    and `spin` by so many a second. Those two and the sizes may also be (least, most).

    A texture that is a `sheet` of (columns, rows) plays once in a life; or with `fps`, in a loop
    from a random frame. `seed` and the entity decide all that is random. A change reaches only
    those born after it, unless it is to `align`, `sheet` or a ramp.
    """

    role = "emitter"
    rate = Setting(checks.number(0, MAX_AT_ONCE), 100.0, "emitter")
    lifetime = Setting(checks.interval(checks.positive), (1.0, 1.0), "emitter")
    speed = Setting(checks.interval(checks.not_negative), (1.0, 1.0), "emitter")
    direction = Setting(checks.optional(as_direction), None, "emitter")
    spread = Setting(checks.number(0, 180), 15.0, "emitter")
    radius = Setting(checks.not_negative, 0.0, "emitter")
    acceleration = Setting(as_vec3, Vec3(0, 0, 0), "emitter")
    drag = Setting(checks.not_negative, 0.0, "emitter")
    color = Setting(as_color, WHITE, "emitter")
    end_color = Setting(checks.optional(as_color), None, "emitter")
    size = Setting(_as_size, 1.0, "emitter")
    end_size = Setting(checks.optional(_as_size), None, "emitter")
    colors = Setting(checks.optional(ramps.as_color_ramp), None, "emitter")
    sizes = Setting(checks.optional(ramps.as_size_ramp), None, "emitter")
    angle = Setting(checks.interval(checks.finite), (0.0, 0.0), "emitter")
    spin = Setting(checks.interval(checks.finite), (0.0, 0.0), "emitter")
    sheet = Setting(checks.by_axis(checks.whole(1, 256)), (1, 1), "emitter")
    fps = Setting(checks.optional(checks.number(0, 1e6)), None, "emitter")
    seed = Setting(checks.count, 0, "emitter")
    align = Setting(checks.flag, False, "emitter")
    _burst = Attribute(checks.count, 0)

    def __init__(self, rate: float = 100.0, **settings: Any) -> None:
        """Every field can be given by name."""
        self._assign(rate=rate, **settings)

    def burst(self, count: int) -> None:
        """Have the next tick emit so many more, at each entity that has this emitter."""
        self._burst += checks.whole(0, MAX_AT_ONCE - self._burst)("The count of a burst", count)
        self._changed("emitter")

    def settings(self, up: Vec3) -> tuple[Any, ...]:
        """A row of `SETTINGS`, in a world with this `up`."""
        axis, color = self.direction or up, self.color
        side = axis.cross(np.eye(3)[np.abs(axis).argmin()].tolist()).normalized()
        last = self.size if self.end_size is None else self.end_size
        sizes = np.array([one if type(one) is tuple else (one, one) for one in (self.size, last)])
        extra = sizes[:, 1] - sizes[:, 0]
        varies = any((*extra, *self.angle, *self.spin, self.fps is not None))
        style = np.zeros(STYLE)
        style[-2:] = self.sheet
        for ramp, rows in zip((self.sizes, self.colors), ramps_in(style), strict=True):
            rows[:] = ramps.packed(ramp) if ramp else 0
        return (
            *(True, self.align, self.seed % 2**64, self._burst),
            *(
                self.rate,
                math.cos(math.radians(self.spread)),
                self.radius,
                -1 if self.fps is None else self.fps,
            ),
            *(self.lifetime, self.speed, self.angle, self.spin, extra, varies, style),
            (side, axis.cross(side), axis),
            (
                self.drag,
                *self.acceleration,
                sizes[0, 0],
                *color,
                sizes[1, 0],
                *(self.end_color or color),
            ),
        )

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


class Keeper(Feed, Protocol):
    def state(self) -> dict[str, Any]:
        """The fields of the `Particles` that it keeps."""


class Particles:
    """The particles of one entity, as they were born. They fly on if it loses its `Emitter`.

    While the world's pool keeps them, its own fields are out of date.
    """

    COUNTERS = ("now", "owed", "born")
    style = np.zeros(STYLE, np.float32)
    now = owed = 0.0
    born = align = 0
    rows: Floats = np.zeros((NUMBERS, 0))
    instances: Instances | None = None  # Those that it fills. With None, it takes over any.
    keeper: Keeper | None = None

    def fills(self, instances: Instances | None) -> bool:
        return self.instances in (None, instances)

    def keep_in(self, keeper: Keeper | None) -> None:
        """Leave its rows to a pool that has copied them, or take them back."""
        self.__dict__ = self.__getstate__() | {"keeper": keeper}
        if keeper:
            self.rows = Particles.rows
        self.outdate()

    def outdate(self) -> None:
        if self.instances:
            self.instances.follow(self.keeper)

    def _field_values(self) -> dict[str, Any]:
        own = self.__getstate__()
        names = (*self.COUNTERS, "align", "style", "rows", "instances")
        return {name: own.get(name, getattr(Particles, name)) for name in names}

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> Particles:
        made, rows = cls(), checks.numbers("Particles.rows", values["rows"])
        made.rows = with_all_numbers(rows.astype(float))
        style = checks.numbers("Particles.style", values.get("style", cls.style), (STYLE,))
        made.style = checks.all_finite("Particles.style", style).astype(np.float32)
        made.now = checks.finite("Particles.now", values["now"])
        made.owed = checks.number(-1, 1)("Particles.owed", values["owed"])
        made.born = checks.whole(0, 2**62)("Particles.born", values["born"])
        made.align = checks.whole(0, 1)("Particles.align", values["align"])
        made.instances = checks.optional(checks.instance(Instances))(
            "Particles", values["instances"]
        )
        return made

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | (self.keeper.state() if self.keeper else {}) | {"keeper": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.rows.ndim == 2:  # The oldest pickles have records, which their migration reads.
            self.rows = with_all_numbers(self.rows)
