"""A series of full-screen draws, which is checked and prepared once, and then only issued."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from typing import Any

from ecsgl.core.signals import Derived, never
from ecsgl.gpu.draws import Draw, Pipeline
from ecsgl.gpu.target import Target
from ecsgl.render.passes.image import ImagePool, PassImage, TargetSpec
from ecsgl.render.views.render_view import ViewServices


class Replay:
    """It holds what its draws use. Its images are shared only with others of the same `owner`."""

    _calls: list[Callable[[], object]]
    _pipeline: Pipeline | None
    _taken: Counter[TargetSpec]
    _own: set[Target]
    _draws: int
    _timed: bool

    def __init__(self, views: ViewServices, pool: ImagePool, owner: Hashable) -> None:
        self._views, self._pool, self._owner = views, pool, owner
        self._run: Callable[[], Any] | None = None
        self._result, self._recorded = Derived(self._record, never), False

    def play(self, run: Callable[[], Any], bind_view: Callable[..., object]) -> Any:
        """Issue the draws that `run` adds, and give its result. It runs only if they are stale."""
        if not self._recorded:
            self._result.invalidate()
        self._run = run
        try:
            result = self._result.get()
        finally:
            self._run = None
        bind_view(timed=self._timed)
        for call in self._calls:
            call()
        self._views.scene.device.stats.draw_calls += self._draws
        return result

    def take(self, *spec: Any) -> Target:
        self._taken[spec] += 1
        self._own.add(target := self._pool.targets.lease((spec, (self._owner, self._taken[spec]))))
        return target

    def add(self, into: PassImage, draw: Draw, *, timed: bool) -> None:
        self._timed |= timed
        # No other code can change the viewport of its own images.
        own = into.target in self._own
        self._calls.append(into.target.framebuffer.use if own else copy(into).use)
        if draw.pipeline != self._pipeline:
            self._calls.append(partial(self._views.renderer.apply, draw.pipeline))
        self._calls += draw.fullscreen_calls()
        self._pipeline, self._draws = draw.pipeline, self._draws + 1

    def release(self) -> None:
        self._result.release()

    def _record(self) -> Any:
        self._recorded = self._run is not None
        if self._run is None:  # A picture is only asking whether it is stale, which it now is.
            return None
        self._calls, self._pipeline, self._timed = [], None, False
        self._taken, self._own, self._draws = Counter(), set(), 0
        return self._run()
