"""Layout: a node's size from its content, and then its children's places from its size.

Every stack is a grid, of one column, of one row, or of `columns`. Sizes are even numbers, so that
the edges of what is centred lie between pixels.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate

from ecsgl import Circle, Hud, Rectangle, Sprite, Text
from ecsgl.plugins.widgets.components import Stack, Widget
from ecsgl.plugins.widgets.looks import bar_room, content_size
from ecsgl.plugins.widgets.node import Pair, WidgetNode

SHAPES = (Text, Sprite, Rectangle, Circle)  # What a stack places, besides widgets.
_SHARES = {"start": 0, "center": 0.5, "stretch": 0.5, "end": 1}


def measure(node: WidgetNode, tallest: Pair) -> None:
    """After its children. An outermost stack on the HUD scrolls if it would pass `tallest`."""
    item, node.offset, node.anchor = node.item, (0, 0), (0.5, 0.5)
    if isinstance(item, Widget):
        width, height = _measure_stack(node) if isinstance(item, Stack) else content_size(node)
        own = [item.size.x or _even_up(width), item.size.y or _even_up(height)]
        if isinstance(item, Stack):
            if isinstance(node.space, Hud) and node.axis and not (node.stack or item.size.y):
                own[1] = min(own[1], tallest[node.space.window])
            if own[node.axis] < (width, height)[node.axis] and not item.size[1 - node.axis]:
                own[1 - node.axis] += _even_up(max(bar_room(node) - node.spacing[1], 0))
        node.natural, node.anchor = (own[0], own[1]), item.anchor
    elif isinstance(item, Text):
        usual = node.space.anchor if isinstance(node.space, Hud) else (0.5, 0.5)
        node.natural, node.anchor, node.offset = item.extent, item.anchor or usual, item.offset
    elif isinstance(item, Sprite):
        node.natural, node.anchor = item.extent, item.anchor
    else:
        node.natural = item.size if isinstance(item, Rectangle) else (2 * item.radius,) * 2


def arrange(node: WidgetNode) -> Iterator[tuple[WidgetNode, Pair, Pair]]:
    """A stack's children, each with its size and its top left corner, before it scrolls."""
    stack, (gap, padding), axis = node.item, node.spacing, node.axis
    room = [side - 2 * padding for side in node.size]
    spare = [own - _length(sizes, gap) for own, sizes in zip(room, node.tracks, strict=True)]
    node.excess = max(-spare[axis], 0)
    if node.excess:
        spare[1 - axis] -= _even_up(max(bar_room(node) - padding, 0))
    if axis:
        spare[1] = 0  # Rows keep their heights.
    else:
        spare[0] = max(spare[0], 0)
    left, _, _, top = node.box
    columns = _tracks(node.tracks[0], spare[0], padding, gap, _growing(node) * (spare[0] > 0))
    rows = _tracks(node.tracks[1], spare[1], padding, gap, [])
    share = _SHARES[stack.align]
    for place, child in enumerate(node.children):
        row, column = divmod(place, len(columns))
        (x, width), (y, height), item = columns[column], rows[row], child.item
        w, h = child.natural or (0, 0)
        if stack.align == "stretch" and isinstance(item, Widget):
            w, h = item.size.x or width, h if item.size.y or not isinstance(item, Stack) else height
        down = share if not axis else 0.5
        yield (
            child,
            (w, h),
            (left + x + round((width - w) * share), top - y - round((height - h) * down)),
        )


def _measure_stack(node: WidgetNode) -> Pair:
    sizes, (gap, padding) = [child.natural or (0, 0) for child in node.children], node.spacing
    count = node.item.columns or (1 if node.axis else len(sizes) or 1)
    widths = [max(size[0] for size in sizes[at::count]) for at in range(min(count, len(sizes)))]
    heights = [
        max(size[1] for size in sizes[at : at + count]) for at in range(0, len(sizes), count)
    ]
    node.tracks = list(map(_even_up, widths)), list(map(_even_up, heights))
    return _length(node.tracks[0], gap) + 2 * padding, _length(node.tracks[1], gap) + 2 * padding


def _growing(node: WidgetNode) -> list[int]:
    """The columns that hold a widget with no width of its own. An icon beside one stays put."""
    count, items = len(node.tracks[0]), enumerate(child.item for child in node.children)
    return sorted(
        {at % count for at, item in items if isinstance(item, Widget) and not item.size.x}
    )


def _tracks(
    sizes: list[float], spare: float, start: float, gap: float, growing: list[int]
) -> list[Pair]:
    """Where each column or row starts, and its size. What is spare goes to `growing`, or to all."""
    spare, sizes, count = round(spare), sizes.copy(), len(growing or sizes)
    for turn, at in enumerate((growing or range(count)) if spare else ()):
        sizes[at] = max(sizes[at] + spare * (turn + 1) // count - spare * turn // count, 0)
    return list(zip(accumulate((size + gap for size in sizes), initial=start), sizes, strict=False))


def _length(sizes: list[float], gap: float) -> float:
    return sum(sizes) + gap * max(len(sizes) - 1, 0)


def _even_up(length: float) -> float:
    return 2 * math.ceil(length / 2)
