"""State that is saved with a world though no entity carries it: the clock's, or a plugin's."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

Save = Callable[[], Any]
Restore = Callable[[Any], object]


class States:
    """By name. Data that comes before its owner waits, and is saved again meanwhile."""

    def __init__(self) -> None:
        self._owners: dict[str, tuple[Save, Restore]] = {}
        self._waiting: dict[str, Any] = {}

    def add(self, name: str, save: Save, restore: Restore) -> None:
        self._owners[name] = save, restore
        if name in self._waiting:
            restore(self._waiting.pop(name))

    def remove(self, name: str, save: Save) -> None:
        """Unless another has taken the name since."""
        if name in self._owners and self._owners[name][0] == save:
            del self._owners[name]

    def save(self) -> dict[str, Any]:
        return self._waiting | {name: save() for name, (save, _) in self._owners.items()}

    def restore(self, saved: dict[str, Any]) -> None:
        """Every owner hears, in the order in which they came, even if one raises."""
        self._waiting = {name: data for name, data in saved.items() if name not in self._owners}
        with ExitStack() as calls:
            for name, (_, restore) in reversed(self._owners.items()):
                calls.callback(restore, saved.get(name))
