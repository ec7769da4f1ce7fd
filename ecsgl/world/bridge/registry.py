"""The registry of worlds: which `World` stands for each of esper's, and when that is deleted."""

from __future__ import annotations

import itertools
import weakref

import esper

from ecsgl.core import checks
from ecsgl.core.errors import NotFoundError, suggest
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.bridge.esper_bridge import Named

_numbers = itertools.count(1)
_made: weakref.WeakValueDictionary[str, Named] = weakref.WeakValueDictionary()
_wrapped: dict[str, Named] = {}  # Kept while their esper worlds last: the columns are in here.
_abandoned: set[str] = set()


def find(name: str) -> Named | None:
    """The one that stands for an esper world, if any does yet."""
    if checks.text("The name of a World", name) not in esper.list_worlds():
        raise NotFoundError(
            f"esper has no world {name!r}.{suggest(name, esper.list_worlds())} "
            "World() makes a new one."
        )
    return _made.get(name, _wrapped.get(name))


def enter(world: Named, name: str | None) -> str:
    """Without a name it gets a new one, whose esper world lasts only as long as it does."""
    if name is None:
        name = f"ecsgl-{next(_numbers)}"
        _made[name] = world
        weakref.finalize(world, _abandoned.add, name)
    else:
        _wrapped[name] = world
        _abandoned.discard(name)
    return name


def forget(name: str) -> None:
    _made.pop(name, None)
    _wrapped.pop(name, None)


def tidy() -> None:
    """Delete the esper worlds that no `World` is left for, and the reverse."""
    for name in _abandoned - {esper.current_world}:
        esper_bridge.delete(name)
        _abandoned.discard(name)
    for name in _wrapped.keys() - esper.list_worlds():
        del _wrapped[name]
