"""Anchors: points of a rectangle, as fractions from its bottom left."""

from typing import Any

from ecsgl.core import checks
from ecsgl.maths.vectors import Vec2, floats

NAMED = {
    "_".join(filter(None, (row, column))) or "center": Vec2(x, y)
    for row, y in (("top", 1), ("", 0.5), ("bottom", 0))
    for column, x in (("left", 0), ("", 0.5), ("right", 1))
}
CENTER = NAMED["center"]


def as_anchor(label: str, value: Any) -> Vec2:
    """A name such as "center" or "top_left", or (x, y) with (0, 0) at the bottom left."""
    if isinstance(value, str):
        return NAMED[
            checks.choice(*NAMED)(label, value.lower().replace("-", "_").replace(" ", "_"))
        ]
    return Vec2.of(floats(label, value, (2,), 'a name such as "top_left", or (x, y)'))
