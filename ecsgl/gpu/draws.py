"""Draws, and the retained lists of them that a renderer is handed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.gpu.device import Device
from ecsgl.gpu.program import Program
from ecsgl.gpu.resources import ColorImage, Sampler, VertexArrays

_MODES = {1: moderngl.POINTS, 2: moderngl.LINES, 3: moderngl.TRIANGLES, 4: moderngl.TRIANGLES}


@dataclass(frozen=True)
class Pipeline:
    """The fixed-function state of a draw."""

    blended: bool = False
    cull: bool = True
    mirrored: bool = False


@dataclass
class Inputs:
    """Everything that a draw reads, apart from its program and its instances."""

    corners: int
    arrays: list[VertexArrays]
    pipeline: Pipeline
    textures: Mapping[str, tuple[ColorImage, Sampler]] = field(default_factory=dict)


class Draw:
    """One shape under one program, ready to be drawn for any range of a list of slots."""

    def __init__(self, device: Device, program: Program, inputs: Inputs) -> None:
        self._device = device
        self.pipeline = inputs.pipeline
        self._mode = _MODES[inputs.corners]
        content = [
            (buffer, arrays.formats[name], f"in_{name}")
            for arrays in inputs.arrays
            for name, buffer in arrays.buffers.items()
            if program.takes(f"in_{name}")
        ]
        buffers = inputs.arrays[0].buffers
        faces = buffers.get("faces")
        self._vertices = faces.size // 4 if faces else buffers["positions"].size // 12
        self._array = device.keep(device.gl.vertex_array(program.gl, content, faces))
        self._slot = program.members["in_slot"].location
        self._first: int | None = None
        self._textures = [
            (program.unit(name), image.texture, sampler.sampler)
            for name, (image, sampler) in inputs.textures.items()
            if name in program.members
        ]

    def render(self, slots: moderngl.Buffer, first: int, count: int) -> None:
        if first != self._first:  # GL 3.3 has no base instance.
            self._array.bind(self._slot, "i", slots, "i", offset=4 * first, stride=4, divisor=1)
            self._first = first
        for unit, texture, sampler in self._textures:
            texture.use(unit)
            sampler.use(unit)
        self._array.render(self._mode, self._vertices, instances=count)

    def release(self) -> None:
        self._device.discard(self._array)


class Stream:
    """A buffer that is rewritten only where its content differs."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._content: NDArray[Any] = np.empty(0, np.uint32)
        self.buffer = device.keep(device.gl.buffer(reserve=256, dynamic=True))

    def write(self, values: NDArray[Any]) -> bool:
        """Take over an array of 32-bit values. False if the buffer holds them already."""
        words, old = values.view(np.uint32).ravel(), self._content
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


class DrawList:
    """What one view shows: slot numbers, the draws over ranges of them, a camera and lights."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.slots, self.view, self.lights = Stream(device), Stream(device), Stream(device)
        self.rect = (0, 0, 1, 1)  # x, y, width and height in pixels, from the top left.
        self.background: tuple[float, ...] = (0, 0, 0, 1)  # Linear and premultiplied.
        self.runs: dict[str, list[tuple[Draw, int, int]]] = {}  # For each output.

    def release(self) -> None:
        self._device.discard(self.slots.buffer, self.view.buffer, self.lights.buffer)
