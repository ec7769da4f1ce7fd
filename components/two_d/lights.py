"""The lights of the 2D world."""

from __future__ import annotations

from ecsgl.components.spatial.fields import AMOUNT
from ecsgl.core import checks
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field


class Light2D(Column):
    """Lights the 2D world around its entity: `color` times `intensity`, fading to none at `radius`.

    It adds to the ambient light. An `angle` below 360 degrees makes it a cone about the entity's
    +X. The entity's scale stretches it.
    """

    __slots__ = ()
    color = Field(field_types.COLOR)
    intensity = Field(AMOUNT, 1.0)
    radius = Field(AMOUNT, 100.0)
    angle = Field(field_types.scalar("d", checks.number(0, 360)), 360.0)


class AmbientLight2D(Column):
    """The light that reaches all of the 2D world: `color` times `intensity`.

    Several add up. Without any it is white, which shows colours as they are.
    """

    __slots__ = ()
    color = Field(field_types.COLOR)
    intensity = Field(AMOUNT, 1.0)
