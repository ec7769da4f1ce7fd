"""The tilesets of a Tiled map, as pixels. Images are read when they are first needed."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError
from ecsgl.formats.tiled.records import Pixels
from ecsgl.imaging.image_files import read_image


class Tileset:
    """One image cut into tiles, or a collection of images. `parsed` is from pytiled-parser."""

    def __init__(self, parsed: Any, folder: Path, cell: tuple[int, int]) -> None:
        self._parsed, self._folder, self._cell = parsed, folder, cell
        self.name: str = parsed.name
        self.anchor: str = (
            "bottomleft" if parsed.alignment in (None, "unspecified") else parsed.alignment
        )

    def tile(self, number: int) -> Pixels:
        if number not in self._tiles:
            raise BadValueError(
                f"It uses tile {number} of tileset {self.name!r}, which has no such tile."
            )
        return self._tiles[number]

    def places(self, numbers: NDArray[Any]) -> NDArray[np.int32]:
        """Where these tiles are in the sheet, counted along its rows."""
        if any(self._parsed.tile_offset or ()):
            raise BadValueError(
                f"A tile layer uses tileset {self.name!r}, whose drawing offset is not supported. "
                "Give the layer that offset instead."
            )
        for number in np.unique(numbers).tolist():
            size = self.tile(number).shape[1::-1]
            if size != self._cell:
                raise BadValueError(
                    f"A tile layer uses a tile of size {size} from tileset {self.name!r}, but the "
                    f"map's tiles are {self._cell}. Place tiles of other sizes as objects."
                )
        return np.searchsorted(self._packed, numbers).astype(np.int32)

    @cached_property
    def sheet(self) -> Pixels:
        """The tiles that fit the map's cells, with nothing between them."""
        (width, height), count = self._cell, len(self._packed)
        columns = self._cut.shape[1] if self._parsed.image else math.ceil(math.sqrt(count))
        sheet = np.zeros((math.ceil(count / columns) * height, columns * width, 4), np.uint8)
        for place, number in enumerate(self._packed):
            y, x = place // columns * height, place % columns * width
            sheet[y : y + height, x : x + width] = self._tiles[number]
        return sheet

    @cached_property
    def _packed(self) -> list[int]:
        return sorted(n for n, tile in self._tiles.items() if tile.shape[1::-1] == self._cell)

    @cached_property
    def _tiles(self) -> dict[int, Pixels]:
        if self._parsed.image:
            return dict(enumerate(tile for row in self._cut for tile in row))
        tiles = [tile for tile in (self._parsed.tiles or {}).values() if tile.image]
        images = {path: self._read(path) for path in {tile.image for tile in tiles}}
        return {
            t.id: images[t.image][t.y :, t.x :][: t.height or None, : t.width or None]
            for t in tiles
        }

    @cached_property
    def _cut(self) -> Pixels:
        """The image as rows and columns of tiles."""
        parsed = self._parsed
        width, height, gap = parsed.tile_width, parsed.tile_height, parsed.spacing
        image = self._read(parsed.image)[parsed.margin :, parsed.margin :]
        if not (0 < height <= image.shape[0] and 0 < width <= image.shape[1]):
            raise BadValueError(f"{parsed.image} holds no tile of size {(width, height)}.")
        windows = np.lib.stride_tricks.sliding_window_view(image, (height, width, 4))
        return windows[:: height + gap, :: width + gap, 0]

    def _read(self, path: Path) -> Pixels:
        return read_rgba(self._folder / path, self._parsed.transparent_color)


def read_rgba(path: Path, clear: Any) -> Pixels:
    """`clear` is the colour that stands for transparency, if any does."""
    from PIL import Image

    pixels = read_image(path)
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    rgba = np.array(Image.fromarray(pixels).convert("RGBA"))
    if clear:
        rgba[(rgba[..., :3] == clear[:3]).all(axis=-1)] = 0
    return rgba
