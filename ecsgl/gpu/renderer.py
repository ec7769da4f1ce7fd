"""The command executor: it sets pipeline state, and issues the draws that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import CLEAR, SHADOW_CUTOFF, Command, Draw, Pipeline
from ecsgl.gpu.resources.program import BLOCKS, UNITS
from ecsgl.gpu.stamps import Stamps
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import ColorTarget, Target

_OVER = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
_ACCUMULATE: Any = moderngl.ONE, moderngl.ONE, moderngl.ZERO, moderngl.ONE_MINUS_SRC_ALPHA


class Renderer:
    def __init__(self, device: Device, tables: Mapping[str, Any]) -> None:
        """Any program may read `tables`."""
        self._device, self._tables, self._stamps = device, tables, Stamps(device)
        self._blocks: dict[str, Stream] = {}
        self._textures: dict[str, moderngl.Texture] = {}
        self.blends_srgb = False  # Whether programs that can are to blend sRGB values as they are.
        self.late_background = CLEAR  # For the draws that transmit.
        self.shadow_cutoff = SHADOW_CUTOFF  # For those that do so in a shadow map.
        self.depths_rect: tuple[int, ...] = (0, 0, 1, 1)  # The view's part of `scene_depth`.
        self.ray_limits: moderngl.Texture | None = None  # In place of a copy of the depths.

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
        self._blocks, self._textures, self.blends_srgb = {}, {}, False
        self.ray_limits = None

    def draw(self, target: Target, commands: Sequence[Command], entries: Stream) -> None:
        """Into whichever of the target's framebuffers is in use."""
        colors = target if isinstance(target, ColorTarget) else None
        state, depths_copied, plain, encoded = None, False, True, False
        self._stamps.reset()
        for draw, first, count in commands:
            if draw.state != state:
                state, new = draw.state, draw.pipeline
                tests_depths = new.ray_cast or (new.stamps and new.depth_test)
                if colors and tests_depths and not depths_copied:
                    self.bind_texture("scene_depth", self.ray_limits or colors.copy_depths("scene"))
                    depths_copied = True
                self.apply(new, blending=target.blends)
                draw.bind()
                if encoded or not new.depth_test:
                    encoded = self._choose_blending(draw, encoded)
                if new.rests and (rect := draw.program.members.get("view_rect")):
                    rect.value = target.framebuffer.viewport
                if new.transmits and (color := draw.program.members.get("late_background")):
                    color.value = self.late_background
                if new.transmits and (cutoff := draw.program.members.get("shadow_cutoff")):
                    cutoff.value = self.shadow_cutoff
                if new.reads_depths and (rect := draw.program.members.get("depths_rect")):
                    rect.value = self.depths_rect
                plain = not (draw.foreign or (new.stamps and target.blends))
            if plain:
                draw.render(entries, first, count)
            elif draw.pipeline.stamps:
                self._stamps.draw(target, draw, entries, first, count)
            else:
                self._draw_foreign((draw, first, count), entries, blending=target.blends)
        if encoded:
            self._device.gl.enable_direct(raw.FRAMEBUFFER_SRGB)

    def _choose_blending(self, draw: Draw, encoded: bool) -> bool:
        """Returns whether the program now encodes its colours, and the target does not."""
        gl, switch = self._device.gl, draw.program.members.get("blends_srgb")
        if switch is not None:
            switch.value = self.blends_srgb
        if (now := self.blends_srgb and switch is not None) != encoded:
            (gl.disable_direct if now else gl.enable_direct)(raw.FRAMEBUFFER_SRGB)
        return now

    def apply(self, pipeline: Pipeline, *, blending: bool = True) -> None:
        gl, blend = self._device.gl, blending and pipeline.blended
        gl.fbo.depth_mask = not blend
        if self._device.pipeline == (pipeline, blend):
            return
        self._device.pipeline = pipeline, blend
        gl.enable_only(
            moderngl.PROGRAM_POINT_SIZE
            | moderngl.DEPTH_TEST * (pipeline.depth_test and not (blend and pipeline.ray_cast))
            | moderngl.CULL_FACE * bool(pipeline.cull)
            | moderngl.BLEND * blend
        )
        gl.cull_face = pipeline.cull or "back"
        gl.front_face = "cw" if pipeline.mirrored else "ccw"
        gl.polygon_offset = -pipeline.offset[0], -pipeline.offset[1]  # Far depths are the least.
        gl.blend_func = _ACCUMULATE if pipeline.oit else _OVER

    def _draw_foreign(self, command: Command, entries: Stream, *, blending: bool) -> None:
        draw, first, count = command
        for place in range(first, first + count):
            with self._device.lent():
                draw.render(entries, place, 1)
            self.rebind()
            self.apply(draw.pipeline, blending=blending)
