"""The components of physics, and its event. They are plain data, and need no Rapier."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from ecsgl import Drawable, Vec3, component
from ecsgl.toolkit import Setting, Tracked, checks, errors

ZERO = Vec3(0, 0, 0)
SHAPES = ("auto", "box", "sphere", "capsule", "hull", "mesh", "heightfield", "tiles")


def as_vector(label: str, value: Any) -> Vec3:
    """Two numbers have a z of 0."""
    array = checks.numbers(label, value)
    if array.shape not in ((2,), (3,)) or not np.isfinite(array).all():
        raise errors.BadValueError(f"{label} must be a finite (x, y, z) or (x, y), not {value!r}.")
    return Vec3.of([*array.astype(float).tolist(), 0.0][:3])


def as_direction(label: str, value: Any) -> Vec3:
    if not any(vector := as_vector(label, value)):
        raise errors.BadValueError(f"{label} is (0, 0, 0), which has no direction. Try (0, 1, 0).")
    return vector


def _as_size(label: str, value: Any) -> tuple[float, ...]:
    array = np.atleast_1d(checks.numbers(label, value))
    if array.ndim > 1 or not 1 <= len(array) <= 3:
        raise errors.BadValueError(f"{label} must be one number, two or three, not {value!r}.")
    return tuple(checks.positive(label, side) for side in array.tolist())


def _as_limits(label: str, value: Any) -> tuple[float, ...]:
    limits = checks.by_axis(checks.number(-180, 180))(label, checks.numbers(label, value, (2,)))
    if limits[0] > limits[1]:
        raise errors.BadValueError(f"{label} must be (low, high) in degrees, not {value!r}.")
    return limits


def as_groups(label: str, value: Any) -> tuple[str, ...]:
    return checks.several(checks.text)(label, [value] if isinstance(value, str) else value)


@component
class RigidBody:
    """Has physics move an entity. Its shape is its `Collider`, and those of its descendants.

    Forces move a `kind` of "dynamic". One that is "kinematic" goes where its `Transform` or its
    velocities take it, and pushes the others. One that is "fixed" stays. `mass` is in kilograms.

    `velocity` and `angular_velocity`, in degrees a second, are in the world's axes. `force` and
    `torque` act until they are set to zero, and `angular_impulse` acts once. `drag` and
    `angular_drag` slow it, `gravity_scale` multiplies its weight, and `upright` keeps it from
    turning. A `bullet` does not pass through other moving bodies, however fast.
    """

    kind: Literal["dynamic", "fixed", "kinematic"] = "dynamic"
    mass: Annotated[float, checks.positive] = 1.0
    velocity: Vec3 = ZERO
    angular_velocity: Vec3 = ZERO
    force: Vec3 = ZERO
    torque: Vec3 = ZERO
    angular_impulse: Vec3 = ZERO
    drag: Annotated[float, checks.not_negative] = 0.0
    angular_drag: Annotated[float, checks.not_negative] = 0.05
    gravity_scale: Annotated[float, checks.finite] = 1.0
    upright: bool = False
    bullet: bool = False

    def apply_impulse(self, impulse: Any, offset: Any = ZERO) -> None:
        """Strike a dynamic body, at an `offset` from its centre of mass in the world's axes."""
        impulse, offset = as_vector("The impulse", impulse), as_vector("The offset", offset)
        if self.kind == "dynamic":
            self.velocity += impulse / self.mass
            self.angular_impulse += offset.cross(impulse)


