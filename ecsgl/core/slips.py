"""Suggestions for misspelt attributes, on a class too busy for `__getattr__` and `__setattr__`.

Either hook would slow every read or write, so each likely slip is a property that raises.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ecsgl.core.errors import BadAttributeError


class _Slip(property):
    def __init__(self, message: str) -> None:
        def refuse(*_: Any) -> NoReturn:
            raise BadAttributeError(message)

        super().__init__(refuse, refuse)


class Suggesting(type):
    """A metaclass that keeps the slips out of `dir`, and so out of completion and `help`."""

    def __dir__(cls) -> list[str]:
        return [name for name in super().__dir__() if not isinstance(vars(cls).get(name), _Slip)]

    def suggest(cls, **synonyms: Iterable[str]) -> None:
        """Answer each field's slips of the finger, and its names elsewhere, with the field."""
        for field, others in synonyms.items():
            for name in {*_slips(field), *others} - {field}:
                message = f"{cls.__name__} has no field {name!r}. Did you mean {field!r}?"
                setattr(cls, name, _Slip(message))
        cls.__dir__ = lambda self: dir(cls)  # type: ignore[method-assign, assignment, misc]


def _slips(word: str) -> Iterator[str]:
    yield from (word.title(), f"{word}s")
    for i, letter in enumerate(word):
        before, after = word[:i], word[i + 1 :]
        yield from (before + after, before + letter * 2 + after)
        yield before + after[:1] + letter + after[1:]
