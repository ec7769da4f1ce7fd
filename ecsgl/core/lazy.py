"""Lazy loading: code that is named by text, and imported when something first needs it."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Set
from functools import cache
from importlib import import_module
from typing import Any, Generic, Protocol, TypeVar

from ecsgl.core import collector

_MANY_OBJECTS = 5000


@cache
def load(home: str) -> Any:
    """What "module:name" names in ecsgl."""
    module, _, name = home.partition(":")
    with collector.paused():
        found = getattr(import_module(f"ecsgl.{module}"), name)
        # Modules last. This moves them to the oldest generation, without two walks of 5 ms each.
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    return found


def defer(package: str, *modules: str) -> None:
    """After this, `from package import module` imports nothing until `module.name` is first used.

    It is called in the package's `__init__`. `from package.module import name` still loads it.
    """
    for module in modules:
        setattr(sys.modules[package], module, _Deferred(f"{package}.{module}"))


class _Deferred:
    """A module's stand-in. Unlike `importlib`'s `LazyLoader`, it is safe among threads in 3.11."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        module = import_module(self.__name__)
        self.__dict__ = vars(module)  # From now on, a name is found with no call.
        return getattr(module, name)


class Awaiting(Protocol):
    @property
    def components(self) -> tuple[str, ...]:
        """The names of ecsgl's types that it waits for. Subclasses count, and namesakes do not."""


A = TypeVar("A", bound=Awaiting)


class Waiting(Generic[A]):
    """Registrations that are each due once a component that they name is in the world."""

    def __init__(self, rows: Iterable[A]) -> None:
        self._rows = list(rows)
        self._seen: Set[type] = frozenset()

    def due(self, types: Set[type]) -> list[A]:
        """Given the types that there are. With none new, this runs no Python for any."""
        if types <= self._seen:
            return []
        new = [cls for cls in types - self._seen if isinstance(cls, type)]
        bases = {base for cls in new for base in cls.__mro__}
        names = {base.__name__ for base in bases if base.__module__.startswith("ecsgl.")}
        if not (due := [row for row in self._rows if not names.isdisjoint(row.components)]):
            self._seen = set(types)  # Not before, so that a start that is cut short is tried again.
        return due

    def drop(self, row: A) -> None:
        """It has started."""
        self._rows = [other for other in self._rows if other is not row]
