"""Draw calls: a program, a vertex array, textures, uniforms and pipeline state."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import moderngl

from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import VertexArrays
from ecsgl.gpu.resources.sampler import Sampler
from ecsgl.gpu.stream import Stream
from ecsgl.maths.datum import ORIGIN, Datum

# By the corners of a face: the primitive, and how many vertices are drawn for one.
_MODES = {
    1: (moderngl.POINTS, 1),
    2: (moderngl.LINES, 2),
    3: (moderngl.TRIANGLES, 3),
    4: (moderngl.TRIANGLES, 6),
}
Pivot = Callable[[int], tuple[Datum, tuple[float, ...]]]  # By slot.
_ABSENT = array("f", (0, 0, 0, 1))
CLEAR: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
BLOCK_BYTES = 16384  # The most that every driver allows a uniform block.


class Pipeline(NamedTuple):
    """The fixed-function state of a draw."""

    blended: bool = False
    cull: str | None = "back"
    mirrored: bool = False
    offset: tuple[float, float] = (0, 0)  # Away from the eye: pixels of slope, and least steps.
    ray_cast: bool = False  # It reads the depths drawn so far, in place of being tested by them.
    oit: bool = False  # It adds to the accumulation images of order-independent transparency.
    depth_test: bool = True
    stamps: int = 0  # That each instance takes, if it is blended once at a pixel: see stamps.py.
    transmits: bool = False  # It shows what is behind it: see render/passes/transmission.py.
    reads_depths: bool = False  # Those of the scene: see render/passes/scene_depths.py.
    sorts_rows: bool = False  # It looks its rows up, in the view's order: see instances/order.py.
    writes_depth: bool = False  # Though it is blended.


# For what lies flat on the picture.
REPLACE, BLEND = (Pipeline(blended, cull=None, depth_test=False) for blended in (False, True))


class Sampled(NamedTuple):
    image: Any  # Its `texture` is looked up for each draw, since a table grows into a new one.
    sampler: Sampler


@dataclass(eq=False, repr=False)
class Inputs:
    """Everything that a draw reads, apart from its program and its instances."""

    corners: int
    pipeline: Pipeline
    attributes: dict[str, tuple[moderngl.Buffer, str]] = field(default_factory=dict)
    textures: dict[str, Sampled] = field(default_factory=dict)
    uniforms: dict[str, Any] = field(default_factory=dict)

    faces: tuple[int, int] = (0, 1)  # The first, and how many.
    rows: int | None = None  # With instance rows, how many each entity has.
    datum: Datum = ORIGIN  # What its positions count from, in the entity's own space.
    pivot: Pivot | None = None  # Where that is in the world, unless both are at the origin.

    def add_arrays(self, arrays: VertexArrays, suffix: str = "", rate: str = "") -> None:
        for name, buffer in arrays.buffers.items():
            own = "faces" if name == "grouped" else name.replace("attributes.", "user_", 1)
            self.attributes[own + suffix] = buffer, arrays.formats[name] + rate


class Draw:
    """One shape under one program, ready to be drawn for any range of a list of slots.

    Without attributes, it is one triangle over the whole view.
    """

    foreign = False  # Whether it runs a user's GL calls, after which no state can be trusted.

    def __init__(self, device: Device, program: Program, inputs: Inputs) -> None:
        self._device, self.program = device, program
        self._mode, per_face = _MODES[inputs.corners]
        self._pulled = None
        if triangles := program.source.triangles:
            self._mode, per_face = moderngl.TRIANGLES, 3 * triangles * max(1, per_face // 3)
        if triangles or "array_positions_row" in program.members:
            stop = per_face * sum(inputs.faces)
            from ecsgl.gpu.pulled_arrays import PulledArrays

            self._pulled = PulledArrays(device, program, inputs.attributes, stop)
        self._start, self._vertices = (per_face * number for number in inputs.faces)
        content: list[tuple[Any, str, str]] = [
            (buffer, format, f"in_{name}")
            for name, (buffer, format) in inputs.attributes.items()
            if program.takes(f"in_{name}")
        ]
        # GL leaves an attribute without an array undefined, so each of those reads one constant.
        given = {"in_entry", *(name for _, _, name in content)}
        absent = [n for n in program.members if n[:3] == "in_" and n not in given]
        self._constant = device.keep(device.gl.buffer(_ABSENT)) if absent else None
        content += [(self._constant, f"{program.members[n].dimension}f/r", n) for n in absent]
        faces = inputs.attributes.get("faces", (None, ""))[0]
        if self._pulled and triangles:
            faces = self._pulled.indices
        self._array = device.keep(device.gl.vertex_array(program.gl, content, faces))
        entry = program.members.get("in_entry")
        self._entry = entry and (entry.location, f"{entry.dimension}i", 4 * entry.dimension)
        self._entries_at: object = None  # The buffer and the place that the array reads them from.
        self.rows = inputs.rows
        self._pivot = inputs.pivot if "pivot" in program.members else None  # A guide ignores it.
        # Whether each entity takes a call: arrays of rows cannot start again within one.
        self.singly = bool(self._pivot) or any(form[-2:] == "/i" for _, form, _ in content)
        self.set_inputs(inputs)

    def set_inputs(self, inputs: Inputs) -> None:
        """Take on their pipeline state, uniforms and textures."""
        self.pipeline, program = inputs.pipeline, self.program
        uniforms = inputs.uniforms | self._pulled.uniforms if self._pulled else inputs.uniforms
        self._uniforms = [item for item in uniforms.items() if item[0] in program.members]
        self._textures = [
            (program.units[name], image, sampler.sampler)
            for name, (image, sampler) in inputs.textures.items()
            if name in program.members
        ]
        self.state: object = self.pipeline, program, self._textures, self._uniforms, self._pulled

    def render(self, entries: Stream, first: int, count: int) -> None:
        """Call `bind` first, unless the last draw that did has an equal `state`."""
        if self.singly and count != 1:
            for place in range(first, first + count):
                self.render(entries, place, 1)
            return
        if self._pivot:
            members, pivot = self.program.members, self._pivot(max(entries[first], ~entries[first]))
            members["pivot_datum"].value, members["pivot"].value = pivot
        # It runs for each call of a sorted list, so it goes past moderngl's Python.
        array, each = self._array.mglo, self.rows or 1
        if self._entry and (at := (entries.buffer.mglo, first)) != self._entries_at:
            (location, format, size), self._entries_at = self._entry, None
            # GL 3.3 has no base instance.
            array.bind(location, "i", at[0], format, size * first, size, each, False)
            self._entries_at = at
        array.render(self._mode, self._vertices, self._start, count * each)
        self._device.stats.draw_calls += 1

    def render_fullscreen(self) -> None:
        self.bind()
        self._array.render(self._mode, 3)
        self._device.stats.draw_calls += 1

    def fullscreen_calls(self) -> list[Callable[[], object]]:
        """What `render_fullscreen` does with its present inputs, past moderngl's Python."""
        self.bind()
        program, calls = self.program, list[Callable[[], object]]()
        for unit, image, sampler in self._textures:
            calls += partial(image.texture.mglo.use, unit), partial(sampler.mglo.use, unit)
        for name, _ in self._uniforms:
            calls.append(partial(program.members[name].write, program.members[name].read()))
        calls.append(partial(program.values.update, dict(self._uniforms)))
        return [*calls, partial(self._array.mglo.render, self._mode, 3, 0, 1)]

    def bind(self) -> None:
        if self._pulled:
            self._pulled.use()
        for unit, image, sampler in self._textures:
            image.texture.use(unit)
            sampler.mglo.use(unit)
        program = self.program
        for name, value in self._uniforms:
            if program.values.get(name) != value:
                program.members[name].value = program.values[name] = value

    def release(self) -> None:
        self._device.discard(self._array, self._constant)
        if self._pulled:
            self._pulled.release()


Command = tuple[Draw, int, int]  # With the first of its entries in the draw list, and how many.
