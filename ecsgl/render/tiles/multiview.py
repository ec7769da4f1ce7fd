"""A multiview: the steps of a render view, for many tiles at once and with no Python for each.

Its instances are pairs of an entity and a tile. The vertex shader looks the tile's camera up in a
table, and clips to the tile.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain, compress, starmap
from operator import attrgetter, is_not
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.membership import among
from ecsgl.core.signals import Derived, get_all, never, same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, merge
from ecsgl.render.batching.batch_table import UNTILED
from ecsgl.render.batching.draw_queue import Queue, unsorted_queue
from ecsgl.render.batching.grouping import Groups, group
from ecsgl.render.tiles.cameras import Cameras, Seen, axes_of, cull
from ecsgl.render.tiles.traits import MOST_ENTITIES, TileKey, ViewTile
from ecsgl.render.views.culling import least_near
from ecsgl.render.views.render_view import ViewServices


class TileFields(NamedTuple):
    """The fields of the tiles, as arrays."""

    slots: Rows
    rects: Rows
    extents: Floats
    lights: Floats


_COLUMNS = {"slot": np.intp, "rect": np.intp, "extent": float, "lights": np.float32}
_BLOCK = 16


class Multiview:
    def __init__(
        self, services: ViewServices, key: TileKey, tiles: Sequence[Derived[ViewTile | None]]
    ) -> None:
        self.services, self.scene, self.key, self.count = services, services.scene, key, len(tiles)
        # By blocks, so that a change to one tile does not track them all anew.
        blocks = [tiles[start : start + _BLOCK] for start in range(0, self.count, _BLOCK)]
        self._blocks = [Derived(partial(get_all, block), never) for block in blocks]
        self.tiles: Derived[list[Any]] = Derived(lambda: [*chain(*get_all(self._blocks))], never)
        self._known: tuple[list[Any], TileFields | None] = [None] * self.count, None
        self.columns = Derived(self._columns, same)
        self.layers = Derived(lambda: tuple(map(attrgetter("layers"), self.tiles.get())), _same)
        self.candidates = Derived(self._candidates, same)
        self._special = Derived(self._find_special, same)
        self.culling = Derived(self._cull, never)
        self.seen = Derived(lambda: (found := self.culling.get()) and found[0], same)
        self._groups = Derived(self._group, same)
        self.table = Derived(lambda: services.tables.lease(key.view_key))
        self._batches = Derived(self._require, never)
        self.queue = Derived(self._queue, same)
        self.misfits = Derived(self._misfits, same)  # It can be drawn only if there are none.

    def release(self) -> None:
        for node in (*vars(self).values(), *self._blocks):
            if isinstance(node, Derived):
                node.release()

    def _misfits(self) -> Rows:
        """The tiles that need a view of their own, for its culling or for its passes."""
        if (queue := self.queue.get()) is None or (grouped := self._groups.get()) is None:
            return np.arange(self.count)
        if not queue.flags & UNTILED:
            return self._special.get()
        (groups, tiles), flags = grouped, self.table.get().batches["flags"][self._batches.get()]
        untiled = (flags & UNTILED != 0).repeat(np.diff(groups.starts))
        return merge(self._special.get(), distinct(tiles[untiled]))

    def _find_special(self) -> Rows:
        if (pairs := self.candidates.get()) is None:
            return NO_ROWS
        return distinct(pairs.tiles[self.scene.bounds.special(pairs.slots)])

    def _columns(self) -> TileFields:
        """Only the tiles that are other objects than last time are read."""
        tiles, (known, old) = self.tiles.get(), self._known
        places = np.fromiter(map(is_not, tiles, known), bool).nonzero()[0].tolist()
        if not places:
            return old  # type: ignore[return-value]
        fields = zip(*map(attrgetter(*_COLUMNS), map(tiles.__getitem__, places)), strict=True)
        fresh = list(map(np.array, fields, _COLUMNS.values()))
        columns = TileFields(*map(np.copy, old or fresh))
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
        """What is seen, and the start of each tile's view uniforms. None if there is too much."""
        scene, key, device, pairs = self.scene, self.key, self.scene.device, self.candidates.get()
        if pairs is None:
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
        if len(special := self._special.get()):  # Features may have to split their groups.
            seen = Seen(*np.compress(~among(seen.tiles, special), seen, axis=1))
        groups, order = group(self.scene.keys, seen.slots, None)
        return groups, seen.tiles if order is None else seen.tiles[order]

    def _require(self) -> Rows:
        grouped = self._groups.get()
        return self.table.get().require(grouped[0], lambda: self.key.state) if grouped else NO_ROWS

    def _queue(self) -> Queue | None:
        if (grouped := self._groups.get()) is None:
            return None
        (groups, tiles), table = grouped, self.table.get()
        queue = unsorted_queue(table, groups, self._batches.get())
        entries: NDArray[np.int32] = np.column_stack([groups.order, tiles]).astype(np.int32)
        return queue._replace(entries=entries)


def _same(old: tuple[Rows | None, ...], new: tuple[Rows | None, ...]) -> bool:
    """Only those that are other objects are compared."""
    return all(starmap(same, compress(zip(old, new, strict=True), map(is_not, old, new))))
