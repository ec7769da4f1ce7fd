"""Rows of numbers that shaders look up by index, kept in a buffer texture."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import GraphicsError
from ecsgl.ecs.dirty_set import DirtySet
from ecsgl.gpu.buffer_textures import BufferTexture
from ecsgl.gpu.device import Device
from ecsgl.maths.rows import Rows, any_in_row, as_index, differences, gather, grown, spans

_BRIDGE = 4096  # Uploading this many unchanged bytes is cheaper than another call.
_MOST_WRITES = 16  # For one upload. A driver may stage or wait for each.


class TableStream:
    """A buffer texture that is written whole, as often as every frame."""

    def __init__(
        self, device: Device, way_out: str = "Hide or despawn some of its lights."
    ) -> None:
        self._device, self._source, self._way_out = device, object(), way_out
        self.texture: Any = None

    def write(self, words: NDArray[np.uint32]) -> Any:
        """Returns the texture."""
        device = self._device
        if words is not self._source:
            if len(words) > 4 * device.max_texels:
                raise GraphicsError(
                    f"{device.name} has room for {device.max_texels:,} rows of a table, but one "
                    f"view needs {len(words) // 4:,}. {self._way_out}"
                )
            if self.texture is None or words.nbytes > self.texture.buffer.size:
                self.release()
                self.texture = device.keep(BufferTexture(device, 2 * words.nbytes + 16))
            if len(words):
                self.texture.buffer.write(words)
            device.stats.uploaded_bytes += words.nbytes
            self._source = words
        return self.texture

    def release(self) -> None:
        self._device.discard(self.texture)
        self.texture = self._source = None


class GpuTable:
    """Rows of 32-bit words, with a copy on the CPU so that only those that differ are uploaded."""

    def __init__(
        self,
        device: Device,
        texels: int,
        of: str = "entities",
        needed: Callable[[], int] | None = None,
    ) -> None:
        """`of` says what its rows stand for. Those from `needed()` on are no longer looked up."""
        self._device, self._of, self._most = device, of, device.max_texels // texels
        self.texels = texels
        self._words = np.zeros((256, 4 * texels), np.uint32)
        self._marks = DirtySet(len(self._words))
        self._unsent = self._marks.reader()
        self._used = 0  # Rows.
        self._needed = needed or (lambda: self._used)
        self.texture: BufferTexture | None = None

    def write(self, rows: Rows, values: NDArray[Any], first: int = 0) -> Rows:
        """Set words from `first` on, in ascending rows. Returns the rows that this changed."""
        if not len(rows):
            return rows
        self._reach(rows)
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

    def write_floats(self, rows: Rows, values: NDArray[Any]) -> Rows:
        """As `write`, for a few leading floats. It goes by columns: numpy is slow on short rows."""
        self._reach(rows)
        index, changed = as_index(rows), np.zeros(len(rows), bool)
        every, columns = False, values.astype(np.float32).T
        for stored, column in zip(self._words.view(np.float32).T, columns, strict=False):
            if not every:
                changed |= differences(stored[index], column)
                every = bool(changed.all())
            stored[index] = column
        if len(rows := rows if every else rows[changed]):
            self._marks.mark_many(as_index(rows))
        return rows

    def _reach(self, rows: Rows) -> None:
        """Rows that the GPU has never seen hold nothing known there, not even zeros."""
        if rows[-1] >= self._used:
            known, self._used = self._used, int(rows[-1]) + 1
            self._words = grown(self._words, self._used)
            self._marks.reserve(self._used)
            self._marks.mark_many(slice(known, self._used))

    @property
    def used(self) -> bool:
        return self._used > 0

    def upload(self) -> None:
        words, device = self._words, self._device
        if self._used > self._most and (needed := self._needed()) > self._most:
            raise GraphicsError(
                f"{device.name} has room for {self._most:,} {self._of}, but this world has had "
                f"{needed:,} at once. Despawn the newest entities: one with Instances can stand "
                "for many."
            )
        if self.texture is not None and not self._marks.touched:  # Each pass asks. Growing marks.
            return
        if self.texture is None or self.texture.buffer.size != words.nbytes:
            self.release()
            self._marks.mark_many(slice(0, self._used))
            self.texture = device.keep(BufferTexture(device, words.nbytes))
        if len(rows := self._unsent.take()):
            size = words[0].nbytes
            for start, stop in spans(rows, _BRIDGE // size, _MOST_WRITES):
                self.texture.buffer.write(words[start:stop], start * size)
                device.stats.uploaded_bytes += (stop - start) * size

    def release(self) -> None:
        """Free the GPU's copy. The next upload makes it again."""
        self._device.discard(self.texture)
        self.texture = None
