"""Events, which are gathered during a frame and delivered once each, before it is drawn."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.ecs.tracked import Tracked
from ecsgl.world import edits

Handler = Callable[[Any], object]


class Events:
    def __init__(self) -> None:
        self.handlers: dict[type, list[Handler]] = {}
        self.wake: Callable[[], None] | None = None  # Set while an app waits for something to do.
        self._waiting: dict[Hashable, Any] = {}
        self._owed: deque[tuple[Handler, Any]] = deque()  # Of the event that is being delivered.

    @property
    def pending(self) -> bool:
        return bool(self._waiting or self._owed)

    @property
    def hears_edits(self) -> bool:
        """Whether any handler is for the edits of assets."""
        heard = self.handlers
        return bool(heard) and (edits.Changed in heard or edits.MaterialChanged in heard)

    def post(self, event: Any, subject: Hashable | None = None) -> None:
        """Queue an event, in place of any that waits for the same subject."""
        if self.handlers.get(type(event)):
            self._waiting[object() if subject is None else subject] = event

    def asset_changed(self, origin: Tracked, part: str) -> None:
        if wake := self.wake:
            wake()
        if not self.hears_edits:
            return
        self.post(edits.Changed(origin, part), (edits.Changed, id(origin), part))
        if isinstance(origin, Material):
            self.post(edits.MaterialChanged(origin), (edits.MaterialChanged, id(origin)))

    def material_replaced(self, entity: int, old: Any, new: Any) -> None:
        if old is new or not self.handlers:
            return
        subject = (edits.MaterialReplaced, entity)
        if earlier := self._waiting.pop(subject, None):
            old = earlier.old
        if old is not new:
            self.post(edits.MaterialReplaced(entity, old, new), subject)

    def forget(self, entity: int) -> None:
        if self._waiting:
            self._waiting.pop((edits.MaterialReplaced, entity), None)

    @contextmanager
    def muted(self) -> Iterator[None]:
        waiting = self._waiting
        try:
            self._waiting = {}
            yield
        finally:
            self._waiting = waiting

    def deliver(self) -> None:
        """What handlers post waits for the next call, as does the rest if one of them raises."""
        self._pay()
        for subject in list(self._waiting):
            if (event := self._waiting.get(subject)) is not None:
                owed = [(handler, event) for handler in self.handlers.get(type(event), ())]
                del self._waiting[subject]
                self._owed += owed
                self._pay()

    def _pay(self) -> None:
        while self._owed:
            handler, event = self._owed.popleft()
            if handler in self.handlers.get(type(event), ()):
                handler(event)
