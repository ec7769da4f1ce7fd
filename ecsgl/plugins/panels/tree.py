"""A world's entities as the rows of a tree. It runs Python only for those that changed."""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl import Camera, Name, Parent, World
from ecsgl.toolkit import Changes

Numbers = NDArray[np.intp]


class _Facts:
    """One value for each entity that has a type of component."""

    def __init__(self, world: World, cls: type, read: Callable[[Any], Any], dtype: Any) -> None:
        self._world, self._cls, self._read, self._changes = world, cls, read, Changes(world, cls)
        self.entities, self.values = np.zeros(0, np.intp), np.zeros(0, dtype)

    def update(self) -> None:
        if not len(changed := self._changes.take()):
            return
        query, kept = self._world.query(self._cls), ~np.isin(self.entities, changed)
        own = changed[np.isin(changed, query.entities)]
        values = [self._read(self._world.get(one, self._cls)) for one in own.tolist()]
        self.values = np.concatenate([self.values[kept], np.array(values, self.values.dtype)])
        self.entities = np.concatenate([self.entities[kept], own])


class EntityTree:
    def __init__(self, world: World) -> None:
        self._world = world
        self._parents = _Facts(world, Parent, lambda parent: parent.entity, np.intp)
        self._names = _Facts(world, Name, lambda name: name.text.lower(), np.dtypes.StringDType())
        self.opened: frozenset[int] = frozenset()
        self.search = ""
        self.entities = self.depths = self.branches = np.zeros(0, np.intp)  # Of each row.
        self.total = 0
        self._inputs: list[object] = []
        self._asked: object = None
        self._family: tuple[int, object, Numbers] | None = None

    def update(self) -> None:
        world, words = self._world, self.search.strip().lower()
        self._parents.update()
        arrays = [world.query().entities, world.query(Camera).entities, self._parents.entities]
        if words:
            self._names.update()
            types = [cls for cls in world.types() if words in cls.__name__.lower()]
            arrays += [self._names.entities, *(world.query(cls).entities for cls in types)]
        same = len(arrays) == len(self._inputs) and all(map(is_, arrays, self._inputs))
        if same and self._asked == (words, self.opened):
            return
        views = arrays[1][~np.isin(arrays[1], arrays[0])]  # Only a query for cameras has them.
        every = np.concatenate([views, arrays[0]])
        if words:
            named = np.strings.find(self._names.values, words) >= 0
            number = [int(words)] if words.isdecimal() and len(words) < 19 else []
            found = np.concatenate(
                [self._names.entities[named], np.array(number, np.intp), *arrays[4:]]
            )
            self.entities = every[np.isin(every, found)]
            self.depths = self.branches = np.zeros_like(self.entities)
        else:
            self._unfold(every)
        self.total, self._inputs, self._asked = len(every), list(arrays), (words, self.opened)

    def _unfold(self, every: Numbers) -> None:
        children, parents = self._parents.entities, self._parents.values
        rows = every[~np.isin(every, children[np.isin(parents, every)])]
        depths, depth = np.zeros_like(rows), 0
        while len(places := ((depths == depth) & np.isin(rows, list(self.opened))).nonzero()[0]):
            below = [np.sort(children[parents == rows[place]]) for place in places]
            after, depth = np.repeat(places + 1, list(map(len, below))), depth + 1
            rows = np.insert(rows, after, np.concatenate(below))
            depths = np.insert(depths, after, depth)
        self.entities, self.depths, self.branches = rows, depths, np.isin(rows, parents).view("i1")

    def reveal(self, entity: int) -> None:
        """Open its ancestors."""
        while entity in self._world and (parent := self._world.get(entity, Parent, None)):
            entity = parent.entity
            self.opened |= {entity}

    def family(self, entity: int) -> Numbers:
        """It and its descendants, ascending. It is one array until a parent changes."""
        self._parents.update()
        children, parents = self._parents.entities, self._parents.values
        if not (self._family and self._family[0] == entity and self._family[1] is children):
            found = [np.array([entity])]
            while len(below := children[np.isin(parents, found[-1])]):
                found.append(below)
            self._family = entity, children, np.sort(np.concatenate(found))
        return self._family[2]
