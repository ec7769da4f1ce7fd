"""The bounds of `Instances`: each is measured when it changes, once for all of its entities."""

from __future__ import annotations

import numpy as np

from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown, merge
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import Changes, SceneTable

# Measuring more rows than this would cost as much as uploading them. A sample mostly shows that
# they are in view, and only otherwise are they all measured.
MOST_MEASURED = 65_536


class InstanceSpreads(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._bounds, self._links = scene.bounds, scene.assets["instances"]
        self._spreads, self._sampled = np.zeros((1, 7)), np.zeros(1, bool)  # By link.
        self._edited = self._restructured = NO_ROWS

    def assets_changed(self, role: str, links: Rows) -> None:
        if role == "instances":
            self._edited = merge(self._edited, links)

    def update(self, changes: Changes) -> None:
        if len(self._links) or len(self._edited):
            self._restructured = merge(self._restructured, changes.restructured)

    def measure(self) -> None:
        if not (len(self._edited) or len(self._restructured)):
            return
        links, copies, edited = self._links, self._bounds.copies, self._edited.tolist()
        self._spreads = grown(self._spreads, len(links.components))
        self._sampled = grown(self._sampled, len(links.components))
        for link in edited:
            self._sampled[link] = False
            # Those that are fed get their spreads from the particle table, afterwards.
            if (instances := links.components[link]) and not instances.feed:
                rows = instances.part
                self._sampled[link] = many = rows.count > MOST_MEASURED
                self._spreads[link] = rows.spread(256 if many else None)
        slots = merge(self._restructured, distinct(links.users_of(edited)))
        dropped, slots = copies.drop(slots), slots[links.of[slots] != 0]
        copies.set(slots, self._spreads[links.of[slots]])
        for slot in slots[self._sampled[links.of[slots]]].tolist():
            copies.unmeasured[slot] = links.at(slot).part.spread
        self._bounds.note(reshaped=merge(dropped, slots))
        self._edited = self._restructured = NO_ROWS
