"""A compiled program, with its tables, blocks and samplers at fixed binding points."""

from __future__ import annotations

from typing import Any

import moderngl

from ecsgl.gpu.device import Device
from ecsgl.gpu.resources import Resource
from ecsgl.shaders.generate import generate
from ecsgl.shaders.key import ProgramKey

TABLE_UNITS = {"entity_table": 0, "material_table": 1}
SCENE_DEPTH_UNIT = 2
BLOCKS = {"View": 0, "Lights": 1}


class Program(Resource):
    def __init__(self, device: Device, key: ProgramKey) -> None:
        self._device = device
        source = generate(key)
        with device.checked("compile a program"):
            self.gl = device.keep(device.gl.program(*source))
        self.members: dict[str, Any] = {name: self.gl[name] for name in self.gl}
        self.values: dict[str, object] = {}  # What its uniforms were last set to.
        self._units: dict[str, int] = {}
        for name in (*TABLE_UNITS, "scene_depth"):
            self.unit(name)
        for name, binding in BLOCKS.items():
            if name in self.members:
                self.members[name].binding = binding

    def unit(self, sampler: str) -> int:
        """The texture unit of a sampler."""
        if sampler not in self._units:
            self._units[sampler] = len(self._units)
            if sampler in self.members:
                self.members[sampler].value = self._units[sampler]
        return self._units[sampler]

    def takes(self, attribute: str) -> bool:
        return isinstance(self.members.get(attribute), moderngl.Attribute)

    def release(self) -> None:
        self._device.discard(self.gl)
