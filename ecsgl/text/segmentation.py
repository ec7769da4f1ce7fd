"""Unicode's text algorithms, from libraries that are imported on first use.

Each takes one paragraph, and counts in Python's characters.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, compress

_LEVEL = re.compile(r"Level\(\s*(\d+)")


def grapheme_starts(text: str) -> Sequence[int]:
    """Where each character, as a reader counts them, starts (UAX 29)."""
    if text.isascii():
        return range(len(text))
    from icu4py.breakers import CharacterBreaker

    return _starts(CharacterBreaker(text, "root"))


def break_opportunities(text: str) -> set[int]:
    """Where a line may start (UAX 14). ICU finds the words of Thai and its like by dictionary."""
    from icu4py.breakers import LineBreaker

    return set(_starts(LineBreaker(text, "root")))


def _starts(segments: Iterable[str]) -> list[int]:
    """ICU's own offsets count UTF-16 units."""
    return [*accumulate(map(len, segments), initial=0)][:-1]


def bidi_levels(text: str) -> list[int]:
    """The embedding level of each character (UAX 9). Odd levels read from right to left."""
    if text.isascii():
        return [0] * len(text)
    from bidi import get_display

    # Its report is the only way to the levels: one for each byte of UTF-8, then the paragraph's.
    report = str(get_display(text, debug=True)).rpartition("levels:")[2]
    *by_byte, base = map(int, _LEVEL.findall(report))
    levels = list(compress(by_byte, (byte & 0xC0 != 0x80 for byte in text.encode())))
    for blank in re.finditer(r"[ \t]+", text):  # Rule L1, which the report leaves out.
        start, end = blank.span()
        end = end if end == len(text) else start + blank[0].rfind("\t") + 1
        levels[start:end] = [base] * (end - start)
    return levels


@lru_cache(maxsize=8192)
def script_of(character: str) -> str:
    """Its ISO 15924 code (UAX 24), or "" if scripts share it, as they do digits."""
    import uharfbuzz

    buffer = uharfbuzz.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    return buffer.script or ""
