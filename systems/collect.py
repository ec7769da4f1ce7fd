"""Collect: free idle resources that are over the limits. GL objects are freed only here."""

import esper

from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld


class CollectSystem(esper.Processor):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources = scene, resources

    def process(self, *, everything: bool = False) -> None:
        self._scene.materials.sweep()
        self._scene.feeds.sweep()
        self._resources.tidy(everything=everything)
        self._scene.atlas.tidy()
        self._resources.device.empty_trash()
