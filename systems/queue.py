"""Queue: put each view's draws in order, and work out its uniforms."""

import esper

from ecsgl.render.views.render_view import RenderView


class QueueSystem(esper.Processor):
    def process(self, views: list[RenderView]) -> None:
        for view in views:
            view.queue.get()
            view.uniforms.get()
