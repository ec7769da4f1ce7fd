"""Level of detail."""

from __future__ import annotations

import weakref
from itertools import pairwise
from typing import Any

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg

MAX_LEVELS = 8

Levels = tuple[tuple[Drawable, float], ...]


def _as_level(label: str, value: Any) -> tuple[Drawable, float]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise BadValueError(
            f"{label} must be (drawable, least size in pixels), not {brief(value)}."
        )
    drawable = checks.instance(Drawable)(label, value[0])
    return drawable, checks.not_negative(f"The size of {label}", value[1])


def _as_levels(label: str, value: Any) -> Levels:
    levels = checks.several(_as_level)(label, value)
    sizes = [size for _, size in levels]
    if not 0 < len(levels) <= MAX_LEVELS or any(a <= b for a, b in pairwise(sizes)):
        raise BadValueError(
            f"{label} must be 1 to {MAX_LEVELS} levels from the finest down, with falling sizes, "
            f"not sizes {sizes}."
        )
    return levels


class Lod(Drawable):
    """`(drawable, size)` pairs from the finest down. Each view draws the first whose size the
    entity's bounding sphere reaches across, in pixels, and below the last size, nothing.

    Inside another drawable, it is always its finest level. `levels` holds the pairs.
    """

    levels = Setting(_as_levels, (), "geometry")

    def __init__(self, *levels: tuple[Drawable, float]) -> None:
        self.levels = levels

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        boxes = [drawable.bounds for drawable, _ in self.levels]
        return None if any(box is None for box in boxes) else linalg.union(boxes)

    @property
    def batch_key(self) -> Drawable:
        looks: Any = tuple((drawable.batch_key, size) for drawable, size in self.levels)
        twin = _twins.get(looks)
        if twin is None:
            twin = _twins[looks] = Lod(*looks)
        return twin

    def build(self, state: State) -> Drawable:
        return self.levels[0][0]


_twins: weakref.WeakValueDictionary[Levels, Lod] = weakref.WeakValueDictionary()
