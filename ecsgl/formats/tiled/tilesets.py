"""Tilesets: each tile's pixels, and what else is known of it."""

from __future__ import annotations

import base64
import io
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ecsgl.components.two_d.tiles import Tile, TileShape
from ecsgl.core.errors import BadValueError
from ecsgl.formats.tiled.documents import number, pair
from ecsgl.formats.tiled.outlines import placed_outline, shape_of
from ecsgl.formats.tiled.properties import CustomClasses, class_of, parse_color
from ecsgl.formats.tiled.records import Pixels
from ecsgl.imaging.image_files import read_image
from ecsgl.maths.vectors import Vec2

NUMBER = 0x0FFFFFFF  # The bits of a cell below its flags.
FLIPS = np.array([0, 4, 2, 6, 1, 5, 3, 7], np.uint8)  # By a cell's top three bits.
_PLAIN = Tile()


class Tileset:
    """Its images are read when a tile is first used."""

    def __init__(self, element: Element, folder: Path, classes: CustomClasses) -> None:
        self._element, self._folder, self._classes = element, folder, classes
        self.name, self.properties = element.get("name", ""), classes.all(element)
        self.anchor = element.get("objectalignment", "unspecified")
        self.fills_cell = element.get("tilerendersize") == "grid"
        self.keeps_aspect = element.get("fillmode") == "preserve-aspect-fit"
        offsets = [pair(one, "x", "y") for one in element.findall("tileoffset")]
        self.offset = Vec2(*next(iter(offsets), (0, 0))) * (1, -1)
        self._entries = {int(tile.attrib["id"]): tile for tile in element.findall("tile")}
        self._data: dict[int, Tile] = {}

    def pixels(self, tile: int) -> Pixels:
        if tile not in self.images:
            raise BadValueError(
                f"It uses tile {tile} of tileset {self.name!r}, which has no such tile."
            )
        return self.images[tile]

    def size(self, tile: int) -> tuple[int, ...]:
        return self.pixels(tile).shape[1::-1]

    def fitted(self, tile: int, room: Vec2) -> Vec2:
        """The size at which a tile is drawn in some room."""
        own = Vec2(*self.size(tile))
        return own * min(room / own) if self.keeps_aspect else room

    def data(self, tile: int) -> Tile:
        """Its frames have the numbers of this tileset."""
        if (entry := self._entries.get(tile)) is None:
            return _PLAIN
        if tile not in self._data:
            frames = [
                (int(one.attrib["tileid"]), number(one, "duration") / 1000)
                for one in entry.findall("animation/frame")
            ]
            centre = np.divide(self.size(tile), 2)
            shapes = tuple(self._shape(one, centre) for one in entry.findall("objectgroup/object"))
            if last := next((one for one in frames if one[1] <= 0), None):
                # Tiled stays on a frame that has no duration.
                frames = [*frames[: frames.index(last)], (last[0], 1e9)]
            self._data[tile] = Tile(class_of(entry), self._classes.all(entry), shapes, (*frames,))
        return self._data[tile]

    @property
    def width(self) -> int:
        """Of its image, less all between the tiles; 0 for a collection of images."""
        return 0 if self._cut is None else self._cut.shape[1] * self._cut.shape[3]

    @cached_property
    def images(self) -> dict[int, Pixels]:
        if self._cut is not None:
            return dict(enumerate(tile for row in self._cut for tile in row))
        images, read = {}, dict[object, Pixels]()
        for tile, entry in sorted(self._entries.items()):
            for image in entry.findall("image"):
                if (key := image.get("source") or image) not in read:
                    read[key] = read_rgba(image, self._folder)
                x, y, w, h = (int(number(entry, name)) for name in ("x", "y", "width", "height"))
                images[tile] = read[key][y:, x:][: h or None, : w or None]
        return images

    @cached_property
    def _cut(self) -> Pixels | None:
        """The image as rows and columns of tiles."""
        if (source := self._element.find("image")) is None:
            return None
        names = "tilewidth", "tileheight", "spacing", "margin"
        width, height, gap, margin = (int(number(self._element, name)) for name in names)
        image = read_rgba(source, self._folder)[margin:, margin:]
        if not (0 < height <= image.shape[0] and 0 < width <= image.shape[1]):
            raise BadValueError(f"{source.get('source')} holds no tile of size {(width, height)}.")
        windows = np.lib.stride_tricks.sliding_window_view(image, (height, width, 4))
        return windows[:: height + gap, :: width + gap, 0]

    def _shape(self, element: Element, centre: np.ndarray) -> TileShape:
        kind, points = shape_of(element), (placed_outline(element) - centre) * (1, -1)
        names = element.get("name", ""), class_of(element)
        kind = "rectangle" if kind in ("tile", "text") else kind
        return TileShape(points.tolist(), kind, *names, self._classes.all(element))


def read_rgba(image: Element, folder: Path) -> Pixels:
    """The file that an <image> names or holds. Its key colour, if it has one, is made clear."""
    from PIL import Image

    if data := image.findtext("data"):
        rgba = np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGBA"))
    else:
        pixels = read_image(folder / image.attrib["source"])
        pixels = (pixels >> 8).astype(np.uint8) if pixels.dtype == np.uint16 else pixels
        rgba = np.array(Image.fromarray(pixels).convert("RGBA"))
    if clear := parse_color(image.get("trans")):
        rgba[(rgba[..., :3] == np.round(np.multiply(clear[:3], 255))).all(axis=-1)] = 0
    return rgba
