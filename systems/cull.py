"""Cull: find the entities that each stale view can see."""

import esper

from ecsgl.render.views.render_view import RenderView
from ecsgl.render.window_targets import ViewTarget


class CullSystem(esper.Processor):
    def process(self, stale: list[ViewTarget], output: str, views: list[RenderView]) -> None:
        """Adds to `views` the cameras' own render views, their shadow maps and their 2D views."""
        views += dict.fromkeys(view for tile in stale for view in tile.render_views(output))
        for view in views:
            view.visibility.get()
