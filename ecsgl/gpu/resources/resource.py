"""The GPU's copies of parts, which follow their edits in place."""

from __future__ import annotations

from abc import ABC, abstractmethod

import moderngl
import numpy as np

from ecsgl.ecs.parts import Array, Part, Region
from ecsgl.gpu.device import Device
from ecsgl.maths.datum import ORIGIN

Changes = dict[str, list[Region] | None]  # By array. None: all of it.


class Resource(ABC):
    """Something that the cache holds."""

    size = 0  # In bytes.

    @abstractmethod
    def release(self) -> None: ...


class PartCopy(Resource):
    """A copy of a part. It holds no reference to it, so that a part's death can free it."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.source: object = None  # For the owner's weak reference to the part.
        self._revision: int | None = None

    def sync(self, part: Part) -> bool:
        """Upload what has changed since the last call. False if nothing has."""
        arrays = part.for_gpu()
        if self._revision == part.revision:
            return False
        known, self._revision = self._revision, None  # After a failure, start afresh.
        changes = dict.fromkeys(arrays) if known is None else part.changes_since(known)
        with self.device.checked(f"upload the {part.kind}"):
            self._apply(part, arrays, changes)
        self._revision = part.revision
        return True

    @abstractmethod
    def _apply(self, part: Part, arrays: dict[str, Array], changes: Changes) -> None: ...


class VertexArrays(PartCopy):
    """A buffer for each array of a part."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.buffers: dict[str, moderngl.Buffer] = {}
        self.formats: dict[str, str] = {}
        self._datum = ORIGIN

    def _apply(self, part: Part, arrays: dict[str, Array], changes: Changes) -> None:
        if part.datum != self._datum:
            self._datum, changes["positions"] = part.datum, None
        for name in self.buffers.keys() - arrays.keys():
            self.device.discard(self.buffers.pop(name))
        for name in (changes.keys() & arrays.keys()) | (arrays.keys() - self.buffers.keys()):
            for region in (name in self.buffers and changes[name]) or [()]:
                rows = np.ascontiguousarray(part.encode(name, arrays[name][region]))
                if region:
                    self.buffers[name].write(rows, region[0].start * rows[0].nbytes)
                else:
                    self._replace(name, rows)
                self.device.stats.uploaded_bytes += rows.nbytes
        self.size = sum(buffer.size for buffer in self.buffers.values())

    def _replace(self, name: str, rows: Array) -> None:
        self.formats[name] = f"{rows[0].size}{rows.dtype.kind}4"
        if name in self.buffers:
            self.buffers[name].orphan(rows.nbytes)
            self.buffers[name].write(rows)
        else:
            self.buffers[name] = self.device.keep(self.device.gl.buffer(rows))

    def release(self) -> None:
        self.device.discard(*self.buffers.values())
