"""A refcounted least-recently-used cache with a byte budget. It knows nothing of GL."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from ecsgl.core.memory.refcounts import RefCounts

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

STATE_MEMORY = 16


class VariantFamily(NamedTuple):
    """Variants of one thing, of which only so many are kept idle."""

    name: Hashable
    limit: int | None = None  # None: the cache's `state_memory`.


@dataclass(eq=False, repr=False)
class Cached(Generic[K, V]):
    """A resource, and what the cache knows of it."""

    key: K
    value: V
    size: int
    _leases: RefCounts[Cached[K, V]]
    idle_since: int = 0  # The cache's `clock` when its last lease ended.
    family: VariantFamily | None = None

    @property
    def users(self) -> int:
        return self._leases.get(self, 0)


class Lease(Generic[K, V]):
    """Pins an entry until it is released. Releasing twice is harmless."""

    def __init__(self, cache: ResourceCache[K, V], entry: Cached[K, V]) -> None:
        self._cache: ResourceCache[K, V] | None = cache
        self._entry = entry
        self.value = entry.value

    def resize(self, size: int) -> None:
        """Record that the value was changed in place, and now takes this many bytes."""
        if self._cache is not None and self._cache._holds(self._entry):
            self._cache.bytes += size - self._entry.size
            self._entry.size = size

    def release(self) -> None:
        cache, self._cache = self._cache, None
        if cache is not None:
            cache._end_lease(self._entry)


class ResourceCache(Generic[K, V]):
    """Builds each value once, and frees idle ones, least recently used first.

    Only `trim`, `collect`, `discard` and `close` free anything. So a frame can end all the
    leases that it no longer needs before it takes new ones, and lose nothing in between.

    `bytes` is what it holds, and `idle_bytes` what has no lease. `trim` keeps the first within
    `budget`, and each family of idle variants within `state_memory`.
    Entries' ages go by `clock`, which the owner advances.
    """

    def __init__(
        self, free: Callable[[V], None], budget: int, state_memory: int = STATE_MEMORY
    ) -> None:
        self.budget = budget
        self.state_memory = state_memory
        self.bytes = self.idle_bytes = 0
        self.clock = 0  # Advanced by the owner, to give ages a unit.
        self.hits = self.evictions = 0
        self._free, self._leases = free, RefCounts[Cached[K, V]]()
        self._entries: dict[K, Cached[K, V]] = {}
        # Not by key: walking an OrderedDict hashes it, and turns a Ctrl-C there into a KeyError.
        self._idle: OrderedDict[Cached[K, V], None] = OrderedDict()  # Only those that take bytes.
        self._idle_by_family: dict[Hashable, OrderedDict[Cached[K, V], None]] = {}

    def __iter__(self) -> Iterator[Cached[K, V]]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def acquire(
        self, key: K, build: Callable[[], tuple[V, int]], family: VariantFamily | None = None
    ) -> Lease[K, V]:
        """Lease the value of a key. On a miss, `build` gives the value and its size in bytes."""
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries[key] = Cached(key, *build(), self._leases)
            self.bytes += entry.size
        else:
            self.hits += 1
            self._leave_idle(entry)
        self._leases.hold(entry)
        entry.family = family
        if family and (variants := self._idle_by_family.get(family.name)):
            next(reversed(variants)).family = family  # `trim` reads the limit there.
        return Lease(self, entry)

    def trim(self) -> None:
        """Free idle entries until the budget and every family's limit hold."""
        for variants in list(self._idle_by_family.values()):
            family = next(reversed(variants)).family
            limit = family.limit if family else None
            while len(variants) > (self.state_memory if limit is None else limit):
                self._evict(next(iter(variants)))
        while self.bytes > self.budget and self._idle:
            self._evict(next(iter(self._idle)))

    def collect(self) -> None:
        """Free every idle entry."""
        for entry in [entry for entry in self if not entry.users]:
            self._evict(entry)

    def discard(self, key: K) -> None:
        """Free an entry that can never be asked for again, unless it is leased."""
        entry = self._entries.get(key)
        if entry is not None and not entry.users:
            self._remove(entry)

    def close(self) -> None:
        """Free everything, leased or not."""
        for entry in list(self):
            self._remove(entry)

    def reset(self, keep: Callable[[V], bool]) -> list[V]:
        """From any state, end all leases and forget all but some values. Nothing is freed."""
        kept = [replace(entry) for entry in self if keep(entry.value)]
        self._leases.clear()
        self._entries = {entry.key: entry for entry in kept}
        self._idle, self._idle_by_family = OrderedDict(), {}
        self.bytes, self.idle_bytes = sum(entry.size for entry in kept), 0
        for entry in kept:
            self._leases.hold(entry)
            self._end_lease(entry)
        return [entry.value for entry in kept]

    def _holds(self, entry: Cached[K, V]) -> bool:
        return self._entries.get(entry.key) is entry

    def _end_lease(self, entry: Cached[K, V]) -> None:
        if not (entry in self._leases and self._leases.release(entry) and self._holds(entry)):
            return
        entry.idle_since = self.clock
        if entry.size:
            self._idle[entry] = None
            self.idle_bytes += entry.size
        if entry.family:
            self._idle_by_family.setdefault(entry.family.name, OrderedDict())[entry] = None

    def _leave_idle(self, entry: Cached[K, V]) -> None:
        if entry in self._idle:
            del self._idle[entry]
            self.idle_bytes -= entry.size
        if entry.family and not entry.users:
            variants = self._idle_by_family[entry.family.name]
            del variants[entry]
            if not variants:
                del self._idle_by_family[entry.family.name]

    def _evict(self, entry: Cached[K, V]) -> None:
        self.evictions += 1
        self._remove(entry)

    def _remove(self, entry: Cached[K, V]) -> None:
        self._leave_idle(entry)
        del self._entries[entry.key]
        self.bytes -= entry.size
        self._free(entry.value)
