"""The refine pass: it puts the mean of many drawings in the place of the 3D scene's one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ecsgl.components.material.shader import Shader
from ecsgl.core.signals import Value, untracked
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.passes.transparent import TransparentPass
from ecsgl.render.refine.mean import Mean

_SHOW = Shader(fragment="color = mix(color, mean(uv), share);", uniforms={"share": 1.0})
_COPY = Shader(fragment=" ")
_FADE_IN = 32  # Drawings. A mean of fewer would flicker on the screen.


class Refine(Pass):
    """Effects, 2D and the HUD come after it, and so are drawn once."""

    name, needs_background = "refine", False
    goal: int
    _scene: tuple[Pass, ...]
    _on_drawing: Callable[[], object]

    def __init__(
        self, passes: Sequence[Pass], goal: int, on_drawing: Callable[[], object] = lambda: None
    ) -> None:
        # True occlusion takes the place of any estimate of it.
        scene = tuple(one for one in passes[: _scene_end(passes)] if not one.occludes)
        vars(self).update(goal=goal, _scene=scene, _on_drawing=on_drawing)

    def among(self, passes: Sequence[Pass]) -> tuple[Pass, ...]:
        """In the place of any other of its kind."""
        end = _scene_end(passes)
        return *passes[:end], self, *(one for one in passes[end:] if not isinstance(one, Refine))

    def draw(self, frame: PassContext) -> None:
        mean = Mean(frame.view, self._scene, frame.background)
        try:
            self._show(frame, mean, self.goal)
        finally:
            mean.release()  # At once, so that a thousand sensors need the memory of one.

    def _show(self, frame: PassContext, mean: Mean, count: int) -> None:
        with untracked():
            image = mean.of(count, self._on_drawing)
        inputs = {"mean": image, "share": min(count / min(self.goal, _FADE_IN), 1)} if image else {}
        into, picture = frame.write(COLOR), frame.read(COLOR)
        frame.shade(_SHOW if image else _COPY, into, {"picture": picture, **inputs})


class IdleRefine(Refine):
    """It keeps its mean. Its owner raises `count`, and calls `check` before each picture."""

    count: Value[int]

    def __init__(self, passes: Sequence[Pass], goal: int) -> None:
        super().__init__(passes, goal)
        vars(self)["count"] = Value(0)

    def draw(self, frame: PassContext) -> None:
        make = partial(Mean, frame.view, self._scene, frame.background)
        self._show(frame, frame.hold((self, frame.view, frame.background), make), self.count.get())

    def check(self, means: Sequence[Mean]) -> None:
        """Go back to the plain picture if anything has changed."""
        stale = [mean for mean in means if mean.stale]
        if stale or not means:
            self.count.set(0)
        for mean in stale:
            mean.restart()


def _scene_end(passes: Sequence[Pass]) -> int:
    return [isinstance(one, TransparentPass) for one in passes].index(True) + 1
