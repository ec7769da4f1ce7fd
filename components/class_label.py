"""What kind of thing an entity is, for segmentation images."""

from typing import TYPE_CHECKING, Any

from ecsgl.core import kinds
from ecsgl.core.columns import Column, Field


class ClassLabel(Column):
    """The number that `read("label")` gives for an entity, and for descendants without their own.

    0 stands for no label. Its one field is `value`.
    """

    __slots__ = ()
    value = Field(kinds.BY_ANNOTATION[int])

    if TYPE_CHECKING:

        def __init__(self, value: Any = ...) -> None: ...
