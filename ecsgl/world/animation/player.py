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

    @property
    def now(self) -> float:
        """The time by which animators keep theirs."""
        return self.playback.now if self.playback else 0.0

    def resume(self, now: float) -> None:
        if now or self.playback:
            self.playback = self.playback or self._start()
            self.playback.resume(now)

    def _start(self) -> Playback:
        return lazy.load("world.animation.playback:Playback")(self._store)  # type: ignore[no-any-return]

    def _expect(self, animator: Animator) -> None:
        if self.playback is None:
            self.playback = self._start()
            self._links.changed.mark(self._links.number(animator))  # It came too late to read that.
        self.playback.expect(animator)
