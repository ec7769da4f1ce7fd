"""Atlas packing: rectangles on the shelves of square pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    x: int
    y: int
    page: int


@dataclass(eq=False, repr=False)
class _Shelf:
    page: int
    y: int
    height: int
    filled: int = 0


class Packer:
    """Fills shelves from left to right. Nothing is taken out: its owner packs afresh instead."""

    def __init__(self, side: int, pages: int = 1) -> None:
        self.side, self.pages = side, pages
        self._shelves: dict[int, _Shelf] = {}  # The one that is being filled, for each height.
        self._page = self._y = 0

    def place(self, width: int, height: int) -> Place | None:
        step = 1 << max(0, height.bit_length() - 4)  # Heights within an eighth share a shelf.
        rounded = -(-height // step) * step
        shelf = self._shelves.get(rounded)
        if shelf is None or shelf.filled + width > self.side:
            page, y = (
                (self._page, self._y) if self._y + rounded <= self.side else (self._page + 1, 0)
            )
            if page == self.pages or max(width, rounded) > self.side:
                return None
            shelf = self._shelves[rounded] = _Shelf(page, y, rounded)
            self._page, self._y = page, y + rounded
        shelf.filled += width
        return Place(shelf.filled - width, shelf.y, shelf.page)


def pack(sizes: Sequence[tuple[int, int]], least: int, most: int) -> tuple[Packer, list[Place]]:
    """Pack with room to spare, on one page as small as will do, or else on pages of side `most`."""
    area = 1.5 * sum(width * height for width, height in sizes)
    side = least
    while side < most and side**2 < area:
        side *= 2
    pages = int(area // side**2) + 1
    order = sorted(range(len(sizes)), key=lambda i: -sizes[i][1])
    while True:
        packer = Packer(side, pages)
        places = {i: place for i in order if (place := packer.place(*sizes[i]))}
        if len(places) == len(sizes):
            return packer, [places[i] for i in range(len(sizes))]
        side, pages = (side * 2, 1) if side < most else (side, pages + 1)
