"""Each material's numbers, once, in a table on the GPU."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from weakref import WeakSet

import numpy as np

from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.core.allocator import Allocator
from ecsgl.core.checks import as_float32
from ecsgl.ecs.tracked import Tracked, held_by
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import GpuTable
from ecsgl.maths.rows import Rows, grown
from ecsgl.world.asset_index import AssetIndex

_USUAL = NEUTRAL.widest


@dataclass(eq=False, repr=False, slots=True)
class _Block:
    start: int = 0
    numbers: tuple[float, ...] = ()
    holds: int = 0


class MaterialRows:
    """Gives each material that entities or draws hold a block of the size that its numbers need."""

    def __init__(self, device: Device, links: AssetIndex) -> None:
        self._stats, self._links = device.stats, links
        self._rows = rows = Allocator()
        self.table = GpuTable(device, 1, "rows of materials' numbers", lambda: rows.end)
        self.of_link = np.zeros(1, np.uint32)  # The start of each block. Link 0 is the neutral one.
        self.stamps = np.zeros(1, np.int64)  # By link: the epoch at which its numbers changed.
        self._wide: dict[Material, float] = {}  # Those with points or lines wider than usual.
        # Of those, the ones that draws name. They count while out of view too, to be found again.
        self._wide_named: WeakSet[Material] = WeakSet()
        self._linked: dict[int, Material] = {}
        self._blocks: dict[Material, _Block] = defaultdict(_Block)
        self._released: list[Material] = []
        self._blocks[NEUTRAL].holds = 1
        self._write([NEUTRAL], counted=False)

    def update(self, changed: list[int], epoch: int) -> Rows:
        """Stamps the links whose numbers differ. Returns the slots whose material has moved."""
        self.stamps = grown(self.stamps, len(self._links.components))
        self.of_link = grown(self.of_link, len(self._links.components))
        for link in changed:
            if link in self._linked:
                self.release(self._linked.pop(link))
            if (material := self._links.components[link]) is not None:
                self._linked[link] = material
                self._blocks[material].holds += 1
        self.sweep()
        links = np.array([link for link in changed if link in self._linked], np.intp)
        materials = [self._linked[link] for link in links.tolist()]
        self.stamps[links[self._write(materials)]] = epoch
        before = self.of_link[links]
        self.of_link[links] = [self._blocks[material].start for material in materials]
        return self._links.users_of(links[before != self.of_link[links]].tolist())

    def foresee(self, holders: Iterable[Tracked]) -> None:
        """Count the materials inside other assets before any draw names them: a wide point may
        reach into a view from outside."""
        for asset in chain.from_iterable(map(held_by, holders)):
            if isinstance(asset, Material) and asset.widest > _USUAL:
                self._wide_named.add(asset)
        if self._wide_named:
            self._forget_widest()

    def hold(self, material: Material) -> int:
        """For a draw that names its own material. Returns the start of its block."""
        self._blocks[material].holds += 1
        self._write([material])
        if material in self._wide:
            self._wide_named.add(material)
        return self._blocks[material].start

    def release(self, material: Material) -> None:
        self._blocks[material].holds -= 1
        self._released.append(material)

    def sweep(self) -> None:
        """Free the blocks that were released, and not held again since."""
        while self._released:
            material = self._released.pop()
            if material in self._blocks and not self._blocks[material].holds:
                self._vacate(self._blocks.pop(material))
                if self._wide.pop(material, 0):
                    self._forget_widest()

    def _write(self, materials: Iterable[Material], *, counted: bool = True) -> list[int]:
        """Returns the places in `materials` of those whose numbers differ."""
        written: list[int] = []
        rows: list[int] = []
        values: list[float] = []
        for place, material in enumerate(materials):
            block, numbers = self._blocks[material], material.numbers
            if numbers == block.numbers:
                continue
            if len(numbers) != len(block.numbers):
                self._vacate(block)
                block.start = self._rows.take(len(numbers) // 4)
            block.numbers = numbers
            written.append(place)
            rows += range(block.start, block.start + len(numbers) // 4)
            values += numbers
            if (widest := material.widest) > _USUAL:
                if self._wide.get(material) != widest:
                    self._wide[material] = widest
                    self._forget_widest()
            elif self._wide and self._wide.pop(material, 0):
                self._forget_widest()
            if counted:
                self._stats.builds["material"] += 1
        if rows:
            order = np.argsort(rows)
            self.table.write(np.array(rows)[order], as_float32(np.reshape(values, (-1, 4))[order]))
        return written

    @cached_property
    def widest(self) -> float:
        """The most pixels that any material makes a point or a line."""
        named = (material.widest for material in self._wide_named)
        return max([_USUAL, *self._wide.values(), *named])

    def _forget_widest(self) -> None:
        """It is found when next asked for, since thousands of materials may change before that."""
        vars(self).pop("widest", None)

    def _vacate(self, block: _Block) -> None:
        self._rows.free(block.start, len(block.numbers) // 4)
