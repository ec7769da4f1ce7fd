"""Groups: a view's visible entities, sorted into those that are drawn together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.lod import MAX_LEVELS, Lod
from ecsgl.maths.rows import Rows, run_starts
from ecsgl.render.scene.batch_keys import BatchKey, BatchKeys

Variant = tuple[tuple[str, Any], ...]  # (name, value) pairs, from features that split a group.
GroupKey = tuple[int, Variant]  # With its code.


class Groups(NamedTuple):
    order: Rows  # The visible slots, group after group.
    codes: Rows  # Of each group: its batch key's number and its level of detail, in one.
    starts: Rows  # Of each group in `order`, and then its end.
    variants: dict[int, Variant]  # By place, of those that have one.

    @property
    def firsts(self) -> Rows:
        """A slot of each group."""
        return self.order.take(self.starts[:-1])

    def key(self, place: int) -> GroupKey:
        return self.codes.item(place), self.variants.get(place, ())

    def slots(self, place: int) -> Rows:
        return self.order[self.starts[place] : self.starts[place + 1]]

    def split(
        self, places: Rows, divide: Callable[[int], Iterable[tuple[Variant, Rows]]]
    ) -> Groups:
        """Replace the groups at some ascending places by their variants, which may drop slots."""
        if not len(places):
            return self
        parts = {place: list(divide(place)) for place in places.tolist()}
        times = np.ones(len(self.codes), np.intp)
        times[places] = list(map(len, parts.values()))
        moved, sizes = (times.cumsum() - times).item, np.diff(self.starts).repeat(times)
        variants = {moved(place): own for place, own in self.variants.items() if place not in parts}
        members, done = [], 0
        for place, own in parts.items():
            members.append(self.order[self.starts[done] : self.starts[place]])
            for new, (variant, slots) in enumerate(own, moved(place)):
                if variant := self.variants.get(place, ()) + variant:
                    variants[new] = variant
                sizes[new] = len(slots)
                members.append(slots)
            done = place + 1
        order = np.concatenate([*members, self.order[self.starts[done] :]])
        return Groups(order, self.codes.repeat(times), np.append(0, sizes.cumsum()), variants)


def group(keys: BatchKeys, visible: Rows, levels: Rows | None) -> tuple[Groups, Rows | None]:
    """By batch key and level of detail. The groups go in the order of their first slots.

    Also returns how the slots were permuted, if they were.
    """
    by_first = None
    order, codes = visible, np.multiply(keys.of[visible], MAX_LEVELS, dtype=np.intp)
    if levels is not None:
        codes = codes + levels
    if len(order) and codes.min() != codes.max():
        # The keys' numbers depend on history. First slots do not change when a part is swapped.
        first = np.empty(len(keys) * MAX_LEVELS, np.min_scalar_type(len(order)))
        first[codes[::-1]] = np.arange(len(order))[::-1]
        by_first = first[codes].argsort(kind="stable")  # A radix sort, for small types.
        order, codes = order[by_first], codes[by_first]
    starts = run_starts(codes)
    return Groups(order, codes[starts], np.append(starts, len(order)), {}), by_first


def unpack(keys: BatchKeys, key: GroupKey) -> tuple[BatchKey, dict[str, Any], int]:
    """A group's batch key, with the drawable of its level of detail; its variant; its number."""
    code, variant = key
    number, level = divmod(code, MAX_LEVELS)
    own = keys[number]
    if isinstance(own.drawable, Lod):
        drawable: Drawable = own.drawable.levels[level][0]
        own = own._replace(drawable=drawable)
    return own, dict(variant), number
