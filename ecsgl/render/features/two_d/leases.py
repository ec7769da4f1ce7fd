"""Leases on atlas cells, which views take and give up by the thousand."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from itertools import repeat
from typing import Generic, TypeVar

import numpy as np

from ecsgl.core.memory.refcounts import Interner
from ecsgl.core.signals import Derived, never, untracked
from ecsgl.maths.rows import Rows, grown

K = TypeVar("K", bound=Hashable)


class Leases(Generic[K]):
    """Numbers keys, each with a row of `facts` and whatever working that out has leased.

    Python runs for a key when its first holder comes or its last one goes, and for no other.
    """

    def __init__(self, lease: Callable[[K], tuple[int, ...]], width: int) -> None:
        self._lease, self._keys = lease, Interner[K]()
        self._nodes: dict[int, Derived[tuple[int, ...]]] = {}
        self._holders = np.zeros(1, np.intp)
        self._stale: set[int] = set()
        self._new: list[int] = []
        self.facts = np.zeros((1, width), np.intp)

    def numbers(self, keys: list[K], *, lease: bool = True) -> Rows:
        """For distinct keys, for the caller to `swap` in. Without `lease`, new ones are 0."""
        numbers = np.fromiter(map(self._keys.numbers.get, keys, repeat(0)), np.intp, len(keys))
        if not lease:
            return numbers
        for place in (numbers == 0).nonzero()[0].tolist():
            numbers[place] = number = self._keys.hold(keys[place])
            self._nodes[number] = Derived(partial(self._lease, keys[place]), never)
            self._holders = grown(self._holders, number + 1)
            self.facts = grown(self.facts, number + 1)
            self._stale.add(number)
            self._new.append(number)
        for number in sorted(self._stale.intersection(numbers.tolist())) if self._stale else ():
            with untracked():
                self.facts[number] = self._nodes[number].get()
            self._stale.remove(number)
        return numbers

    def invalidate(self, key: K) -> None:
        if number := self._keys.numbers.get(key):
            self._nodes[number].invalidate()
            self._stale.add(number)

    def swap(self, old: Rows, new: Rows) -> None:
        """One holder has other distinct numbers now."""
        self._holders[new] += 1
        self._holders[old] -= 1
        for number in old[self._holders[old] == 0].tolist():
            self._drop(number)

    def tidy(self) -> None:
        """Drop the keys that no one has swapped in."""
        while self._new:
            if not self._holders[number := self._new.pop()]:
                self._drop(number)

    def release(self) -> None:
        for number in list(self._nodes):
            self._drop(number)

    def _drop(self, number: int) -> None:
        if number in self._nodes:
            self._nodes.pop(number).release()
            self._keys.release(number)
            self._stale.discard(number)
