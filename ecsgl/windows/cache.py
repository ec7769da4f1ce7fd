"""The app's cache of GPU resources, as users see it."""

from __future__ import annotations

from ecsgl.core import checks
from ecsgl.windows.display import Display


class Cache:
    """What no view needs is idle, and stays until a limit pushes it out, the oldest first."""

    __slots__ = ("_cache", "_display", "_resources")

    def __init__(self, display: Display) -> None:
        self._display, self._resources = display, display.frame.resources
        self._cache = self._resources.cache

    @property
    def budget(self) -> int:
        """In bytes. What is in view is kept even if it alone takes more."""
        return self._cache.budget

    @budget.setter
    def budget(self, value: int) -> None:
        self._cache.budget = checks.count("cache.budget", value)
        self._resources.tidy()

    @property
    def state_memory(self) -> int:
        """How many idle view-state variants are kept of each part of each drawable."""
        return self._cache.state_memory

    @state_memory.setter
    def state_memory(self, value: int) -> None:
        self._cache.state_memory = checks.count("cache.state_memory", value)
        self._resources.tidy()

    @property
    def gl_objects(self) -> int:
        """How many GL objects the app has, in the cache and outside it."""
        return self._resources.device.objects

    def collect(self) -> None:
        """Free all idle entries now."""
        if self._display.windows:
            self._display.collect()
        else:
            self._resources.tidy(everything=True)
