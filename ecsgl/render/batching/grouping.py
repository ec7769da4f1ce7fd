"""Groups: a view's visible entities, sorted into those that are drawn together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.lod import MAX_LEVELS, Lod
from ecsgl.maths.rows import Rows, run_starts
from ecsgl.render.scene.batch_keys import BatchKey, BatchKeys

# A batch key's number and a level of detail, in one integer. If a feature has split the group,
# it is a tuple of that integer and of (name, value) pairs: its variant.
GroupKey = Any
Variant = tuple[tuple[str, Any], ...]


class Groups(NamedTuple):
    order: Rows  # The visible slots, group after group.
    keys: list[GroupKey]
    starts: Rows  # Of each group in `order`, and then its end.

    @property
    def firsts(self) -> Rows:
        """A slot of each group."""
        return self.order.take(self.starts[:-1])

    def slots(self, place: int) -> Rows:
        return self.order[self.starts[place] : self.starts[place + 1]]

    def split(
        self, places: Rows, divide: Callable[[int], Iterable[tuple[Variant, Rows]]]
    ) -> Groups:
        """Replace the groups at some ascending places by their variants, which may drop slots."""
        if not len(places):
            return self
        sizes = np.diff(self.starts)
        keys: list[GroupKey] = []
        members: list[Rows] = []
        counts: list[Any] = [[0]]
        done = 0
        for place in [*places.tolist(), len(self.keys)]:
            keys += self.keys[done:place]
            members.append(self.order[self.starts[done] : self.starts[place]])
            counts.append(sizes[done:place])
            for variant, slots in divide(place) if place < len(self.keys) else ():
                key = self.keys[place]
                keys.append(
                    (*(key if type(key) is tuple else (key,)), *variant) if variant else key
                )
                members.append(slots)
                counts.append([len(slots)])
            done = place + 1
        return Groups(np.concatenate(members), keys, np.concatenate(counts).cumsum())


def group(keys: BatchKeys, visible: Rows, levels: Rows | None) -> tuple[Groups, Rows | None]:
    """By batch key and level of detail. The groups go in the order of their first slots.

    Also returns how the slots were permuted, if they were.
    """
    by_first = None
    order, codes = visible, keys.of[visible] * MAX_LEVELS
    if levels is not None:
        codes = codes + levels
    if len(order) and codes.min() != codes.max():
        # The keys' numbers depend on history. First slots do not change when a part is swapped.
        first = np.empty(len(keys) * MAX_LEVELS, np.min_scalar_type(len(order)))
        first[codes[::-1]] = np.arange(len(order))[::-1]
        by_first = first[codes].argsort(kind="stable")  # A radix sort, for small types.
        order, codes = order[by_first], codes[by_first]
    starts = run_starts(codes)
    return Groups(order, codes[starts].tolist(), np.append(starts, len(order))), by_first


def unpack(keys: BatchKeys, key: GroupKey) -> tuple[BatchKey, dict[str, Any]]:
    """A group's batch key, with the drawable of its level of detail; and its variant."""
    code, *variant = key if type(key) is tuple else (key,)
    number, level = divmod(code, MAX_LEVELS)
    own = keys[number]
    if isinstance(own.drawable, Lod):
        drawable: Drawable = own.drawable.levels[level][0]
        own = own._replace(drawable=drawable)
    return own, dict(variant)
