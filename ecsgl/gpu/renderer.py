"""Draws the lists that it is given."""

from __future__ import annotations

from collections.abc import Mapping

import moderngl

from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import DrawList, Pipeline
from ecsgl.gpu.program import BLOCKS, SCENE_DEPTH_UNIT, TABLE_UNITS
from ecsgl.gpu.table import Table
from ecsgl.gpu.target import Target


class Renderer:
    def __init__(self, device: Device, tables: Mapping[str, Table]) -> None:
        self._device, self._tables = device, tables

    def render(self, target: Target, draw_list: DrawList, output: str) -> None:
        for table in self._tables.values():
            table.upload()
        for name, table in self._tables.items():
            assert table.texture is not None
            table.texture.use(TABLE_UNITS[name])
        draw_list.view.buffer.bind_to_uniform_block(BLOCKS["View"])
        draw_list.lights.buffer.bind_to_uniform_block(BLOCKS["Lights"])
        target.begin(draw_list.rect, draw_list.background)

        runs, slots, pipeline = draw_list.runs[output], draw_list.slots.buffer, None
        depths_copied = False
        for draw, first, count in runs:
            if draw.pipeline is not pipeline and draw.pipeline != pipeline:
                if draw.pipeline.ray_cast and output == "color" and not depths_copied:
                    target.copy_depths().use(SCENE_DEPTH_UNIT)
                    depths_copied = True  # What is opaque comes first, so they change no more.
                self._apply(target, draw.pipeline, blending=output == "color")
            pipeline = draw.pipeline
            draw.render(slots, first, count)
        target.resolve()
        self._device.stats.draw_calls += len(runs)

    def _apply(self, target: Target, pipeline: Pipeline, *, blending: bool) -> None:
        gl, blend = self._device.gl, blending and pipeline.blended
        gl.enable_only(
            moderngl.PROGRAM_POINT_SIZE
            | moderngl.DEPTH_TEST * (not (blend and pipeline.ray_cast))
            | moderngl.CULL_FACE * bool(pipeline.cull)
            | moderngl.BLEND * blend
        )
        gl.cull_face = pipeline.cull or "back"
        gl.front_face = "cw" if pipeline.mirrored else "ccw"
        gl.polygon_offset = -pipeline.offset[0], -pipeline.offset[1]  # Far depths are the least.
        gl.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        target.framebuffer.depth_mask = not blend
