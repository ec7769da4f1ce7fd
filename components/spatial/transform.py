"""The transform: an entity's position, rotation and scale, relative to its parent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ecsgl.components.spatial.upright import up_of
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.core.typo_hints import Suggesting
from ecsgl.ecs import field_types
from ecsgl.ecs.column_batches import ColumnBatch
from ecsgl.ecs.columns import Column, Field, Many
from ecsgl.maths import linalg, poses
from ecsgl.maths.vectors import Quat, Vec3, X, Y, Z, as_vec3

_FLOAT = field_types.BY_ANNOTATION[float]


def _row_axis(axis: int) -> Any:
    def write(transform: Transform, value: float) -> None:
        position = list(transform.position)
        position[axis] = value
        transform.position = position

    return property(lambda transform: transform.position[axis], write)


def _column_axis(axis: int) -> Any:
    def write(batch: TransformBatch, values: Any) -> None:
        batch.position[:, axis] = _FLOAT.many(f"Transform.{'xyz'[axis]}", values, len(batch))
        batch.position = batch.position

    return property(lambda batch: batch.position[:, axis], write)


class TransformBatch(ColumnBatch):
    """The transforms that a query found: their fields, `x`, `y`, `z` and `matrix`, as arrays."""

    __slots__ = ()
    x, y, z = map(_column_axis, range(3))

    @property
    def matrix(self) -> linalg.Floats:
        """(n, 4, 4), read-only. Assign one for all, or one for each entity."""
        return _matrices(self.position, self.rotation, self.scale)

    @matrix.setter
    def matrix(self, value: Any) -> None:
        position, rotation, scale = poses.split("Transform.matrix", value)
        self.position: linalg.Floats = field_types.VEC3.many(
            "Transform.matrix", position, len(self)
        )
        self.rotation: linalg.Floats = rotation
        self.scale: linalg.Floats = scale if scale.ndim > 1 else tuple(scale)  # type: ignore[assignment]

    def rotate(self, axis: Any, degrees: Any, *, local: bool = False) -> None:
        """As `Transform.rotate`, with one axis and angle for all, or one for each entity."""
        axes = field_types.VEC3.many("The axis", axis, len(self))
        if not axes.any(axis=-1).all():
            raise BadValueError("An axis is (0, 0, 0), which has no direction. Try (0, 1, 0).")
        turn = linalg.axis_quaternions(axes, _FLOAT.many("The angle", degrees, len(self)))
        pair = (self.rotation, turn) if local else (turn, self.rotation)
        self.rotation = linalg.multiply_quaternions(*pair)

    def look_along(self, direction: Any, up: Any = None) -> None:
        """Turn so that `forward` is `direction`. A row whose direction is zero stays as it is.

        Where `up` is None or zero, it is the world's.
        """
        ups: Any = up_of(self._copies.table.world)
        ahead = np.empty((count := len(self), 3))
        ahead[:] = field_types.VEC3.checked("The direction", direction, count)
        if up is not None and np.count_nonzero(given := field_types.VEC3.many("up", up, count)):
            ups = np.where(np.einsum("...i,...i->...", given, given)[..., None] != 0, given, ups)
        turns = linalg.looking_quaternions(ahead, ups)
        if len(lost := np.isnan(turns[:, 0]).nonzero()[0]):
            turns[lost] = self.rotation[lost]
        self.rotation = turns

    def teleport(self, position: Any, where: Any = None) -> None:
        """As `Transform.teleport`, for all rows or for those of a mask.

        `position` is one point, a row for each entity, or a row for each that is chosen.
        """
        chosen = np.ones(len(self), bool) if where is None else np.asarray(where)
        if chosen.dtype != bool or chosen.shape != (len(self),):
            raise BadValueError(
                f"teleport's `where` must be a mask of {len(self)} booleans, not {brief(where)}."
            )
        places = field_types.VEC3.many("The position to teleport to", position)
        if places.shape == (len(self), 3):
            places = places[chosen]
        self.position[chosen] = field_types.VEC3.many("The position", places, int(chosen.sum()))
        self.position = self.position
        self._copies.table.jumped.mark_many(self._copies.slots[chosen])


class Transform(Column, metaclass=Suggesting):
    """Position, rotation and scale. Scale applies first, and position last.

    `rotation` takes a quaternion (x, y, z, w), Euler degrees (x, y, z) or a 3x3 matrix, and reads
    as a `Quat`. `Transform(matrix=...)` takes all three from a 4x4.

    `position` is in the parent's space, and `x`, `y` and `z` are its parts. `scale` takes one
    number or three.
    """

    __slots__ = ()
    batch_type = TransformBatch

    position = Field(field_types.VEC3)
    rotation = Field(field_types.QUAT)
    scale = Field(field_types.SCALE)
    x, y, z = map(_row_axis, range(3))

    if TYPE_CHECKING:

        def __init__(
            self, position: Any = ..., rotation: Any = ..., scale: Any = ..., *, matrix: Any = ...
        ) -> None: ...

    def _take(self, name: str, value: Any, *, alone: bool) -> None:
        if name != "matrix":
            super()._take(name, value, alone=alone)
        _check_alone(alone)
        self.matrix = value

    @classmethod
    def many(cls, **arrays: Any) -> Many:
        """For `spawn_batch`: arrays of its fields, or a `matrix` of (n, 4, 4)."""
        if "matrix" not in arrays:
            return super().many(**arrays)
        _check_alone(len(arrays) == 1)
        parts = poses.split("Transform.matrix", arrays["matrix"])
        return Many(cls, dict(zip(cls.fields, map(np.array, parts), strict=True)))

    @property
    def matrix(self) -> linalg.Floats:
        """The 4x4 from its space to its parent's, read-only. Assign any that does not shear."""
        matrix: linalg.Floats = _matrices([self.position], [self.rotation], [self.scale])[0]
        return matrix

    @matrix.setter
    def matrix(self, value: Any) -> None:
        position, rotation, scale = poses.split("Transform.matrix", value)
        if position.ndim > 1:
            raise BadValueError(
                f"One Transform takes one matrix, not {len(position)}. Transform.many takes more."
            )
        self.position, self.rotation, self.scale = position, rotation, scale

    @property
    def forward(self) -> Vec3:
        """Where the entity's -Z points: the way that a camera or a light faces."""
        return self.rotation.apply(-Z)

    @property
    def right(self) -> Vec3:
        """Where its +X points."""
        return self.rotation.apply(X)

    @property
    def up(self) -> Vec3:
        """Where its +Y points."""
        return self.rotation.apply(Y)

    def teleport(self, position: Any) -> None:
        """Move at once: in a fixed system, the entity is not drawn on its way there."""
        self.position = position
        if self._table is not None:
            self._table.jumped.mark(self._slot)

    def look_at(self, target: Any, up: Any = None) -> None:
        """Turn so that `forward` points at a position.

        Unless given, `up` is its world's; or before it is spawned, that of the current world.
        """
        up = up_of(self._table.world if self._table else None) if up is None else up
        direction = as_vec3("The target", target) - self.position
        if not any(direction):
            raise BadValueError(f"A transform at {self.position} cannot look at its own position.")
        self.rotation = Quat.looking(direction, up)

    def rotate(self, axis: Any, degrees: float, *, local: bool = False) -> None:
        """Turn about an axis of the parent, or of the entity itself if `local`."""
        turn = Quat.from_axis(axis, degrees)
        self.rotation = self.rotation * turn if local else turn * self.rotation

    def rotate_x(self, degrees: float) -> None:
        """As `rotate`, about the X axis."""
        self.rotate(X, degrees)

    def rotate_y(self, degrees: float) -> None:
        """As `rotate`, about the Y axis."""
        self.rotate(Y, degrees)

    def rotate_z(self, degrees: float) -> None:
        """As `rotate`, about the Z axis."""
        self.rotate(Z, degrees)


Transform.suggest(
    position=("pos", "location", "translation"),
    rotation=("rot", "angle", "euler", "orientation", "quaternion"),
    scale=("size", "scaling"),
    matrix=("pose",),
)


def basis_of(rotation: linalg.Floats, scale: linalg.Floats) -> linalg.Floats:
    """(n, 3, 3) matrices that scale, then rotate."""
    return linalg.rotation_matrices(rotation) * scale[:, np.newaxis, :]


def _matrices(position: Any, rotation: Any, scale: Any) -> linalg.Floats:
    matrices = poses.joined(basis_of(np.asarray(rotation), np.asarray(scale)), position)
    matrices.flags.writeable = False  # A write into them would be lost.
    return matrices


def _check_alone(alone: bool) -> None:
    if not alone:
        raise BadTypeError(
            "A Transform's matrix has its position, rotation and scale: give it alone."
        )
