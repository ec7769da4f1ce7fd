"""A paragraph cut into runs of one font, script and direction, and the order they are seen in."""

import re
import unicodedata
import warnings
from itertools import groupby
from typing import NamedTuple

from ecsgl.core.fonts import Font

# One letter for each bidirectional class: Left, Right, Digit, Separator, Unit, Mark. Others: "n".
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "U"}
_CLASSES |= {"NSM": "M", "BN": "M"}
_reported: set[str] = set()  # Unicode's size bounds it.


class Style(NamedTuple):
    """What the characters of a run share. Odd levels read from right to left; a tab has no font."""

    font: Font | None
    level: int = 0
    script: str = ""


class Run(NamedTuple):
    start: int
    end: int
    style: Style


def find_runs(text: str, fonts: tuple[Font, ...]) -> list[Run]:
    """The runs of a paragraph, in reading order. The last font draws what none of them has."""
    if not text:
        return []
    if text.isascii() and "\t" not in text and fonts[0].characters.issuperset(text):
        return [Run(0, len(text), Style(fonts[0]))]
    starts = [i for i, character in enumerate(text) if i == 0 or not _joins(text[i - 1], character)]
    levels, script = _levels(text), ""
    runs: list[Run] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        if text[start].isalpha():  # The first word of a letter's name is its script.
            script = unicodedata.name(text[start], "").partition(" ")[0]
        style = Style(_font_for(text[start:end], fonts), levels[start], script)
        if runs and style.font and runs[-1].style in (style, Style(style.font, style.level)):
            start = runs.pop().start
        runs.append(Run(start, end, style))
    return runs


def left_to_right(runs: list[Run]) -> list[Run]:
    """The runs of one line, in the order they are seen."""
    return runs if len(runs) < 2 else _reversed_from(1, _reversed_from(2, runs))


def _reversed_from(level: int, runs: list[Run]) -> list[Run]:
    groups = groupby(runs, lambda run: run.style.level >= level)
    return [run for turn, group in groups for run in list(group)[:: -1 if turn else 1]]


def _joins(before: str, character: str) -> bool:
    """Whether it belongs with the character before, as an accent does."""
    return before != "\t" and (unicodedata.category(character)[0] == "M" or _is_unseen(character))


def _is_unseen(character: str) -> bool:
    """Joiners, direction marks and variation selectors need no glyph."""
    name = unicodedata.name(character, "")
    return unicodedata.category(character) == "Cf" or "VARIATION SEL" in name


def _font_for(cluster: str, fonts: tuple[Font, ...]) -> Font | None:
    if cluster == "\t":
        return None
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


def _levels(text: str) -> list[int]:
    """The core of Unicode's bidirectional algorithm: no embeddings, and no pairing of brackets."""
    kinds = "".join(_CLASSES.get(unicodedata.bidirectional(character), "n") for character in text)
    if "R" not in kinds:
        return [0] * len(text)
    base = "R" if "L" not in kinds[: kinds.index("R")] else "L"
    kinds = re.sub("(.)M+", lambda found: found[1] * len(found[0]), kinds)
    kinds = re.sub("(?<!U)U*D+(?:SD+)*U*", lambda found: "D" * len(found[0]), kinds)
    kinds = re.sub("L[^R]*", lambda found: found[0].replace("D", "L"), base + kinds + base)

    def between(found: re.Match[str]) -> str:
        before, after = (kinds[i].replace("D", "R") for i in (found.start() - 1, found.end()))
        return (before if before == after else base) * len(found[0])

    level = {"L": 2 if base == "R" else 0, "R": 1, "D": 2}
    return [level[kind] for kind in re.sub("[^LRD]+", between, kinds)[1:-1]]
