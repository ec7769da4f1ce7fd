"""The statements of an OBJ file, whatever they mean.

All statements of one keyword are read at once, as arrays: no Python runs for a vertex or a face.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.content import numbers, quote

_NEWLINE, _SPACE, _SLASH = b"\n /"
_BLANKS = bytes.maketrans(b"\r\t\v\f", b"\n   ")
_CONTINUATION = re.compile(rb"\\ *+\n")
_CONTINUED = re.compile(rb"^[^#\n]*\\ *+\n(?:[^\n]*\\ *+\n)*+[^\n]*+", re.MULTILINE)
_CORNER = rb"[-+]?\d{1,15}+(?:/(?:[-+]?\d{1,15}+)?+){0,2}+(?!\S)"
_GOOD_CORNERS = re.compile(rb"(?:\s*+%s)*+\s*+(\S*)" % _CORNER)


class Elements(NamedTuple):
    """Faces, lines or points."""

    lines: Array  # Where each is in the file, from 0.
    sizes: Array
    corners: Array  # End to end, as written: rows of position, UV and normal; 0 for none.


def tidy(data: bytes) -> bytes:
    """A statement to a line, none indented, with spaces for blanks. Lines keep their numbers."""
    text = data.rstrip(b"\0\x1a").replace(b"\r\n", b"\n").translate(_BLANKS) + b"\n"
    if _CONTINUATION.search(text):
        text = _CONTINUED.sub(
            lambda found: _CONTINUATION.sub(b" ", found[0]) + b"\n" * found[0].count(b"\n"), text
        )
    return re.sub(rb"\n ++", b"\n", text.lstrip(b" "))


class Statements:
    def __init__(self, data: bytes) -> None:
        self._text = tidy(data) + b"\n" * 8  # Room to look for a keyword in the last line.
        self._bytes = np.frombuffer(self._text, np.uint8)
        self._ends = np.flatnonzero(self._bytes == _NEWLINE)
        self._starts = np.append(0, self._ends[:-1] + 1)
        self._initials = self._bytes[self._starts] | 0x20  # That bit makes a letter small.

    def lines(self, keyword: bytes) -> Array:
        lines = np.flatnonzero(self._initials == keyword[0])
        for place, letter in enumerate(keyword[1:], 1):
            lines = lines[self._bytes[self._starts[lines] + place] | 0x20 == letter]
        found: Array = lines[self._bytes[self._starts[lines] + len(keyword)] <= _SPACE]
        return found

    def texts(self, keyword: bytes) -> tuple[Array, list[bytes]]:
        """The lines that begin with a keyword, and the rest of each."""
        lines = self.lines(keyword)
        spans = zip(self._starts[lines].tolist(), self._ends[lines].tolist(), strict=True)
        return lines, [self._text[start + len(keyword) : end].strip() for start, end in spans]

    def table(self, keyword: bytes, least: int, most: int) -> Array:
        """A row for each statement, of up to `most` numbers. Short rows end in NaN."""
        lines, text = self._joined(keyword)
        sizes = _words(text)[1]
        self.require(lines, sizes >= least, f"is cut short: it needs {least} numbers")
        values, width = numbers(text), min(most, sizes.max(initial=least))
        if (sizes == width).all():
            return values.reshape(-1, width)
        places = (sizes.cumsum() - sizes)[:, None] + np.arange(width)
        return np.where(np.arange(width) < sizes[:, None], values.take(places, mode="clip"), np.nan)

    def elements(self, keyword: bytes) -> Elements:
        lines, text = self._joined(keyword)
        text = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ").replace(b"/\n", b"/0\n")
        starts, sizes = _words(text)
        slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == _SLASH)
        widths = np.diff(slashes.searchsorted(starts), append=len(slashes)) + 1
        values = _whole_numbers(text.replace(b"/", b" "))
        if len(values) != widths.sum() or (widths > 3).any():
            good = _GOOD_CORNERS.match(text)
            assert good
            line = lines[min(text.count(b"\n", 0, good.start(1)), len(lines) - 1)]
            raise self.error(line, f"has {quote(good[1])} where a corner, such as 7/2/5, belongs")
        corners = np.zeros((len(starts), 3), np.int64)
        corners[np.arange(3) < widths[:, None]] = values
        return Elements(lines, sizes, corners)

    def require(self, lines: Array, good: Array, complaint: str) -> None:
        if not good.all():
            raise self.error(lines[good.argmin()], complaint)

    def error(self, line: int, complaint: str) -> BadValueError:
        found = quote(self._text[self._starts[line] : self._ends[line]])
        return BadValueError(f"Line {line + 1}, {found}, {complaint}.")

    def _joined(self, keyword: bytes) -> tuple[Array, bytes]:
        """The lines that begin with a keyword, and their text without it and without comments."""
        lines = self.lines(keyword)
        if not len(lines):
            return lines, b""
        edges = np.column_stack([self._starts[lines] + len(keyword), self._ends[lines] + 1]).ravel()
        wanted = np.tile([True, False], len(lines))[:-1].repeat(np.diff(edges))
        return lines, re.sub(rb"#[^\n]*+", b"", self._bytes[edges[0] : edges[-1]][wanted].tobytes())


def _words(text: bytes) -> tuple[Array, Array]:
    """Where the words start, and how many each line has. Every line begins with a blank."""
    codes = np.frombuffer(text, np.uint8)
    inked = codes > _SPACE
    starts = np.flatnonzero(inked[1:] > inked[:-1]) + 1
    return starts, np.diff(starts.searchsorted(np.flatnonzero(codes == _NEWLINE)), prepend=0)


def _whole_numbers(text: bytes) -> Array:
    """None at all, if any word is something else."""
    try:
        return np.fromstring(text.strip(), np.int64, sep=" ")
    except ValueError:
        return np.zeros(0, np.int64)
