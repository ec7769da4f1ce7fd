"""Each material's numbers, once, in a table on the GPU."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ecsgl.components.material import NEUTRAL, Material
from ecsgl.core.rows import Rows, grown
from ecsgl.gpu.device import Device
from ecsgl.gpu.table import Table
from ecsgl.world.links import Links


@dataclass(slots=True)
class _Block:
    start: int = 0
    numbers: tuple[float, ...] = ()


class MaterialRows:
    """Gives each material a block of texels, of the size that its numbers need."""

    def __init__(self, device: Device, links: Links) -> None:
        self._stats, self._links = device.stats, links
        self.table = Table(device, texels=1)
        self.of_link = np.zeros(1, np.uint32)  # The start of each block. Link 0 is the neutral one.
        self._blocks: dict[int, _Block] = defaultdict(_Block)
        self._free: dict[int, list[int]] = defaultdict(list)  # Starts, by number of texels.
        self._end = 0
        self.widest = 0.0  # The most pixels that any material has made a point or a line.
        self._write({0: NEUTRAL})

    def update(self, changed: list[int]) -> tuple[bool, Rows]:
        """Whether any numbers differ, and the slots whose material has moved in the table."""
        self.of_link = grown(self.of_link, len(self._links.components))
        before = self.of_link[changed]
        written = self._write({link: self._links.components[link] for link in changed})
        if written:
            self._stats.builds["material"] += written
        moved = np.array(changed)[before != self.of_link[changed]]
        return written > 0, self._links.users_of(moved.tolist())

    def _write(self, materials: dict[int, Material | None]) -> int:
        rows: list[int] = []
        values: list[float] = []
        written = 0
        for link, material in materials.items():
            block, numbers = self._blocks[link], material.numbers if material else ()
            if len(numbers) != len(block.numbers):
                self._reallocate(block, len(numbers) // 4)
                self.of_link[link] = block.start
            if material and numbers != block.numbers:
                self.widest = max(self.widest, material.point_size)
                rows += range(block.start, block.start + len(numbers) // 4)
                values += numbers
                written += 1
            block.numbers = numbers
        order = np.argsort(rows)
        self.table.write(
            np.array(rows, np.intp)[order], np.array(values, "f4").reshape(-1, 4)[order]
        )
        return written

    def _reallocate(self, block: _Block, texels: int) -> None:
        if block.numbers:
            self._free[len(block.numbers) // 4].append(block.start)
        if self._free[texels]:
            block.start = self._free[texels].pop()
        else:
            block.start, self._end = self._end, self._end + texels
