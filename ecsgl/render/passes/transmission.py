"""Transmission: glass is drawn over a backdrop, a copy of the picture so far, which it looks up.

It is sorted among the blended surfaces. A new copy is taken wherever glass covers something that
was drawn since the last one, so it shows smoke and other glass too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.signals import apart, same
from ecsgl.gpu.draws import REPLACE, Draw, Inputs
from ecsgl.gpu.target import ImageTarget
from ecsgl.maths.rows import Mask, Rows, ranges
from ecsgl.render.batching.batch_table import BLENDED, READS_DEPTHS, TRANSMITS
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import PassImage
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders.fullscreen import FullscreenKey
from ecsgl.shaders.key import COLOR_PASS

MAX_COPIES = 6  # In a picture. The farthest glass shares the first, and does not show its like.
_COMPARED = 256  # The nearest entities, which are tested in pairs for overlap.


class _Backdrop(ImageTarget):
    """It has mipmaps, so the pool must keep it apart from plain images."""


def draw_with_glass(frame: PassContext, image: PassImage, only: Mask | None, where: Any) -> None:
    """Draw the blended phase of a queue that has glass in it, or the part that is chosen."""
    view, renderer = frame.view, frame.view.services.renderer
    color, nearness = (
        frame.scratch(_Backdrop, frame.size, *format) for format in ((4, "f2"), (1, "f4"))
    )
    renderer.uniforms["late_background"] = frame.backdrop
    layers = apart(lambda: tuple(_layers(view)), same)  # New bounds alone draw nothing.
    glass, readers = _entries_with(view, TRANSMITS), _entries_with(view, READS_DEPTHS)
    for layer, has_glass in layers:
        if not (entries := layer if only is None else layer & only).any():
            continue
        if has_glass:
            depths = frame.depths.so_far()
            image.target.resolve()
            _copy(frame, image, image.target.textures[0], color, "backdrop_color")
            _copy(frame, image, depths, nearness, "backdrop_nearness")
        for part, draws in _turns(entries, glass, readers, where):
            if (part & readers).any():
                renderer.bind_texture("scene_depth", frame.depths.so_far())
            image.use()
            view.draw(image.target, COLOR_PASS, [BLENDED], hdr=frame.hdr, only=part, where=draws)
            if (part & glass).any():
                frame.depths.add_glass()


def _turns(entries: Mask, glass: Mask, readers: Mask, where: Any) -> list[tuple[Mask, Any]]:
    """A layer's entries and draws, cut before the first that reads depths after some glass."""

    def reading(wanted: bool) -> Callable[[Draw], bool]:
        return lambda draw: draw.pipeline.reads_depths == wanted and (not where or where(draw))

    late = entries & ((entries & readers & ((entries & glass).cumsum() > 0)).cumsum() > 0)
    own = late & glass & (late.cumsum() == 1)  # Glass with translucent edges is both.
    turns = (entries & ~late, where), (own, reading(False)), (own, reading(True))
    return [turn for turn in (*turns, (late & ~own, where)) if turn[0].any()]


def _copy(frame: PassContext, image: PassImage, texture: Any, into: PassImage, name: str) -> None:
    services, inputs = frame.view.services, Inputs(3, REPLACE)
    x, y, _, height = image.rect or (0, 0, *image.size)
    inputs.textures["picture"] = services.resources.as_is(texture)
    inputs.uniforms["corner"] = x, image.target.size[1] - y - height
    inputs.uniforms["has_depths"] = texture.depth
    frame.fullscreen(FullscreenKey("backdrop"), inputs, into)
    into.texture.build_mipmaps()
    services.renderer.bind_texture(name, into.texture)


def _entries_with(view: CameraView, flag: int) -> Mask:
    """Of the queue's entries, the sorted ones that have a draw with a flag."""
    queue, draws = view.queue.get(), slice(view.queue.get().starts[BLENDED], None)
    own = view.table.get().rows["flags"].take(queue.rows[draws]) & flag != 0
    found = np.zeros(len(queue.entries), bool)
    found[ranges(queue.firsts[draws][own], queue.counts[draws][own])[0]] = True
    return found


def _layers(view: CameraView) -> Iterator[tuple[Mask, bool]]:
    """The queue's sorted entries in runs, from the back, and whether each needs a new backdrop."""
    queue = view.queue.get()
    every, glass = np.arange(len(queue.entries)), _entries_with(view, TRANSMITS)
    first = int(queue.firsts[queue.starts[BLENDED] :].min(initial=len(every)))
    covered = np.where(glass, _last_covered(view, queue.entries, first), -1)
    cuts = [len(every)]
    while len(cuts) < MAX_COPIES:
        # Going back from the last cut, a run ends before an entry that some glass of it covers.
        reach = np.maximum.accumulate(covered[first : cuts[0]][::-1])[::-1]
        if not len(hidden := np.flatnonzero(reach >= every[first : cuts[0]])):
            break
        cuts.insert(0, first + int(hidden[-1]) + 1)
    rest = (every >= first) & (every < cuts[0])
    runs = [(every >= start) & (every < stop) for start, stop in pairwise(cuts)]
    before = rest & ~glass & (every < np.flatnonzero(rest & glass).max(initial=-1))
    if not (before & (every <= covered[rest].max(initial=-1))).any():
        before[:] = False  # No glass covers them, so they keep their turn.
    for run in (before, rest & ~before, *runs):
        if run.any():
            yield run, bool((run & glass).any())


def _last_covered(view: CameraView, entries: NDArray[np.int32], first: int) -> Rows:
    """For each entry, the last before it and from `first` on that it may cover on screen, or -1."""
    covered, start = np.arange(len(entries)) - 1, max(first, len(entries) - _COMPARED)
    own, camera = entries[start:], view.camera.get()
    spheres = view.scene.bounds.spheres(np.maximum(own, ~own))
    x, y, z = np.array(camera.axes) @ (spheres[:3].T - camera.eye).T
    with np.errstate(all="ignore"):
        depths = np.maximum(-z, 0) if camera.perspective else 1
        centres, radii = (x + 1j * y) / depths, spheres[3] / depths
        apart = abs(centres[:, None] - centres) > radii[:, None] + radii
    unknown = start - 1 if start > first else -1
    covered[start:] = np.where(np.tril(~apart, -1), start + np.arange(len(own)), unknown).max(
        axis=1, initial=-1
    )
    return covered
