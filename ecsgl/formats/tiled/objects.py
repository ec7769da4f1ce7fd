"""A map's objects: as data, and for tiles and texts, as the components that draw them."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ecsgl.components.material.texture import Texture
from ecsgl.components.spatial.hierarchy import Hidden, Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.two_d.anchors import NAMED
from ecsgl.components.two_d.sprite import Flipbook, Sprite
from ecsgl.components.two_d.text import Text
from ecsgl.components.two_d.tiles import TileShape
from ecsgl.formats.companions import warn
from ecsgl.formats.tiled.documents import number, pair
from ecsgl.formats.tiled.library import Library, Numbering
from ecsgl.formats.tiled.outlines import outline, shape_of
from ecsgl.formats.tiled.properties import class_of, parse_color
from ecsgl.formats.tiled.records import TiledObject, TiledTile
from ecsgl.formats.tiled.sheets import packed
from ecsgl.formats.tiled.tilesets import FLIPS, NUMBER, Tileset
from ecsgl.imaging.colors import BLACK, WHITE
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec2

_ANCHORS = {name.replace("_", ""): point for name, point in NAMED.items()}
_SHARES = {"center": 0.5, "right": 1.0, "bottom": 1.0}
_STYLES = ("bold", "italic", "underline", "strikeout")
_MOST_FRAMES = 256


class Item(NamedTuple):
    data: TiledObject
    components: tuple[Any, ...]  # Empty, unless it is drawn.


class ObjectReader:
    def __init__(
        self, file: Path, library: Library, numbering: Numbering, axes: Floats, filter: str
    ) -> None:
        """An object's coordinates, times `axes`, are a way in the level's space."""
        self._file, self._library, self._numbering = file, library, numbering
        self._axes, self._filter, self._film = axes, filter, cache(self._make_film)

    def read(self, element: Element, layer: str, origin: Vec2, *, visible: bool) -> Item:
        element, numbering = self._with_template(element)
        points, shape, classes = (
            outline(element) @ self._axes,
            shape_of(element),
            self._library.classes,
        )
        data = TiledObject(
            element.get("name", ""),
            class_of(element),
            layer,
            int(element.get("id", 0)),
            shape,
            tuple(origin + pair(element, "x", "y") @ self._axes),  # type: ignore[arg-type]
            pair(element, "width", "height"),
            0.0 - number(element, "rotation"),
            tuple((x, y + 0.0) for x, y in points.tolist()) if shape[:4] == "poly" else (),
            None,
            classes.own(element),
            visible and element.get("visible") != "0",
        )
        drawn: tuple[Any, ...] = ()
        color = WHITE
        if shape == "tile":
            data, drawn = self._with_tile(data, int(element.attrib["gid"]), numbering)
        elif (text := element.find("text")) is not None:
            data, drawn = replace(data, text=text.text or ""), (self._text(text, data),)
            color = parse_color(text.get("color")) or BLACK
        else:
            data = replace(data, shapes=(TileShape(points.tolist(), shape),))
        data = replace(data, properties=classes.defaults(data.type) | data.properties)
        if not drawn:
            return Item(data, ())
        if (color := (*color[:3], color.a * number(element, "opacity", 1))) != (1, 1, 1, 1):  # type: ignore[assignment]
            drawn += (Tint(color),)
        drawn += (Hidden(),) * (element.get("visible") == "0")
        return Item(data, (Transform(data.position, (0, 0, data.rotation)), *drawn, data))

    def _with_template(self, element: Element) -> tuple[Element, Numbering]:
        """What an object does not say itself is as in its template."""
        if "template" not in element.attrib:
            return element, self._numbering
        base, numbering = self._library.template(self._file.parent / element.attrib["template"])
        merged = Element("object", base.attrib | element.attrib)
        merged.set("type", class_of(element) or class_of(base))
        # The first shape counts, and the last value of a property.
        merged.extend([one for own in (element, base) for one in own if one.tag != "properties"])
        merged.extend([*base.findall("properties"), *element.findall("properties")])
        return merged, self._numbering if "gid" in element.attrib else numbering

    def _with_tile(
        self, data: TiledObject, cell: int, numbering: Numbering
    ) -> tuple[TiledObject, tuple[Any, ...]]:
        tileset, tile = numbering.source_of(cell & NUMBER)
        own, whole, flips = tileset.data(tile), Vec2(*tileset.size(tile)), int(FLIPS[cell >> 29])
        usual = "bottom" if self._axes[0, 1] else "bottomleft"  # Isometric maps have the first.
        name = tileset.anchor if tileset.anchor in _ANCHORS else usual
        room = Vec2(data.size[0] or whole.x, data.size[1] or whole.y)
        size = tileset.fitted(tile, room)
        anchor = (_ANCHORS[name] * room - (room - size) / 2) / size - tileset.offset / whole
        texture, sheet, *book = self._film(tileset, tile, bool(flips & 4))
        flip_x, flip_y = bool(flips & 1), bool(flips & 2)
        sprite = Sprite(texture, size, anchor=anchor, flip_x=flip_x, flip_y=flip_y, sheet=sheet)
        scale = size / whole * (1 - 2 * flip_x, 1 - 2 * flip_y)
        centre = (NAMED["center"] - anchor) * size
        return replace(
            data,
            type=data.type or own.type,
            size=(room.x, room.y),
            tile=TiledTile(tileset.pixels(tile), flips, name),
            properties={**own.properties, **data.properties},
            shapes=tuple(
                replace(one, points=tuple(centre + point * scale for point in one.points))
                for one in own.shapes
            ),
        ), (sprite, *book)

    def _make_film(self, tileset: Tileset, tile: int, transposed: bool) -> tuple[Any, ...]:
        """A texture, its columns and rows, and a `Flipbook` if it moves. Long frames repeat."""
        from PIL import Image

        frames = tileset.data(tile).frames or ((tile, 1),)
        ends = np.cumsum([max(1, round(seconds * 1000)) for _, seconds in frames])
        count = min(int(ends[-1]) // math.gcd(*ends.tolist()), max(_MOST_FRAMES, len(frames)))
        shown = ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count).tolist()
        size: Any = tileset.size(tile)
        images = [Image.fromarray(tileset.pixels(number)) for number, _ in frames]
        arrays = [np.asarray(image.resize(size, Image.Resampling.NEAREST)) for image in images]
        arrays = [array.swapaxes(0, 1) for array in arrays] if transposed else arrays
        pixels, regions = packed([arrays[place] for place in shown])
        sheet = np.floor_divide(pixels.shape[1::-1], regions[0][2:]).tolist()
        books = [Flipbook(count=count, fps=1000 * count / ends[-1])] * (count > 1)
        return Texture(pixels, filter=self._filter), sheet, *books

    def _text(self, text: Element, data: TiledObject) -> Text:
        lost = [name for name in _STYLES if text.get(name) == "1"]
        if (family := text.get("fontfamily", "sans-serif")) != "sans-serif":
            lost.append(f"in {family}")
        if lost:
            warn(self._file, f"its text {data.id} is in the default font, not {' or '.join(lost)}.")
        x, y = (_SHARES.get(text.get(name, ""), 0.0) for name in ("halign", "valign"))
        (width, height), align = data.size, ("left", "center", "right")[round(2 * x)]
        return Text(
            text.text or "",
            number(text, "pixelsize", 16),
            width=(text.get("wrap") == "1" and width) or None,
            align=align,
            anchor=(x, 1 - y),
            offset=(x * width, -y * height),
        )
