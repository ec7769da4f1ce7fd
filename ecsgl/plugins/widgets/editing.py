"""Editing a text field: the caret, the selection and the clipboard."""

from __future__ import annotations

import re
from typing import Any

from ecsgl import InputEvent
from ecsgl.plugins.widgets import looks
from ecsgl.plugins.widgets.node import WidgetNode

_WORD = re.compile(r"\w+|[^\w\s]+")


def point(node: WidgetNode, x: float, *, extend: bool) -> None:
    """Put the caret nearest to an x of the field's own space."""
    places = looks.carets(node)
    x += looks.text_room(node) / 2 + node.shift - node.centre[0]
    _move(node, min(places, key=lambda at: abs(places[at] - x)), extend=extend)


def select_word(node: WidgetNode) -> None:
    for word in _WORD.finditer(node.item.text):
        if word.start() <= node.caret <= word.end():
            node.mark, node.caret = word.span()


def replace(node: WidgetNode, text: str) -> None:
    """Put text in place of the selection, as much as has room."""
    field, (start, stop) = node.item, sorted((node.caret, node.mark))
    head, tail = field.text[:start], field.text[stop:]
    text = re.sub(r"[\x00-\x1f\x7f]", "", re.sub(r"[\r\n\t]+", " ", text))
    head += text[: max(field.max_length - len(head) - len(tail), 0)]
    field.text = head + tail
    _move(node, len(head), extend=False)


def press(node: WidgetNode, event: InputEvent, input: Any) -> None:
    """Do what a key does. Ctrl and Super both make shortcuts; Ctrl and Alt both go by words."""
    text, key, held = node.item.text, event.key, event.modifiers
    (start, stop), extend = sorted((node.caret, node.mark)), "shift" in held
    by_word = bool(held & {"ctrl", "alt"})
    if key in ("left", "right") and "super" in held:
        key = "home" if key == "left" else "end"
    if key in ("home", "end"):
        _move(node, 0 if key == "home" else len(text), extend=extend)
    elif key in ("left", "right"):
        collapse = start != stop and not extend
        ends = (start, stop) if collapse else _neighbours(node, by_word=by_word)
        _move(node, ends[key == "right"], extend=extend)
    elif key in ("backspace", "delete"):
        if start == stop:
            node.mark = _neighbours(node, by_word=by_word)[key == "delete"]
        replace(node, "")
    elif held & {"ctrl", "super"} and "alt" not in held:  # With Alt, it is Windows' AltGr.
        if key == "a":
            node.mark, node.caret = 0, len(text)
        if key in ("c", "x") and start != stop:
            input.clipboard = text[start:stop]
        if key in ("x", "v"):
            replace(node, input.clipboard if key == "v" else "")


def _neighbours(node: WidgetNode, *, by_word: bool) -> tuple[int, int]:
    """The caret's next places, backwards and forwards."""
    text, at = node.item.text, node.caret
    spans = [word.span() for word in _WORD.finditer(text)] if by_word else []
    if not by_word:
        spans = [(place, place) for place in looks.carets(node)]
    before = max((start for start, _ in spans if start < at), default=0)
    return before, min((stop for _, stop in spans if stop > at), default=len(text))


def _move(node: WidgetNode, at: int, *, extend: bool) -> None:
    node.caret, node.mark = at, node.mark if extend else at
