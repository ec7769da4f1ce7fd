"""A static batch: many small meshes in one set of buffers, and their textures in arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from ctypes import c_void_p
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
from ecsgl.gpu.stream import Stream
from ecsgl.maths.rows import Rows, run_starts

PAGE = 256  # The layers that every driver allows an array of textures.


class MergedMeshes(Resource):
    """Its owner says where each mesh and image goes. It grows to hold them."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.attributes: dict[str, tuple[moderngl.Buffer, str]] = {}
        self.pages: dict[int, Any] = {}  # Arrays of textures.
        self.vertices = 0  # That it has room for.

    @property
    def texture(self) -> Any:
        """Any of them: a draw binds each in its turn."""
        return next(iter(self.pages.values()))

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
        """RGBA of one size, by layer. Layers count on from page to page."""
        pages: dict[int, dict[int, Array]] = defaultdict(dict)
        for layer, pixels in images.items():
            pages[layer // PAGE][layer % PAGE] = pixels
        for page, own in pages.items():
            self._write_page(page, own)

    def _write_page(self, page: int, images: dict[int, Array]) -> None:
        device, old = self._device, self.pages.get(page)
        height, width, _ = next(iter(images.values())).shape
        with device.checked("merge small textures"):
            if (needed := max(images) + 1) > (had := old.layers if old else 0):
                layers = min(PAGE, max(needed, had * 3 // 2))
                self.pages[page] = srgb_array(device, (width, height, layers))
                self.size += (layers - had) * (width * height * 16 // 3)
                device.discard(old)
                if old:
                    self.pages[page].write(old.read(), (0, 0, 0, width, height, had))
            for layer, pixels in images.items():
                self.pages[page].write(
                    np.ascontiguousarray(pixels), (0, 0, layer, width, height, 1)
                )
                device.stats.uploaded_bytes += pixels.nbytes
            self.pages[page].build_mipmaps()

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
        self._device.discard(*self.pages.values(), *(one for one, _ in self.attributes.values()))


class MergedDraw(Draw):
    """Some of the meshes, each for the slot that its member has in a table. It is one multi-draw
    for each page of their textures."""

    def __init__(self, device: Device, program: Program, meshes: MergedMeshes) -> None:
        super().__init__(device, program, Inputs(3, Pipeline(), meshes.attributes))
        self._pages = meshes.pages
        self._unit = program.units["color_map"] if "color_map" in program.members else None

    def choose(self, starts: Rows, counts: Rows, layers: Rows) -> None:
        """Ranges of indices. Those that meet are joined."""
        pages = layers // PAGE * (self._unit is not None)
        order = (pages << 32 | starts).argsort()
        pages, starts, stops = pages[order], starts[order], (starts + counts)[order]
        apart = np.ones(len(starts) + 1, bool)
        apart[1:-1] = (starts[1:] != stops[:-1]) | (pages[1:] != pages[:-1])
        pages, starts, stops = pages[apart[:-1]], starts[apart[:-1]], stops[apart[1:]]
        self._counts, self._offsets = (stops - starts).astype("i4"), (4 * starts).astype(np.uintp)
        firsts = run_starts(pages)
        addresses = (
            one.ctypes.data + one.itemsize * firsts for one in (self._counts, self._offsets)
        )
        calls = pages[firsts], *addresses, np.diff(firsts, append=len(pages))
        self._calls = np.array(calls).T.tolist()

    def render(self, entries: Stream, first: int, count: int) -> None:
        call = self._device.raw
        call("UseProgram", self.program.gl.glo)
        call("BindVertexArray", self._array.glo)
        for page, counts, offsets, ranges in self._calls:
            if self._unit is not None:
                self._pages[page].use(self._unit)
            indices = c_void_p(counts), raw.UNSIGNED_INT, c_void_p(offsets), ranges
            call("MultiDrawElements", moderngl.TRIANGLES, *indices)
            self._device.stats.draw_calls += 1
