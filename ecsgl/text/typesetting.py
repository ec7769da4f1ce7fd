"""Text layout: glyphs and their places, shaped by HarfBuzz in time linear in the text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.text.fonts import Font, as_font_size
from ecsgl.text.segmentation import break_opportunities, grapheme_starts
from ecsgl.text.text_runs import SOFT_HYPHEN, Run, RunKey, find_runs, left_to_right

MAX_LENGTH = 100_000
TAB = 2  # Ems from one tab stop to the next.
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
_SURROGATES = re.compile("[\ud800-\udfff]")
# Spaces that hang past the end of a line: all but those that forbid a break.
_SPACES = " \t\u1680\u205f\u3000" + "".join(chr(c) for c in range(0x2000, 0x200C) if c != 0x2007)
_BETWEEN = "\uffff"  # No character, so it is the missing glyph, which joins nothing.
_SLACK = 1e-6  # Text fits the width that it was measured to have.

as_alignment = checks.choice(*_ALIGNMENTS)
_as_fonts = checks.several(checks.instance(Font))


class Typeset(NamedTuple):
    """Glyphs, each with its origin on the baseline: pixels from the block's top left, +Y down."""

    glyphs: list[tuple[Font, int]]
    pens: Floats
    size: tuple[float, float]


def as_text(label: str, value: Any) -> str:
    text = checks.text(label, value)
    if len(text) > MAX_LENGTH:
        raise BadValueError(
            f"{label} has {len(text):,} characters, but the limit is {MAX_LENGTH:,}. "
            "Show a part of it at a time."
        )
    return text


def typeset(
    text: str,
    fonts: tuple[Font, ...],
    size: float,
    *,
    width: float | None = None,
    align: str = "left",
    line_spacing: float = 1.0,
) -> Typeset:
    """Lay out up to `MAX_LENGTH` characters with an em of `size` pixels, wrapped to `width`.

    Each character takes the first of `fonts` that has it, and then the default font. The first
    font sets the height of a line. Spaces are among the glyphs, except where a line was wrapped.
    """
    text = _SURROGATES.sub("\ufffd", as_text("The text", text))
    fonts = (*_as_fonts("The fonts of text", fonts), Font.default())
    size = as_font_size("The size of text", size)
    width = None if width is None else checks.positive("The width of text", width)
    share = _ALIGNMENTS[as_alignment("The alignment of text", align)]
    _, ascent, descent, gap = fonts[0].metrics
    step = (ascent + descent + gap) * size * checks.positive("line_spacing", line_spacing)

    glyphs: list[tuple[Font, int]] = []
    places: list[float] = []
    lines: list[tuple[int, float]] = []  # Where each one's glyphs end, and its length.
    for paragraph in f"{text}\n".splitlines():
        runs = find_runs(paragraph, fonts)
        for line in [(paragraph, runs)] if width is None else _wrap(paragraph, runs, size, width):
            baseline = ascent * size + len(lines) * step
            length = _set_line(*line, size, baseline, glyphs, places)
            lines.append((len(glyphs), length))

    pens = np.array(places, float).reshape(-1, 2)
    if width is None:
        width = max(length for _, length in lines)
    if share:
        start = 0
        for end, length in lines:
            pens[start:end, 0] += (width - length) * share
            start = end
    return Typeset(glyphs, pens, (width, (ascent + descent) * size + (len(lines) - 1) * step))


def carets(text: str, fonts: tuple[Font, ...], size: float) -> dict[int, float]:
    """For one line: by index, the x at which each grapheme starts, and the last one ends."""
    text = _SURROGATES.sub("\ufffd", text)
    runs, x, places, end = find_runs(text, (*fonts, Font.default())), 0.0, {}, 0.0
    advances, starts = _advances(text, runs, size), grapheme_starts(text)
    widths: dict[int, float] = {}
    for (index, advance), (stop, _) in pairwise([*advances, (len(text), 0.0)]):
        own = starts[
            bisect_left(starts, index) : bisect_left(starts, stop)
        ]  # A ligature has several.
        widths |= {one: advance / len(own) for one in own}
    for run in left_to_right(runs):
        backwards = run.style.level % 2
        own = starts[bisect_left(starts, run.start) : bisect_left(starts, run.end)]
        for index in own[:: -1 if backwards else 1]:
            edges = x, (x := x + widths.get(index, 0))
            places[index] = edges[backwards]
            end = edges[1 - backwards] if index == starts[-1] else end
    return places | {len(text): end}


def typeset_lines(
    texts: list[str], font: Font, sizes: Floats
) -> Iterator[tuple[Rows, Rows, Floats, Floats]]:
    """As `typeset`, for those of many texts that are one line of the font's ASCII characters.

    They are shaped together. It yields the places of some, the number of glyphs in each, every
    glyph's number and pen, and the width and height of each.
    """
    plain, scripts = _plain_lines(font), (list[int](), list[int]())
    for place, match in enumerate(map(plain.fullmatch, texts)):
        if match:  # Without a letter it has no script, and a font may set it differently.
            scripts[match.lastindex or 0].append(place)
    units, ascent, descent, _ = font.metrics
    for places in filter(None, scripts):
        lines = list(map(texts.__getitem__, places))
        joined = _BETWEEN.join([*lines, ""])
        infos, positions = _shape(joined, Run(0, len(joined), RunKey(font)), font)
        numbers = _each("codepoint", infos)
        if len(ends := (numbers == 0).nonzero()[0]) != len(lines):
            continue  # The font has done something to what lies between them.
        counts, own = np.diff(ends, prepend=-1) - 1, sizes[places]
        x = np.append(0, _each("x_advance", positions).cumsum())
        starts, kept = x[ends - counts], numbers.nonzero()[0]
        pens = (x[:-1] + _each("x_offset", positions))[kept] - starts.repeat(counts)
        raised, scales = _each("y_offset", positions)[kept], (own / units).repeat(counts)
        rows = numbers[kept], pens * scales, (ascent * own).repeat(counts) - raised * scales
        sides = (x[ends] - starts) * (own / units), (ascent + descent) * own
        yield np.array(places), counts, np.column_stack(rows), np.column_stack(sides)


