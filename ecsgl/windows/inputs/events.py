"""Input events: raw ones, which an interface may take first, and those that the world hears."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ecsgl.backends.keys import keys_named
from ecsgl.maths.vectors import Vec2
from ecsgl.windows.window import Hit, View, Window


@dataclass(eq=False, slots=True)
class InputEvent:
    """One thing that the user did, as an input handler gets it.

    `kind` is "press", "repeat" or "release", of a `key`; "move"; "leave", when the mouse goes out
    of its window; "scroll", by `notches`; or "text", with that `text`. The mouse was then at
    `position` in `window`, and `modifiers` had those of "shift", "ctrl", "alt" and "super" that
    were down. A repeat and a release have the `press` that they belong to. `taken` says whether
    a handler has called `take`.
    """

    kind: str
    window: Window | None
    position: Vec2
    modifiers: frozenset[str]
    key: str = ""
    notches: float = 0
    text: str = ""
    press: InputEvent | None = field(default=None, repr=False)
    taken: bool = False

    def matches(self, *keys: str) -> bool:
        """Whether it is of one of these keys, which may be names such as "shift" and "pad_a"."""
        return any(self.key in keys_named(key) for key in keys)

    def take(self) -> None:
        """Keep it from lower handlers and from the systems.

        A press takes its drag, click, repeats and release from the systems too. Moves and releases
        cannot be taken by themselves, so nobody misses the end of what they saw begin.
        """
        self.taken = self.kind not in ("move", "leave", "release")


@dataclass(eq=False, repr=False)
class Gesture:
    """A mouse button from press to release."""

    press: InputEvent
    button: str
    window: Window
    start: Vec2
    travel: float = 0


@dataclass(frozen=True)
class Clicked:
    """A mouse button went down and up in a view, without dragging.

    `position` counts from the top left of `window`, and lies in `view`. `button` is a key's name.
    """

    window: Window
    view: View
    position: Vec2
    button: str

    @property
    def hit(self) -> Hit | None:
        """What is there. Asking draws the ids, if they are stale."""
        return self.window.pick(*self.position)


@dataclass(frozen=True)
class FilesDropped:
    """Files or folders were dragged onto a window.

    `paths` are theirs, and `window` is the one that took them.
    """

    window: Window
    paths: tuple[Path, ...]


@dataclass(frozen=True)
class GamepadPlugged:
    """A gamepad was plugged in, or if not `connected`, pulled out.

    `number` is the one in its keys' names, from 1, and `name` is its maker's.
    """

    number: int
    name: str
    connected: bool
