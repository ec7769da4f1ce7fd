"""The material table: each material's numbers, once, on the GPU."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, repeat
from operator import attrgetter, is_
from weakref import WeakSet

import numpy as np

from ecsgl.components.material.channels import CHANNELS, StackedFactors
from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.core.checks import as_float32
from ecsgl.core.memory.allocator import Allocator
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived
from ecsgl.ecs.tracked import Tracked, held_by
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths.rows import Rows, distinct, grown, merge
from ecsgl.shaders.source import FIXED_ROWS
from ecsgl.world.asset_index import AssetIndex

_USUAL = NEUTRAL.widest
_SCALED = {name: channel.factors for name, channel in CHANNELS.items() if channel.factors}


@dataclass(eq=False, repr=False, slots=True)
class _Block:
    """One material's rows, and what was last written to them."""

    material: Material
    start: int = 0
    size: int = 0  # In rows.
    color: tuple[float, ...] = ()
    rest: tuple[float, ...] | None = ()  # The numbers after the colour, if they are known.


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
        self._layouts = np.zeros((1, len(_SCALED), 2), np.int16)  # By link, as `_layout`; or -1.
        self._blocks = Shared(_Block, self._free)
        self._write([self._blocks.hold(NEUTRAL)], counted=False)

    def recolor(self, links: Rows) -> tuple[Rows, Rows]:
        """Deal with the changed materials of which only colours and factors are new, all at once.

        Returns the other links, and the slots whose numbers differ.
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
        if len(rescaled := own[np.fromiter(map(attrgetter("_rescaled"), materials), bool)]):
            written = merge(np.sort(written), self._rescale(rescaled))
        self._stats.builds["material"] += len(written)
        return links[~simple], self._index.users_of(written.tolist())

    def _rescale(self, links: Rows) -> Rows:
        """Write the factors of links whose blocks ascend. Returns those that differ, ascending."""
        every, written = self._index.components, []
        for link in links[self._layouts[links, 0, 0] < 0].tolist():
            self._layouts[link] = _layout(every[link])
        materials = np.fromiter(map(every.__getitem__, links.tolist()), object)
        blocks = map(self._blocks.values.__getitem__, materials)
        deque(map(setattr, blocks, repeat("rest"), repeat(None)), 0)
        layouts = self._layouts[links].transpose(1, 2, 0)
        for factors, (offsets, mapped) in zip(_SCALED.values(), layouts, strict=True):
            if len(own := offsets.nonzero()[0]):
                given = factors(StackedFactors(materials[own].tolist()), mapped[own])
                numbers = np.zeros((len(own), 4))
                numbers.T[: len(given)] = given
                rows = self.of_link[links[own]].astype(np.intp) + offsets[own]
                written.append(own[rows.searchsorted(self.table.write(rows, as_float32(numbers)))])
        return np.sort(links[merge(*written)])

    def update(self, changed: list[int]) -> tuple[Rows, Rows]:
        """Returns the slots whose materials have other numbers, and those where they have moved."""
        self.of_link = grown(self.of_link, len(self._index.components))
        self._layouts = grown(self._layouts, len(self.of_link))
        self._layouts[changed] = -1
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
        unsure: dict[int, range] = {}  # By place: the rows of those that may be as they were.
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
            elif block.rest is None:
                unsure[place] = range(block.start, block.start + size)
            block.size, block.color, block.rest = size, color, numbers[4:]
            written.append(place)
            rows += range(block.start, block.start + size)
            values += numbers
            if material.widest > _USUAL and material not in self._wide:
                self._wide.add(material)
                self.widest.invalidate()
        if rows:
            order = np.argsort(rows)
            numbers32 = as_float32(np.reshape(values, (-1, 4))[order])
            new = set(self.table.write(np.array(rows)[order], numbers32).tolist())
            written = [
                one for one in written if one not in unsure or not new.isdisjoint(unsure[one])
            ]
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


def _layout(material: Material) -> list[tuple[int, bool]]:
    """For each channel with factors, their row in its block or 0, and whether it has a texture."""
    key, rows, row = material.batch_key, {}, FIXED_ROWS
    for name, size in key.layout:
        rows[name], row = row, row + size
    mapped = key.channel_maps
    return [(rows.get(name, 0), name in mapped) for name in _SCALED]
