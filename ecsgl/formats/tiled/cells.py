"""The numbers in a map's tile layers, in every encoding, whole or in chunks."""

from __future__ import annotations

import base64
import zlib
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_CELLS = 4096 * 4096
MAX_CELLS_IN_ALL = 16 * MAX_CELLS  # Packed, a layer of any size may take a few bytes.
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


class Area(NamedTuple):
    """A rectangle of cells."""

    column: int
    row: int
    columns: int
    rows: int

    @classmethod
    def of(cls, element: Element) -> Area:
        """That of a map or a chunk."""
        columns, rows = (side(element, name) for name in ("width", "height"))
        return cls(int(element.get("x", 0)), int(element.get("y", 0)), columns, rows)

    @property
    def cells(self) -> int:
        return self.columns * self.rows


def side(element: Element, name: str) -> int:
    return checks.whole(1)(f"Its {element.tag}'s {name}", int(element.get(name, 0)))


def map_area(root: Element) -> Area:
    """An infinite map ends where its chunks do. Nothing is unpacked before it is found to fit."""
    chunks = [Area.of(chunk) for chunk in root.iter("chunk")]
    area = _around(chunks) if chunks else Area.of(root)
    if area.cells > MAX_CELLS:
        raise BadValueError(f"It has {area.cells:,} cells; the limit is {MAX_CELLS:,}.")
    layers = len(root.findall(".//layer"))
    if (cells := max(layers * area.cells, sum(one.cells for one in chunks))) > MAX_CELLS_IN_ALL:
        raise BadValueError(
            f"Its layers have {cells:,} cells in all; the limit is {MAX_CELLS_IN_ALL:,}."
        )
    return area


def read_cells(layer: Element, area: Area) -> NDArray[np.uint32]:
    """(rows, columns) of the map's area: each a tile's number with its flags, or 0."""
    cells, name = np.zeros((area.rows, area.columns), np.uint32), layer.get("name", "")
    for data in layer.findall("data"):
        blocks = [(chunk, Area.of(chunk)) for chunk in data.findall("chunk")]
        if not blocks and (len(data) or (data.text or "").strip()):
            blocks = [(data, area)]
        for block, own in blocks:
            try:
                numbers = _decode(block, data.get("encoding"), data.get("compression"), own.cells)
            except (ValueError, OverflowError, zlib.error) as error:
                raise BadValueError(f"The cells of layer {name!r} are damaged: {error}.") from None
            if len(numbers) != own.cells:
                raise BadValueError(
                    f"Layer {name!r} does not hold {own.columns} by {own.rows} cells."
                )
            corner = cells[own.row - area.row :, own.column - area.column :]
            corner[: own.rows, : own.columns] = numbers.reshape(own.rows, own.columns)
    return cells


def _around(areas: list[Area]) -> Area:
    left, top = min(one.column for one in areas), min(one.row for one in areas)
    right = max(one.column + one.columns for one in areas)
    bottom = max(one.row + one.rows for one in areas)
    return Area(left, top, right - left, bottom - top)


def _decode(
    block: Element, encoding: str | None, compression: str | None, expected: int
) -> NDArray[np.uint32]:
    """At most one more than expected is unpacked."""
    if not encoding:
        return np.array([tile.get("gid", "0") for tile in block], np.uint32)
    if encoding == "csv":
        return np.array((block.text or "").replace(",", " ").split(), np.uint32)
    data, most = base64.b64decode(block.text or ""), 4 * (expected + 1)
    if compression == "zstd":
        data = require("zstandard", "tiled").ZstdDecompressor().stream_reader(data).read(most)
    elif compression:
        data = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data, most)
    return np.frombuffer(data, "<u4", len(data) // 4)
