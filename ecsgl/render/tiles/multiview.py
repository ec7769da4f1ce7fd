"""A multiview: the steps of a render view, for many tiles at once and with no Python for each.

Its instances are pairs of an entity and a tile. The vertex shader looks the tile's camera up in a
table, and clips to the tile.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import compress, starmap
from operator import attrgetter, is_not
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.signals import Derived, get_all, never, same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.batch_table import UNTILED
from ecsgl.render.batching.draw_queue import Queue, unsorted_queue
from ecsgl.render.batching.grouping import Groups, group
from ecsgl.render.tiles.cameras import Cameras, Seen, axes_of, cull
from ecsgl.render.tiles.traits import MOST_ENTITIES, Tile, TileKey
from ecsgl.render.views.culling import least_near
from ecsgl.render.views.render_view import ViewServices


class Columns(NamedTuple):
    """The fields of the tiles, as arrays."""

    slots: Rows
    rects: Rows
    extents: Floats
    lights: Floats


_COLUMNS = {"slot": np.intp, "rect": np.intp, "extent": float, "lights": np.float32}


class Multiview:
    def __init__(
        self, services: ViewServices, key: TileKey, tiles: Sequence[Derived[Tile | None]]
    ) -> None:
        self.services, self.scene, self.key, self.count = services, services.scene, key, len(tiles)
        self.tiles: Derived[list[Any]] = Derived(partial(get_all, tiles), never)
        self._known: tuple[list[Any], Columns | None] = [None] * self.count, None
        self.columns = Derived(self._columns, same)
        self.layers = Derived(lambda: tuple(map(attrgetter("layers"), self.tiles.get())), _same)
        self.candidates = Derived(self._candidates, same)
        self.culling = Derived(self._cull, never)
        self.seen = Derived(lambda: (found := self.culling.get()) and found[0], same)
        self._groups = Derived(self._group, same)
        self.table = Derived(lambda: services.tables.lease(key.view_key))
        self.queue = Derived(self._queue, same)
        self.usable = Derived(self._is_usable)

    def release(self) -> None:
        for node in vars(self).values():
            if isinstance(node, Derived):
                node.release()

    def _is_usable(self) -> bool:
        return self.queue.get() is not None

    def _columns(self) -> Columns:
        """Only the tiles that are other objects than last time are read."""
        tiles, (known, old) = self.tiles.get(), self._known
        places = np.fromiter(map(is_not, tiles, known), bool).nonzero()[0].tolist()
        if not places:
            return old  # type: ignore[return-value]
        fields = zip(*map(attrgetter(*_COLUMNS), map(tiles.__getitem__, places)), strict=True)
        fresh = list(map(np.array, fields, _COLUMNS.values()))
        columns = Columns(*map(np.copy, old or fresh))
        for column, rows in zip(columns, fresh, strict=True):
            column[places] = rows
        self._known = tiles, columns
        return columns

    def _candidates(self) -> Seen | None:
        pairs = self.scene.drawn[""].within_each(self.layers.get(), MOST_ENTITIES * self.count)
        return pairs and Seen(*pairs)

    def cameras(self) -> Cameras:
        scene, key, columns = self.scene, self.key, self.columns.get()
        eyes, bases = scene.matrix.origins[columns.slots].T, scene.matrix.bases[columns.slots]
        lenses = key.perspective, columns.extents.T, key.size, key.near, key.far
        return Cameras._make([eyes, axes_of(bases), *lenses])

    def _cull(self) -> tuple[Seen, Floats] | None:
        """What is seen, and the start of each tile's view uniforms. None if only a view by itself
        can cull what is there."""
        scene, key, device, pairs = self.scene, self.key, self.scene.device, self.candidates.get()
        if pairs is None or scene.bounds.is_special(pairs.slots):
            return None
        margin = scene.gpu.materials.widest.get() * key.pixel_ratio / 2
        with np.errstate(all="ignore"):
            cameras, spheres = self.cameras(), scene.bounds.spheres(pairs.slots)
            seen, *planes = cull(cameras, pairs, spheres, margin, least_near(device))
            block = cameras.view_block(*planes, zero_to_one=device.precise_depth)  # type: ignore[arg-type]
        uniforms = np.zeros((len(block), self.count), np.float32)
        for row, numbers in zip(uniforms, block, strict=True):
            row[:] = numbers
        return seen, uniforms.T

    def _group(self) -> tuple[Groups, Rows] | None:
        """With the tile of each entry."""
        if (seen := self.seen.get()) is None:
            return None
        groups, order = group(self.scene.keys, seen.slots, None)
        return groups, seen.tiles if order is None else seen.tiles[order]

    def _queue(self) -> Queue | None:
        """None if something in it needs a pass that a multiview lacks."""
        if (grouped := self._groups.get()) is None:
            return None
        (groups, tiles), table = grouped, self.table.get()
        queue = unsorted_queue(table, groups, table.require(groups, lambda: self.key.state))
        entries: NDArray[np.int32] = np.column_stack([groups.order, tiles]).astype(np.int32)
        return None if queue.flags & UNTILED else queue._replace(entries=entries)


def _same(old: tuple[Rows | None, ...], new: tuple[Rows | None, ...]) -> bool:
    """Only those that are other objects are compared."""
    return all(starmap(same, compress(zip(old, new, strict=True), map(is_not, old, new))))
