"""The cells that a 2D view draws one by one, as rows of its own table.

A row is 12 floats: the tile's centre and size in its entity's space; its region of the sheet; and
where its +X points, whether it is mirrored, and its entity's slot.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.two_d.spaces import Parallax
from ecsgl.components.two_d.tile_map import TileMap
from ecsgl.core.signals import Derived, same
from ecsgl.gpu.table import TableStream
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.features.tile_maps.draws import frames_now, own_maps
from ecsgl.render.views.render_view import RenderView

FIRST_ENTRY = 2**30  # Entries from here on are rows of the table. Those below are slots.
_CHUNK = 8  # Cells come into view by so many, so that a camera's move seldom changes the table.


class Cells(NamedTuple):
    slots: Rows  # Of each cell's entity, ascending.
    feet: Floats  # Where each is sorted by y, in its entity's space.
    words: NDArray[np.uint32]


class ViewCells:
    def __init__(self, view: RenderView, slots: Derived[Rows]) -> None:
        self._view, self._scene, self._slots = view, view.scene, slots
        self._stream = TableStream(view.scene.device, "Zoom in on its tile maps.")
        self.maps = Derived(self._find_maps, same)  # The slots of those that are drawn by cells.
        self._windows = Derived(self._find_windows, same)
        self._cells = Derived(self._find_cells, same)
        self.places = Derived(lambda: self._cells.get()[:2], same)  # A new frame changes none.

    def bind(self) -> None:
        if len(words := self._cells.get().words):
            self._view.services.renderer.bind_texture("cell_table", self._stream.write(words))

    def release(self) -> None:
        for part in (self.places, self._cells, self._windows, self.maps, self._stream):
            part.release()

    def _find_maps(self) -> Rows:
        scene, slots = self._scene, self._slots.get()
        scene.restructured.track_rows(slots)
        slots = slots[own_maps(scene, slots)]
        drawables = scene.assets["drawable"]
        links, which = np.unique(drawables.of[slots], return_inverse=True)
        regular = np.array([drawables.components[link]._is_regular for link in links], bool)
        chosen: Rows = slots[~regular[which] | (scene.assets["y_sort"].of[slots] != 0)]
        return chosen

    def _find_windows(self) -> Rows:
        """For each map: its first row and column that may be in view, and those past its last."""
        return np.array([self._window(slot) for slot in self.maps.get().tolist()], np.intp)

    def _window(self, slot: int) -> Rows:
        scene, tiles = self._scene, self._scene.component("drawable", slot)
        (a, b, _, x), (c, d, _, y) = scene.matrix[slot][:2].tolist()
        if self._view.space != "canvas" or scene.assets["instances"].of[slot]:
            return np.array([(0, 0), tiles.shape])
        camera, space = (
            self._view.camera.get(),
            scene.assets["space"].components[scene.spaces[slot]],
        )
        eye = np.multiply(camera.eye[:2], space.factor if isinstance(space, Parallax) else 1)
        corners = [(x, y) for x in camera.extent[:2] for y in camera.extent[2:]]
        points = eye + np.array(corners) @ np.array(camera.axes)[:2, :2] - (x, y)
        with np.errstate(all="ignore"):
            points = points @ np.array([(d, -c), (-b, a)]) / (a * d - b * c)
            room = tiles._layout.reach * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
            points = (points[:, None] + room).reshape(-1, 2) * (1, -1) + tiles.extent / 2
            first, stop = tiles._lattice.around(points)
        return np.array([first - first % _CHUNK, stop + -stop % _CHUNK])

    def _find_cells(self) -> Cells:
        slots, rows = [NO_ROWS], [np.zeros((0, 12))]
        feet: list[Floats] = [np.zeros((0, 2))]
        for slot, window in zip(self.maps.get().tolist(), self._windows.get(), strict=True):
            tiles: TileMap = self._scene.component("drawable", slot)
            frames = frames_now(self._scene, tiles._layout) if len(tiles._layout.animated) else None
            placed = tiles._place(*tiles._filled(*window), frames)
            (a, b), (c, d) = placed.axes.transpose(1, 2, 0)
            slots.append(np.full(len(a), slot))
            feet.append(placed.feet)
            turns = a, b, a * d - b * c, slots[-1]
            rows.append(np.column_stack([placed.centres, placed.sizes, placed.regions, *turns]))
        words = np.concatenate(rows, dtype=np.float32).reshape(-1).view(np.uint32)
        return Cells(np.concatenate(slots), np.concatenate(feet), words)
