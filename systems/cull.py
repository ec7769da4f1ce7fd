"""Cull: find the entities that each stale view can see."""

import esper

from ecsgl.render.views.render_view import RenderView
from ecsgl.render.window_output import WindowOutput


class CullSystem(esper.Processor):
    def process(self, outputs: list[WindowOutput], views: list[RenderView]) -> None:
        """Adds to `views` the cameras' own render views, their shadow maps and their 2D views.

        A multiview takes all its steps here, since only then is it known to be usable.
        """
        stale = [(view, output.name) for output in outputs for view in output.stale_views()]
        views += dict.fromkeys(part for view, name in stale for part in view.render_views(name))
        for view in views:
            view.visibility.get()
