"""Rows of numbers that shaders look up by index, kept in a texture."""

from __future__ import annotations

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.core.marks import Marks
from ecsgl.core.rows import Rows, any_in_row, as_index, gather, grown, spans
from ecsgl.gpu.device import Device
from ecsgl.shaders.generate import TABLE_WIDTH

_BRIDGE = 4096  # Uploading this many unchanged bytes is cheaper than another call.


class Table:
    """Rows of 32-bit words, with a copy on the CPU so that only those that differ are uploaded."""

    def __init__(self, device: Device, texels: int) -> None:
        self._device = device
        self._texels = texels
        self._per_line = TABLE_WIDTH // texels
        self._words = np.zeros((self._per_line, 4 * texels), np.uint32)
        self._marks = Marks(len(self._words))
        self._unsent = self._marks.reader()
        self._used = 0
        self.texture: moderngl.Texture | None = None

    def write(self, rows: Rows, values: NDArray[Any], first: int = 0) -> Rows:
        """Set words from `first` on, in ascending rows. Returns the rows that this changed."""
        if not len(rows):
            return rows
        if rows[-1] >= self._used:
            # Rows that the GPU has never seen hold nothing known there, not even zeros.
            known, self._used = self._used, int(rows[-1]) + 1
            self._words = grown(self._words, -(-self._used // self._per_line) * self._per_line)
            self._marks.reserve(self._used)
            self._marks.mark_many(slice(known, self._used))
        words = values.view(np.uint32).reshape(len(rows), -1)
        columns = slice(first, first + words.shape[1])
        changed = any_in_row(gather(self._words, as_index(rows))[:, columns] != words)
        if not changed.all():
            rows, words = rows[changed], words[changed]
        if len(rows):
            index = as_index(rows)
            self._words[index, columns] = words
            self._marks.mark_many(index)
        return rows

    def upload(self) -> None:
        lines = len(self._words) // self._per_line
        if self.texture is None or self.texture.height != lines:
            device = self._device
            with device.checked("hold the table of entities"):
                texture = device.keep(device.gl.texture((TABLE_WIDTH, lines), 4, dtype="u4"))
            device.discard(self.texture)
            self.texture = texture
            self._marks.mark_many(slice(0, self._used))
        rows = self._unsent.take()
        if len(rows):
            for start, stop in spans(rows, _BRIDGE // self._words[0].nbytes):
                self._send(self.texture, start, stop)

    def _send(self, texture: moderngl.Texture, start: int, stop: int) -> None:
        """A range is the end of one line, some whole lines, and the start of another."""
        while start < stop:
            line, column = divmod(start, self._per_line)
            lines = 1 if column else max(1, (stop - start) // self._per_line)
            width = min(self._per_line - column, stop - start)
            block = self._words[start : start + width * lines]
            texture.write(block, (column * self._texels, line, width * self._texels, lines))
            self._device.stats.uploaded_bytes += block.nbytes
            start += len(block)

    def release(self) -> None:
        self._device.discard(self.texture)
