"""The bridge to esper: addressing one of its worlds, and every use of its private names."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import esper

from ecsgl.core.errors import StateError

P = ParamSpec("P")
R = TypeVar("R")


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def closed(self) -> bool: ...


N = TypeVar("N", bound=Named)


def addressed(method: Callable[Concatenate[N, P], R]) -> Callable[Concatenate[N, P], R]:
    """Run a method with its object's esper world current, and the caller's restored after."""

    @wraps(method)
    def call(self: N, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if self.closed or esper.current_world != self.name:
            return within(self, method, self, *args, **kwargs)
        return method(self, *args, **kwargs)

    return call


def within(world: Named, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """What `addressed` does if the world is not current. The busiest methods test that inline."""
    if world.closed:
        raise StateError(
            "This world was closed with its app. To keep one, pass your own: App(World())."
        )
    before = esper.current_world
    esper.switch_world(world.name)
    try:
        return function(*args, **kwargs)
    finally:
        switch_to(before)


@contextmanager
def current(name: str) -> Iterator[None]:
    before = esper.current_world
    switch_to(name)
    try:
        yield
    finally:
        switch_to(before)


def switch_to(name: str) -> None:
    """Switch, unless that would bring a deleted world back."""
    if name != esper.current_world:
        esper.switch_world(name if name in esper.list_worlds() else "default")


def delete(name: str, instead: str = "default") -> None:
    if esper.current_world == name:  # esper cannot delete its current world.
        switch_to(instead)
    if name == "default":  # Every program falls back on this one, so it is only emptied.
        with current(name):
            esper.clear_database()
    elif name in esper.list_worlds():
        esper.delete_world(name)


def entities() -> dict[int, dict[type, Any]]:
    """Each entity's components, by the types that they are filed under, which aliases hide."""
    return esper._entities


def reindex() -> None:
    """List the entities of each type again, after a change that was cut short or undone."""
    esper._components.clear()
    for entity, held in esper._entities.items():
        for cls in held:
            esper._components.setdefault(cls, set()).add(entity)
    esper.clear_cache()


def by_type() -> dict[type, set[int]]:
    """The entities that have each type, as it changes. `get_component` would list them anew."""
    return esper._components


def put(entity: int, held: dict[type, Any]) -> None:
    """Make an entity of this number have just these components. Clear esper's cache after."""
    for cls in esper._entities.get(entity, {}).keys() - held.keys():
        esper.remove_component(entity, cls)
    esper._entities[entity] = held
    for cls in held:
        esper._components.setdefault(cls, set()).add(entity)


def put_many(numbers: list[int], types: tuple[type, ...], rows: Iterable[tuple[Any, ...]]) -> None:
    """As `put`, for new entities."""
    held = map(dict, map(zip, itertools.repeat(types), rows))
    esper._entities.update(zip(numbers, held, strict=True))
    for cls in types:
        esper._components.setdefault(cls, set()).update(numbers)


def has_processors() -> bool:
    return bool(esper._processors)


def clear_dead() -> None:
    """Finish deferred deletes. One that a despawn has overtaken would jam esper for good."""
    if dead := esper._dead_entities:
        dead.difference_update([entity for entity in dead if entity not in esper._entities])
        esper.clear_dead_entities()


def number_from(entity: int) -> None:
    """Number entities from here on, past any that a restore has left alone."""
    free: Any = itertools.filterfalse(entities().__contains__, itertools.count(entity))
    esper._entity_count = free


def next_number() -> int:
    entity = next(esper._entity_count)
    number_from(entity)
    return entity


class Probe:
    """Tells whether plain esper calls have changed the current world's structure.

    esper has no hooks, but what it caches for a type lasts until the next such change.
    """

    def __init__(self) -> None:
        self._token: list[Any] = []
        self._counter: object = None
        self._tripped = True

    def tripped(self) -> bool:
        """Ask before each change of one's own, and `arm` after it."""
        if esper.get_component(Probe) is not self._token:
            self._tripped = True
        return self._tripped

    def renumbered(self) -> bool:
        """Whether `clear_database` has run since `reset`, so that old numbers mean nothing."""
        return esper._entity_count is not self._counter

    def arm(self) -> None:
        self._token = esper.get_component(Probe)

    def reset(self) -> None:
        self.arm()
        self._counter, self._tripped = esper._entity_count, False
