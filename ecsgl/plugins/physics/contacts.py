"""Which entities touch, from Rapier's events. An entity's collider may be many of Rapier's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ecsgl.plugins.physics.components import Collision
from ecsgl.plugins.physics.space import Space, rapier

Pair = tuple[int, int]
Key = tuple[bool, frozenset[Any]]  # A space, and the handles of two colliders.
_PUSH = rapier.ColliderHandle.invalid()  # As a third handle, it marks a push.
_NONE: dict[int, Pair] = {}


class Contacts:
    def __init__(self, told: Iterable[Pair]) -> None:
        self.pairs: dict[Key, Pair] = {}
        self.touching: dict[int, dict[int, Pair]] = {}  # As has been told.
        self._counts = Counter[Pair]()
        self._changed: list[Pair] = []
        self._pushes: set[Key] = set()
        self._tell(told)

    def start_again(self, pairs: dict[Key, Pair]) -> None:
        """With another Rapier. What has been told stands, until the next step shows otherwise."""
        self.pairs, self._counts = pairs, Counter(pairs.values())
        self._pushes = {key for key in pairs if _PUSH in key[1]}
        self._changed = self.told()
        self._tell(self._changed)  # An interrupt may have left one end of a pair.

    def told(self) -> list[Pair]:
        return sorted({pair for own in self.touching.values() for pair in own.values()})

    def _tell(self, pairs: Iterable[Pair]) -> None:
        for a, b in pairs:
            self.touching.setdefault(a, {})[b] = self.touching.setdefault(b, {})[a] = a, b

    def hear(self, space: Space) -> None:
        for event in space.events.drain_collision_events():
            handles = event.collider1, event.collider2
            if event.started:
                self._begin((space.planar, frozenset(handles)), space, handles)
            else:
                self._end((space.planar, frozenset(handles)))

    def press(self, pushes: list[tuple[Space, Any, Any]]) -> None:
        """What a character pushes keeps a tick ahead of it, so Rapier sees no contact."""
        now = {(space.planar, frozenset((a, b, _PUSH))): (space, (a, b)) for space, a, b in pushes}
        for key in self._pushes - now.keys():
            self._end(key)
        for key, (space, handles) in now.items():
            self._begin(key, space, handles)
        self._pushes = set(now)

    def _begin(self, key: Key, space: Space, handles: tuple[Any, Any]) -> None:
        if key not in self.pairs:
            a, b = space.colliders[handles[0]], space.colliders[handles[1]]
            pair = a.user_data, b.user_data
            if (b.is_sensor, pair[0]) > (a.is_sensor, pair[1]):
                pair = pair[::-1]
            self.pairs[key] = pair
            self._counts[pair] += 1
            self._changed.append(pair)

    def _end(self, key: Key) -> None:
        if pair := self.pairs.pop(key, None):
            self._counts[pair] -= 1
            self._changed.append(pair)

    def news(self) -> list[Pair]:
        """The pairs that have begun or ceased to touch since the last call."""
        news, counts, touching = [], self._counts, self.touching
        for pair in sorted(set(self._changed), key=lambda pair: (counts[pair] > 0, pair)):
            a, b = pair
            if not (now := counts[pair] > 0):
                del counts[pair]
            if now == (touching.get(a, _NONE).get(b) == pair):
                continue
            news.append(pair)
            for one, other in (pair, (b, a)):
                if now:
                    touching.setdefault(one, {})[other] = pair
                elif touching[one].pop(other) and not touching[one]:
                    del touching[one]
        self._changed = []
        return news

    def event(self, pair: Pair) -> Collision:
        return Collision(*pair, pair in self._counts)
