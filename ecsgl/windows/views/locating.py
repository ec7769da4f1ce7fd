"""Where 2D entities lie in a view's window, worked out without drawing."""

from __future__ import annotations

from itertools import repeat
from typing import Any

import numpy as np

from ecsgl.components.two_d.spaces import LAYERS, Hud, Label
from ecsgl.core.membership import among
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld

_SPAN = 1024


def locate(view: Any, scene: RenderWorld, entities: Rows) -> tuple[Floats, Floats]:
    """As `View.locate`."""
    slots = np.fromiter(map(scene.store.slot_of.get, entities.tolist(), repeat(-1)), np.intp)
    matrices, order = np.full((len(slots), 2, 3), np.nan), np.zeros((len(slots), 2))
    shown = (slots >= 0) & ~scene.hidden.raw[slots]
    if (layers := view.layers) is not None:
        shown &= among(scene.layers[slots], scene.layer_index.shown(layers))
    links = scene.spaces[slots]
    for link in np.unique(links[shown]).tolist():
        space, rows = scene.assets["space"].components[link], (shown & (links == link)).nonzero()[0]
        own = scene.transforms[slots[rows]]
        order[rows, 0], order[rows, 1] = LAYERS.index(space.layer) if space else 0, own[:, 2, 3]
        outer = _to_window(view, space)
        if isinstance(space, Label):
            matrices[rows, :, :2] = outer[:, :2]
            points = [view.project(point) or (np.nan, np.nan) for point in own[..., 3]]
            matrices[rows, :, 2] = points + outer[:, :2] @ space.offset
        else:
            matrices[rows] = outer[:, :2] @ own[:, :2][..., [0, 1, 3]]
            matrices[rows, :, 2] += outer[:, 2]
    return matrices, order


def _to_window(view: Any, space: Any) -> Floats:
    """From a 2D space, which is only moved, turned and scaled. Labels have the HUD's scale."""
    anchor = space.anchor if isinstance(space, Hud) else "center"
    ends = (view.to_hud(at, anchor) if space else view.to_world(at) for at in ((0, 0), (_SPAN, 0)))
    corner, right = (complex(*end) for end in ends)
    turn = _SPAN / (right - corner)
    start = -corner * turn
    return np.array([(turn.real, -turn.imag, start.real), (-turn.imag, -turn.real, -start.imag)])
