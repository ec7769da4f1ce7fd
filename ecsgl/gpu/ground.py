"""The depths of the opaque surfaces alone, on which ground.glsl lays lines and points."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.target import Target


class Ground:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._copies: WeakKeyDictionary[Target, tuple[Any, Any]] = WeakKeyDictionary()

    def copy(self, target: Target) -> None:
        if target not in self._copies:
            texture = target._depth_texture("", moderngl.NEAREST)
            self._copies[target] = texture, target._depth_framebuffer(texture)
        whole, call = (0, 0, *target.size), self._device.raw
        target.framebuffer.depth_mask = True
        call("BindFramebuffer", raw.DRAW_FRAMEBUFFER, self._copies[target][1].glo)
        call("BlitFramebuffer", *whole, *whole, raw.DEPTH_BUFFER_BIT, moderngl.NEAREST)
        target.framebuffer.use()

    def bind(self, target: Target, program: Program) -> None:
        if "ground" in program.members:
            self._copies[target][0].use(program.units["ground"])
            self._device.raw("BindSampler", program.units["ground"], 0)
            program.members["view_rect"].value = target.framebuffer.viewport
