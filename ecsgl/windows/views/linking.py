"""Linked views, which follow each other."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ecsgl.core import checks

View = Any  # Views import this.


class Aspect(NamedTuple):
    read: Callable[[View], Any]
    write: Callable[[View, Any], None]


def _attribute(owner: Callable[[View], Any], name: str) -> Aspect:
    return Aspect(
        lambda view: getattr(owner(view), name),
        lambda view, value: setattr(owner(view), name, value),
    )


ASPECTS = {
    "camera": _attribute(lambda view: view.controller, "stance"),
    "state": _attribute(lambda view: view, "state"),
    **{name: _attribute(lambda view: view.state, name) for name in ("mode", "time", "plane")},
}
as_aspects = partial(checks.several(checks.choice(*ASPECTS)), "The aspects of a link")


class ViewLink:
    """Keeps one aspect of some views equal, whichever of them is changed."""

    def __init__(self, aspect: str, leader: View) -> None:
        self.views = [leader]
        self._aspect = ASPECTS[aspect]
        self._value = self._aspect.read(leader)
        self._settling = False

    def join(self, view: View) -> None:
        self.settle()
        self._settling = True
        try:
            self._aspect.write(view, self._value)
        finally:
            self._settling = False
        self.views.append(view)

    def settle(self) -> None:
        """If several have changed since the last call, the one that joined first wins."""
        if self._settling:
            return
        self._settling = True
        try:
            values = list(map(self._aspect.read, self.views))
            self._value = next((value for value in values if value != self._value), self._value)
            for view, value in zip(self.views, values, strict=True):
                if value != self._value:
                    self._aspect.write(view, self._value)
        finally:
            self._settling = False
