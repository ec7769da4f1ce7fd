"""The bytes of a model file, and the numbers in its text.

Readers raise `BadValueError` with the cause alone; `load` adds the file's name.
"""

import codecs
import re
from pathlib import Path

import numpy as np

from ecsgl.core.errors import BadValueError, brief
from ecsgl.maths.linalg import Floats

MAX_BYTES = 2**31
# Packed or sparse data, or data used many times, lets a small file ask for any amount of memory.
ALLOWANCE, EXPANSION = 512 * 2**20, 32
EXPANSION_LIMIT = f"the limit of {ALLOWANCE >> 20} MB plus {EXPANSION} times the size of its files"
_NUMBERS = re.compile(
    rb"(?:\s*+[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)(?!\S))*+\s*(\S*)",
    re.IGNORECASE,
)


def content(path: Path) -> bytes:
    """Left as bytes: keywords are ASCII, so the encoding of names and comments does not matter."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise BadValueError(f"It has {size:,} bytes, and the limit is {MAX_BYTES:,}.")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise BadValueError("It is empty.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadValueError("It is UTF-16 text. Save it as UTF-8.")
    return data


def numbers(text: bytes) -> Floats:
    """All the words of a text, each of which must be a number."""
    try:
        return np.fromstring(text.strip(), sep=" ")
    except ValueError:
        good = _NUMBERS.match(text)
        assert good
        raise BadValueError(
            f"It has {quote(good[1])} where a number, such as -1.5, belongs."
        ) from None


def quote(text: bytes) -> str:
    """A piece of a file, for a message."""
    return brief(text[:200].strip().decode(errors="replace"))
