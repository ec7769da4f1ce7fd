"""GLSL has one global scope. This keeps what a user's `common` declares apart from the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ecsgl.components.material.snippets import Snippet, without_comments

_FUNCTION = re.compile(r"(?:\w+\s+)*\w+(?:\s*\[\s*\])?\s+(\w+)\s*\(\s*\)\s*\{\s*\}")
_DECLARED = re.compile(r"(?:[\w\]]\s|[,}])\s*([A-Za-z_]\w*)\s*(?=[=;,(\[{])")
_DIRECTIVE = re.compile(r"^[ \t]*#.*|\bprecision\b[^;]*;", re.MULTILINE)
# To rename one of these would break `a.xy`. The generator's only such global is `s`.
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}|(?!s$)[stpq]{1,4}")


def enclosed(common: Snippet, text: str) -> str:
    """`text`, which holds `common`, with that one's globals renamed and its macros ended."""
    declared = set(_DECLARED.findall(_outline(common.text)))
    names = sorted(name for name in declared if not _SWIZZLE.fullmatch(name))
    macros = re.findall(r"#\s*define\s+(\w+)", without_comments(common.text))
    renamed = "".join(f"#define {name} common_{name}\n" for name in names)
    return renamed + text + "".join(f"#undef {name}\n" for name in names + macros)


def reached(common: Snippet, callers: Iterable[Snippet]) -> Snippet:
    """`common` without the functions that are not called, which may be for another stage only."""
    unused, text = list(_FUNCTION.finditer(_outline(common.text))), common.text
    while True:
        for function in unused:
            start, stop = function.span()
            text = text[:start] + _blank(text[start:stop]) + text[stop:]
        users = [Snippet(text), *callers]
        left = [one for one in unused if not any(user.mentions(one[1]) for user in users)]
        if len(left) == len(unused):
            return common._replace(text=text)
        unused, text = left, common.text


def _outline(text: str) -> str:
    """What is outside all brackets, comments and directives, each character in its place."""
    kept, depth = [], 0
    for character in _DIRECTIVE.sub(lambda found: _blank(found[0]), without_comments(text)):
        depth -= character in ")]}"
        kept.append(" " if depth > 0 else character)
        depth += character in "([{"
    return "".join(kept)


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
