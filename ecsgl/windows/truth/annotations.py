"""Annotations: each visible object's box, and how much of it others hide."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import GraphicsError
from ecsgl.core.interrupts import tearing
from ecsgl.gpu.draws import CLEAR
from ecsgl.gpu.table import TableStream
from ecsgl.gpu.target import IdTarget
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.batch_table import PHASES
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders.key import ID_PASS
from ecsgl.systems.frame import Frame
from ecsgl.windows.truth.objects import ObjectKeys

Box = tuple[int, int, int, int]
_PEEL_PASS = ID_PASS._replace(peels=True)
_MOST_KEYS = 2**23  # That a depth buffer tells apart.


@dataclass(frozen=True)
class Annotation:
    """One object in one view. Boxes are COCO's: (x, y, width, height) in pixels.

    `instance` is its number in `read("instance")`. It is `entity`, or that one's `row` of
    `Instances`, and has that one's `label`. `box` holds the `area` pixels that show it. `full_box`
    holds those that would if nothing hid it, of which the fraction `visible` do.
    """

    instance: int
    entity: int
    row: int | None
    label: int
    box: Box
    area: int
    full_box: Box
    visible: float


class Annotator:
    """For one call, on a frame that is up to date."""

    def __init__(self, frame: Frame, labels: NDArray[np.int32]) -> None:
        self._frame, self._labels, self._objects = frame, labels, ObjectKeys(frame.scene)
        self._held, self._targets = ExitStack(), dict[tuple[int, int], list[IdTarget]]()
        if (count := self._objects.end) > _MOST_KEYS:
            raise GraphicsError(
                f"Annotations tell {_MOST_KEYS:,} entities and rows of Instances apart, but this "
                f'world has room for {count:,}. read("instance") has no such limit.'
            )

    def tear(self) -> None:
        self._frame.tear()

    @tearing
    def of(
        self, views: Sequence[CameraView], ids: NDArray[np.uint32], *, tiles: bool
    ) -> list[list[Annotation]]:
        """By view, from a window's ids. With `tiles`, boxes count from each view's own corner."""
        device, objects, found = self._frame.device, self._objects, []
        keys, words = objects.keys(ids), np.zeros((len(objects.firsts) + 1, 4), np.uint32)
        words[:, 0], words[:-1, 1] = np.append(objects.firsts, objects.end), objects.by_row
        with self._held, device.checked("draw"):
            self._held.callback((table := TableStream(device)).release)
            self._keys = table.write(words.ravel())
            self._frame.services.views.renderer.start()
            for view in reversed(views):
                x, y, width, height = view.settings.rect.get()
                own = keys[y : y + height, x : x + width]
                found.append(self._of_view(view, own, (0, 0) if tiles else (x, y)))
                own[:] = 0  # It covers the views before it.
            self._frame.services.views.renderer.forget()
            device.gl.screen.use()
        return found[::-1]

    def _of_view(self, view: CameraView, shown: Rows, corner: tuple[int, int]) -> list[Annotation]:
        if not len(keys := np.unique(shown[shown != 0])):
            return []
        boxes, areas = _measure(keys, [shown], corner)
        # What is 2D is in no layer, and so counts as it shows.
        full_boxes, full_areas = _measure(keys, self._layers(view), corner)
        full_boxes[full_areas == 0] = boxes[full_areas == 0]
        visible = areas / np.maximum(full_areas, areas)
        slots, rows = self._objects.sources(keys)
        fields = self._objects.numbers(keys), view.scene.store.entity_at[slots], rows
        own = *fields, self._labels[slots], boxes, areas, full_boxes, visible
        columns = [map(tuple, one.tolist()) if one.ndim > 1 else one.tolist() for one in own]
        return sorted(map(Annotation, *columns), key=lambda one: one.instance)

    def _layers(self, view: CameraView) -> Iterator[Rows]:
        """Pictures of keys. Each object is in one of them at each pixel that it covers."""
        renderer, lens = view.services.renderer, view.lens.get()
        first, *pair = self._targets_of(view.camera.get().size)
        last, nearest = first, None
        if lens is not None:
            places = np.nan_to_num(lens.in_source(lens.rays)).astype(np.float32).astype(np.intp)
            nearest = places[1], places[0]
        while True:
            (target := pair[last is pair[0]]).begin(None, CLEAR)
            renderer.bind_texture("peel_keys_", self._keys)
            renderer.bind_texture("peeled_", last.textures[0])
            view.draw(target, _PEEL_PASS, PHASES)
            if not (ids := target.read_ids())[..., 0].any():
                return
            keys, last = self._objects.keys(ids), target
            yield keys if lens is None else keys[nearest] * np.isfinite(lens.rays[0])

    def _targets_of(self, size: tuple[int, int]) -> list[IdTarget]:
        """One that is full of an object beyond the last, and two to draw into by turns."""
        if size not in self._targets:
            own = self._targets[size] = []
            for _ in range(3):
                own.append(IdTarget(self._frame.device, size, 1))
                self._held.callback(own[-1].release)
            beyond = np.array([1, 0, len(self._objects.firsts), 0], np.uint32)
            own[0].textures[0].write(np.tile(beyond, size[0] * size[1]))
        return self._targets[size]


def _measure(keys: Rows, pictures: Any, corner: tuple[int, int]) -> tuple[Rows, Rows]:
    """The boxes and the areas of some ascending keys, over all of some pictures."""
    low, high = np.full((2, len(keys)), 2**31), np.zeros((2, len(keys)), np.intp)
    areas = np.zeros(len(keys), np.intp)
    for picture in pictures:
        rows, columns = picture.nonzero()
        places = keys.searchsorted(found := picture[rows, columns])
        places = places[wanted := keys.take(places, mode="clip") == found]
        areas += np.bincount(places, minlength=len(keys))
        for axis, pixels in enumerate((columns[wanted], rows[wanted])):
            np.minimum.at(low[axis], places, pixels)
            np.maximum.at(high[axis], places, pixels + 1)
    return np.hstack([low.T + corner, (high - low).T]), areas
