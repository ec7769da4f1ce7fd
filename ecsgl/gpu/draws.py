"""Draws, and the retained lists of them that a renderer is handed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from ecsgl.gpu.device import Device
from ecsgl.gpu.program import Program
from ecsgl.gpu.resources import ColorImage, Sampler, VertexArrays, VolumeImage

_MODES = {1: moderngl.POINTS, 2: moderngl.LINES, 3: moderngl.TRIANGLES, 4: moderngl.TRIANGLES}


@dataclass(frozen=True)
class Pipeline:
    """The fixed-function state of a draw."""

    blended: bool = False
    cull: str | None = "back"
    mirrored: bool = False
    offset: tuple[float, float] = (0, 0)  # Away from the eye: pixels of slope, and least steps.
    ray_cast: bool = False  # It reads the depths drawn so far, in place of being tested by them.


class Sampled(NamedTuple):
    image: ColorImage | VolumeImage
    sampler: Sampler


@dataclass
class Inputs:
    """Everything that a draw reads, apart from its program and its instances."""

    corners: int
    pipeline: Pipeline
    attributes: dict[str, tuple[moderngl.Buffer, str]] = field(default_factory=dict)
    textures: dict[str, Sampled] = field(default_factory=dict)
    uniforms: dict[str, Any] = field(default_factory=dict)

    def add_arrays(self, arrays: VertexArrays, suffix: str = "") -> None:
        for name, buffer in arrays.buffers.items():
            self.attributes[name + suffix] = buffer, arrays.formats[name]


class Draw:
    """One shape under one program, ready to be drawn for any range of a list of slots."""

    def __init__(self, device: Device, program: Program, inputs: Inputs) -> None:
        self._device, self._program = device, program
        self.pipeline = inputs.pipeline
        self._mode = _MODES[inputs.corners]
        content = [
            (buffer, format, f"in_{name}")
            for name, (buffer, format) in inputs.attributes.items()
            if program.takes(f"in_{name}")
        ]
        faces, _ = inputs.attributes.get("faces", (None, ""))
        self._vertices = faces.size // 4 if faces else inputs.attributes["positions"][0].size // 12
        self._array = device.keep(device.gl.vertex_array(program.gl, content, faces))
        self._slot = program.members["in_slot"].location
        self._first: int | None = None
        self._uniforms = [item for item in inputs.uniforms.items() if item[0] in program.members]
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
        for name, value in self._uniforms:
            if self._program.values.get(name) != value:
                self._program.members[name].value = self._program.values[name] = value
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
