"""Archetypes: entities with the same component types, listed so that a query need not search."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.ecs.columns import Column, ColumnTable
from ecsgl.ecs.tracked import Tracked
from ecsgl.world.asset_index import AssetIndex

Types = tuple[type, ...]
Arrange = Callable[[Sequence[Any]], Sequence[Any]]


class Archetype:
    """A set of component types, where each goes in the store, and the slots that have them."""

    def __init__(
        self, types: Types, table: Callable[[Any], ColumnTable], indexes: Mapping[str, AssetIndex]
    ) -> None:
        self.types = types
        self.slots = array("i")
        self.components: list[Any] = []  # Of all those in turn: a tuple each would cost 56 bytes.
        self.width = len(types)
        self.revision = 0
        self.columns = [(at, table(cls)) for at, cls in enumerate(types) if issubclass(cls, Column)]
        self.roles: dict[AssetIndex, list[int]] = {}
        for at, cls in enumerate(types):
            if role := role_of(cls):
                self.roles.setdefault(indexes[role], []).append(at)

    def in_role(self, index: AssetIndex, components: Sequence[Any]) -> tuple[Any, ...]:
        return tuple([components[at] for at in self.roles.get(index, ())])


def arranged(types: Types) -> tuple[Types, Arrange]:
    """The types in their archetype's order, and what puts their components in that order.

    The order given counts only among those that share a role, since they are combined in it.
    """
    ranks = [(role, 0) if (role := role_of(cls)) else ("", id(cls)) for cls in types]
    order = sorted(range(len(types)), key=ranks.__getitem__)
    arrange: Arrange = itemgetter(*order) if len(order) > 1 else tuple
    return tuple(arrange(types)), arrange


def role_of(cls: type) -> str | None:
    return cls.role if issubclass(cls, Tracked | ValueComponent) else None
