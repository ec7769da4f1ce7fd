"""Asynchronous read-back: pictures go through pixel buffers, and are fetched a frame later."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import DriverError
from ecsgl.gpu.device import Device
from ecsgl.gpu.target import ColorTarget

T = TypeVar("T")


class ReadbackQueue(Generic[T]):
    """Its buffers are not the device's to discard: what they hold cannot be drawn again."""

    def __init__(self, device: Device) -> None:
        self._device = device
        # In software, the copy is over when it returns. zink lets a table's upload overtake the
        # last frame's draws, so that frame must be fetched first.
        self._lag = 0 if device.software or device.name.startswith("zink") else 1
        self._waiting: deque[tuple[moderngl.Buffer, tuple[int, int], T]] = deque()
        self._buffers: deque[moderngl.Buffer] = deque()  # The least recently used first.

    def put(self, target: ColorTarget, note: T) -> None:
        """Start to read a picture. The note comes back with it."""
        size = 4 * target.size[0] * target.size[1]
        try:
            with self._device.checked("read the picture"):
                if len(self._buffers) == len(self._waiting):
                    self._buffers.appendleft(self._device.gl.buffer(reserve=size, dynamic=True))
                if (buffer := self._buffers[0]).size != size:
                    buffer.orphan(size)
                target.read_into(buffer)
                self._device.raw("Flush")  # With no window to swap, nothing else would start it.
        except DriverError:
            if len(self._buffers) > len(self._waiting):  # It may have no memory behind it.
                self._buffers.popleft().release()
            raise
        self._buffers.rotate(-1)
        self._waiting.append((buffer, target.size, note))

    def take(self, *, everything: bool = False) -> Iterator[tuple[NDArray[np.uint8], T]]:
        """The pictures that have had time to arrive, oldest first and top row first."""
        while len(self._waiting) > (0 if everything else self._lag):
            buffer, (width, height), note = self._waiting[0]
            self._device.context.activate()
            with self._device.checked("read the picture"):
                pixels = np.frombuffer(buffer.read(), np.uint8)
            self._waiting.popleft()
            yield pixels.reshape(height, width, 4)[::-1], note

    def release(self) -> None:
        self._waiting.clear()
        while self._buffers:
            self._device.context.activate()
            self._buffers.pop().release()
