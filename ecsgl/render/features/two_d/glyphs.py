"""Texts' glyphs as quads, rasterised for the pixels that they will cover."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.text import Text
from ecsgl.core.memory.cache import VariantFamily
from ecsgl.core.memory.refcounts import Interner
from ecsgl.core.signals import on_release
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct
from ecsgl.maths.vectors import Vec2
from ecsgl.render.features.two_d.leases import Leases
from ecsgl.text.fonts import Font, glyph_image
from ecsgl.text.typesetting import Typeset, typeset_lines

_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
_REACH = np.array([(-1.0, -1, 1, 1), (0, 0, 1, 0), (0, -1, 0, 0)])  # By size, width and height.
_FEW = 4  # Texts that are quicker to shape one by one.
_GLYPHS = 1 << 16  # The most that a font has.
_NONE, _SIZE = (math.nan, math.nan), Text.size.default
_SHARP = 256  # Pixels to the em, up to which any text is rasterised at its size.


class Blocks(NamedTuple):
    """Some texts, laid out."""

    glyphs: list[bytes]  # Three doubles for each: its code, of its font and number, and its pen.
    facts: Floats  # Size, width and height, offset, and anchor, which is NaN if it has none.

    def top_left(self, anchors: Any) -> Floats:
        """As `Text.top_left`."""
        extents, offsets, own = self.facts[:, 1:3], self.facts[:, 3:5], self.facts[:, 5:]
        corners: Floats = offsets + extents * ((0, 1) - np.where(np.isnan(own), anchors, own))
        return corners

    def bounds(self) -> Floats:
        """As `Text.bounds`: left, bottom, right and top."""
        reach: Floats = self.facts[:, :3] @ _REACH + self.top_left(0.5)[:, (0, 1, 0, 1)]
        return reach


class GlyphRows(NamedTuple):
    """The glyphs of some texts, without the blank ones."""

    owners: Rows  # The place of its text, ascending.
    numbers: Rows  # Of its lease.
    edges: Floats  # Left, bottom, right and top, in the entity's space.
    cells: Rows  # Its cell in the atlas, and that one's width and height.


class Glyphs:
    def __init__(self, cell: Callable[[Image, VariantFamily], int]) -> None:
        self._cell, self._fonts = cell, Interner[Font]()
        self.leases = Leases(self._lease, 5)

    def lay_out(self, texts: Sequence[Text]) -> Blocks:
        """Plain lines of one font are shaped together."""
        glyphs, fields = [b""] * len(texts), list(map(vars, texts))
        facts = np.fromiter(
            chain.from_iterable(
                [
                    (
                        own.get("size", _SIZE),
                        0,
                        0,
                        *own.get("offset", (0, 0)),
                        *(own.get("anchor") or _NONE),
                    )
                    for own in fields
                ]
            ),
            float,
        ).reshape(-1, 7)
        sizes, extents = facts[:, 0], facts[:, 1:3]
        lines: dict[Any, list[int]] = {}
        for place, own in enumerate(fields if len(fields) > _FEW else ()):
            if own.get("width") is None:
                lines.setdefault(own.get("font"), []).append(place)
        for fonts, places in lines.items():
            strings = [fields[place].get("text", "") for place in places]
            font = fonts[0] if fonts else Font.default()
            for done, counts, rows, sides in typeset_lines(strings, font, sizes[places]):
                rows[:, 0] += self._code(font)
                done, data, ends = np.take(places, done), rows.tobytes(), (24 * counts).cumsum()
                extents[done] = sides
                for place, start, end in np.column_stack([done, ends - 24 * counts, ends]).tolist():
                    glyphs[place] = data[start:end]
        for place in (extents[:, 1] == 0).nonzero()[0].tolist():
            typeset = texts[place].typeset
            glyphs[place], extents[place] = self._packed(typeset), typeset.size
        return Blocks(glyphs, facts)

    def place(self, blocks: Blocks, anchors: Any, pixels_per_unit: Floats) -> GlyphRows:
        """The caller must swap in the leases."""
        counts = np.fromiter(map(len, blocks.glyphs), np.intp, len(blocks.glyphs)) // 24
        rows = np.frombuffer(b"".join(blocks.glyphs)).reshape(-1, 3)
        codes, owners = rows[:, 0].astype(np.int64), np.arange(len(counts)).repeat(counts)
        ems = _ems(blocks.facts[:, 0], pixels_per_unit, owners, codes)
        numbers = self._numbers(ems, owners, codes)
        inked = self.leases.facts[:, 0].take(numbers).nonzero()[0]
        owners, numbers = owners.take(inked), numbers.take(inked)
        # Glyphs go last, since numpy is slow on short rows.
        pens, facts = rows.take(inked, axis=0).T, self.leases.facts.take(numbers, axis=0).T
        scales = ems / blocks.facts[:, 0]
        corners = np.rint(blocks.top_left(anchors).T * scales).take(owners, axis=1)
        scales = scales.take(owners)
        left = corners[0] + np.rint(pens[1] * scales) + facts[3]
        top = corners[1] - np.rint(pens[2] * scales) + facts[4]
        edges = np.array([left, top - facts[2], left + facts[1], top]) / scales
        return GlyphRows(owners, numbers, edges.T, facts[:3].T)

    def mesh(self, text: Text, anchor: Vec2, pixels_per_unit: float) -> Mesh:
        facts = np.array([(text.size, 0, 0, *text.top_left(anchor), 0, 1)])
        return self.joined(Blocks([self._packed(text.typeset)], facts), pixels_per_unit)

    def joined(self, blocks: Blocks, pixels_per_unit: float, places: Floats | None = None) -> Mesh:
        """A vertex has `a_`, its place in its glyph and that one's size; and `b_`, the cell.

        `places` has each text's origin, and the way that it reads.
        """
        placed = self.place(blocks, 0, np.full(len(blocks.glyphs), pixels_per_unit))
        self.leases.swap(NO_ROWS, held := np.unique(placed.numbers))
        on_release(partial(self.leases.swap, held, NO_ROWS))
        positions = placed.edges[:, [0, 3, 0, 1, 2, 1, 2, 3]].reshape(-1, 2)
        if places is not None:
            origins, ways = places[placed.owners.repeat(4)].transpose(1, 0, 2)
            positions = (
                origins + positions[:, :1] * ways + positions[:, 1:] * ways[:, ::-1] * (-1, 1)
            )
        cells = placed.cells.repeat(4, axis=0).astype(float)
        a = np.hstack([np.tile(_CORNERS, (len(placed.cells), 1)) * cells[:, 1:], cells[:, 1:]])
        faces = np.arange(len(positions)).reshape(-1, 4)
        return Mesh(positions, faces, attributes={"a_": a, "b_": cells[:, 0]})

    def _packed(self, typeset: Typeset) -> bytes:
        rows, last, code = np.empty((len(typeset.glyphs), 3)), None, 0
        codes = []
        for font, number in typeset.glyphs:
            if font is not last:
                last, code = font, self._code(font)
            codes.append(code + number)
        rows[:, 0], rows[:, 1:] = codes, typeset.pens
        return rows.tobytes()

    def _code(self, font: Font) -> int:
        return _GLYPHS * (self._fonts.numbers.get(font) or self._fonts.hold(font))

    def _numbers(self, ems: Floats, owners: Rows, codes: NDArray[np.int64]) -> Rows:
        sizes = np.array(sorted(set(ems.tolist())))
        pairs = distinct(each := codes * len(sizes) + sizes.searchsorted(ems).take(owners))
        glyphs, places = np.divmod(pairs, len(sizes))
        keys = zip(glyphs.tolist(), sizes.take(places).tolist(), strict=True)
        return self.leases.numbers(list(keys)).take(pairs.searchsorted(each))

    def _lease(self, key: tuple[int, float]) -> tuple[int, ...]:
        (font, glyph), em = divmod(key[0], _GLYPHS), key[1]
        image, left, top = _glyph(self._fonts.keys[font], glyph, em)
        if image is None:
            return (0,) * 5
        # Text that grows leaves a trail of sizes. The larger they are, the fewer are kept idle.
        octave = max(5, math.ceil(math.log2(em)))
        family = VariantFamily(("glyphs", octave), max(12, 2**17 >> 2 * octave))
        return self._cell(image, family), *image.size, left, top


def _ems(sizes: Floats, pixels_per_unit: Floats, owners: Rows, codes: Rows) -> Floats:
    """In pixels. Large text is magnified, sooner if its different glyphs would flood the atlas."""
    ems = np.maximum(sizes * pixels_per_unit, 1)
    if np.count_nonzero(ems > _SHARP):
        different = np.unique(np.column_stack([owners, codes])[ems[owners] > _SHARP], axis=0)
        room = 4096 / np.sqrt(np.bincount(different[:, 0], minlength=len(ems)).clip(1))
        ems = np.minimum(ems, np.maximum(sizes, room).clip(_SHARP, 2 * _SHARP))
    return ems


@lru_cache(maxsize=1024)  # An idle glyph's cell in the atlas lasts no longer than its image.
def _glyph(font: Font, glyph: int, size: float) -> tuple[Image | None, int, int]:
    coverage, left, top = glyph_image(font, glyph, size)
    if not coverage.size:
        return None, 0, 0
    # A clear border lets its edges fade out, when it is turned or lies between pixels.
    alpha = np.pad(coverage, 1)
    return Image.of({"pixels": np.dstack([np.full_like(alpha, 255), alpha])}), left - 1, top + 1
