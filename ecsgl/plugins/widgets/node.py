"""A node: what layout knows of a widget, or of another child of a stack."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ecsgl import Hud, Label
from ecsgl.plugins.widgets.components import Stack, Theme

Pair = tuple[float, ...]  # x and y.
Box = tuple[float, float, float, float]  # Left, bottom, right and top.


@dataclass(eq=False, slots=True)
class WidgetNode:
    entity: int
    item: Any  # Its widget, or else its text, sprite or shape.
    theme: Theme
    stack: WidgetNode | None = None  # The one that places it.
    order: int = 0  # In that: its entity's number, from before any restore gave it another.
    handle: object = None  # Its `StackPlace`, by which it is known after that.
    depth: int = 0  # How many stacks it is in.
    space: Hud | Label | None = None
    disabled: bool = False  # Itself, or by an ancestor.
    hidden: bool = False  # Itself.
    # From measuring. Its top left corner is the anchor's share of its size from its entity.
    natural: Pair | None = None
    anchor: Pair = (0.5, 0.5)
    offset: Pair = (0, 0)
    # From arranging.
    size: Pair = (0, 0)
    placed: tuple[float, ...] = ()  # Before its stack scrolls.
    painted: float | None = None  # Its scroll when it was last painted, or 0 if it has none.
    # A stack's.
    settings: object = None  # What it was measured with.
    children: list[WidgetNode] = field(default_factory=list)
    members: Any = ()  # Their entities, as an array.
    tracks: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))
    excess: float = 0  # How much longer its content is than it.
    # A text field's.
    caret: int = sys.maxsize
    mark: int = sys.maxsize  # The other end of the selection.
    shift: float = 0  # How far its text has moved left.

    @property
    def box(self) -> Box:
        """In its entity's own space."""
        (width, height), (x, y) = self.size, self.offset
        left, bottom = x - self.anchor[0] * width, y - self.anchor[1] * height
        return left, bottom, left + width, bottom + height

    @property
    def centre(self) -> Pair:
        left, bottom, right, top = self.box
        return (left + right) / 2, (bottom + top) / 2

    @property
    def root(self) -> WidgetNode:
        return self.stack.root if self.stack else self

    @property
    def path(self) -> tuple[int, ...]:
        """It sorts nodes in the order of their layout."""
        return (*self.stack.path, self.order) if self.stack else (self.entity,)

    @property
    def has_panel(self) -> bool:
        item = self.item
        return isinstance(item, Stack) and (not self.stack if item.panel is None else item.panel)

    @property
    def spacing(self) -> Pair:
        """A stack's gap and padding."""
        stack, theme = self.item, self.theme
        padding = theme.padding * self.has_panel if stack.padding is None else stack.padding
        return theme.gap if stack.gap is None else stack.gap, padding

    @property
    def axis(self) -> int:
        """The one that a stack scrolls along."""
        return int(self.item.direction == "column" or self.item.columns is not None)

    @property
    def scroll(self) -> float:
        return float(min(self.item.scroll, self.excess))

    @property
    def scrolled_by(self) -> Pair:
        """How far a stack has moved its children."""
        return (0, self.scroll) if self.axis else (-self.scroll, 0)

    def along(self, at: Pair) -> float:
        """From a stack's centre, the way that it scrolls."""
        return self.centre[1] - at[1] if self.axis else at[0] - self.centre[0]

    def scroll_into_view(self) -> None:
        """Scroll each stack that it is in, as little as shows it with some room around it."""
        node, (x, y) = self, self.centre
        while stack := node.stack:
            (right, up), axis = stack.scrolled_by, stack.axis
            x, y = x + node.placed[0] + right, y + node.placed[1] + up
            if stack.excess:
                along = stack.along((x, y))
                slack = max((stack.size[axis] - self.size[axis]) / 2 - stack.theme.padding, 0)
                wanted = stack.scroll + along - min(max(along, -slack), slack)
                wanted = min(max(round(wanted), 0), stack.excess)
                moved, stack.item.scroll = wanted - stack.scroll, wanted
                x, y = (x, y + moved) if axis else (x - moved, y)
            node = stack


def scrollers(node: WidgetNode | None) -> Iterator[WidgetNode]:
    """Of it and the stacks that it is in, those that scroll."""
    while node:
        if node.excess:
            yield node
        node = node.stack
