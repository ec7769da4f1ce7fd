"""A compiled program, with its tables, blocks and samplers at fixed binding points."""

from __future__ import annotations

import re
from typing import Any

import moderngl

from ecsgl.core.errors import GraphicsError, ShaderError
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources import Resource
from ecsgl.shaders.generate import Source, generate
from ecsgl.shaders.key import PassKey, ProgramKey
from ecsgl.shaders.quoting import explain

# What the renderer binds itself. No sampler object is ever bound to these units.
UNITS = {
    name: unit
    for unit, name in enumerate(
        (
            "entity_table",
            "material_table",
            "shadow_atlas",
            "scene_depth",
            "before",
            "sums",
            "weights",
        )
    )
}
BLOCKS = {"View": 0, "Lights": 1, "Shadows": 2}


class Program(Resource):
    def __init__(self, device: Device, key: ProgramKey | PassKey) -> None:
        self._device = device
        self.source = source = generate(key)
        try:
            with device.checked("compile a program"):
                self.gl = device.keep(device.gl.program(*source[:3]))
        except GraphicsError as error:
            raise _blame(error, source, key) from None
        self.members: dict[str, Any] = {name: self.gl[name] for name in self.gl}
        self.values: dict[str, object] = {}  # What its uniforms were last set to.
        self._units = dict(UNITS)
        for name in UNITS.keys() & self.members.keys():
            self._point(name)
        for name in BLOCKS.keys() & self.members.keys():
            self.members[name].binding = BLOCKS[name]

    def unit(self, sampler: str) -> int:
        """The texture unit of a sampler that the program has."""
        if sampler not in self._units:
            self._units[sampler] = len(self._units)
            self._point(sampler)
        return self._units[sampler]

    def _point(self, sampler: str) -> None:
        # moderngl silently ignores a value for the types of sampler that it does not know.
        self._device.raw("UseProgram", self.gl.glo)
        self._device.raw("Uniform1i", self.members[sampler].location, self._units[sampler])

    def takes(self, attribute: str) -> bool:
        return isinstance(self.members.get(attribute), moderngl.Attribute)

    def release(self) -> None:
        self._device.discard(self.gl)


def _blame(error: GraphicsError, source: Source, key: ProgramKey | PassKey) -> GraphicsError:
    log = str(error)
    stage = re.search(r"(vertex|fragment|geometry)_shader", log)
    report = stage and explain(log, getattr(source, stage[1]), source.snippets)
    return ShaderError(report or log, key.code) if report or key.code else error
