"""The instance table: the bounds of each `Instances`, and the upload of those that are drawn."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.mesh.instances import InstanceRows
from ecsgl.core.signals import Derived, on_release, untracked
from ecsgl.gpu.resources.resource import VertexArrays
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown, merge
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges

# Measuring more rows than this would cost as much as uploading them. A sample mostly shows that
# they are in view, and only otherwise are they all measured.
MOST_MEASURED = 65_536


class InstanceTable(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources, self._links = scene, resources, scene.assets["instances"]
        self._spreads = np.zeros((1, 7))  # By link.
        self._sampled: dict[int, InstanceRows] = {}  # By link.
        self._edited = self._restructured = NO_ROWS
        self._unsent: dict[Derived[VertexArrays], None] = {}

    def arrays(self, rows: InstanceRows) -> VertexArrays:
        """They follow edits in place, so the caller leases them but does not depend on them."""

        def lease() -> Any:
            return rows.count and self._resources.arrays(rows)  # With none, its batch is retired.

        node: Derived[VertexArrays] = Derived(lease, on_stale=lambda: self._unsent.setdefault(node))
        on_release(lambda: self._unsent.pop(node, None))
        on_release(node.release)
        with untracked():
            return node.get()

    def assets_changed(self, role: str, links: Rows) -> None:
        if role == "instances":
            self._edited = merge(self._edited, links)

    def update(self, changes: SlotChanges) -> None:
        if len(self._links) or len(self._edited):
            self._restructured = merge(self._restructured, changes.restructured)

    def measure(self) -> None:
        links, slots = self._links, self._restructured
        if edited := self._edited.tolist():
            self._scene.gpu.shape.notify_rows(links.users_of(edited))
            self._spreads = grown(self._spreads, len(links.components))
            if reshaped := list(filter(self._measure, edited)):
                slots = merge(slots, distinct(links.users_of(reshaped)))
        if len(slots):
            self._place(slots)
        self._edited = self._restructured = NO_ROWS

    def upload(self) -> None:
        while self._unsent:
            with untracked():
                self._unsent.popitem()[0].get()

    def _measure(self, link: int) -> bool:
        """Returns whether its bounds may differ."""
        instances, sampled = self._links.components[link], self._sampled.pop(link, None)
        if instances is None or instances.feed:  # The particle table has the spreads of those.
            self._spreads[link] = np.inf
            return sampled is not None
        old, rows = self._spreads[link].tobytes(), instances.part
        if rows.count > MOST_MEASURED:
            self._spreads[link], self._sampled[link] = _coarse(rows.spread(256)), rows
        else:
            self._spreads[link] = rows.spread()
        return old != self._spreads[link].tobytes() or sampled is not self._sampled.get(link)

    def _place(self, slots: Rows) -> None:
        bounds, links = self._scene.bounds, self._links.of
        dropped, slots = bounds.copies.drop(slots), slots[links[slots] != 0]
        bounds.copies.set(slots, self._spreads[links[slots]])
        for slot in (
            slots[np.isin(links[slots], list(self._sampled))].tolist() if self._sampled else ()
        ):
            bounds.copies.unmeasured[slot] = self._sampled[links[slot]].spread
        bounds.note(reshaped=merge(dropped, slots))


def _coarse(spread: Floats) -> Floats:
    """Rounded outwards, so that rows which mill about leave it as it is."""
    step = np.ldexp(0.25, np.frexp(max(spread[3:6] - spread[:3]))[1])
    steps = np.array([-step] * 3 + [step] * 3 + [np.ldexp(0.25, np.frexp(spread[6])[1])])
    rounded: Floats = np.ceil(spread / steps) * steps
    return rounded
