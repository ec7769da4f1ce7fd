"""A series of full-screen draws, which is checked and prepared once, and then only issued."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any

from ecsgl.core.signals import Derived, never
from ecsgl.gpu.draws import Draw
from ecsgl.gpu.target import Target
from ecsgl.render.passes.image import ImagePool, PassImage, TargetSpec

Steps = list[tuple[Callable[[], object], Draw]]  # Each with the call that selects its target.


class Recording:
    """It holds what its draws use. Its images are shared only with others of the same `owner`."""

    def __init__(self, pool: ImagePool, owner: Hashable) -> None:
        self._pool, self._owner = pool, owner
        self._run: Callable[[], Any] | None = None
        self._made = Derived(self._record, never)

    def get(self, run: Callable[[], Any]) -> tuple[Steps, Any]:
        """The draws that `run` adds, and its result. It is called only if they are stale."""
        self._run = run
        try:
            return self._made.get()
        finally:
            self._run = None

    def take(self, *spec: Any) -> Target:
        self._taken[spec] += 1
        self._own.add(target := self._pool.targets.lease((spec, (self._owner, self._taken[spec]))))
        return target

    def add(self, into: PassImage, draw: Draw) -> None:
        # No other code can change the viewport of its own images.
        use = into.target.framebuffer.use if into.target in self._own else into.use
        self._steps.append((use, copy(draw)))  # The draw itself goes on to take other inputs.

    def release(self) -> None:
        self._made.release()

    def _record(self) -> tuple[Steps, Any]:
        assert self._run is not None
        self._steps: Steps = []
        self._taken = Counter[TargetSpec]()
        self._own = set[Target]()
        return self._steps, self._run()
