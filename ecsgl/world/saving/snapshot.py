"""The snapshot: a world as named data. docs/saving.md describes its document."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.rows import Rows
from ecsgl.world.store import Store

FORMAT = 3
Node = Any  # A value as JSON takes it.


@dataclass(eq=False, repr=False)
class Snapshot:
    """A world at one moment, from `world.snapshot()`. Any world can `restore` it, many times."""

    _document: dict[str, Any]
    _arrays: list[NDArray[Any]]
    _classes: dict[str, type] = field(default_factory=dict)  # By name. A file has only the names.
    _foreign: list[Any] = field(default_factory=list)  # What is not data, and so is in no file.
    # Such as parents and names, by the id of the list of their nodes. They need no decoding.
    _immutable: dict[int, list[Any]] = field(default_factory=dict)
    # For each world, the live objects that the saved ones were taken from, or were restored to.
    _origins: WeakKeyDictionary[Store, list[Any]] = field(default_factory=WeakKeyDictionary)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self._document, self._arrays, self._classes, self._foreign)

    def __repr__(self) -> str:
        count = sum(len(self._arrays[group["entities"]]) for group in self._document["groups"])
        return f"<Snapshot of {count - len(self._document['views']):,} entities>"


def identities(objects: list[Any]) -> Rows:
    return np.fromiter(map(id, objects), np.intp, len(objects))
