"""Static batching: entities that each have a small mesh and a texture of their own, in one draw.

Their parts stay in the cache as they are, so an edit still rebuilds one part, and ids are drawn
entity by entity. What is merged is a copy, which each mesh joins and leaves by itself.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakSet, ref

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.memory.allocator import Allocator
from ecsgl.core.memory.cache import Lease
from ecsgl.core.memory.refcounts import Interner, RefCounts, Shared
from ecsgl.core.signals import Signal, on_release
from ecsgl.gpu.draws import Draw
from ecsgl.gpu.resources import merged
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.table import GpuTable
from ecsgl.imaging import pixels
from ecsgl.maths.rows import Rows, grown
from ecsgl.render.batching.batch_table import BatchTable, BatchTables
from ecsgl.render.batching.draw_spec import StaticMember
from ecsgl.render.resources import Key, Resources
from ecsgl.shaders.key import PassKey

FEWEST = 32  # That are worth merging.
_PLACE = np.dtype([(name, "i8") for name in ("vertex", "vertices", "index", "indices", "layer")])
_numbers = count(1)


class StaticBatch:
    """Meshes with the same arrays and size of image. One that no view has stays until its room is
    needed, so looking away and back uploads nothing."""

    def __init__(self, resources: Resources, format: Hashable) -> None:
        self.number, self.format, self._cache = next(_numbers), format, resources.cache
        self._key = Key("small meshes", "merged", self.number)
        self._lease: Lease[Key, merged.MergedMeshes] = self._cache.acquire(
            self._key, lambda: (merged.MergedMeshes(resources.device), 0)
        )
        self.meshes = self._lease.value
        self.places = np.zeros(0, _PLACE)  # By member.
        self.draws: WeakSet[Draw] = WeakSet()
        self.signal = Signal()  # Notified when it is released.
        # Members and images are named weakly, so that it keeps no part alive.
        self._members: Interner[Hashable] = Interner()
        self._layers: Interner[Hashable] = Interner()
        self._holds, self._idle = RefCounts[int](), set[int]()
        self._vertices, self._indices = Allocator(), Allocator()
        self._used = 0  # Vertices of the members that are held.

    @property
    def wasteful(self) -> bool:
        return 8 * self._used < self.meshes.vertices or not self._holds

    def hold(self, members: list[StaticMember]) -> list[int]:
        """Returns their numbers."""
        names, new = list(map(_name, members)), {}
        numbers = [self._hold(self._members.numbers.get(name, 0)) for name in names]
        if self._idle and 0 in numbers:
            self._evict_idle()
        images = {}
        for place, (member, name) in enumerate(zip(members, names, strict=True)):
            if name not in self._members.numbers:
                layers = len(self._layers.numbers)
                layer = self._layers.hold(ref(member.image)) if member.image else 0
                if len(self._layers.numbers) > layers:
                    images[layer - 1] = _pixels(member)
                new[self._members.hold(name)] = member, layer
            numbers[place] = self._members.numbers[name]
        self._write(new, images)
        for number in numbers:
            if number in new:
                self._hold(number)
        return numbers

    def release(self, number: int) -> None:
        if self._holds.release(number):
            self._idle.add(number)
            self._used -= self.places["vertices"].item(number)

    def free(self) -> None:
        self.signal.notify()
        for draw in self.draws:  # Or their vertex arrays would keep its buffers.
            draw.release()
        self._lease.release()
        self._cache.discard(self._key)

    def _hold(self, number: int) -> int:
        if number and self._holds.hold(number):
            self._idle.discard(number)
            self._used += self.places["vertices"].item(number)
        return number

    def _write(
        self, new: dict[int, tuple[StaticMember, int]], images: dict[int, pixels.Bytes]
    ) -> None:
        """Those that come to lie side by side are uploaded together."""
        self.places, runs, after = grown(self.places, len(self._members.keys)), list[_Run](), None
        for number, (member, layer) in new.items():
            arrays = member.arrays()
            vertices, indices = len(arrays["positions"]), arrays["faces"].size
            vertex, index = self._vertices.take(vertices), self._indices.take(indices)
            self.places[number] = vertex, vertices, index, indices, layer
            if after != (vertex, index):
                runs.append(_Run([], [], vertex, index))
            runs[-1].meshes.append(arrays)
            runs[-1].members.append(number)
            after = vertex + vertices, index + indices
        for run in runs:
            self.meshes.write(*run)
        if images:
            self.meshes.write_images(images)
        self._lease.resize(self.meshes.size)

    def _evict_idle(self) -> None:
        while self._idle:
            vertex, vertices, index, indices, layer = self.places[number := self._idle.pop()].item()
            self._vertices.free(vertex, vertices)
            self._indices.free(index, indices)
            self._layers.release(layer)
            self._members.release(number)


class _Run(NamedTuple):
    meshes: list[dict[str, NDArray[np.generic]]]
    members: list[int]
    vertex: int
    index: int  # type: ignore[assignment]


def _name(member: StaticMember) -> Hashable:
    return tuple(part and ref(part) for part in (member.geometry, member.texcoords, member.image))


def _pixels(member: StaticMember) -> pixels.Bytes:
    assert member.image is not None
    rgba = pixels.to_rgba8(member.image.pixels)
    return pixels.premultiplied(rgba) if member.premultiplied else rgba


class StaticBatcher:
    """Keeps the static batches, which all views share, within half the cache's budget."""

    def __init__(self, resources: Resources, tables: BatchTables) -> None:
        self._resources, self._tables = resources, tables
        self._batches: dict[int, StaticBatch] = {}
        self._shrunk: set[StaticBatch] = set()
        self._slots = Shared[Hashable, GpuTable](self._slot_table, GpuTable.release)
        self._draws = Shared(self._new_draw, lambda draw: draw.release())

    @staticmethod
    def may_merge(draws: int) -> bool:
        return draws >= FEWEST

    def merge(
        self, table: BatchTable, rows: Rows, entries: Rows, writes: PassKey, view: Hashable
    ) -> tuple[list[Draw], NDArray[np.bool_]]:
        """Draws for some of these rows, each of which has one entry; and which rows those are."""
        kinds, taken, draws = table.rows["kind"].take(rows), np.zeros(len(rows), bool), []
        for kind in (np.bincount(kinds)[1:] >= FEWEST).nonzero()[0].tolist():
            places = (kinds == kind + 1).nonzero()[0]
            self._admit(table, rows[places])
            pools = table.rows["pool"].take(rows[places])
            if (batch := self._batches.get(pools.max().item())) is None:
                continue
            # A member can stand for one entity. Any others with its parts go by themselves.
            own, owner = places[pools != 0], np.full(len(batch.places), -1)
            owner[table.rows["member"].take(rows[own])] = own
            members = (owner >= 0).nonzero()[0]
            taken[own := owner[members]] = True
            shown = self._slots.lease((view, writes, kind, batch.number))
            draws.append(self._draw(batch, table, rows[own[0]], writes, shown))
            _choose(draws[-1], batch, shown, members, entries[own])
        return list(draws), taken

    def tidy(self) -> None:
        """Copies are the first to go when what is in use is over the budget."""
        cache = self._resources.cache
        overdrawn = cache.bytes - cache.idle_bytes > cache.budget
        for batch in list(self._batches.values() if overdrawn else self._shrunk):
            if batch.number in self._batches and (overdrawn or batch.wasteful):
                self._batches.pop(batch.number).free()
                for table in self._tables.values.values():
                    table.rows["pool"][table.rows["pool"] == batch.number] = 0
        self._shrunk.clear()

    def _admit(self, table: BatchTable, rows: Rows) -> None:
        if not len(rows := rows[table.rows["pool"].take(rows) == 0]):
            return
        cache, first = self._resources.cache, table.specs[rows[0]].member
        assert first is not None
        size = table.rows["size"].take(rows).sum()
        size += 6 * len(rows) * np.prod(first.image.size) if first.image else 0
        if cache.bytes - cache.idle_bytes + size > cache.budget // 2:
            return
        format = first.names, first.image and first.image.size, first.premultiplied
        fitting = (batch for batch in self._batches.values() if batch.format == format)
        batch = next(fitting, None) or StaticBatch(self._resources, format)
        self._batches[batch.number] = batch
        wanted: list[Any] = [table.specs[row].member for row in rows.tolist()]
        table.rows["member"][rows] = members = batch.hold(wanted)
        table.rows["pool"][rows] = batch.number
        for row, member in zip(rows.tolist(), members, strict=True):
            table.extend(row, partial(on_release, partial(self._leave, batch, member)))

    def _leave(self, batch: StaticBatch, member: int) -> None:
        batch.release(member)
        self._shrunk.add(batch)

    def _draw(
        self, batch: StaticBatch, table: BatchTable, row: int, writes: PassKey, shown: GpuTable
    ) -> merged.MergedDraw:
        """`row` is that of any of the members, which has the textures that all of them read."""
        resources, spec = self._resources, table.specs[row]
        batch.signal.track()
        resources.program(spec.program_key(writes))  # So that one that leaves compiles nothing.
        program = resources.program(spec.program_key(writes, merged=True))
        textures = spec.inputs.textures | {"merged_table": resources.sampled(shown)}
        if "color_map" in textures:
            textures["color_map"] = textures["color_map"]._replace(image=batch.meshes)
        draw = self._draws.lease((batch, program, shown))
        draw.set_inputs(replace(spec.inputs, textures=textures))
        return draw

    def _new_draw(self, key: tuple[StaticBatch, Program, GpuTable]) -> merged.MergedDraw:
        batch, program, _ = key
        batch.draws.add(draw := merged.MergedDraw(self._resources.device, program, batch.meshes))
        return draw

    def _slot_table(self, key: Hashable) -> GpuTable:
        return GpuTable(self._resources.device, texels=1)


def _choose(
    draw: merged.MergedDraw, batch: StaticBatch, shown: GpuTable, members: Rows, entries: Rows
) -> None:
    places = batch.places.take(members)
    layers = places["layer"] - 1
    shown.write(members, np.column_stack([layers % merged.PAGE, entries]).astype(np.int32))
    shown.upload()
    draw.choose(places["index"], places["indices"], layers)
