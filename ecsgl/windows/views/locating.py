"""Where 2D entities lie in a view's window, worked out without drawing."""

from __future__ import annotations

from itertools import repeat
from typing import Any

import numpy as np

from ecsgl.components.two_d.spaces import LAYERS, Hud, Label, Parallax
from ecsgl.core.membership import among
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.y_sort import find_leaders, rises_of

_SPAN = 1024


def locate(view: Any, scene: RenderWorld, entities: Rows) -> tuple[Floats, Floats]:
    """As `View.locate`."""
    slots = np.fromiter(map(scene.store.slot_of.get, entities.tolist(), repeat(-1)), np.intp)
    matrices, order = np.full((len(slots), 2, 3), np.nan), np.zeros((len(slots), 5))
    shown = (slots >= 0) & ~scene.hidden.raw[slots]
    if (layers := view.layers) is not None:
        shown &= among(scene.layers[slots], scene.layer_index.shown(layers))
    links = scene.spaces[slots]
    for link in np.unique(links[shown]).tolist():
        space, rows = scene.assets["space"].components[link], (shown & (links == link)).nonzero()[0]
        own = scene.transforms[slots[rows]]
        order[rows, 0] = LAYERS.index(space.layer) if space else 0
        order[rows, 1:] = _keys(scene, slots[rows], own[:, 2, 3])
        outer = _to_window(view, space)
        if isinstance(space, Label):
            matrices[rows, :, :2] = outer[:, :2]
            points = [view.project(point) or (np.nan, np.nan) for point in own[..., 3]]
            matrices[rows, :, 2] = points + outer[:, :2] @ space.offset
        else:
            matrices[rows] = outer[:, :2] @ own[:, :2][..., [0, 1, 3]]
            matrices[rows, :, 2] += outer[:, 2]
    return matrices, order


def _keys(scene: RenderWorld, slots: Rows, z: Floats) -> Floats:
    """The z, the y downwards and the number of the `YSort` that each goes with; then its own z."""
    keys = np.column_stack([z, np.full(len(z), -np.inf), scene.store.entity_at[slots], z])
    leaders, offsets = find_leaders(scene, slots)
    if len(led := (leaders >= 0).nonzero()[0]):
        _, y, keys[led, 0] = (own := scene.transforms[leaders[led]])[..., 3].T
        rises = rises_of(offsets[led], own)
        keys[led, 1], keys[led, 2] = -y - rises, scene.store.entity_at[leaders[led]]
    return keys


def _to_window(view: Any, space: Any) -> Floats:
    """From a 2D space, which is only moved, turned and scaled. Labels have the HUD's scale."""
    hud = (space.anchor, space.window) if isinstance(space, Hud) else ()
    on_hud = isinstance(space, Hud | Label)
    ends = (view.to_hud(at, *hud) if on_hud else view.to_world(at) for at in ((0, 0), (_SPAN, 0)))
    corner, right = (complex(*end) for end in ends)
    turn = _SPAN / (right - corner)
    if isinstance(space, Parallax):
        corner -= complex(*space.offset * view.tile.settings.camera_state_2d().eye[:2])
    start = -corner * turn
    return np.array([(turn.real, -turn.imag, start.real), (-turn.imag, -turn.real, -start.imag)])
