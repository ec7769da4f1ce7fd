"""Cropping: showing only a rectangle of some 2D entities."""

from typing import TYPE_CHECKING, Any

from ecsgl.components.two_d.sprite import amounts
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field
from ecsgl.maths.vectors import Vec2


class Crop(Column):
    """Shows a 2D entity and its descendants only within a rectangle around it.

    `size` is (width, height), and a zero leaves that axis whole. `offset` is its centre. A
    `backdrop`, such as the frame of a scrolling list, is not cut by its parent's crop.
    """

    __slots__ = ()
    size = Field(amounts(Vec2, (0, 0), "(width, height)"))
    offset = Field(field_types.BY_ANNOTATION[Vec2])
    backdrop = Field(field_types.BY_ANNOTATION[bool])

    if TYPE_CHECKING:

        def __init__(self, size: Any = ..., offset: Any = ..., backdrop: Any = ...) -> None: ...
