"""A static batch: many small meshes in one set of buffers, and their textures in one array."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np

from ecsgl.ecs.parts import Array
from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.gpu.resources.images import srgb_array
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import Resource
from ecsgl.maths.rows import Rows

MOST_LAYERS = 256  # That every driver allows an array of textures.


class MergedMeshes(Resource):
    """Its owner says where each mesh and image goes. It grows to hold them."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.attributes: dict[str, tuple[moderngl.Buffer, str]] = {}
        self.texture: Any = None
        self.vertices = 0  # That it has room for.

    def write(
        self, meshes: Sequence[dict[str, Array]], members: Sequence[int], vertex: int, index: int
    ) -> None:
        """Put meshes one after another, from a vertex and an index on. Each vertex gets `member`,
        the number of its mesh."""
        counts = np.array([len(mesh["positions"]) for mesh in meshes])
        faces = [mesh["faces"].ravel() for mesh in meshes]
        shifts = np.repeat(vertex + counts.cumsum() - counts, list(map(len, faces)))
        with self._device.checked("merge small meshes"):
            self._put("faces", (np.concatenate(faces) + shifts).astype("u4")[:, None], index)
            self._put("member", np.repeat(members, counts).astype("i4")[:, None], vertex)
            for name in meshes[0].keys() - {"faces"}:
                self._put(name, np.concatenate([mesh[name] for mesh in meshes], dtype="f4"), vertex)
        self.vertices = self.attributes["member"][0].size // 4

    def write_images(self, images: dict[int, Array]) -> None:
        """RGBA of one size, by layer."""
        device, old = self._device, self.texture
        height, width, _ = next(iter(images.values())).shape
        with device.checked("merge small textures"):
            if (needed := max(images) + 1) > (had := old.layers if old else 0):
                layers = min(MOST_LAYERS, max(needed, had * 3 // 2))
                self.texture = srgb_array(device, (width, height, layers))
                self.size += (layers - had) * (width * height * 16 // 3)
                device.discard(old)
                if old:
                    self.texture.write(old.read(), (0, 0, 0, width, height, had))
            for layer, pixels in images.items():
                self.texture.write(np.ascontiguousarray(pixels), (0, 0, layer, width, height, 1))
                device.stats.uploaded_bytes += pixels.nbytes
            self.texture.build_mipmaps()

    def _put(self, name: str, rows: Array, first: int) -> None:
        device, start = self._device, first * rows[0].nbytes
        if name not in self.attributes:
            buffer = device.keep(device.gl.buffer(reserve=start + rows.nbytes))
            self.attributes[name] = buffer, f"{rows[0].size}{rows.dtype.kind}4"
            self.size += buffer.size
        elif start + rows.nbytes > (buffer := self.attributes[name][0]).size:
            kept = buffer.read()
            buffer.orphan(max(start + rows.nbytes, len(kept) // 4 * 6))
            buffer.write(kept)
            self.size += buffer.size - len(kept)
        buffer.write(rows, start)
        device.stats.uploaded_bytes += rows.nbytes

    def release(self) -> None:
        self._device.discard(self.texture, *(buffer for buffer, _ in self.attributes.values()))


class MergedDraw(Draw):
    """One multi-draw of some of the meshes, each for the slot that its member has in a table."""

    def __init__(self, device: Device, program: Program, meshes: MergedMeshes) -> None:
        super().__init__(device, program, Inputs(3, Pipeline(), meshes.attributes))

    def choose(self, starts: Rows, stops: Rows) -> None:
        """Ascending ranges of indices. Those that meet are joined."""
        apart = np.concatenate([[True], starts[1:] != stops[:-1], [True]])
        starts, stops = starts[apart[:-1]], stops[apart[1:]]
        self._counts = (ctypes.c_int * len(starts)).from_buffer((stops - starts).astype("i4"))
        self._offsets = (ctypes.c_void_p * len(starts)).from_buffer((4 * starts).astype(np.uintp))

    def _instanced(self, entries: moderngl.Buffer, first: int, count: int, each: int) -> None:
        call = self._device.raw
        call("UseProgram", self.program.gl.glo)
        call("BindVertexArray", self._array.glo)
        indices = (self._counts, raw.UNSIGNED_INT, self._offsets, len(self._counts))
        call("MultiDrawElements", moderngl.TRIANGLES, *indices)
        self._device.stats.draw_calls += 1
