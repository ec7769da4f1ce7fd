"""Setting snippets and files into a program, and tracing the driver's errors back to them."""

from __future__ import annotations

import re

from ecsgl.components.material.snippets import Snippet

# Mesa writes 0:12(5):, NVIDIA 0(12) :, and AMD and Apple ERROR: 0:12:.
_COMPLAINT = r"(?m)^(?:ERROR: )?\d+[:(](\d+)(?:\(\d+)?\)?\s*:\s*(.+)$"
_MARKER = r"// Snippet (\d+) of this program begins\."
_SECTION, _END = r"// From (\S+), line (\d+)\.", "// That section ends."
_MOST = 3


class Quoter:
    def __init__(self) -> None:
        self.snippets: list[Snippet] = []

    def __call__(self, snippet: Snippet) -> str:
        self.snippets.append(snippet)
        return f"// Snippet {len(self.snippets) - 1} of this program begins.\n{snippet.text}\n"


def marked(text: str, file: str, line: int) -> str:
    """A section of a channel's or a feature's file, unless others' lines are to go into it."""
    return text if "#include" in text else f"// From {file}, line {line}.\n{text}{_END}\n"


def explain_section(log: str, text: str) -> str | None:
    """The first error in a stage's log, with its file and line, if it is in a marked section."""
    if not (errors := _errors(log)):
        return None
    number, complaint = errors[0]
    lines = text.split("\n")[:number]
    for back, line in enumerate(reversed(lines[:-1])):
        if found := re.fullmatch(_SECTION, line):
            return f"{found[1]}, line {int(found[2]) + back}: {complaint}\n    {lines[-1].strip()}"
        if line == _END:
            break
    return None


def _errors(log: str) -> list[tuple[int, str]]:
    found = re.findall(_COMPLAINT, log)
    return [(int(line), words) for line, words in found if "warning" not in words.lower()[:24]]


def explain(log: str, text: str, snippets: list[Snippet]) -> str | None:
    """The errors in a stage's log, each with the user's own line. None if no snippet is to blame.

    An error after a snippet's end, as an open brace makes, goes to that snippet's last line.
    """
    starts = [
        (number, snippets[int(found[1])])
        for number, line in enumerate(text.split("\n"), 1)
        if (found := re.fullmatch(_MARKER, line))
    ]
    reports: dict[str, str] = {}
    for number, complaint in _errors(log):
        if before := [(start, snippet) for start, snippet in starts if start < number]:
            start, snippet = before[-1]
            lines = snippet.text.rstrip().split("\n")
            index = min(number - start - 1, len(lines) - 1)
            place = f"{snippet.origin}, line {snippet.first_line + index}"
            reports.setdefault(place, f"{place}: {complaint}\n    {lines[index].strip()}")
    return "\n".join(list(reports.values())[:_MOST]) or None
