"""Collect: release what no view has, and free idle resources that are over the limits.

GL objects are freed only here.
"""

import esper

from ecsgl.render.view_target import Services


class CollectSystem(esper.Processor):
    def __init__(self, services: Services) -> None:
        self._views, self._shadows = services.views, services.shadows

    def process(self, *, everything: bool = False) -> None:
        views = self._views
        self.release_unused()
        views.resources.tidy(everything=everything)
        for table in views.scene.tables:
            table.tidy()
        views.scene.device.empty_trash()

    def release_unused(self) -> None:
        self._views.tables.sweep()
        self._views.static_batcher.tidy()
        self._shadows.tidy()
