"""Many small meshes in one set of buffers, and their textures in one array, for one draw call."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import moderngl
import numpy as np

from ecsgl.ecs.parts import Array
from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Draw, Inputs
from ecsgl.gpu.resources.images import srgb_array
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import Resource
from ecsgl.maths.rows import Rows, spans


class MergedMeshes(Resource):
    """Each vertex has the number of its mesh, as the attribute `member`."""

    def __init__(
        self, device: Device, meshes: Sequence[dict[str, Array]], images: Sequence[Array]
    ) -> None:
        """The meshes have arrays of the same names, and the images are RGBA of one size."""
        self._device = device
        self.attributes: dict[str, tuple[moderngl.Buffer, str]] = {}
        self.texture: Any = None
        counts = np.array([len(mesh["positions"]) for mesh in meshes])
        sizes = [mesh["faces"].size for mesh in meshes]
        self.starts = np.cumsum([0, *sizes])  # Of each mesh's indices, and the end.
        try:
            with device.checked("merge small meshes"):
                for name, rows in _joined(meshes, counts):
                    self._add(name, rows)
                if images:
                    self._stack(np.array(images))
        except BaseException:
            self.release()
            raise

    def _add(self, name: str, rows: Array) -> None:
        device = self._device
        self.attributes[name] = (
            device.keep(device.gl.buffer(rows)),
            f"{rows[0].size}{rows.dtype.kind}4",
        )
        self.size += rows.nbytes
        device.stats.uploaded_bytes += rows.nbytes

    def _stack(self, layers: Array) -> None:
        self.texture = srgb_array(self._device, layers.shape[2::-1])
        self.texture.write(layers)
        self.texture.build_mipmaps()
        self.size += layers.nbytes * 4 // 3
        self._device.stats.uploaded_bytes += layers.nbytes

    def release(self) -> None:
        self._device.discard(self.texture, *(buffer for buffer, _ in self.attributes.values()))


def _joined(meshes: Sequence[dict[str, Array]], counts: Array) -> Iterator[tuple[str, Array]]:
    """Each array of all the meshes, which have `counts` vertices."""
    yield "member", np.repeat(np.arange(len(meshes), dtype=np.int32), counts)
    for name in meshes[0]:
        if name == "faces":
            faces = [mesh[name].ravel() for mesh in meshes]
            shifts = np.repeat(counts.cumsum() - counts, list(map(len, faces))).astype(np.uint32)
            yield name, np.concatenate(faces) + shifts
        else:
            yield name, np.concatenate([mesh[name] for mesh in meshes], dtype="f4")


class MergedDraw(Draw):
    """Draws some of the meshes, each for the slot that it has in a table."""

    def __init__(
        self, device: Device, program: Program, inputs: Inputs, meshes: MergedMeshes
    ) -> None:
        super().__init__(device, program, replace(inputs, attributes=meshes.attributes))
        self._starts = meshes.starts

    def choose(self, members: Rows) -> None:
        """The numbers of the meshes to draw, ascending."""
        first, last = self._starts[np.array(spans(members, 0, most=len(members) + 1)).T]
        self._counts = (ctypes.c_int * len(first))(*(last - first).tolist())
        self._offsets = (ctypes.c_void_p * len(first))(*(4 * first).tolist())

    def _instanced(self, slots: moderngl.Buffer, first: int, count: int, each: int) -> None:
        call = self._device.raw
        call("UseProgram", self.program.gl.glo)
        call("BindVertexArray", self._array.glo)
        indices = (self._counts, raw.UNSIGNED_INT, self._offsets, len(self._counts))
        call("MultiDrawElements", moderngl.TRIANGLES, *indices)
        self._device.stats.draw_calls += 1
