"""Class labels: what kind of thing an entity is, for semantic segmentation."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.ecs import field_types
from ecsgl.ecs.columns import Column, Field

_int32 = checks.whole(-(2**31), 2**31 - 1)  # What a picture of labels can hold.


def _all_int32(label: str, value: Any) -> NDArray[Any]:
    values = checks.numbers(label, value)
    _int32(label, values.min(initial=0))
    _int32(label, values.max(initial=0))
    return values


_LABEL = replace(
    field_types.scalar("q", _int32), widen=_all_int32, sound=lambda value: abs(value) < 2**31
)


class ClassLabel(Column):
    """The number that `read("label")` gives for an entity, and for descendants without their own.

    0 stands for no label. Its one field is `value`.
    """

    __slots__ = ()
    value = Field(_LABEL)

    if TYPE_CHECKING:

        def __init__(self, value: Any = ...) -> None: ...
