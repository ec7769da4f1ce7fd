"""The scale at which each text is rasterised, and the variants of groups that follow from it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.two_d.text import Text
from ecsgl.core.signals import apart, same
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.batch import pieces_of
from ecsgl.render.batching.grouping import GroupKey, Groups, Variant, unpack
from ecsgl.render.features.two_d.quads import NEST, Quads
from ecsgl.render.views.render_view import RenderView
from ecsgl.render.views.view_2d import View2D

_RUNGS = 4  # To each doubling.
_SLACK = 1e-5  # Turning an entity rounds its scale.


def split_by_text_scale(view: RenderView, groups: Groups) -> Groups:
    """For text that is drawn as a mesh. Variants have a "text_scale", unless that is 1."""
    if not isinstance(view, View2D):
        return groups
    if NEST not in (quads := view.scene.table(Quads)).in_use[view.space].get():
        return groups
    holds_text = quads.kinds[groups.firsts] == NEST
    for place in holds_text.nonzero()[0].tolist():
        holds_text[place] = _may_hold_text(view, groups.key(place))
    if not holds_text.any():
        return groups
    among = holds_text.repeat(np.diff(groups.starts))
    scales = np.ones(len(among))
    # Apart, so that the groups are split again only once a text is on another rung.
    scales[among] = apart(lambda: text_scales(view, groups.order[among]), same)

    def divide(place: int) -> Iterator[tuple[Variant, Rows]]:
        own = scales[groups.starts[place] : groups.starts[place + 1]]
        for scale in sorted(set(own.tolist())):
            yield (("text_scale", scale),) * (scale != 1), groups.slots(place)[own == scale]

    scaled = np.logical_or.reduceat(scales != 1, groups.starts[:-1])
    return groups.split(scaled.nonzero()[0], divide)


def _may_hold_text(view: View2D, group: GroupKey) -> bool:
    """A needless yes costs draws, and never a wrong picture."""
    key, *_ = unpack(view.scene.keys, group)
    if isinstance(key.drawable, Text | Mesh):
        return isinstance(key.drawable, Text)
    try:
        state = key.state or view.state.get()
        pieces, fields = pieces_of(view.scene, view.services.resources, key, state)
    except Exception:  # It comes from a user's `build`, and its batch will raise it.
        return True
    return bool(fields - {"mode"}) or any(piece.walk.figure == "glyphs" for piece in pieces)


def text_scales(view: View2D, slots: Rows) -> Floats:
    """Pixels to a unit, along the most stretched direction. Labels ignore scale.

    They are rounded up to a ladder, so that a tween seldom rasterises. Multiples of a half are
    kept, so that such text fills whole pixels.
    """
    if view.space == "labels":
        return np.full(len(slots), float(view.pixel_ratio()))
    with np.errstate(all="ignore"):
        bases = view.scene.matrix.bases[slots][:, :2, :2]
        (a, b), (c, d) = bases.transpose(1, 2, 0)
        scales = (np.hypot(a + d, b - c) + np.hypot(a - d, b + c)) * (view.zoom.get() / 2)
    scales = np.fmin(np.fmax(scales, 1e-12), 1e12)
    halves = np.rint(2 * scales) / 2
    rungs = np.exp2(np.ceil(_RUNGS * np.log2(scales) - _SLACK) / _RUNGS)
    chosen: Floats = np.where(abs(scales - halves) < _SLACK * scales, halves, rungs)
    return chosen * view.pixel_ratio()