@component
class Character:
    """Walks an entity among colliders: along walls, up slopes and steps, and on moving platforms.

    Assign `walk`, the velocity that it tries to keep. `rise` is its speed against gravity, which
    `gravity_scale` multiplies. Each tick sets `grounded`, and `velocity` to how it really moved.

    It climbs slopes of `max_slope` degrees, and steps of `max_step` times its own height. It
    pushes bodies as one of `mass` would. While `dropping`, it falls through one-way colliders.
    """

    walk: Vec3 = ZERO
    rise: Annotated[float, checks.finite] = 0.0
    grounded: bool = False
    velocity: Vec3 = ZERO
    max_slope: Annotated[float, checks.number(0, 90)] = 50.0
    max_step: Annotated[float, checks.fraction] = 0.25
    mass: Annotated[float, checks.not_negative] = 70.0
    gravity_scale: Annotated[float, checks.not_negative] = 1.0
    dropping: bool = False

    def jump(self, speed: float) -> bool:
        """Leave the ground at some speed, if it is on it. Returns whether it was."""
        speed, grounded = checks.positive("The speed of a jump", speed), self.grounded
        if grounded:
            self.rise, self.grounded = speed, False
        return grounded


class Collider(Tracked):
    """Makes an entity solid. Without a `RigidBody` on it or above it, it is fixed.

    `shape` is fitted to what the entity and its descendants draw, or to `mesh`. `size` and
    `center`, in the entity's own space, take the place of the fitted ones; two numbers mean 2D.

    `friction` and `bounce` are its surface. A `trigger` stops nothing, but gives `Collision`
    events. One that is `one_way` is solid only from above. It is in one `group`, and passes
    through the groups that it `ignores`, and through all but those in `only`, if that is given.
    """

    _elsewhere: ClassVar = {"mass": "That is a field of RigidBody.", "radius": "Give its size."}

    shape = Setting(checks.choice(*SHAPES), "auto", "shape")
    size = Setting(checks.optional(_as_size), None, "shape")
    center = Setting(checks.optional(as_vector), None, "shape")
    mesh = Setting(checks.optional(checks.instance(Drawable)), None, "shape")
    friction = Setting(checks.not_negative, 0.5, "surface")
    bounce = Setting(checks.fraction, 0.0, "surface")
    trigger = Setting(checks.flag, False, "surface")
    one_way = Setting(checks.flag, False, "surface")
    group = Setting(checks.text, "default", "surface")
    ignores = Setting(as_groups, (), "surface")
    only = Setting(checks.optional(as_groups), None, "surface")

    def __init__(self, shape: str = "auto", size: Any = None, **fields: Any) -> None:
        for name, value in {"shape": shape, "size": size, **fields}.items():
            setattr(self, name, value)


class Joint(Tracked):
    """What hinges and springs have in common."""

    other = Setting(checks.optional(checks.entity), None, "joint")
    anchor = Setting(as_vector, ZERO, "joint")

    def __init__(self, other: int | None = None, **fields: Any) -> None:
        for name, value in {"other": other, **fields}.items():
            setattr(self, name, value)


class Hinge(Joint):
    """Pins a body to the `other` entity, or to the world, as they stand when it is added.

    It turns about `axis` through `anchor`, both in its own space; in 2D the axis is Z. `limits`
    are (low, high) degrees. A motor turns it at `speed` degrees a second, with at most `torque`.
    """

    axis = Setting(as_direction, Vec3(0, 0, 1), "joint")
    limits = Setting(checks.optional(_as_limits), None, "joint")
    speed = Setting(checks.optional(checks.finite), None, "joint")
    torque = Setting(checks.optional(checks.not_negative), None, "joint")


class Spring(Joint):
    """Pulls a body's `anchor` towards `other_anchor`, on the `other` entity or in the world.

    It rests at `length`, or else at the length that it has when it is added. Its force is
    `stiffness` times its stretch, and `damping` times the speed of that.
    """

    other_anchor = Setting(as_vector, ZERO, "joint")
    length = Setting(checks.optional(checks.not_negative), None, "joint")
    stiffness = Setting(checks.not_negative, 50.0, "joint")
    damping = Setting(checks.not_negative, 1.0, "joint")


@dataclass(frozen=True)
class Collision:
    """The colliders of two entities have `started` to touch, or else have stopped.

    `first` is the trigger, if just one is, or else the older, and `second` is the other. Either
    may have been despawned since.
    """

    first: int
    second: int
    started: bool

    def other(self, entity: int) -> int | None:
        """What an entity met, or None if it had no part in this."""
        return {self.first: self.second, self.second: self.first}.get(entity)
