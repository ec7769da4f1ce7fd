"""Typo hints: misspelt names and wrong arguments, refused with the way out."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from ecsgl.core.errors import BadAttributeError, BadTypeError, suggest, suggest_field

F = TypeVar("F", bound=Callable[..., Any])


def called_as(usage: str) -> Callable[[F], F]:
    """Answer arguments that do not fit a function's signature with an example of some that do."""

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:  # It arose inside.
                    raise
                known = inspect.signature(function).parameters.keys() - {"self"}
                hint = next((suggest(name, known) for name in named if name not in known), "")
                raise BadTypeError(f"{error}.{hint or f' Write {usage}.'}") from None

        return cast(F, call)

    return decorate


class Strict:
    """For a class with slots. A misspelt attribute names the nearest that there is."""

    __slots__ = ()

    if not TYPE_CHECKING:  # A type checker would take any attribute for granted.

        def __getattr__(self, name: str) -> NoReturn:
            if hasattr(type(self), name):  # An empty slot, or a property that raised.
                object.__getattribute__(self, name)
            raise _no_attribute(type(self), name)

        def __setattr__(self, name: str, value: Any) -> None:
            try:
                object.__setattr__(self, name, value)
            except AttributeError as error:
                if error.__traceback__.tb_next:  # It arose in a setter.
                    raise
                raise _no_attribute(type(self), name) from None


def _no_attribute(cls: type, name: str) -> BadAttributeError:
    if hasattr(cls, name):
        return BadAttributeError(f"{cls.__name__}.{name} cannot be assigned.")
    known = [one for one in dir(cls) if one[0] != "_"]
    hint = suggest_field(cls, name, known)
    return BadAttributeError(f"{cls.__name__} has no attribute {name!r}.{hint}")


class _Typo(property):
    def __init__(self, message: str) -> None:
        def refuse(*_: Any) -> NoReturn:
            raise BadAttributeError(message)

        super().__init__(refuse, refuse)


class Suggesting(type):
    """For a class too busy to be `Strict`, whose hooks slow every read and write.

    Each likely typo is a property that raises. They are kept out of `dir`, and so out of `help`.
    """

    def __dir__(cls) -> list[str]:
        return [name for name in super().__dir__() if not isinstance(vars(cls).get(name), _Typo)]

    def suggest(cls, **synonyms: Iterable[str]) -> None:
        """Answer each field's typos, and its names elsewhere, with the field."""
        for field, others in synonyms.items():
            for name in {*_typos(field), *others} - {field}:
                message = f"{cls.__name__} has no field {name!r}. Did you mean {field!r}?"
                setattr(cls, name, _Typo(message))
        cls.__dir__ = lambda self: dir(cls)  # type: ignore[method-assign, assignment, misc]


def _typos(word: str) -> Iterator[str]:
    yield from (word.title(), f"{word}s")
    for i, letter in enumerate(word):
        before, after = word[:i], word[i + 1 :]
        yield from (before + after, before + letter * 2 + after)
        yield before + after[:1] + letter + after[1:]
