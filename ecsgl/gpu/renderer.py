"""Draws the lists that it is given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import moderngl

from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import CLEAR, DrawList, Pipeline
from ecsgl.gpu.ground import Ground
from ecsgl.gpu.resources.program import BLOCKS, UNITS
from ecsgl.gpu.stamps import Stamps
from ecsgl.gpu.table import GpuTable
from ecsgl.gpu.target import ColorTarget, Rect, Target

_OVER = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
_SUM: Any = moderngl.ONE, moderngl.ONE, moderngl.ZERO, moderngl.ONE_MINUS_SRC_ALPHA


class Renderer:
    def __init__(
        self, device: Device, tables: dict[str, GpuTable], upload: Callable[[], None]
    ) -> None:
        """Any program may read `tables`. `upload` sends those that only some do."""
        self._device, self._tables, self._upload = device, tables, upload
        self._ground, self._stamps = Ground(device), Stamps(device)
        self.start()

    def start(self) -> None:
        """Call it before a series of views, between which no one else touches GL."""
        self._bound = False
        self._state: object = None

    def render(self, target: Target, draw_list: DrawList, output: str) -> None:
        self._bind(draw_list)
        stages = draw_list.stages(target.samples) if output == "color" else []
        scene = stages[0] if stages else target
        scene.begin(None if stages else draw_list.rect, draw_list.background)
        self._draw(scene, draw_list, output)
        scene.resolve()
        over = dict(draw_list.overlays)
        if stages:  # Effects work on the 2D world too, but not on labels and the HUD.
            assert isinstance(target, ColorTarget)
            if canvas := over.pop("canvas", None):
                self._overlay(scene, None, canvas, output)
                self._bind(draw_list)
            self._run_effects(stages, target, draw_list)
        for layer in over.values():
            self._overlay(target, draw_list.rect, layer, output)

    def _overlay(self, target: Target, rect: Rect | None, layer: DrawList, output: str) -> None:
        self._bind(layer)
        target.overwrite(rect)
        self._draw(target, layer, output)

    def _bind(self, draw_list: DrawList) -> None:
        if not self._bound:
            self._upload()
            for name, table in self._tables.items():
                table.upload()
                assert table.texture is not None
                table.texture.use(UNITS[name])
            self._bound = True
        draw_list.view.buffer.bind_to_uniform_block(BLOCKS["View"])
        draw_list.lights.buffer.bind_to_uniform_block(BLOCKS["Lights"])
        if draw_list.shadow_atlas is not None:
            draw_list.shadow_atlas.depths.use(UNITS["shadow_atlas"])
            draw_list.shadows.buffer.bind_to_uniform_block(BLOCKS["Shadows"])

    def _draw(self, target: Target, draw_list: DrawList, output: str) -> None:
        runs, slots = draw_list.runs[output], draw_list.slots
        colors = target if isinstance(target, ColorTarget) else None
        pipeline, grounded, depths_copied = None, False, False
        self._stamps.reset()
        for draw, first, count in runs:
            new = draw.pipeline
            if new is not pipeline and new != pipeline:
                # Opaque surfaces come first, then opaque lines; after those, no depth changes.
                if (new.rests or new.blended) and not grounded:
                    grounded = True
                    if any(run[0].pipeline.rests for run in runs):
                        self._ground.copy(target)
                if colors and new.weighted != bool(pipeline and pipeline.weighted):
                    self._switch_sums(colors, begin=new.weighted)
                if colors and (new.ray_cast or new.stamped) and not depths_copied:
                    colors.copy_depths().use(UNITS["scene_depth"])
                    depths_copied = True
                self._apply(target, new, blending=colors is not None)
            pipeline = new
            if new.rests:
                self._ground.bind(target, draw.program)
            if colors and new.stamped:
                self._stamps.draw(colors, draw, slots, first, count)
            else:
                draw.render(slots, first, count)

    def _switch_sums(self, target: ColorTarget, *, begin: bool) -> None:
        if begin:
            target.begin_sums()
        else:
            for name, texture in zip(("sums", "weights"), target.end_sums(), strict=True):
                texture.use(UNITS[name])

    def _apply(self, target: Target, pipeline: Pipeline, *, blending: bool) -> None:
        gl, blend = self._device.gl, blending and pipeline.blended
        target.framebuffer.depth_mask = not blend
        if self._state == (pipeline, blend):
            return
        self._state = pipeline, blend
        gl.enable_only(
            moderngl.PROGRAM_POINT_SIZE
            | moderngl.DEPTH_TEST * (pipeline.depth_test and not (blend and pipeline.ray_cast))
            | moderngl.CULL_FACE * bool(pipeline.cull)
            | moderngl.BLEND * blend
        )
        gl.cull_face = pipeline.cull or "back"
        gl.front_face = "cw" if pipeline.mirrored else "ccw"
        gl.polygon_offset = -pipeline.offset[0], -pipeline.offset[1]  # Far depths are the least.
        gl.blend_func = _SUM if pipeline.weighted else _OVER

    def _run_effects(
        self, stages: list[ColorTarget], target: ColorTarget, draw_list: DrawList
    ) -> None:
        effects, before = draw_list.effects, stages[0]
        if any("scene_depth" in effect.program.members for effect in effects):
            before.framebuffer.use()
            before.copy_depths().use(UNITS["scene_depth"])
        self._device.gl.enable_only(moderngl.NOTHING)
        self._state = None
        for index, effect in enumerate(effects, 1):
            after = target if index == len(effects) else stages[2 - index % 2]
            after.overwrite(draw_list.rect if after is target else None)
            before.picture.use(UNITS["before"])
            if backdrop := effect.program.members.get("backdrop"):
                backdrop.value = draw_list.backdrop if index == 1 else CLEAR
            effect.render(draw_list.slots, 0, 1)
            before = after
