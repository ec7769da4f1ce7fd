"""What a World refuses. Everything here runs before anything is changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType, MethodType
from typing import Any

import esper
import numpy as np

from ecsgl.components.fitting import FITTED, check_entity
from ecsgl.components.hierarchy import Each, Parent
from ecsgl.components.sprite import Sprite
from ecsgl.core import checks
from ecsgl.core.columns import Column, Many, check_loose
from ecsgl.core.errors import BadTypeError, BadValueError, NotFoundError, brief
from ecsgl.core.limits import Limits
from ecsgl.core.tracking import Tracked, check_limits
from ecsgl.world import esper_access

_number = checks.whole()


def living(entity: Any) -> tuple[int, dict[type, Any]]:
    """An entity of esper's current world, and its components."""
    if type(entity) is not int:
        entity = _number("An entity", entity)
    if not esper.entity_exists(entity):
        raise NotFoundError(
            f"Entity {entity} does not exist: it was despawned, or belongs to another world. "
            "`entity in world` tells."
        )
    return entity, esper_access.entities()[entity]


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
    held = {type(component): component for component in components}
    if len(held) < len(components):
        raise _twice(Counter(map(type, components)).most_common(1)[0][0])
    return held


def _twice(cls: type) -> BadValueError:
    return BadValueError(
        f"An entity has one component of a type, but {cls.__name__} is given twice. "
        "Spawn a second entity with Parent(...)."
    )


def check(
    entity: int | None, new: Mapping[type, Any], held: Mapping[type, Any], limits: list[Limits]
) -> None:
    """Check the components that an entity is to get. `held` is all that it will then have."""
    for cls, component in new.items():
        if cls is Parent:
            _check_parent(entity, component.entity)
        elif rule := _rule(cls):
            rule(component)
            if cls is Sprite:
                check_limits([component.texture], limits)
        elif isinstance(component, Tracked) and component.may_be_large:
            check_limits([component], limits)
    if not FITTED.isdisjoint(held):
        check_entity(held)


@lru_cache(maxsize=256)
def _rule(cls: type) -> Callable[[Any], None] | None:
    # A NamedTuple or a StrEnum is a component.
    mistaken = cls in (tuple, str) or issubclass(cls, _MISTAKES)
    mistaken |= hasattr(cls, "_instead_of_spawning")  # On an entity, it would silently do nothing.
    return _refuse if mistaken else check_loose if issubclass(cls, Column) else None


def _refuse(value: Any) -> None:
    raise _mistake(value)


_MISTAKES = (type, Many, Each, list, np.ndarray, type(None), FunctionType, MethodType, PurePath)


def _mistake(value: Any) -> BadTypeError:
    if isinstance(value, Many | Each):
        return BadTypeError("What .many(...) returns is for world.spawn_batch(count, ...).")
    if callable(value):
        return BadTypeError(f"A component is an object: call {value.__qualname__}(...) for one.")
    if isinstance(value, str | PurePath):
        return BadTypeError(
            f"{brief(value)} is no component. Did you mean Name(text), Text(text), Tint(color) or "
            "ecsgl.load(path).spawn(world)?"
        )
    if way_out := getattr(value, "_instead_of_spawning", None):
        return BadTypeError(f"{type(value).__name__} is no component. {way_out}")
    return BadTypeError(f"{brief(value)} is no component. Pass components one by one, or *list.")


def _check_parent(entity: int | None, parent: int) -> None:
    living(parent)
    database, seen = esper_access.entities(), set()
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


def batch_sources(count: int, components: Iterable[Any], limits: list[Limits]) -> dict[type, Any]:
    """For each type: a `Many`, an `Each`, or the one component that all will share."""
    sources: dict[type, Any] = {}
    shared: dict[type, Any] = {}
    for component in components:
        source = Many.copies(component) if isinstance(component, Column) else component
        if isinstance(source, Many):
            cls: type = source.type
            source.check(count)
            check_limits(source.held, limits)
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
    check(None, shared, sources, limits)
    return sources
