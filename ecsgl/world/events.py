"""Events, which are gathered during a frame and delivered once each, before it is drawn."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.ecs.tracked import Tracked

Handler = Callable[[Any], object]


@dataclass(frozen=True)
class Changed:
    """A part of an asset that the world uses was edited: "geometry", "image", "sampler"...

    `source` is the asset, and `part` is that name.
    """

    source: Any
    part: str


@dataclass(frozen=True)
class MaterialChanged:
    """A material that the world uses was edited.

    `material` is that one.
    """

    material: Material


@dataclass(frozen=True)
class MaterialReplaced:
    """An entity has another material than it had. None stands for no material.

    `entity` had `old`, and now has `new`.
    """

    entity: int
    old: Any
    new: Any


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
        return Changed in self.handlers or MaterialChanged in self.handlers

    def post(self, event: Any, subject: Hashable | None = None) -> None:
        """Queue an event, in place of any that waits for the same subject."""
        if self.handlers.get(type(event)):
            self._waiting[object() if subject is None else subject] = event

    def asset_changed(self, origin: Tracked, part: str) -> None:
        if wake := self.wake:
            wake()
        if not self.hears_edits:
            return
        self.post(Changed(origin, part), (Changed, id(origin), part))
        if isinstance(origin, Material):
            self.post(MaterialChanged(origin), (MaterialChanged, id(origin)))

    def material_replaced(self, entity: int, old: Any, new: Any) -> None:
        if old is new:
            return
        subject = (MaterialReplaced, entity)
        if earlier := self._waiting.pop(subject, None):
            old = earlier.old
        if old is not new:
            self.post(MaterialReplaced(entity, old, new), subject)

    def forget(self, entity: int) -> None:
        if self._waiting:
            self._waiting.pop((MaterialReplaced, entity), None)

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
