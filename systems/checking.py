"""The checking mode: after each frame, a renderer with no history draws the same windows.

It rebuilds all that the frame skipped, and the pictures must agree. `ECSGL_CHECK=1` turns it on,
and the tests run in it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import fields
from typing import Any

import numpy as np

from ecsgl.core.signals import Value
from ecsgl.gpu.target import Target
from ecsgl.render.passes.image import IDS
from ecsgl.render.resources import Resources
from ecsgl.render.view_target import ViewTarget
from ecsgl.render.window_targets import WindowTargets
from ecsgl.systems.frame import Frame


class StaleError(AssertionError):
    """Something changed, and nothing said so: a dependency or a notification is missing."""


class CheckedFrame(Frame):
    checks = True

    def draw(self, windows: list[WindowTargets], name: str) -> None:
        has_history = any(output.sheet.latest for output in self.outputs(windows, name))
        super().draw(windows, name)
        if self.checks and has_history and not self.drawing:
            with _uncounted(self.resources):
                self._check(windows, name)

    def _check(self, windows: list[WindowTargets], name: str) -> None:
        fresh = Frame(self.world, self.transforms, self.resources)
        try:
            self.drawing = fresh.drawing = True  # So that neither trims the cache.
            fresh.time.set(self.time.get())
            fresh.windows = [_twin(fresh, window) for window in windows]
            fresh.update()
            fresh.measure()
            fresh.draw(fresh.windows, name)
            for window, twin in zip(windows, fresh.windows, strict=True):
                shown, right = window.outputs[name].target, twin.outputs[name].target
                _compare(shown, right, name, _wanted(window, name))
        finally:
            self.drawing = False
            fresh.release()


def _twin(frame: Frame, window: WindowTargets) -> WindowTargets:
    twin = WindowTargets(window.samples, window.background.get())
    twin.size, twin.stamp, twin.passes = window.size, window.stamp, window.passes
    twin.views.set(tuple(ViewTarget() for _ in window.views.get()))
    for view, other in zip(window.views.get(), twin.views.get(), strict=True):
        other.settings, other.passes = copy(view.settings), view.passes
        other.settings.picked = Value(None)  # So a pick is held to the whole picture.
        frame.add_view(other)
    return twin


def _wanted(window: WindowTargets, name: str) -> Any:
    """An index of the pixels that must be right, with the bottom row first."""
    views = window.views.get()
    if name != IDS or not views or (pixel := views[0].settings.picked.get()) is None:
        return ...
    column, row = pixel[0], window.size.get()[1] - 1 - pixel[1]
    return np.s_[row : row + 1, column : column + 1] if min(column, row) >= 0 else np.s_[:0]


def _compare(shown: Target, right: Target, name: str, wanted: Any) -> None:
    """Colours may be a level apart: near and far may differ, and with them how values round."""
    for one, other in zip(shown.textures, right.textures, strict=True):
        if (ours := one.read()) == (theirs := other.read()):
            continue
        kind = "u1" if one.dtype == "f1" else one.dtype
        a, b = (np.frombuffer(data, kind).reshape(*one.size[::-1], -1) for data in (ours, theirs))
        a, b = (numbers[wanted].astype(float) for numbers in (a, b))  # The rest may be any bits.
        slack = {"u1": 1, "u4": 0, "f2": 4e-3}.get(kind, 1e-3)
        if wrong := np.count_nonzero(~np.isclose(a, b, slack % 1, slack, equal_nan=True)):
            raise StaleError(f"A window's {name} is stale: {wrong} numbers differ.")


@contextmanager
def _uncounted(resources: Resources) -> Iterator[None]:
    stats, cache = resources.device.stats, resources.cache
    counted, hits = copy(stats), cache.hits
    stats.restart()
    try:
        yield
    finally:
        for field in fields(stats):
            setattr(stats, field.name, getattr(counted, field.name))
        cache.hits = hits
