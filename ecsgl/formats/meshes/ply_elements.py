"""The tables in a PLY file, whatever they mean.

Text is turned into doubles, and then read like a binary file all of whose types are double.
"""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.content import numbers, quote
from ecsgl.maths.rows import ranges

_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {  # These letters mean the same to numpy and to struct.
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
# A binary body may begin with a line feed, so the header ends the way that its first line does.
_START = re.compile(rb"\s*+ply[ \t]*+(\r*\n|\r)", re.IGNORECASE)
_END = rb"[\r\n][ \t]*+end_header[ \t]*+(?:%s|\r?\n|\Z)"


class PlyProperty(NamedTuple):
    type: str
    size_type: str | None  # Only lists have one.


@dataclass
class Element:
    """A table. A list's rows lie end to end in `columns`, and their lengths are in `sizes`."""

    name: str
    count: int
    properties: dict[str, PlyProperty] = field(default_factory=dict)
    columns: dict[str, Array] = field(default_factory=dict)
    sizes: dict[str, Array] = field(default_factory=dict)


def read_elements(data: bytes) -> dict[str, Element]:
    """The elements that have rows, by name. Nothing is allocated for rows that are not there."""
    if not (start := _START.match(data)):
        raise BadValueError(f"It begins with {quote(data[:20])}, not with the line 'ply'.")
    if not (end := re.search(_END % start[1], data, re.IGNORECASE)):
        raise BadValueError("It is cut short: the header has no line 'end_header'.")
    order, elements = _header(data[: end.start()])
    rest = data[end.end() :]
    body = _Body(rest if order else numbers(rest.rstrip(b"\0\x1a")).tobytes(), order)
    elements = [element for element in elements if element.count and element.properties]
    for element in elements:
        body.read(element)
    body.finish()
    return {element.name: element for element in elements}


def texture_names(data: bytes) -> list[bytes]:
    """The images that comments in the header name."""
    header = re.split(rb"end_header", data, maxsplit=1, flags=re.IGNORECASE)[0]
    return re.findall(rb"[\r\n][ \t]*+comment[ \t]++texturefile[ \t]++([^\r\n]+)", header, re.I)


def _header(text: bytes) -> tuple[str | None, list[Element]]:
    encoding, elements = None, list[Element]()
    for number, line in enumerate(text.splitlines(), 1):
        match line.decode(errors="replace").lower().split():
            case ["format", name, *_] if name in _ORDERS:
                encoding = name
            case ["element", name, count] if count.isdecimal() and len(count) < 40:
                if any(name == element.name for element in elements):
                    raise BadValueError(f"Line {number} declares the element {name!r} again.")
                elements.append(Element(name, int(count)))
            case ["property", *words, name] if elements and (declared := _property(words)):
                if name in elements[-1].properties:
                    raise BadValueError(f"Line {number} declares the property {name!r} again.")
                elements[-1].properties[name] = declared
            case ["format" | "element" | "property", *_]:
                raise BadValueError(f"Line {number}, {quote(line)}, is not a valid declaration.")
            # All else is comment, which some exporters write without the keyword.
    if encoding is None:
        raise BadValueError("The header has no 'format' line.")
    return _ORDERS[encoding], elements


def _property(words: list[str]) -> PlyProperty | None:
    match words:
        case [name] if name in _TYPES:
            return PlyProperty(_TYPES[name], None)
        case ["list", size, name] if size in _TYPES and name in _TYPES:
            return PlyProperty(_TYPES[name], _TYPES[size])
    return None


class _Body:
    """Reads one element after another."""

    def __init__(self, data: bytes, order: str | None) -> None:
        self._data, self._order, self._at = data, order, 0

    def read(self, element: Element) -> None:
        first = self._walk(element, 1)
        places = self._even_rows(element, first[1] - first[0])
        if places is None:
            places = self._walk(element, element.count)
        self._at, places = int(places[-1]), places[:-1]
        for name, (kind, size_kind) in element.properties.items():
            width = self._stored(kind).itemsize
            if size_kind is None:
                element.columns[name] = self._values(kind, places)
                places = places + width
            else:
                sizes = element.sizes[name] = self._values(size_kind, places).astype(np.intp)
                places = places + self._stored(size_kind).itemsize
                items = places.repeat(sizes) + ranges(0, sizes)[0] * width
                element.columns[name] = self._values(kind, items)
                places += sizes * width

    def finish(self) -> None:
        rest = self._data[self._at :]
        if rest.strip() if self._order else rest:
            raise BadValueError("It is inconsistent: it holds more data than its header declares.")

    def _stored(self, kind: str) -> np.dtype[Any]:
        return np.dtype(self._order + kind if self._order else float)

    def _values(self, kind: str, places: Array) -> Array:
        stored = self._stored(kind)
        starts = max(0, len(self._data) - stored.itemsize + 1)
        values: Array = np.ndarray(starts, stored, self._data, strides=(1,))[places]
        return values

    def _even_rows(self, element: Element, stride: int) -> Array | None:
        """Where the rows start and the last one ends, if all are laid out like the first."""
        if self._at + element.count * int(stride) > len(self._data):
            if not any(size_kind is not None for _, size_kind in element.properties.values()):
                raise _cut_short(element, (len(self._data) - self._at) // stride)
            return None
        places, offset = self._at + np.arange(element.count + 1) * stride, 0
        for kind, size_kind in element.properties.values():
            size = 1
            if size_kind is not None:
                sizes = self._values(size_kind, places[:-1] + offset)
                if (sizes != sizes[0]).any():
                    return None
                size, offset = int(sizes[0]), offset + sizes.itemsize
            offset += size * self._stored(kind).itemsize
        return places

    def _walk(self, element: Element, rows: int) -> Array:
        """The same for rows of any lengths, each of which must be read to find the next."""
        lists, fixed = [], 0
        for kind, size_kind in element.properties.values():
            width = self._stored(kind).itemsize
            if size_kind is None:
                fixed += width
            else:
                layout = struct.Struct(self._order + size_kind if self._order else "d")
                lists.append((fixed, layout.unpack_from, layout.size, width))
                fixed = 0
        data, at, places = self._data, self._at, [self._at]
        for row in range(rows):
            for before, unpack, size_width, width in lists:
                at += before + size_width
                if at > len(data):
                    raise _cut_short(element, row)
                (size,) = unpack(data, at - size_width)
                if size < 0 or size % 1:
                    raise BadValueError(
                        f"It is inconsistent: {element.name} {row:,} has a list of {size:g} items."
                    )
                at += int(size) * width
            at += fixed
            if at > len(data):
                raise _cut_short(element, row)
            places.append(at)
        return np.array(places)


def _cut_short(element: Element, rows: int) -> BadValueError:
    return BadValueError(
        f"It is cut short: its header declares {element.count:,} {element.name} rows, "
        f"and the data ends after {rows:,}."
    )
