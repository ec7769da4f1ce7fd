"""Where the widgets lie in a view: which is under the mouse, and which is next to which."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import numpy as np

from ecsgl import View
from ecsgl.plugins.widgets.components import Control
from ecsgl.plugins.widgets.node import Pair, WidgetNode, scrollers
from ecsgl.plugins.widgets.parts import height
from ecsgl.plugins.widgets.tree import WidgetTree


class HitMap:
    """It holds for one view, until `look` is called again."""

    def __init__(self, tree: WidgetTree) -> None:
        self._tree, self._revision = tree, object()
        self._entities, self._boxes = np.zeros(0, int), np.zeros((0, 4))
        self._matrices: Any = np.zeros((0, 2, 3))
        self._order: Any = np.zeros((0, 5))

    def look(self, view: View) -> None:
        targets = self._tree.targets
        if self._revision is not self._tree.revision:
            entities = np.fromiter(targets, int)
            order, boxes = entities.argsort(), np.array(list(targets.values())).reshape(-1, 4)
            self._entities, self._boxes = entities[order], boxes[order]
            self._revision = self._tree.revision
        self._matrices, self._order = view.locate(self._entities)

    def local(self, node: WidgetNode, position: Pair) -> Pair | None:
        """A position in the window, in a node's own space."""
        found = self._locals(position, self._entities == node.entity).tolist()
        return next(((x, y) for x, y in found if np.isfinite(x + y)), None)

    def under(self, position: Pair) -> WidgetNode | None:
        """The topmost, unless a stack has scrolled it out of sight."""
        points, boxes = self._locals(position, slice(None)), self._boxes
        rows = ((points > boxes[:, :2]) & (points < boxes[:, 2:])).all(axis=1).nonzero()[0]
        hit = dict(zip(self._entities[rows].tolist(), self._order[rows].tolist(), strict=True))
        nodes = [self._tree.nodes[entity] for entity in hit]
        return max(
            (one for one in nodes if all(s.entity in hit for s in scrollers(one.stack))),
            key=lambda one: _lifted(one, *hit[one.entity]),
            default=None,
        )

    def controls(self) -> list[WidgetNode]:
        """Those that can take the focus, in the order of their layout."""
        shown = self._entities[np.isfinite(self._matrices).all(axis=(1, 2))]
        nodes = map(self._tree.nodes.__getitem__, shown.tolist())
        return sorted(
            (n for n in nodes if isinstance(n.item, Control) and not n.disabled),
            key=attrgetter("path"),
        )

    def beside(
        self, node: WidgetNode, others: list[WidgetNode], axis: int, sign: int
    ) -> WidgetNode:
        """The nearest that way in the window; or at the end, the farthest the other way."""
        rows = self._entities.searchsorted([one.entity for one in (node, *others)])
        matrices, boxes = self._matrices[rows], self._boxes[rows]
        middles, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        centres = np.einsum("nij,nj->ni", matrices[..., :2], middles) + matrices[..., 2]
        halves = np.einsum("nij,nj->ni", abs(matrices[..., :2]), halves)
        apart = centres[1:] - centres[0]
        gaps = abs(apart) - halves[1:] - halves[0]
        along, aside = apart[:, axis] * sign, gaps[:, 1 - axis].clip(0)
        costs, clear = along + 4 * aside + 1e-3 * abs(apart[:, 1 - axis]), gaps[:, axis] > -1
        ahead, in_line = clear & (along > 0), clear & (aside == 0)
        for allowed in (ahead & in_line, ahead, in_line):
            if allowed.any():
                return others[int(np.where(allowed, costs, np.inf).argmin())]
        return node

    def _locals(self, position: Pair, rows: Any) -> Any:
        (a, b, x), (c, d, y) = self._matrices[rows].transpose(1, 2, 0)
        x, y = position[0] - x, position[1] - y
        with np.errstate(all="ignore"):
            return (np.array([d * x - b * y, a * y - c * x]) / (a * d - b * c)).T


def _lifted(
    node: WidgetNode, space: float, depth: float, y: float, family: float, z: float
) -> Pair:
    """From its keys in `locate`, those of its lowest part. A `YSort` sets the depth of both."""
    lift = height(node, 0)
    return space, depth + lift * (y == -np.inf), y, family, z + lift
