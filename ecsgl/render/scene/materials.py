"""The material table: each material's numbers, once, on the GPU."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, repeat
from operator import is_
from weakref import WeakSet

import numpy as np

from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.core.allocator import Allocator
from ecsgl.core.checks import as_float32
from ecsgl.core.refcounts import Shared
from ecsgl.core.signals import Derived
from ecsgl.ecs.tracked import Tracked, held_by
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths.rows import Rows, distinct, grown
from ecsgl.world.asset_index import AssetIndex

_USUAL = NEUTRAL.widest


@dataclass(eq=False, repr=False, slots=True)
class _Block:
    material: Material
    start: int = 0
    size: int = 0  # In rows.
    color: tuple[float, ...] = ()
    rest: tuple[float, ...] = ()  # The numbers after the colour.


class MaterialRows:
    """Gives each material that entities or draws hold a block of the size that its numbers need."""

    def __init__(self, device: Device, index: AssetIndex) -> None:
        self._stats, self._index = device.stats, index
        self._rows = rows = Allocator()
        self.table = GpuTable(device, 1, "rows of materials' numbers", lambda: rows.end)
        self.of_link = np.zeros(1, np.uint32)  # The start of each block. Link 0 is the neutral one.
        # Those with points or lines wider than usual. They count while out of view, to be found.
        self._wide: set[Material] = set()
        self._wide_inside: WeakSet[Material] = WeakSet()  # Other assets hold these.
        self.widest = Derived(self._find_widest)  # The most pixels of any point or line.
        self._linked: dict[int, Material] = {}
        self._restyles = np.zeros(1, np.int64)  # By link: its material's, when that was last read.
        self._blocks = Shared(_Block, self._free)
        self._write([self._blocks.hold(NEUTRAL)], counted=False)

    def recolor(self, links: Rows) -> tuple[Rows, Rows]:
        """Deal with the changed materials of which only the colours are new, all at once.

        Returns the other links, and the slots whose colours differ.
        """
        every, listed = self._index.components, links.tolist()
        self._restyles = grown(self._restyles, len(every))
        materials = list(map(every.__getitem__, listed))
        restyles = np.fromiter(map(getattr, materials, repeat("_restyles"), repeat(0)), np.int64)
        simple = np.fromiter(map(is_, materials, map(self._linked.get, listed)), bool)
        simple &= restyles == self._restyles[links]
        simple &= self._index.by_type(links, {Material: 1}) != 0  # A subclass may do anything.
        self._restyles[links] = restyles
        if not len(own := links[simple]):
            return links, own
        own = own[self.of_link[own].argsort()]
        starts = self.of_link[own].astype(np.intp)
        materials = list(map(every.__getitem__, own.tolist()))
        colors = Material.color.values(materials)
        blocks = map(self._blocks.values.__getitem__, materials)
        deque(map(setattr, blocks, repeat("color"), colors), 0)
        numbers = linear_rgba(np.fromiter(chain.from_iterable(colors), float).reshape(-1, 4))
        written = own[starts.searchsorted(self.table.write(starts, as_float32(numbers)))]
        self._stats.builds["material"] += len(written)
        return links[~simple], self._index.users_of(written.tolist())

    def update(self, changed: list[int]) -> tuple[Rows, Rows]:
        """Returns the slots whose materials have other numbers, and those where they have moved."""
        self.of_link = grown(self.of_link, len(self._index.components))
        old = [self._linked.pop(link) for link in changed if link in self._linked]
        new = {link: one for link in changed if (one := self._index.components[link]) is not None}
        self._linked |= new
        blocks, links = list(map(self._blocks.hold, new.values())), np.array(list(new), np.intp)
        for material in old:
            self._blocks.release(material)
        written, before = links[self._write(blocks)], self.of_link[links]
        self.of_link[links] = [block.start for block in blocks]
        moved = links[before != self.of_link[links]]
        return self._index.users_of(written.tolist()), distinct(
            self._index.users_of(moved.tolist())
        )

    def foresee(self, holders: Iterable[Tracked]) -> None:
        """Count the materials inside other assets before any draw names them: a wide point may
        reach into a view from outside."""
        for asset in chain.from_iterable(map(held_by, holders)):
            if isinstance(asset, Material) and asset.widest > _USUAL:
                self._count_inside(asset)

    def lease(self, material: Material) -> int:
        """For a draw that names its own material. Returns the start of its block."""
        self._write([block := self._blocks.lease(material)])
        if material in self._wide:
            self._count_inside(material)
        return block.start

    def _count_inside(self, material: Material) -> None:
        if material not in self._wide_inside:
            self._wide_inside.add(material)
            self.widest.invalidate()

    def _write(self, blocks: list[_Block], *, counted: bool = True) -> list[int]:
        """Returns the places in `blocks` of those whose numbers differ."""
        written: list[int] = []
        rows: list[int] = []
        values: list[float] = []
        for place, block in enumerate(blocks):
            material = block.material
            numbers, color = material.numbers, material.color
            if color == block.color and numbers[4:] == block.rest:
                continue
            if (size := len(numbers) // 4) != block.size:
                self._rows.free(block.start, block.size)
                block.start = self._rows.take(size)
            block.size, block.color, block.rest = size, color, numbers[4:]
            written.append(place)
            rows += range(block.start, block.start + size)
            values += numbers
            if material.widest > _USUAL and material not in self._wide:
                self._wide.add(material)
                self.widest.invalidate()
        if rows:
            order = np.argsort(rows)
            self.table.write(np.array(rows)[order], as_float32(np.reshape(values, (-1, 4))[order]))
            if counted:
                self._stats.builds["material"] += len(written)
        return written

    def _free(self, block: _Block) -> None:
        self._rows.free(block.start, block.size)
        if block.material in self._wide:
            self._wide.remove(block.material)
            self.widest.invalidate()

    def _find_widest(self) -> float:
        return max([_USUAL, *(material.widest for material in (*self._wide, *self._wide_inside))])
