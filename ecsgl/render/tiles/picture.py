"""Drawing a multiview into one image of its window: only the tiles that have changed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_not
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.membership import among
from ecsgl.core.signals import Derived, never, on_release, untracked
from ecsgl.gpu.draws import Command, Draw, Inputs, Pipeline
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.table import GpuTable
from ecsgl.gpu.target import FloatTarget, Rect, Target
from ecsgl.maths.datum import ORIGIN
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Mask, Rows, narrowed, ranges
from ecsgl.render.batching.batch_table import OPAQUE, TIMED
from ecsgl.render.batching.draw_queue import Queue
from ecsgl.render.features.mesh.textures import add_light_textures
from ecsgl.render.tiles.multiview import Multiview
from ecsgl.render.views.view_uniforms import ViewUniforms
from ecsgl.shaders.fullscreen import FullscreenKey
from ecsgl.shaders.key import PassKey

_CLIP_DISTANCES = range(0x3000, 0x3004)


class TilesPicture:
    """Signals say that some tile is stale. Which ones follows from the rows that differ: of the
    table of tiles, of the draw list, and of the GPU scene."""

    def __init__(self, view: Multiview, writes: PassKey) -> None:
        self._view, self._writes, self._device = (
            view,
            writes._replace(tiled=True),
            view.scene.device,
        )
        self._table: GpuTable | None = None
        self._entries, self._block = Stream(self._device), Stream(self._device)
        self._entities = view.scene.gpu.changes()
        self._all_commands = Derived(lambda: self._commands(self._queue()), never)
        self._digests = Derived(self._digest, never)
        self._sky = Derived(self._make_sky, never)
        self._shown: tuple[Any, Any] = None, None  # The layout, and the digests, of the image.

    def draw(
        self, target: Target, layout: object, background: tuple[float, ...], alone: Rect | None
    ) -> Mask:
        """`alone`: a rectangle that holds them, and else only their background.

        Returns the tiles that it drew.
        """
        view, scene, queue = self._view, self._view.scene, self._queue()
        layout = layout, (sky := self._sky.get())
        digests, slots = self._digests.get(), queue.entries[:, 0]
        (known, shown), self._shown = self._shown, (None, None)
        rects, own, stale = self._tiles()
        stale = stale | self._write_tiles(target.size, rects, own)
        if known is None or any(map(is_not, known, layout)) or queue.flags & TIMED:
            stale[:] = True
        else:
            stale |= digests != shown
        changed = self._entities.take()
        if not stale.all() and len(changed):
            stale[queue.entries[:, 1].compress(among(slots, changed))] = True
        scene.gpu.shape.track_rows(slots)
        scene.gpu.paint.track_rows(slots)
        if whole := stale[queue.entries[:, 1]].all():  # An empty one may as well be cleared.
            with untracked():
                commands = self._all_commands.get()
        else:
            commands = self._commands(queue := _only(queue, stale), part=True)
        at_once = alone and whole and stale.any()
        for rect in [alone] if at_once else map(tuple, rects[stale].tolist()):
            target.begin(rect, background)
        entries = queue.entries
        if sky and len(tiles := stale.nonzero()[0]):
            commands = [*commands, (sky, len(entries), len(tiles))]
            entries = np.concatenate([entries, tiles[:, None].repeat(2, 1)], dtype=np.int32)
        if commands:
            target.begin(None, None)
            self._entries.write(entries.ravel())
            with self._bound(timed=bool(queue.flags & TIMED), hdr=isinstance(target, FloatTarget)):
                view.services.renderer.draw(target, commands, self._entries)
        self._shown = layout, digests
        return stale

    def release(self) -> None:
        derived = self._all_commands, self._digests, self._sky
        for part in (*derived, self._entries, self._block, self._table):
            if part is not None:
                part.release()

    def _tiles(self) -> tuple[Rows, Floats, Mask]:
        """Their rectangles, the rest of their rows, and any that are stale whatever those hold."""
        columns = self._view.columns.get()
        return columns.rects, columns.lights, np.zeros(self._view.count, bool)

    def _queue(self) -> Queue:
        queue = self._view.queue.get()
        assert queue is not None
        return queue

    def _commands(self, queue: Queue, *, part: bool = False) -> list[Command]:
        view = self._view
        return view.services.commands(view.table.get(), queue, self._writes, (self, part))[OPAQUE]

    def _make_sky(self) -> Draw | None:
        """The draw of the sky pass, with an instance for each tile."""
        key, resources = self._view.key.view_key, self._view.services.resources
        if not (self._writes.color and any(kind.sky for kind in key.lights)):
            return None
        inputs = Inputs(3, Pipeline(cull=None), faces=(0, 2))
        add_light_textures(resources, inputs, key, physical=False)
        program = resources.program(FullscreenKey("sky", key.lights, tiled=True))
        on_release((draw := Draw(self._device, program, inputs)).release)
        return draw

    def _digest(self) -> NDArray[np.uint64]:
        """For each tile, a hash of the draws that it is in, and of their entities."""
        queue, digests = self._queue(), np.zeros(self._view.count, np.uint64)
        places, draws = ranges(queue.firsts, queue.counts)
        slots, tiles = queue.entries.take(places, axis=0).T
        mixed = (queue.serials[draws] << 32 | slots).astype(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ mixed >> 31) * 0x9E3779B97F4A7C15
        np.add.at(digests, tiles, mixed)
        return digests

    def _write_tiles(self, size: tuple[int, int], rects: Rows, own: Floats) -> Mask:
        """As view.glsl reads them. Returns those that differ."""
        culled = self._view.culling.get()
        assert culled is not None
        x, y, width, height = rects.T / np.array(2 * size)[:, None]
        place = 0 * x, width, height, 2 * x + width - 1, 1 - 2 * y - height
        parts: list[Floats] = [culled[1], np.array(place).T, own.reshape(len(x), -1)]
        rows = np.concatenate(parts, axis=1, dtype=np.float32)
        if self._table is None or 4 * self._table.texels != rows.shape[1]:
            if self._table is not None:
                self._table.release()
            self._table = GpuTable(self._device, rows.shape[1] // 4, "views")
        differs = np.zeros(len(rows), bool)
        differs[self._table.write(np.arange(len(rows)), rows)] = True
        return differs

    @contextmanager
    def _bound(self, *, timed: bool, hdr: bool) -> Iterator[None]:
        key, scene, renderer = self._view.key, self._view.scene, self._view.services.renderer
        assert self._table is not None
        shared = ViewUniforms([0] * 27, ORIGIN, key.size, key.pixel_ratio, has_datums=False)
        shared = shared._replace(fog=key.fog or shared.fog, tile_rows=self._table.texels)
        self._block.write(shared.block(scene.time.get() if timed else 0, hdr=hdr))
        scene.upload()
        self._table.upload()
        renderer.bind(View=self._block)
        renderer.bind_texture("tile_table", self._table.texture)
        for flag in _CLIP_DISTANCES:
            self._device.gl.enable_direct(flag)
        yield
        for flag in _CLIP_DISTANCES:
            self._device.gl.disable_direct(flag)


def _only(queue: Queue, tiles: Mask) -> Queue:
    """The part of a queue that some tiles have."""
    kept = tiles[queue.entries[:, 1]]
    firsts, counts = narrowed(queue.firsts, queue.counts, kept)
    rows, firsts, counts, serials = np.compress(
        counts > 0, [queue.rows, firsts, counts, queue.serials], 1
    )
    starts = (0, *[len(rows)] * (len(queue.starts) - 1))
    return Queue(queue.entries[kept], rows, firsts, counts, serials, starts, queue.flags)
