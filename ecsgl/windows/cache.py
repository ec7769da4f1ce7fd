"""The app's cache of GPU resources, as users see it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ecsgl.core import checks
from ecsgl.windows.display import Display


class CacheEntry(NamedTuple):
    part: str  # "geometry", "texcoords", "image", "sampler" or "program".
    source: str  # What it was built from, in words.
    size: int  # In bytes.
    users: int  # Leases on it, from all views. 0: it is idle.
    age: int  # Steps since it was last in use.


class Cache:
    """What no view needs is idle, and stays until a limit pushes it out, the oldest first."""

    __slots__ = ("_cache", "_display", "_resources")

    def __init__(self, display: Display) -> None:
        self._display, self._resources = display, display.frame.resources
        self._cache = self._resources.cache

    def entries(self) -> list[CacheEntry]:
        """All that it holds as of the last frame, the longest idle first."""
        entries = [
            CacheEntry(
                entry.key.part,
                entry.key.describe(),
                entry.size,
                entry.users,
                0 if entry.users else self._cache.clock - entry.idle_since,
            )
            for entry in self._cache
        ]
        return sorted(entries, key=lambda entry: (entry.users > 0, -entry.age))

    def __iter__(self) -> Iterator[CacheEntry]:
        return iter(self.entries())

    def __len__(self) -> int:
        return len(self._cache)

    @property
    def budget(self) -> int:
        """In bytes. What is in view is kept even if it alone takes more."""
        return self._cache.budget

    @budget.setter
    def budget(self, value: int) -> None:
        self._cache.budget = checks.count("cache.budget", value)
        self._display.frame.collect()

    @property
    def state_memory(self) -> int:
        """How many idle view-state variants are kept of each part of each drawable."""
        return self._cache.state_memory

    @state_memory.setter
    def state_memory(self, value: int) -> None:
        self._cache.state_memory = checks.count("cache.state_memory", value)
        self._display.frame.collect()

    @property
    def gl_objects(self) -> int:
        """How many GL objects the app has, in the cache and outside it."""
        return self._resources.device.objects

    @property
    def atlas_bytes(self) -> int:
        """The size of the atlas of sprites and glyphs. The budget counts only the images in it."""
        return sum(table.atlas_bytes for table in self._display.frame.scene.tables)

    def collect(self) -> None:
        """Free all idle entries now."""
        self._display.drawing.collect(self._display.windows)
