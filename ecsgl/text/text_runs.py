"""Text itemization: a paragraph's runs of one font, script and direction, in visual order."""

import unicodedata
import warnings
from itertools import groupby
from typing import NamedTuple

from ecsgl.text.fonts import Font
from ecsgl.text.segmentation import bidi_levels, grapheme_starts, script_of

SOFT_HYPHEN = "\xad"
_reported: set[str] = set()  # Unicode's size bounds it.


class RunKey(NamedTuple):
    """What the characters of a run share. Odd levels read from right to left; a tab has no font."""

    font: Font | None
    level: int = 0
    script: str = ""


class Run(NamedTuple):
    start: int
    end: int
    style: RunKey


def find_runs(text: str, fonts: tuple[Font, ...]) -> list[Run]:
    """The runs of a paragraph, in reading order. The last font draws what none of them has."""
    if not text:
        return []
    if text.isascii() and "\t" not in text and fonts[0].characters.issuperset(text):
        return [Run(0, len(text), RunKey(fonts[0]))]
    starts, levels, script = grapheme_starts(text), bidi_levels(text), ""
    runs: list[Run] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        script = script_of(text[start]) or script
        style = RunKey(_font_for(text[start:end], fonts), levels[start], script)
        if runs and style.font and runs[-1].style in (style, RunKey(style.font, style.level)):
            start = runs.pop().start
        runs.append(Run(start, end, style))
    return runs


def left_to_right(runs: list[Run]) -> list[Run]:
    """The runs of one line, in the order they are seen."""
    for level in range(max((run.style.level for run in runs), default=0), 0, -1):
        runs = _reversed_from(level, runs)
    return runs


def _reversed_from(level: int, runs: list[Run]) -> list[Run]:
    groups = groupby(runs, lambda run: run.style.level >= level)
    return [run for turn, group in groups for run in list(group)[:: -1 if turn else 1]]


def _is_unseen(character: str) -> bool:
    """Joiners, direction marks and variation selectors need no glyph."""
    name = unicodedata.name(character, "")
    return unicodedata.category(character) == "Cf" or "VARIATION SEL" in name


def _font_for(cluster: str, fonts: tuple[Font, ...]) -> Font | None:
    if cluster == "\t":
        return None
    cluster = cluster.replace(SOFT_HYPHEN, "-")
    if fonts[0].characters.issuperset(cluster):
        return fonts[0]
    seen = "".join(character for character in cluster if not _is_unseen(character))
    forms = (seen, unicodedata.normalize("NFC", seen), unicodedata.normalize("NFD", seen))
    for font in fonts:
        if any(map(font.characters.issuperset, forms)):
            return font
    font = next((font for font in fonts if seen[0] in font.characters), fonts[-1])
    for character in seen:
        if character not in font.characters and character not in _reported:
            _reported.add(character)
            warnings.warn(
                f"The text's fonts have no glyph for {character!r} (U+{ord(character):04X}), "
                "so it is drawn as a box. Give the text a font that has it, with Font.load(path).",
                stacklevel=2,
            )
    return font
