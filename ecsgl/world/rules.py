"""Validation of what is given to a World. It all runs before anything is changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType, MethodType
from typing import Any

import esper
import numpy as np

from ecsgl.components.mesh.validation import check_entity
from ecsgl.components.spatial.hierarchy import Each, Parent
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, NotFoundError, brief
from ecsgl.ecs.columns import Column, Many, check_loose
from ecsgl.ecs.tracked import Tracked, check_limits
from ecsgl.world.archetype import Types
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.store import Store

Rule = Callable[[Any, Store, int | None], None]

_number = checks.whole()


def living(entity: Any) -> tuple[int, dict[type, Any]]:
    """An entity of esper's current world, and its components."""
    if type(entity) is not int:
        if isinstance(getattr(entity, "entity", None), int):
            raise BadTypeError(f"A {type(entity).__name__} is no entity. Pass its `.entity`.")
        entity = _number("An entity", entity)
    if not esper.entity_exists(entity):
        raise NotFoundError(
            f"Entity {entity} does not exist: it was despawned, or belongs to another world. "
            "`entity in world` tells."
        )
    return entity, esper_bridge.entities()[entity]


def lineage(entity: int) -> Iterator[dict[type, Any]]:
    """The components of an entity, and then of each of its ancestors."""
    database, seen = esper_bridge.entities(), set[int]()
    while entity in database and entity not in seen:  # Plain esper calls can make a circle.
        seen.add(entity)
        yield (held := database[entity])
        entity = held[Parent].entity if Parent in held else 0


def entity_list(entities: Any) -> list[int]:
    if type(entities) is int:
        return [entities]
    if isinstance(entities, np.ndarray) and entities.dtype.kind in "iu":
        return list(entities.ravel().tolist())
    given = list(entities) if np.iterable(entities) else [entities]
    if any(isinstance(entity, bool | np.bool_) for entity in given):
        raise BadTypeError("This takes entities, not a mask. Pass batch.entities[mask].")
    return [_number("An entity", entity) for entity in given]


def a_type(value: Any) -> type:
    if not isinstance(value, type):
        raise BadTypeError(f"Name a component by its class, not by {brief(value)}.")
    return value


def by_type(components: tuple[Any, ...]) -> dict[type, Any]:
    _check_distinct(types := tuple(map(type, components)))
    return dict(zip(types, components, strict=True))


def _check_distinct(types: Types) -> None:
    if len(set(types)) < len(types):
        raise _twice(Counter(types).most_common(1)[0][0])


def _twice(cls: type) -> BadValueError:
    return BadValueError(
        f"An entity has one component of a type, but {cls.__name__} is given twice. "
        "Spawn a second entity with Parent(...)."
    )


def check(types: Types, components: Sequence[Any], store: Store, entity: int | None = None) -> None:
    """Check the components that an entity is to get, each by the rule of its type."""
    for at, rule in _rules(types):
        rule(components[at], store, entity)


@lru_cache(maxsize=256)
def _rules(types: Types) -> list[tuple[int, Rule]]:
    _check_distinct(types)
    return [(at, rule) for at, cls in enumerate(types) if (rule := _rule(cls))]


def _rule(cls: type) -> Rule | None:
    # A NamedTuple or a StrEnum is a component.
    mistaken = cls in (tuple, str) or issubclass(cls, _MISTAKES)
    if mistaken or hasattr(cls, "_instead_of_spawning"):  # It would silently do nothing.
        return _refuse
    if issubclass(cls, Column):
        return _check_sprite if cls.holds == "sprite" else _check_column
    return _check_parent if cls is Parent else _check_asset if issubclass(cls, Tracked) else None


def _check_asset(asset: Tracked, store: Store, entity: int | None) -> None:
    if asset.may_be_large:
        check_limits([asset], store.limits)


def _check_column(handle: Column, store: Store, entity: int | None) -> None:
    check_loose(handle)


def _check_sprite(sprite: Any, store: Store, entity: int | None) -> None:
    check_loose(sprite)
    if not store.links["sprite"].number(texture := sprite.texture):
        check_limits([texture], store.limits)


def _refuse(value: Any, store: Store, entity: int | None) -> None:
    raise _mistake(value)


_MISTAKES = (type, Many, Each, list, np.ndarray, type(None), FunctionType, MethodType, PurePath)


def _mistake(value: Any) -> BadTypeError:
    if isinstance(value, Many | Each):
        return BadTypeError("What .many(...) returns is for world.spawn_batch(count, ...).")
    if isinstance(value, type | FunctionType | MethodType):
        return BadTypeError(f"A component is an object: call {value.__qualname__}(...) for one.")
    if isinstance(value, str | PurePath):
        return BadTypeError(
            f"{brief(value)} is no component. Did you mean Name(text), Text(text), Tint(color) or "
            "ecsgl.load(path).spawn(world)?"
        )
    if way_out := getattr(value, "_instead_of_spawning", None):
        return BadTypeError(f"{type(value).__name__} is no component. {way_out}")
    return BadTypeError(f"{brief(value)} is no component. Pass components one by one, or *list.")


def _check_parent(component: Parent, store: Store, entity: int | None) -> None:
    living(parent := component.entity)
    database, seen = esper_bridge.entities(), set()
    ancestor = parent
    while entity is not None and ancestor not in seen:
        if ancestor == entity:
            raise BadValueError(
                f"Parent({parent}) would make entity {entity} its own ancestor. "
                f"Choose a parent that is neither {entity} nor one of its descendants."
            )
        seen.add(ancestor)
        if Parent not in database.get(ancestor, ()):
            break
        ancestor = database[ancestor][Parent].entity


def batch_sources(count: int, components: Iterable[Any], store: Store) -> dict[type, Any]:
    """For each type: a `Many`, an `Each`, or the one component that all will share."""
    sources: dict[type, Any] = {}
    shared: dict[type, Any] = {}
    for component in components:
        source = Many.copies(component) if isinstance(component, Column) else component
        if isinstance(source, Many):
            cls: type = source.type
            source.check(count)
            check_limits(source.held, store.limits)
        elif isinstance(source, Each):
            cls = Parent
            if len(source.components) != count:
                raise BadValueError(
                    f"Parent.many has {len(source.components)} rows for {count} entities."
                )
            for parent in set(source.components):
                living(parent.entity)
        else:
            cls = type(source)
            shared[cls] = source
        if cls in sources:
            raise _twice(cls)
        sources[cls] = source
    check(tuple(shared), tuple(shared.values()), store)
    check_entity(sources)
    return sources
