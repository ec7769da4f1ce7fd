"""Collect: free idle resources that are over the limits. GL objects are freed only here."""

import esper

from ecsgl.systems.resources import Resources


class CollectSystem(esper.Processor):
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def process(self, *, everything: bool = False) -> None:
        self._resources.tidy(everything=everything)
