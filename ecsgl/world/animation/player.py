"""A world's playback, which is imported and made when its first animator comes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ecsgl.core import lazy
from ecsgl.world.store import Store

if TYPE_CHECKING:
    from ecsgl.components.animation.animator import Animator
    from ecsgl.world.animation.playback import Playback


class Player:
    def __init__(self, store: Store) -> None:
        self.playback: Playback | None = None
        self._store, self._links = store, store.links["animator"]
        self._links.observer = self._expect

    def restart(self) -> None:
        if self.playback:
            self.playback.restart()

    def _expect(self, animator: Animator) -> None:
        if self.playback is None:
            self.playback = lazy.load("world.animation.playback:Playback")(self._store)
            self._links.changed.mark(self._links.number(animator))  # It came too late to read that.
        self.playback.expect(animator)
