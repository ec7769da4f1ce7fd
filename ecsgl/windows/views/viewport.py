"""A view's place in its window: as fractions, and as pixels."""

from typing import Any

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
