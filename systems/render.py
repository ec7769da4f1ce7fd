"""Render: run the passes of the views whose pictures are out of date, and of no others."""

import esper

from ecsgl.render.window_output import WindowOutput


class RenderSystem(esper.Processor):
    def process(self, outputs: list[WindowOutput]) -> None:
        for output in outputs:
            output.render()
