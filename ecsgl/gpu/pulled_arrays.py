"""What a draw reads if its program pulls its own vertices: see shaders/pulling.py."""

from __future__ import annotations

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from ecsgl.core.errors import GraphicsError
from ecsgl.gpu import raw
from ecsgl.gpu.buffer_textures import BufferView
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.program import Program

_QUAD = np.array([0, 1, 2, 2, 1, 3], np.uint32)


class PulledArrays:
    def __init__(
        self,
        device: Device,
        program: Program,
        arrays: Mapping[str, tuple[moderngl.Buffer, str]],
        stop: int,
    ) -> None:
        """The draw ends before index `stop`."""
        read = {name: one for name, one in arrays.items() if f"array_{name}" in program.members}
        for name, (buffer, _) in read.items():
            if buffer.size > 4 * device.max_texels:
                raise GraphicsError(
                    f"{device.name} draws lines, large points, labels and blended rows from at "
                    f"most {device.max_texels:,} numbers, but a mesh's {name} have "
                    f"{buffer.size // 4:,}. Split the mesh."
                )
        self._device = device
        self._views = {
            program.units[f"array_{name}"]: device.keep(BufferView(device, buffer, raw.R32I))
            for name, (buffer, _) in read.items()
        }
        self.uniforms = {name: (0, 0) for name in program.members if name.startswith("form_")}
        self.uniforms |= {f"form_{k}": (int(f[0]), int(f[1] != "f")) for k, (_, f) in read.items()}
        self._quads = _QuadIndices.lease(device, stop) if program.source.triangles > 1 else None
        self.indices = self._quads.buffer if self._quads else None

    def use(self) -> None:
        for unit, view in self._views.items():
            view.use(unit)

    def release(self) -> None:
        self._device.discard(*self._views.values())
        if self._quads:
            self._quads.users -= 1
            self._device.discard(None if self._quads.users else self._quads)


class _QuadIndices:
    """One index buffer for all of a device's quads, so that each shades 4 vertices and not 6."""

    def __init__(self, device: Device) -> None:
        self.buffer, self.users = device.gl.buffer(_QUAD), 0

    @staticmethod
    def lease(device: Device, indices: int) -> _QuadIndices:
        if (shared := _shared.get(device)) is None or not shared.users:
            shared = _shared[device] = device.keep(_QuadIndices(device))
        if (size := shared.buffer.size) < 4 * indices:
            firsts = 4 * np.arange(max(indices // 6, size // 16), dtype=np.uint32)
            shared.buffer.orphan(24 * len(firsts))  # Vertex arrays go on using it.
            shared.buffer.write(firsts[:, None] + _QUAD)
        shared.users += 1
        return shared

    def release(self) -> None:
        self.users = 0
        self.buffer.release()


_shared: WeakKeyDictionary[Device, _QuadIndices] = WeakKeyDictionary()
