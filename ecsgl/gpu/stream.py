"""Small buffers that are written again in most frames."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.gpu.device import Device

_TINY = 256  # Bytes that are quicker to upload than to compare piece by piece.


class Stream:
    """A buffer that is rewritten only where its content differs. The first write makes it."""

    def __init__(self, device: Device, size: int = _TINY) -> None:
        self._device, self._least = device, size
        self._content: Any = b""
        self._source: object = None
        self.buffer: Any = None

    def __getitem__(self, place: int) -> int:
        return int(np.frombuffer(self._content, np.int32)[place])

    def write(self, values: Any) -> bool:
        """Take over an array of 32-bit values. False if the buffer holds them already."""
        if values is self._source:
            return False
        if self.buffer is None:
            device = self._device
            self.buffer = device.keep(device.gl.buffer(reserve=self._least, dynamic=True))
        self._source, view = values, memoryview(values)
        if view.nbytes <= _TINY <= self.buffer.size:
            return self._write_whole(view.tobytes())
        words, old = np.frombuffer(values, np.uint32), np.frombuffer(self._content, np.uint32)
        start, stop = 0, len(words)
        if words.nbytes > self.buffer.size:
            self.buffer.orphan(2 * words.nbytes)
        elif common := min(len(words), len(old)):
            differs = words[:common] != old[:common]
            start = int(differs.argmax()) if differs.any() else common
            if stop == common:
                stop -= int(differs[::-1].argmax())
        if start < stop:
            self.buffer.write(words[start:stop], 4 * start)
            self._device.stats.uploaded_bytes += 4 * (stop - start)
        self._content = words
        return start < stop or len(words) != len(old)

    def _write_whole(self, data: bytes) -> bool:
        if isinstance(self._content, bytes) and data == self._content:
            return False
        if data:
            self.buffer.write(data)
        self._device.stats.uploaded_bytes += len(data)
        self._content = data
        return True

    def release(self) -> None:
        if self.buffer is not None:
            self._device.discard(self.buffer)
            self.buffer, self._content, self._source = None, b"", None