@lru_cache(maxsize=64)
def _plain_lines(font: Font) -> re.Pattern[str]:
    """Its group matches if there is a letter."""
    known = font.characters.intersection(map(chr, range(32, 127)))
    if " " not in known or _BETWEEN in font.characters:
        return re.compile("(?!)")
    signs = re.escape("".join(sorted(one for one in known if not one.isalpha())))
    return re.compile(f"[{signs}]*+([{re.escape(''.join(sorted(known)))}]+)?")


def _each(name: str, items: list[Any]) -> Rows:
    return np.fromiter(map(attrgetter(name), items), np.intp, len(items))


def _set_line(
    text: str,
    runs: list[Run],
    size: float,
    baseline: float,
    glyphs: list[tuple[Font, int]],
    places: list[float],
) -> float:
    """Add a line's glyphs and the x and y of each, and return its length."""
    x, tabs = 0.0, _tab_widths(text, runs, size) if "\t" in text else {}
    for run in left_to_right(runs) if len(runs) > 1 else runs:
        if (font := run.style.font) is None:
            x += tabs[run.start]
            continue
        scale = size / font.metrics.units
        infos, positions = _shape(text, run, font)
        glyphs += [(font, info.codepoint) for info in infos]
        pen = 0  # In the font's units, which add up exactly.
        for position in positions:
            places += (x + (pen + position.x_offset) * scale, baseline - position.y_offset * scale)
            pen += position.x_advance
        x += pen * scale
    return x


def _shape(text: str, run: Run, font: Font) -> tuple[list[Any], list[Any]]:
    import uharfbuzz

    buffer = uharfbuzz.Buffer()
    buffer.add_str(text[run.start : run.end])
    buffer.direction = "rtl" if run.style.level % 2 else "ltr"
    buffer.guess_segment_properties()
    # The default font's contextual forms would rewrite "->" as an arrow, and the x of "3x3".
    uharfbuzz.shape(font.shaper, buffer, {"calt": False} if font == Font.default() else None)
    return buffer.glyph_infos, buffer.glyph_positions or []


def _next_tab(x: float, size: float) -> float:
    return ((x + _SLACK) // (TAB * size) + 1) * TAB * size


def _tab_widths(text: str, runs: list[Run], size: float) -> dict[int, float]:
    """The stops count from where reading starts, which may be the right."""
    x, widths = 0.0, {}
    for index, advance in _advances(text, runs, size):
        if text[index] == "\t":
            widths[index] = advance = _next_tab(x, size) - x
        x += advance
    return widths


def _wrap(text: str, runs: list[Run], size: float, width: float) -> Iterator[tuple[str, list[Run]]]:
    """The characters and the runs of each line of a paragraph."""
    ends = [run.end for run in runs]
    hyphens = dict(
        _advances(text.replace(SOFT_HYPHEN, "-"), runs, size) if SOFT_HYPHEN in text else ()
    )
    for start, stop in _breaks(text, _advances(text, runs, size), hyphens, size, width):
        line = text[start:stop].rstrip(_SPACES)
        if stop < len(text) and text[stop - 1] == SOFT_HYPHEN:
            line = line[:-1] + "-"
        end = start + len(line)
        touched = runs[bisect_right(ends, start) : bisect_right(ends, end - 1) + 1] if line else []
        yield line, [Run(max(a - start, 0), min(b, end) - start, style) for a, b, style in touched]


def _advances(text: str, runs: list[Run], size: float) -> list[tuple[int, float]]:
    """Where each grapheme or ligature starts, and how wide it is."""
    advances: dict[int, float] = {}
    starts = grapheme_starts(text)
    for run in runs:
        advances[run.start] = 0.0
        if font := run.style.font:
            scale = size / font.metrics.units
            for info, position in zip(*_shape(text, run, font), strict=True):
                index = run.start + info.cluster
                if len(starts) < len(text):
                    index = starts[bisect_right(starts, index) - 1]
                advances[index] = advances.get(index, 0.0) + position.x_advance * scale
    return sorted(advances.items())


def _breaks(
    text: str,
    clusters: list[tuple[int, float]],
    hyphens: dict[int, float],
    size: float,
    width: float,
) -> Iterator[tuple[int, int]]:
    """The start and end of each line: at the last opportunity that fits, or else inside a word."""
    opportunities, width = break_opportunities(text), width + _SLACK
    start = word = 0
    x = word_x = 0.0
    inked = False  # An indent alone does not make a line.
    for index, advance in clusters:
        if (
            inked
            and index in opportunities
            and (text[index - 1] != SOFT_HYPHEN or x + hyphens.get(index - 1, 0) <= width)
        ):
            word, word_x = index, x
        if text[index] in _SPACES:
            x = _next_tab(x, size) if text[index] == "\t" else x + advance
            continue
        if x + advance > width and word > start:
            yield start, word
            start, x, inked = word, x - word_x, index > word
        if x + advance > width and inked:
            yield start, index
            start, x = index, 0.0
        x, inked = x + advance, True
    yield start, len(text)
