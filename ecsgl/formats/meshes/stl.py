"""STL files, binary and text. All solids make one mesh, with flat faces."""

import re
from pathlib import Path

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.content import content, numbers, quote
from ecsgl.formats.model import Node
from ecsgl.formats.surface import CLAY, surface
from ecsgl.maths.linalg import Floats

_HEADER = 84  # A title, then the number of triangles in four bytes.
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])

_XYZ = rb"((?:\s++\S++){3})\s++"
_FACET = re.compile(
    rb"facet\s++(?:normal\s++(?:(?!outer)\S++\s++){0,3})?outer\s*+loop\s++"
    + (rb"vertex" + _XYZ) * 3
    + rb"end\s*+loop\s++end\s*+facet\s*+"
)
_SOLID = re.compile(rb"\s*+solid[^\r\n]*+\s*+")
_END_SOLID = re.compile(rb"end\s*+solid[^\r\n]*+[\s\0\x1a]*+")


def read_stl(path: Path) -> Node:
    data = content(path)
    # Binary titles often begin with "solid" too, but a count of triangles is never text.
    is_text = data[:1024].lstrip().lower().startswith(b"solid") and min(data[:_HEADER]) >= 9
    positions, colors = (_text(data.lower()), None) if is_text else _binary(data)
    if not len(positions):
        raise BadValueError("It has no triangles.")
    # The file's normals are often zero or stale. Unshared corners give the true, flat ones.
    mesh = Mesh(positions, np.arange(len(positions)).reshape(-1, 3), colors=colors)
    return surface(mesh)


def _binary(data: bytes) -> tuple[Floats, Floats | None]:
    if len(data) < _HEADER:
        raise BadValueError("It does not begin with 'solid', and is cut short for a binary STL.")
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    room = (len(data) - _HEADER) // _RECORD.itemsize
    if count != room:
        cause = "It is cut short, or is not STL" if count > room else "It is inconsistent"
        raise BadValueError(f"{cause}: its header counts {count:,} triangles, and {room:,} follow.")
    records = np.frombuffer(data, _RECORD, count, _HEADER)
    colors = _face_colors(data[: _HEADER - 4], records["color"])
    return records["corners"].reshape(-1, 3), None if colors is None else colors.repeat(3, axis=0)


def _face_colors(title: bytes, words: Array) -> Floats | None:
    """Five bits a channel. The two conventions differ in their order and in the top bit."""
    flagged, default = words >= 0x8000, title.partition(b"COLOR=")[2][:3]
    if len(default) == 3:  # Materialise's. Writers that colour only the whole leave all words 0.
        own, shifts, others = ~flagged & words.any(), (0, 5, 10), np.array(list(default)) / 255
    elif flagged.any():  # VisCAM's and SolidView's.
        own, shifts, others = flagged, (10, 5, 0), np.array(CLAY[:3])
    else:
        return None
    return np.where(own[:, None], (words[:, None] >> shifts & 31) / 31, others)


def _text(text: bytes) -> Floats:
    coordinates, at = bytearray(), 0
    while at < len(text):
        at = _expect(_SOLID, text, at, "'solid'")
        while facet := _FACET.match(text, at):
            coordinates += b"".join(facet.groups())
            at = facet.end()
        if text.find(b"solid", at) < 0:
            raise BadValueError("It is cut short: the last solid has no 'endsolid'.")
        at = _expect(_END_SOLID, text, at, "a whole facet of three vertices, or 'endsolid'")
    return numbers(bytes(coordinates)).reshape(-1, 3)


def _expect(pattern: re.Pattern[bytes], text: bytes, at: int, what: str) -> int:
    if match := pattern.match(text, at):
        return match.end()
    line, found = text.count(b"\n", 0, at) + 1, text[at : at + 200].splitlines()[0]
    raise BadValueError(f"Line {line}, {quote(found)}, should begin {what}.")
