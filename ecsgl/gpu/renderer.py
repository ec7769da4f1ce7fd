"""The command executor: it sets pipeline state, and issues the draws that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Command, Pipeline
from ecsgl.gpu.resources.program import BLOCKS, PASS_UNIFORMS, UNITS
from ecsgl.gpu.stamps import Stamps
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import Target

_OVER = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
_ACCUMULATE = moderngl.ONE, moderngl.ONE, moderngl.ZERO, moderngl.ONE_MINUS_SRC_ALPHA


class Renderer:
    def __init__(self, device: Device, tables: Mapping[str, Any]) -> None:
        """Any program may read `tables`."""
        self._device, self._tables, self._stamps = device, tables, Stamps(device)
        self._blocks: dict[str, Stream] = {}
        self._textures: dict[str, moderngl.Texture] = {}
        self.uniforms = dict(PASS_UNIFORMS)  # Passes set them, for any program that reads them.

    def start(self) -> None:
        """Call it before a series of views, between which no other code touches GL."""
        self._device.reset_state()
        self.forget()

    def rebind(self) -> None:
        """Other code has touched GL in the middle of a view."""
        self.bind(**self._blocks)
        for name, texture in self._textures.items():
            self.bind_texture(name, texture)

    def bind(self, **blocks: Stream) -> None:
        """Uniform blocks by name, and the tables."""
        for name, table in self._tables.items():
            table.texture.use(UNITS[name])
        for name, stream in blocks.items():
            stream.buffer.bind_to_uniform_block(BLOCKS[name])
        self._blocks |= blocks

    def bind_texture(self, name: str, texture: Any) -> None:
        """One of `UNITS`, which is sampled by its own settings."""
        self._textures[name] = texture
        texture.use(UNITS[name])
        self._device.raw("BindSampler", UNITS[name], 0)

    def forget(self) -> None:
        """What has been bound may now be freed."""
        self._blocks, self._textures, self.uniforms["blends_srgb"] = {}, {}, False

    def draw(self, target: Target, commands: Sequence[Command], entries: Stream) -> None:
        """Into whichever of the target's framebuffers is in use."""
        state, plain, encoded = None, True, False
        blending, uniforms = target.blends, self.uniforms
        self._stamps.reset()
        for draw, first, count in commands:
            if draw.state != state:
                state, new, program = draw.state, draw.pipeline, draw.program
                self.apply(new, blending=blending)
                draw.bind()
                for name in program.pass_uniforms:
                    if program.values.get(name) != (value := uniforms[name]):
                        program.members[name].value = program.values[name] = value
                if uniforms["blends_srgb"] and encoded != ("blends_srgb" in program.members):
                    self._let_programs_encode(encoded := not encoded)
                plain = not (draw.foreign or (new.stamps and blending))
            if plain:
                draw.render(entries, first, count)
            elif draw.pipeline.stamps:
                self._stamps.draw(target, draw, entries, first, count)
            else:
                self._draw_foreign((draw, first, count), entries, blending=blending)
        if encoded:
            self._let_programs_encode(False)

    def apply(self, pipeline: Pipeline, *, blending: bool = True) -> None:
        """It sets only what differs, and goes past moderngl's Python."""
        device, blend = self._device, blending and pipeline.blended
        device.gl.fbo.mglo.depth_mask = not blend or pipeline.writes_depth
        if (new := _gl_state(pipeline, blend)) is (old := device.pipeline):
            return
        context, device.pipeline = device.gl.mglo, new
        if old is None or new.flags != old.flags:
            context.enable_only(new.flags)
        for name, value in new.settings - old.settings if old else new.settings:
            setattr(context, name, value)

    def _let_programs_encode(self, encoded: bool) -> None:
        """Then the target stores and blends their sRGB values as they are."""
        gl = self._device.gl
        (gl.disable_direct if encoded else gl.enable_direct)(raw.FRAMEBUFFER_SRGB)

    def _draw_foreign(self, command: Command, entries: Stream, *, blending: bool) -> None:
        draw, first, count = command
        for place in range(first, first + count):
            with self._device.lent():
                draw.render(entries, place, 1)
            self.rebind()
            self.apply(draw.pipeline, blending=blending)


class _GlState(NamedTuple):
    flags: int
    settings: frozenset[tuple[str, Any]]  # Attributes of moderngl's context.


@lru_cache(maxsize=256)
def _gl_state(pipeline: Pipeline, blend: bool) -> _GlState:
    settings = {
        "cull_face": pipeline.cull or "back",
        "front_face": "cw" if pipeline.mirrored else "ccw",
        "polygon_offset": (-pipeline.offset[0], -pipeline.offset[1]),  # Far depths are the least.
        "blend_func": _ACCUMULATE if pipeline.oit else _OVER,
    }
    flags = (
        moderngl.PROGRAM_POINT_SIZE
        | moderngl.DEPTH_TEST * (pipeline.depth_test and not (blend and pipeline.ray_cast))
        | moderngl.CULL_FACE * bool(pipeline.cull)
        | moderngl.BLEND * blend
    )
    return _GlState(flags, frozenset(settings.items()))
