"""Skins and morph targets, whose joints and weights are entities."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ecsgl.core import checks, schema
from ecsgl.core.errors import BadValueError
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.maths import linalg
from ecsgl.maths.rows import read_only

as_entities = checks.several(checks.entity)


class Referring(Tracked):
    """A component that names other entities. In a `Model`, it names numbered nodes instead."""

    def renumbered(self, entities: Mapping[int, int]) -> Self:
        """A copy that names other entities."""
        return schema.renumbered(self, entities)


def _as_matrices(label: str, value: Any) -> linalg.Floats:
    array = checks.all_finite(label, checks.numbers(label, value))
    if array.shape[1:] not in ((3, 4), (4, 4)):
        raise BadValueError(f"{label} must have shape (joints, 4, 4), not {array.shape}.")
    return read_only(array[:, :3].astype(float))


class Skin(Referring):
    """The entities that the numbers in a mesh's `joints` stand for.

    Each of `inverse_binds` takes the mesh into its joint's own space, with the offset in the last
    column. A joint without one has the identity. A joint that is gone moves nothing.
    """

    role = "skin"
    joints = Setting(as_entities, (), "pose")
    inverse_binds = Setting(checks.optional(_as_matrices), None, "pose")

    def __init__(self, joints: Iterable[int], inverse_binds: Any = None) -> None:
        self._assign(joints=joints, inverse_binds=inverse_binds)

    @property
    def binds(self) -> linalg.Floats:
        """(joints, 3, 4): an inverse bind matrix for each joint."""
        binds = np.tile(linalg.IDENTITY, (len(self.joints), 1, 1))
        if (given := self.inverse_binds) is not None:
            binds[: len(given)] = given[: len(binds)]
        return binds


class Morph(Referring):
    """For each of a mesh's morph targets, the entity whose `MorphWeight` says how much it shows.

    `targets` lists those entities.
    """

    role = "morph"
    targets = Setting(as_entities, (), "pose")

    def __init__(self, targets: Iterable[int]) -> None:
        self.targets = targets


class MorphWeight(Column):
    """How much of a morph target is added: 0 for none of it, 1 for all.

    Its one field is `value`.
    """

    __slots__ = ()
    value = Field(field_types.BY_ANNOTATION[float])

    if TYPE_CHECKING:

        def __init__(self, value: float = ...) -> None: ...
