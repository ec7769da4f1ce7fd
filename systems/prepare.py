"""Prepare: build the batches that views can see and do not have, through the cache."""

import esper

from ecsgl.render.views.render_view import RenderView


class PrepareSystem(esper.Processor):
    def process(self, views: list[RenderView]) -> None:
        for view in views:
            view.batches.get()
