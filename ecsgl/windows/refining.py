"""Refined pictures of a window's views: all at once for a read, or step by step while idle."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from ecsgl.core import checks
from ecsgl.core.progress import progress_bar
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.refine.mean import Mean
from ecsgl.render.refine.refine_pass import IdleRefine, Refine
from ecsgl.render.view_target import ViewTarget
from ecsgl.systems.frame import Frame

T = TypeVar("T")


class Refinable(Protocol):
    tile: ViewTarget

    def order_passes(self) -> None: ...


def refined(views: Sequence[Refinable], count: int, draw: Callable[[], T]) -> T:
    """`draw()`, during which each picture of these views is the mean of so many drawings."""
    count = checks.whole(1)("refine", count)
    with progress_bar(count * len(views), "drawing", "Refining") as bar:
        try:
            for view in views:
                passes = view.tile.passes.get()
                view.tile.passes.set(Refine(passes, count, bar.update).among(passes))
            result = draw()
            _restore(views)
        except BaseException:  # No `finally`, since an interrupt may come while it restores.
            _restore(views)
            raise
    return result


def _restore(views: Sequence[Refinable]) -> None:
    for view in views:
        view.order_passes()


class Refiner:
    """A view's `refine`."""

    def __init__(self, frame: Frame, tile: ViewTarget, goal: int) -> None:
        self._frame, self._tile, self.goal = frame, tile, goal
        self._pass: IdleRefine | None = None

    def among(self, passes: Sequence[Pass]) -> tuple[Pass, ...]:
        self._pass = IdleRefine(passes, self.goal)
        return self._pass.among(passes)

    def advance(self) -> None:
        if self._pass:
            self._pass.count.set(min(self._pass.count.get() + 1, self.goal))

    def check(self) -> None:
        held, view = self._frame.services.passes.held.values.values(), self._tile.view
        if self._pass:
            self._pass.check([one for one in held if isinstance(one, Mean) and one.plain is view])
