"""A view's place in its window: as fractions, and as pixels."""

from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.gpu.target import Rect
from ecsgl.maths.vectors import floats

Viewport = tuple[float, float, float, float]


def as_viewport(value: Any) -> Viewport:
    x, y, width, height = floats("A viewport", value, (4,), "(x, y, width, height)")
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1 + 1e-9:
        raise BadValueError(
            f"The viewport {brief(value)} does not lie in the window. It is (x, y, width, height) "
            "in fractions, from the top left: the right half is (0.5, 0, 0.5, 1)."
        )
    return x, y, width, height


def cells(rows: Any, columns: Any, area: Any, gap: float, size: tuple[int, int]) -> list[Viewport]:
    """A grid's viewports, row by row. `gap` is in units, of which the window has `size`."""
    (x, y, width, height), gap = as_viewport(area), checks.not_negative("gap", gap)
    across = _divided("columns", columns, x, width, gap / size[0])
    down = _divided("rows", rows, y, height, gap / size[1])
    return [(left, top, wide, high) for top, high in down for left, wide in across]


def _divided(label: str, parts: Any, start: float, length: float, gap: float) -> list[list[float]]:
    """The start and the length of each part. `parts` is their number, or their proportions."""
    if not np.iterable(parts):
        parts = [1] * checks.whole(1, 1024)(label, parts)
    shares = np.array(checks.several(checks.positive)(label, parts))
    if not len(shares) or (room := length - gap * (len(shares) - 1)) <= 0:
        raise BadValueError(
            f"There is no room for {len(shares)} {label}. Give one or more, and a smaller gap."
        )
    lengths = shares * room / shares.sum()
    starts = start + np.append(0, (lengths + gap).cumsum()[:-1])
    return np.column_stack([starts, lengths]).tolist()  # type: ignore[no-any-return]


def pixels_of(viewport: Viewport, size: tuple[int, int]) -> Rect:
    """Neighbours meet without a gap, since edges are rounded alike."""
    (x, y, width, height), (columns, rows) = viewport, size
    left, top = min(round(x * columns), columns - 1), min(round(y * rows), rows - 1)
    right, bottom = round((x + width) * columns), round((y + height) * rows)
    return left, top, max(1, right - left), max(1, bottom - top)


def letterbox(rect: Rect, resolution: tuple[int, ...], *, whole: bool) -> tuple[Rect, float]:
    """The largest picture of a resolution in the middle of a rectangle, and its scale."""
    left, top, columns, rows = rect
    scale = min(columns / resolution[0], rows / resolution[1])
    scale = scale // 1 if whole and scale >= 1 else scale
    width, height = (max(1, round(side * scale)) for side in resolution)
    return (left + (columns - width) // 2, top + (rows - height) // 2, width, height), scale
