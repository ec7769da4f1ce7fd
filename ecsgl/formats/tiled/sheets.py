"""Tile layers as `TileMap`s, with the tiles of their tilesets packed into sheets."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.material.texture import Texture
from ecsgl.components.two_d.tile_grid import TileGrid
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.components.two_d.tiles import Tile
from ecsgl.formats.tiled.records import Pixels
from ecsgl.formats.tiled.tilesets import FLIPS, NUMBER, Tileset
from ecsgl.maths.vectors import Vec2

Source = tuple[Tileset, int]  # A tile, by its number there.
_PLAIN = Tile()


class TileSheet(NamedTuple):
    texture: Texture
    indices: dict[Source, int]
    tiles: dict[int, Tile]


class Sheets:
    """A layer whose tiles just fill their cells has a map for each tileset. Any other has one for
    all, since its tiles may overlap."""

    def __init__(self, grid: TileGrid, source_of: Callable[[int], Source], filter: str) -> None:
        self._grid, self._source_of, self._filter = grid, source_of, filter
        self._sheet = cache(self._make_sheet)

    def tile_maps(self, cells: NDArray[np.uint32]) -> list[TileMap]:
        grid, filled = self._grid, cells & NUMBER > 0
        kinds, which = np.unique(cells[filled], return_inverse=True)
        sources = [self._source_of(kind & NUMBER) for kind in kinds.tolist()]
        flips, turns = FLIPS[kinds >> 29], np.zeros(len(kinds), int)
        if grid.kind == "hexagonal":  # There, two of the flags turn a tile clockwise.
            flips, turns = (
                flips & 3,
                -60 * (flips >> 2).astype(int) - 120 * (kinds >> 28 & 1).astype(int),
            )
        by_number = sorted(zip((kinds & NUMBER).tolist(), range(len(kinds)), strict=True))
        tilesets = tuple(dict.fromkeys(sources[place][0] for _, place in by_number))
        regular = grid.kind == "orthogonal" and all(map(self._fills_its_cell, sources))
        regular &= grid.size[0] == grid.size[1] or not (flips & 4).any()
        maps = []
        for group in [(one,) for one in tilesets] if regular or not tilesets else [tilesets]:
            texture, places, tiles = self._sheet(group, regular)
            own, tiles = np.array([places.get(source, -1) for source in sources]), dict(tiles)
            for place in turns.nonzero()[0].tolist():
                tiles[len(tiles)] = replace(tiles[own[place]], rotation=turns[place])
                own[place] = len(tiles) - 1
            indices, flipped = np.full(cells.shape, -1, np.int32), np.zeros(cells.shape, np.uint8)
            indices[filled], flipped[filled] = own[which], (flips * (own >= 0))[which]
            options = {"flips": flipped, "tiles": tiles, "grid": None if regular else grid}
            maps.append(TileMap(indices, texture, grid.size, **options))  # type: ignore[arg-type]
        return maps

    def _fills_its_cell(self, source: Source) -> bool:
        tileset, tile = source
        shown = {tile, *(frame for frame, _ in tileset.data(tile).frames)}
        return {tileset.size(one) for one in shown} == {self._grid.size} and not any(tileset.offset)

    def _make_sheet(self, tilesets: tuple[Tileset, ...], regular: bool) -> TileSheet:
        sources = [(tileset, tile) for tileset in tilesets for tile in tileset.images]
        sources = [(own, n) for own, n in sources if not regular or own.size(n) == self._grid.size]
        images = [tileset.pixels(tile) for tileset, tile in sources]
        pixels, regions = packed(images, tilesets[0].width if len(tilesets) == 1 else 0)
        indices, tiles = {source: index for index, source in enumerate(sources)}, {}
        for index, (tileset, tile) in enumerate(sources):
            data, cell = tileset.data(tile), Vec2(*self._grid.size)
            for frame, _ in data.frames:
                tileset.pixels(frame)
            if data.frames:
                own = [(indices.get((tileset, n), index), seconds) for n, seconds in data.frames]
                data = replace(data, frames=tuple(own))
            if not regular:
                size = tileset.fitted(tile, cell) if tileset.fills_cell else None
                offset = tileset.offset
                if size:
                    offset = offset * size / tileset.size(tile) + (cell - size) / 2
                data = replace(data, region=regions[index], size=size, offset=offset)
            if data != _PLAIN:
                tiles[index] = data
        return TileSheet(Texture(pixels, filter=self._filter), indices, tiles)


def packed(images: Sequence[Pixels], width: int = 0) -> tuple[Pixels, list[tuple[int, ...]]]:
    """Images in rows, tallest first, and their regions. Equal ones form a grid, in order."""
    widest = max(image.shape[1] for image in images)
    tallest = max(image.shape[0] for image in images)
    share = sum(image.shape[0] * image.shape[1] for image in images) / (widest * tallest)
    width = width or widest * math.ceil(math.sqrt(share))
    regions: list[tuple[int, ...]] = [()] * len(images)
    x = y = bottom = 0
    for place in sorted(range(len(images)), key=lambda place: -len(images[place])):
        rows, columns = images[place].shape[:2]
        x, y = (0, bottom) if x + columns > width else (x, y)
        regions[place], x, bottom = (x, y, columns, rows), x + columns, max(bottom, y + rows)
    sheet = np.zeros((bottom, width, 4), np.uint8)
    for image, (x, y, columns, rows) in zip(images, regions, strict=True):
        sheet[y : y + rows, x : x + columns] = image
    return sheet, regions
